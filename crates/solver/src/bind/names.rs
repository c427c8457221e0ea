//! Decides which part of the input each of a model's variables is.
//!
//! A variable's name is read as a path into the domain. For `f(order: Order, xs: list[int])`:
//!
//! | variable | is |
//! |---|---|
//! | `order`, `Order` | the whole parameter |
//! | `order.qty`, `field[order.qty]` | one field of it |
//! | `xs[1]`, `elem[xs][1]` | one element |
//! | `xs_len`, `xs.length`, `len[xs]` | the list's length |
//!
//! `[solver] variables` in the manifest maps any other name to such a path.

use super::spelling::{LONGEST_NAME, match_name, normalized, without_options};
use crate::answer::Variable;
use crate::limits::{Refusable, refuse};
use crate::syntax::pattern;
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Shape, excerpt};

/// What follows a list's name in the name of its length.
const LENGTH_SUFFIXES: [&str; 8] = [
    "_len", "_LEN", "Len", "-len", " len", ".len", ".length", ".size",
];

/// The variables for a part of the input, and for the parts inside it.
#[derive(Default)]
pub struct Slot<'a> {
    /// The variable that holds all of this part. If there is one, `parts` is not looked at.
    pub whole: Option<NameMatch<'a>>,
    pub length: Option<NameMatch<'a>>,
    /// By the index of a field or an element.
    pub parts: BTreeMap<usize, Slot<'a>>,
}

/// A variable whose name matches a part of the input.
#[derive(Clone, Copy)]
pub struct NameMatch<'a> {
    pub variable: &'a Variable,
    /// Whether the variable is the length of something, and so not scaled.
    pub is_length: bool,
    closeness: Closeness,
    /// The name of another variable that matches equally well.
    rival: Option<&'a str>,
}

/// How well a name matches, from the worst to the best.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Closeness {
    /// Lean marked the name with a dagger, as one that another hides.
    Shadowed,
    /// Only its letters and digits match.
    Alike,
    Exact,
    /// The manifest maps it there.
    Mapped,
}

impl NameMatch<'_> {
    /// Refuses to choose between two variables that match equally well.
    pub fn check_unambiguous(&self) -> Refusable<()> {
        let Some(rival) = self.rival else {
            return Ok(());
        };
        refuse(format!(
            "both `{}` and `{}` match it; choose one with `[solver] variables`",
            excerpt(rival),
            excerpt(&self.variable.name)
        ))
    }
}

/// Maps the names of variables to parts of the domain.
pub struct NameMap<'a> {
    domain: &'a Shape,
    /// `[solver] variables`, compiled: a pattern for a name, and its path, which has `${i}` where
    /// the pattern captures an index.
    mapped: Vec<(Regex, String)>,
}

impl<'a> NameMap<'a> {
    pub fn new(domain: &'a Shape, variables: &[(String, String)]) -> Result<Self> {
        /// `{i}`, in a name that has been escaped.
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\\\{([A-Za-z][A-Za-z0-9_]*)\\\}"));
        let mut mapped = Vec::new();
        for (path, name) in variables {
            let wrong =
                |why: &str| Error::Usage(format!("[solver] variables: {path:?} = {name:?}: {why}"));
            let pattern = format!(
                "^{}$",
                PLACEHOLDER.replace_all(&regex::escape(name), "(?<$1>[0-9]+)")
            );
            let pattern = Regex::new(&pattern)
                .map_err(|_| wrong("the name may hold each index, such as {i}, once"))?;
            let mut template = as_path(path);
            // The path with 0 for each index, to check that the domain has such a part.
            let mut sample = template.clone();
            for letter in pattern.capture_names().flatten() {
                if !sample.contains(&format!("[{letter}]")) {
                    return Err(wrong(&format!("the path has no [{letter}]")));
                }
                template = template.replace(&format!("[{letter}]"), &format!("[${{{letter}}}]"));
                sample = sample.replace(&format!("[{letter}]"), "[0]");
            }
            if locate(domain, &sample).is_none() && locate_length(domain, &sample).is_none() {
                return Err(wrong(
                    "the key must be a parameter or a part of one, such as `a`, `a.b`, `a[i]` or \
                     `len[a]`",
                ));
            }
            mapped.push((pattern, template));
        }
        Ok(Self { domain, mapped })
    }

    /// Sorts `variables` into slots. Gives the slot of the whole input, and the names that match
    /// nothing.
    pub fn assign<'v>(&self, variables: &'v [Variable]) -> (Slot<'v>, Vec<&'v str>) {
        let mut root = Slot::default();
        let mut unmatched = Vec::new();
        for variable in variables {
            let mut matched = false;
            for (path, closeness) in self.paths(&variable.name) {
                // `xs_len` may be both the length of `xs` and a parameter of its own.
                let length = locate_length(self.domain, &path);
                let mut name_match = NameMatch {
                    variable,
                    is_length: length.is_some(),
                    closeness,
                    rival: None,
                };
                if let Some(steps) = length {
                    matched = true;
                    keep_closer(&mut root.at(&steps).length, name_match);
                }
                if let Some(location) = locate(self.domain, &path) {
                    matched = true;
                    if closeness == Closeness::Alike && location.is_exact {
                        name_match.closeness = Closeness::Exact;
                    }
                    keep_closer(&mut root.at(&location.steps).whole, name_match);
                }
            }
            if !matched {
                unmatched.push(&*variable.name);
            }
        }
        (root, unmatched)
    }

    /// The paths that the manifest maps `name` to, else the one that it spells.
    fn paths(&self, name: &str) -> Vec<(String, Closeness)> {
        if name.len() > LONGEST_NAME {
            return Vec::new();
        }
        let (spelt, closeness) = match name.split_once('✝') {
            Some((bare, _)) => (as_path(bare), Closeness::Shadowed),
            None => (as_path(name), Closeness::Alike),
        };
        let mut paths = Vec::new();
        for (pattern, template) in &self.mapped {
            if let Some(indices) = pattern.captures(name).or_else(|| pattern.captures(&spelt)) {
                let mut path = String::new();
                indices.expand(template, &mut path);
                paths.push((path, Closeness::Mapped));
            }
        }
        if paths.is_empty() {
            paths.push((spelt, closeness));
        }
        paths
    }
}

