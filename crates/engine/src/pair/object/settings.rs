//! Gives each method the part of a manifest that is about it.
//!
//! | path in `[inputs]` | is about |
//! |---|---|
//! | `new.capacity`, `put.key`, `calls[].put.key` | that parameter of that method |
//! | `capacity` | that parameter of the constructor, or else of every method that has one |
//! | `calls` | the list of calls |

use super::matching::{call_names, member_named};
use crate::pair::manifest::{InputRule, Section};
use crate::pair::settings::Segment;
use twinfuzz_base::error::{Result, suggestion};
use twinfuzz_value::sequence::{CALLS, NEW};
use twinfuzz_value::{ClassSignature, Length, Member, same_name};

fn parameters(member: &Member) -> impl Iterator<Item = &str> {
    let signature = member.signature.iter();
    signature.flat_map(|it| it.parameters.iter().map(|parameter| &*parameter.name))
}

fn has_parameter(member: &Member, name: &str) -> bool {
    parameters(member).any(|parameter| same_name(parameter, name))
}

/// The names with which a path can start.
pub fn path_starts(class: &ClassSignature) -> Vec<String> {
    let parameters = class.members.iter().flat_map(parameters);
    let mut names: Vec<_> = parameters.chain([NEW, CALLS]).map(str::to_owned).collect();
    names.extend(call_names(class).into_iter().flatten());
    names
}

/// Checks that the rules of `[methods]` for all the members of a manifest fit one of its `classes`.
/// Where it has only one member, all its rules must.
pub fn check_names(section: &Section, classes: &[&ClassSignature]) -> Result<()> {
    for rule in &section.methods {
        let has_it = |class: &&ClassSignature| member_named(class, &rule.name).is_some();
        if classes.is_empty() {
            return Err(rule.line.error("[methods] is for a pair of two classes"));
        }
        if rule.is_common && rule.name != NEW && !classes.iter().any(has_it) {
            let names = classes.iter().flat_map(|class| call_names(class)).flatten();
            let hint = suggestion(&rule.name, &Vec::from_iter(names));
            let problem = format!("no class has the public method `{}`{hint}", rule.name);
            return Err(rule.line.error(problem));
        }
    }
    Ok(())
}

/// The manifest of two classes. Members are known by their indices in upstream's.
pub(super) struct Settings<'a> {
    pub section: &'a Section,
    pub class: &'a ClassSignature,
    pub constructor: usize,
}

impl Settings<'_> {
    /// The members that a rule is about, and its path within their parameters.
    fn route<'r>(&self, rule: &'r InputRule) -> (Vec<usize>, &'r [Segment]) {
        let members = &self.class.members;
        let path = match rule.path.as_slice() {
            [Segment::Name(start), Segment::Element, rest @ ..] if start == CALLS => rest,
            path => path,
        };
        let [Segment::Name(first), rest @ ..] = path else {
            return (Vec::new(), path);
        };
        let is_of_constructor = has_parameter(&members[self.constructor], first);
        if let [Segment::Name(second), ..] = rest {
            let is_new = first == NEW;
            let named = is_new.then_some(self.constructor);
            if let Some(index) = named.or_else(|| member_named(self.class, first))
                && (has_parameter(&members[index], second)
                    || !(is_of_constructor || rule.is_common))
            {
                return (vec![index], rest);
            }
        }
        if is_of_constructor && !rule.is_common {
            return (vec![self.constructor], path);
        }
        let takers = (0..members.len()).filter(|&at| has_parameter(&members[at], first));
        (takers.collect(), path)
    }

    fn is_about_calls(&self, rule: &InputRule) -> bool {
        rule.path == [Segment::Name(CALLS.into())] && self.route(rule).0.is_empty()
    }

    /// The method that an `unordered` path starts with, if it starts with one.
    fn method_of_path(path: &[Segment]) -> Option<&str> {
        match path {
            [Segment::Name(method), rest @ ..] if Segment::is_in_outcome(rest) => {
                (!Segment::is_in_outcome(path)).then_some(method)
            }
            _ => None,
        }
    }

    /// Checks that each rule is about something, and gives the number of calls that they allow.
    pub fn check(&self, has_siblings: bool) -> Result<Length> {
        let mut length = Length::ANY;
        for rule in &self.section.inputs {
            if self.is_about_calls(rule) {
                let has_bounds = rule.bounds.iter().any(Option::is_some);
                let [min, max] = rule.lengths;
                length = Length {
                    min: min.unwrap_or(length.min),
                    max: max.unwrap_or(length.max),
                };
                if has_bounds || rule.pattern.is_some() || rule.annotation.is_some() {
                    return Err(rule.error("the list of calls takes `min_len` and `max_len`"));
                }
                if length.min > length.max {
                    return Err(rule.error("`min_len` is above `max_len`"));
                }
            } else if !rule.is_common && self.route(rule).0.is_empty() {
                let start = rule.name.split(['.', '[']).next().unwrap_or_default();
                let hint = suggestion(start, &path_starts(self.class));
                return Err(rule.error(format!(
                    "name a parameter, as `new.PARAMETER` or `METHOD.PARAMETER`{hint}"
                )));
            }
        }
        let paths = &self.section.compare.unordered;
        for (path, line) in paths.iter().zip(&self.section.unordered_lines) {
            if let Some(method) = Self::method_of_path(path)
                && member_named(self.class, method).is_none()
                && !has_siblings
            {
                let hint = suggestion(method, &path_starts(self.class));
                return Err(line.error(format!("upstream has no public method `{method}`{hint}")));
            }
        }
        Ok(length)
    }

    /// The settings of one member, as those of a function.
    pub fn of_member(&self, index: usize) -> Section {
        let mut section = self.section.clone();
        let own_rule = |rule: &InputRule| {
            let (members, path) = self.route(rule);
            members.contains(&index).then(|| InputRule {
                path: path.to_vec(),
                ..rule.clone()
            })
        };
        section.inputs = self.section.inputs.iter().filter_map(own_rule).collect();
        section.compare.unordered.retain_mut(|path| {
            let Some(method) = Self::method_of_path(path) else {
                return true;
            };
            let is_own = member_named(self.class, method) == Some(index);
            path.remove(0);
            is_own
        });
        section
    }
}
