//! Finds the port's member for each of upstream's, and the gaps for those that have none.

use crate::gap::{Gap, GapKind, Partial};
use crate::pair::manifest::MethodRule;
use std::collections::BTreeMap;
use twinfuzz_base::error::{Result, suggestion};
use twinfuzz_value::sequence::NEW;
use twinfuzz_value::{ClassSignature, Member, MemberKind, same_name};

/// Two members that are to be compared.
pub(super) struct Match {
    /// What inputs call it.
    pub name: String,
    pub indices: [usize; 2],
}

pub(super) struct Matcher<'a> {
    pub classes: [&'a ClassSignature; 2],
    pub rules: &'a [MethodRule],
    /// Whether the port is to keep upstream's callers as they are written.
    pub is_one_language: bool,
}

/// The ways in which two members can be the same, the surest first.
const TESTS: [fn(&Member, &Member) -> bool; 4] = [
    |a, b| a.name == b.name && is_operator(a) == is_operator(b),
    |a, b| a.role.is_some() && a.role == b.role,
    |a, b| same_name(&a.name, &b.name),
    |a, b| is_named_after_role_of(a, b) || is_named_after_role_of(b, a),
];
/// By this test, a member of the port may serve two of upstream's, as `contains` serves both
/// `contains` and `__contains__`.
const BY_ROLE: usize = 1;
/// The role of a constructor that is called with no arguments.
const DEFAULT: &str = "default";

fn is_operator(member: &Member) -> bool {
    member.kind == MemberKind::Operator
}

fn is_named_after_role_of(member: &Member, other: &Member) -> bool {
    let role = other.role.as_deref();
    role.is_some_and(|role| same_name(role, &member.name))
}

/// Whether code that uses `ours` works with `theirs` as it is written.
fn is_used_alike(ours: &Member, theirs: &Member) -> bool {
    use MemberKind::*;
    match (ours.kind, theirs.kind) {
        (Property | Attribute, Property | Attribute) | (Method, Static) => true,
        (ours, theirs) => ours == theirs,
    }
}

/// What inputs call each member: its name without surrounding underscores, unless that is taken. A
/// constructor has none, nor has a field behind a method of its name.
pub(super) fn call_names(class: &ClassSignature) -> Vec<Option<String>> {
    let members = &class.members;
    let mut names: Vec<Option<String>> = Vec::new();
    for member in members {
        let bare = member.name.trim_matches('_');
        let is_hidden = member.kind == MemberKind::Attribute
            && names.iter().flatten().any(|name| *name == member.name);
        let is_taken = bare != member.name && members.iter().any(|other| other.name == bare);
        let stem = if is_taken { &member.name } else { bare };
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let mut choices = [stem.to_owned()].into_iter().chain(numbered);
        let name = choices.find(|name| names.iter().flatten().all(|taken| taken != name));
        names.push(name.filter(|_| member.kind != MemberKind::Constructor && !is_hidden));
    }
    names
}

/// The index of the member that a manifest means by `wanted`.
pub(super) fn member_named(class: &ClassSignature, wanted: &str) -> Option<usize> {
    let names = call_names(class);
    let position = |test: &dyn Fn(&str, &Member) -> bool| {
        let mut named = names.iter().zip(&class.members);
        named.position(|(name, member)| name.as_ref().is_some_and(|name| test(name, member)))
    };
    position(&|name, member| name == wanted || member.name == wanted)
        .or_else(|| position(&|name, _| same_name(name, wanted)))
}