impl Slot<'_> {
    fn at(&mut self, steps: &[usize]) -> &mut Self {
        steps
            .iter()
            .fold(self, |slot, &step| slot.parts.entry(step).or_default())
    }
}

/// Keeps the closer of two matches for one part. On a tie, the one that is kept records its rival.
fn keep_closer<'a>(best: &mut Option<NameMatch<'a>>, mut new: NameMatch<'a>) {
    match best {
        Some(held) if held.closeness > new.closeness => return,
        Some(held) if held.closeness == new.closeness => {
            new.rival = if held.variable.name == new.variable.name {
                held.rival
            } else {
                Some(&held.variable.name)
            };
        }
        _ => {}
    }
    *best = Some(new);
}

/// Rewrites the names that wrap a path: `field[a]` is `a`, `elem[a][0]` is `a[0]`, and `len[a]` is
/// `a_len`.
fn as_path(name: &str) -> String {
    let wrapped = name
        .split_once('[')
        .filter(|(_, inside)| !inside.starts_with(|c: char| c.is_ascii_digit()));
    match wrapped {
        Some(("field", inside)) => inside.strip_suffix(']').unwrap_or(inside).to_owned(),
        Some(("elem", inside)) => inside.replacen(']', "", 1),
        Some(("len", inside)) => format!("{}_len", inside.strip_suffix(']').unwrap_or(inside)),
        _ => name.to_owned(),
    }
}

/// The part of the domain that a path leads to.
struct Location<'a> {
    /// The index of the field or element at each level.
    steps: Vec<usize>,
    /// `None` for one byte of bytes.
    shape: Option<&'a Shape>,
    /// Whether the path spells every field as the domain does.
    is_exact: bool,
}

/// Follows a path such as `orders[1].qty` through the domain.
fn locate<'a>(domain: &'a Shape, path: &str) -> Option<Location<'a>> {
    let segments: Vec<_> = path
        .split(['.', '[', ']'])
        .filter(|segment| !normalized(segment).is_empty())
        .collect();
    let mut location = Location {
        steps: Vec::new(),
        shape: Some(domain),
        is_exact: true,
    };
    let mut rest = &segments[..];
    while let Some(first) = rest.first() {
        let (step, shape, used) = match without_options(location.shape?) {
            // The longest match wins, as `a.b` may be the parameter `a_b`.
            Shape::Record(of, shapes) => (1..=rest.len()).rev().find_map(|used| {
                let at = match_name(
                    &rest[..used].join("."),
                    of.fields.iter().map(String::as_str),
                )?;
                location.is_exact &= used == 1 && of.fields[at] == *first;
                Some((at, Some(&shapes[at]), used))
            })?,
            Shape::Tuple(shapes) => {
                let (at, used) = match first.parse() {
                    Ok(at) => (at, 1),
                    Err(_) => lean_projection(shapes.len(), rest)?,
                };
                (at, Some(shapes.get(at)?), used)
            }
            Shape::List(item, _) | Shape::Set(item, _) => (first.parse().ok()?, Some(&**item), 1),
            Shape::Bytes(_) => (first.parse().ok()?, None, 1),
            _ => return None,
        };
        location.steps.push(step);
        location.shape = shape;
        rest = &rest[used..];
    }
    if location.steps.is_empty() {
        return None;
    }
    Some(location)
}

/// The index that Lean's projections select in a tuple of `count`, and how many segments they are.
/// Its tuples are pairs that nest to the right, so in a triple `snd.fst` is 1 and `snd.snd` is 2.
fn lean_projection(count: usize, segments: &[&str]) -> Option<(usize, usize)> {
    if count < 2 {
        return None;
    }
    let last = count - 1;
    let skipped = segments
        .iter()
        .take(last)
        .take_while(|segment| **segment == "snd")
        .count();
    if skipped == last {
        Some((last, last))
    } else if segments.get(skipped) == Some(&"fst") {
        Some((skipped, skipped + 1))
    } else {
        None
    }
}

/// The steps to the list of which `path` is the length.
fn locate_length(domain: &Shape, path: &str) -> Option<Vec<usize>> {
    let list = LENGTH_SUFFIXES
        .iter()
        .find_map(|suffix| path.strip_suffix(suffix))?;
    let location = locate(domain, list)?;
    match without_options(location.shape?) {
        Shape::List(..) | Shape::Set(..) | Shape::Bytes(_) | Shape::Text(_) => Some(location.steps),
        _ => None,
    }
}
