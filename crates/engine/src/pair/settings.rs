//! What a manifest says about comparing outcomes and reading models.

use num_bigint::BigInt;

/// The manifest's `[compare]`.
#[derive(Clone, Debug, Default)]
pub struct Compare {
    pub floats: Tolerance,
    /// Whether it has `over = "reals"`, which excuses the differences that rounding causes.
    pub over_reals: bool,
    /// Each of upstream's errors with the port's errors that it agrees with.
    pub errors: Vec<(String, Vec<String>)>,
    /// Paths to lists whose order does not count. Each starts with `returned` or `changed`,
    /// which for two classes may follow the name of a method.
    pub unordered: Vec<Vec<Segment>>,
}

/// Two floats agree if they are within either bound of each other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

/// One step of a path such as `orders[].price`.
#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// A parameter, field or variant.
    Name(String),
    /// `[2]`: one part of a tuple.
    Index(usize),
    /// `[]`: every element, or every value of a map.
    Element,
    /// `[key]`: every key of a map.
    Key,
}

impl Segment {
    /// Whether a path leads into the outcome of a call.
    pub fn is_in_outcome(path: &[Self]) -> bool {
        match path {
            [Self::Name(start), ..] if start == "returned" => true,
            [Self::Name(start), Self::Name(_), ..] => start == "changed",
            _ => false,
        }
    }

    /// Parses a whole path. It is `None` if `text` is no path.
    pub fn path(text: &str) -> Option<Vec<Self>> {
        let mut path = Vec::new();
        for part in text.split('.') {
            let (name, mut brackets) = part.split_at(part.find('[').unwrap_or(part.len()));
            let name = name.trim();
            if name.is_empty() {
                return None;
            }
            // `pair.0` is `pair[0]`.
            path.push(match name.parse() {
                Ok(index) => Self::Index(index),
                Err(_) => Self::Name(name.to_owned()),
            });
            while !brackets.is_empty() {
                let (inside, rest) = brackets.strip_prefix('[')?.split_once(']')?;
                path.push(match inside {
                    "" => Self::Element,
                    "key" => Self::Key,
                    index => Self::Index(index.parse().ok()?),
                });
                brackets = rest;
            }
        }
        Some(path)
    }
}

/// A difference that is meant: the sides may differ where the expression `when` holds.
#[derive(Clone, Debug)]
pub struct Deviation {
    pub reason: String,
    pub when: String,
}

/// The manifest's `[solver]`, which says how to read a solver's models as inputs.
#[derive(Clone, Debug, Default)]
pub struct SolverSettings {
    /// It is positive. `--scale` overrides it.
    pub scale: Option<BigInt>,
    /// Each path into the input with its name in models, as `("rules[i].rank", "rank_{i}")`.
    pub variables: Vec<(String, String)>,
}
