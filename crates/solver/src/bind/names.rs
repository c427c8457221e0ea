//! Which part of the input each of a model's variables is.

use crate::answer::Variable;
use crate::limits::{Refusable, refuse};
use crate::syntax::pattern;
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Shape, excerpt};

/// Longer names match nothing, which bounds the search for a match.
const LONGEST_NAME: usize = 256;

/// The variables for a part of the input, and for the parts inside it.
#[derive(Default)]
pub struct Slot<'a> {
    pub whole: Option<Claim<'a>>,
    pub length: Option<Claim<'a>>,
    /// By the index of a field or an element.
    pub parts: BTreeMap<usize, Slot<'a>>,
}

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub variable: &'a Variable,
    /// Whether the variable is the length of something, and so not scaled.
    pub is_length: bool,
    closeness: Closeness,
    /// Another variable that matches as well.
    rival: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Closeness {
    Shadowed,
    Letters,
    Exact,
    Mapped,
}

impl Claim<'_> {
    pub fn uncontested(&self) -> Refusable<()> {
        self.rival.map_or(Ok(()), |rival| {
            let (first, second) = (excerpt(rival), excerpt(&self.variable.name));
            refuse(format!(
                "both `{first}` and `{second}` match it; choose one with `[solver] variables`"
            ))
        })
    }
}

pub fn letters(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The name that is spelt as `wanted`, else the only one with its letters and digits.
pub fn position_of<'a>(
    wanted: &str,
    mut names: impl Iterator<Item = &'a str> + Clone,
) -> Option<usize> {
    let all = names.clone();
    names.position(|name| name == wanted).or_else(|| {
        let wanted = letters(wanted);
        let mut alike = all
            .enumerate()
            .filter(|(_, name)| !wanted.is_empty() && letters(name) == wanted);
        alike
            .next()
            .filter(|_| alike.next().is_none())
            .map(|(at, _)| at)
    })
}

/// `[solver] variables`, compiled.
pub struct Names<'a> {
    domain: &'a Shape,
    /// Each path has `${i}` where its pattern captures an index.
    mapped: Vec<(Regex, String)>,
}

impl<'a> Names<'a> {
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
            let (mut template, mut sample) = (plain(path), plain(path));
            for letter in pattern.capture_names().flatten() {
                if !sample.contains(&format!("[{letter}]")) {
                    return Err(wrong(&format!("the path has no [{letter}]")));
                }
                template = template.replace(&format!("[{letter}]"), &format!("[${{{letter}}}]"));
                sample = sample.replace(&format!("[{letter}]"), "[0]");
            }
            if locate(domain, &sample).is_none() && measured(domain, &sample).is_none() {
                return Err(wrong(
                    "the key must be a parameter or a part of one, such as `a`, `a.b`, `a[i]` or `len[a]`",
                ));
            }
            mapped.push((pattern, template));
        }
        Ok(Self { domain, mapped })
    }

    /// The slot of the whole input, and the names that match nothing.
    pub fn assign<'v>(&self, variables: &'v [Variable]) -> (Slot<'v>, Vec<&'v str>) {
        let (mut root, mut unmatched) = (Slot::default(), Vec::new());
        for variable in variables {
            let paths = if variable.name.len() <= LONGEST_NAME {
                self.paths(&variable.name)
            } else {
                Vec::new()
            };
            let mut matched = false;
            for (path, closeness) in paths {
                let length = measured(self.domain, &path);
                let mut claim = Claim {
                    variable,
                    is_length: length.is_some(),
                    closeness,
                    rival: None,
                };
                if let Some(steps) = length {
                    matched = true;
                    stake(&mut root.at(&steps).length, claim);
                }
                if let Some(place) = locate(self.domain, &path) {
                    matched = true;
                    if closeness == Closeness::Letters && place.is_exact {
                        claim.closeness = Closeness::Exact;
                    }
                    stake(&mut root.at(&place.steps).whole, claim);
                }
            }
            if !matched {
                unmatched.push(&*variable.name);
            }
        }
        (root, unmatched)
    }

    fn paths(&self, name: &str) -> Vec<(String, Closeness)> {
        let (bare, closeness) = name
            .split_once('✝')
            .map_or((name, Closeness::Letters), |(bare, _)| {
                (bare, Closeness::Shadowed)
            });
        let unwrapped = plain(bare);
        let mapped = self.mapped.iter().filter_map(|(pattern, template)| {
            let mut path = String::new();
            pattern
                .captures(name)
                .or_else(|| pattern.captures(&unwrapped))?
                .expand(template, &mut path);
            Some((path, Closeness::Mapped))
        });
        let mapped: Vec<_> = mapped.collect();
        if mapped.is_empty() {
            vec![(unwrapped, closeness)]
        } else {
            mapped
        }
    }
}