impl Matcher<'_> {
    /// The member of `side` that `rule` names as `wanted`.
    fn named_by(&self, rule: &MethodRule, side: usize, wanted: &str) -> Result<usize> {
        let class = self.classes[side];
        member_named(class, wanted).ok_or_else(|| {
            let names: Vec<_> = call_names(class).into_iter().flatten().collect();
            let owner = ["upstream's", "the port's"][side];
            rule.line.error(format!(
                "{owner} `{}` has no public method `{wanted}`{}",
                class.name,
                suggestion(wanted, &names)
            ))
        })
    }

    /// The members that could be the two constructors, the likeliest first.
    pub fn constructors(&self) -> Result<Vec<[usize; 2]>> {
        let [ours, mut theirs] = self.classes.map(|class| {
            let members = 0..class.members.len();
            Vec::from_iter(members.filter(|&at| class.members[at].constructs))
        });
        if let Some(rule) = self.rules.iter().rfind(|rule| rule.name == NEW) {
            let Some(partner) = &rule.partner else {
                return Err(rule.line.error("the constructor cannot be left out"));
            };
            let index = self.named_by(rule, 1, partner)?;
            if self.classes[1].members[index].kind != MemberKind::Static {
                let problem = format!("`{partner}` needs an object, so it cannot make the first");
                return Err(rule.line.error(problem));
            }
            theirs = vec![index];
        }
        let pairs = ours
            .iter()
            .flat_map(|&a| theirs.iter().map(move |&b| [a, b]));
        Ok(pairs.collect())
    }

    /// Matches all members but upstream's `constructor`. `notes` gets what is left out on purpose.
    pub fn methods(
        &self,
        constructor: usize,
        notes: &mut Vec<String>,
    ) -> Result<Partial<Vec<Match>>> {
        let [ours, theirs] = self.classes.map(|class| &class.members);
        let mut names = call_names(self.classes[0]);
        names[constructor] = None;
        for (name, member) in names.iter_mut().zip(ours) {
            // Two constructors of one language are called without their defaults anyway.
            if self.is_one_language && member.role.as_deref() == Some(DEFAULT) {
                *name = None;
            }
        }
        let mut partners = vec![None; ours.len()];
        let mut left_out = Vec::new();
        for rule in self.rules.iter().filter(|rule| rule.name != NEW) {
            // A rule for all the members of a manifest may be for another class.
            if rule.is_common && member_named(self.classes[0], &rule.name).is_none() {
                continue;
            }
            let index = self.named_by(rule, 0, &rule.name)?;
            match &rule.partner {
                Some(partner) => partners[index] = Some(self.named_by(rule, 1, partner)?),
                None => left_out.extend(names[index].take()),
            }
        }
        if !left_out.is_empty() {
            notes.push(format!("[methods] leaves out {}.", listed(&left_out)));
        }
        let mut candidates: Vec<usize> = (0..theirs.len()).collect();
        candidates.retain(|&at| theirs[at].kind != MemberKind::Constructor);
        candidates.sort_by_key(|&at| theirs[at].consumes_receiver);
        for (number, test) in TESTS.into_iter().enumerate() {
            for index in 0..ours.len() {
                if names[index].is_none() || partners[index].is_some() {
                    continue;
                }
                let fits = |at: &usize| {
                    test(&ours[index], &theirs[*at])
                        && (number == BY_ROLE || !partners.contains(&Some(*at)))
                        && (!self.is_one_language || is_used_alike(&ours[index], &theirs[*at]))
                };
                partners[index] = candidates.iter().copied().find(fits);
            }
        }
        let mut matches = Vec::new();
        let mut lacking = Vec::new();
        for (index, (name, partner)) in names.into_iter().zip(partners).enumerate() {
            match (name, partner) {
                (Some(name), Some(partner)) => matches.push(Match {
                    name,
                    indices: [index, partner],
                }),
                (Some(name), None) if self.is_required(&ours[index]) => {
                    lacking.push((name, &ours[index]));
                }
                _ => {}
            }
        }
        Ok(Partial::new(matches, self.gaps(lacking)))
    }

    /// Whether a port without it has left something out. Another language derives other members.
    pub fn is_required(&self, member: &Member) -> bool {
        !member.is_implied || self.is_one_language
    }

    /// One gap for each member, but one for all that come from one standard class.
    fn gaps(&self, lacking: Vec<(String, &Member)>) -> Vec<Gap> {
        let class = &self.classes[0].name;
        let mut gaps = Vec::new();
        let mut inherited = BTreeMap::<&str, Vec<String>>::new();
        for (name, member) in lacking {
            if let Some(base) = &member.inherited_from {
                inherited.entry(base).or_default().push(name);
                continue;
            }
            let kind = match member.kind {
                MemberKind::Property => "property",
                MemberKind::Setter => "setter",
                MemberKind::Attribute => "attribute",
                _ => "method",
            };
            let message = format!(
                "Upstream's `{class}` has the public {kind} `{}`, and the port has none of that \
                 name. Port it, or give the port's name for it in the pair's manifest, where \
                 `false` leaves it out:\n  [methods]\n  {name} = \"…\"",
                member.name
            );
            gaps.push(Gap::omission(GapKind::Missing, name, message));
        }
        for (base, names) in inherited {
            let message = format!(
                "Upstream's `{class}` inherits {} from `{base}`, and the port has none of those \
                 names. Port those that callers use, and leave the others out in the pair's \
                 manifest:\n  [methods]\n  {} = false",
                listed(&names),
                names.join(" = false\n  ")
            );
            gaps.push(Gap::omission(GapKind::Missing, base, message));
        }
        gaps
    }
}

fn listed(names: &[String]) -> String {
    format!("`{}`", names.join("`, `"))
}