impl Slot<'_> {
    fn at(&mut self, steps: &[usize]) -> &mut Self {
        steps
            .iter()
            .fold(self, |slot, &step| slot.parts.entry(step).or_default())
    }
}

fn stake<'a>(place: &mut Option<Claim<'a>>, mut claim: Claim<'a>) {
    match place {
        Some(held) if held.closeness > claim.closeness => return,
        Some(held) if held.closeness == claim.closeness => {
            claim.rival = Some(&*held.variable.name)
                .filter(|name| *name != claim.variable.name)
                .or(held.rival);
        }
        _ => {}
    }
    *place = Some(claim);
}

/// `field[a]` as `a`, `elem[a][0]` as `a[0]`, and `len[a]` as `a_len`.
fn plain(name: &str) -> String {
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

struct Place<'a> {
    steps: Vec<usize>,
    shape: Option<&'a Shape>,
    is_exact: bool,
}

/// A shape without the options around it.
pub fn content(shape: &Shape) -> &Shape {
    match shape.resolved() {
        Shape::Option(inner) | Shape::Omittable(inner) => content(inner),
        shape => shape,
    }
}

fn locate<'a>(domain: &'a Shape, path: &str) -> Option<Place<'a>> {
    let segments: Vec<_> = path
        .split(['.', '[', ']'])
        .filter(|segment| !letters(segment).is_empty())
        .collect();
    let mut place = Place {
        steps: Vec::new(),
        shape: Some(domain),
        is_exact: true,
    };
    let mut rest = &segments[..];
    while let Some(first) = rest.first() {
        let (step, shape, used) = match content(place.shape?) {
            // The longest match wins, as `a.b` may be the parameter `a_b`.
            Shape::Record(of, shapes) => (1..=rest.len()).rev().find_map(|used| {
                let at = position_of(
                    &rest[..used].join("."),
                    of.fields.iter().map(String::as_str),
                )?;
                place.is_exact &= used == 1 && of.fields[at] == *first;
                Some((at, Some(&shapes[at]), used))
            })?,
            Shape::Tuple(shapes) => {
                let (at, used) = first
                    .parse()
                    .ok()
                    .map(|at| (at, 1))
                    .or_else(|| projected(shapes.len(), rest))?;
                (at, Some(shapes.get(at)?), used)
            }
            Shape::List(item, _) | Shape::Set(item, _) => (first.parse().ok()?, Some(&**item), 1),
            Shape::Bytes(_) => (first.parse().ok()?, None, 1),
            _ => return None,
        };
        place.steps.push(step);
        (place.shape, rest) = (shape, &rest[used..]);
    }
    (!place.steps.is_empty()).then_some(place)
}

/// Lean's tuples are pairs that nest to the right. Gives the index that `snd.snd.fst` means, and the segments used.
fn projected(count: usize, segments: &[&str]) -> Option<(usize, usize)> {
    let last = count.checked_sub(1).filter(|&last| last > 0)?;
    let skipped = segments
        .iter()
        .take(last)
        .take_while(|segment| **segment == "snd")
        .count();
    if skipped == last {
        Some((last, last))
    } else {
        (*segments.get(skipped)? == "fst").then_some((skipped, skipped + 1))
    }
}

/// The steps to the list of which `path` is the length.
fn measured(domain: &Shape, path: &str) -> Option<Vec<usize>> {
    let suffixes = [
        "_len", "_LEN", "Len", "-len", " len", ".len", ".length", ".size",
    ];
    let place = locate(
        domain,
        suffixes
            .iter()
            .find_map(|suffix| path.strip_suffix(suffix))?,
    )?;
    matches!(
        content(place.shape?),
        Shape::List(..) | Shape::Set(..) | Shape::Bytes(_) | Shape::Text(_)
    )
    .then_some(place.steps)
}
