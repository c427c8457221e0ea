//! The definitions that models need beside core Lean's. A support file has those that are used.

use twinfuzz_ir::Width;

/// Each helper comes after those that it needs, below a line of its name and theirs.
const SOURCE: &str = include_str!("../../guest/Helpers.lean");
const HEADING: &str = "\n-- helper: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    /// One of `guest/Helpers.lean`.
    Written(&'static str),
    /// These two have whether the width is signed, and its bits.
    Wrap(bool, u32),
    Check(bool, u32),
}

impl Helper {
    pub fn name(self) -> String {
        let width = |signed, bits| format!("{}{bits}", if signed { 'I' } else { 'U' });
        match self {
            Self::Written(name) => name.to_owned(),
            Self::Wrap(signed, bits) => format!("wrap{}", width(signed, bits)),
            Self::Check(signed, bits) => format!("check{}", width(signed, bits)),
        }
    }

    /// The definition of a helper for a width. `failure` is the type of failures.
    pub fn of_width(self, failure: &str, overflow: &str) -> Option<String> {
        let (Self::Wrap(signed, bits) | Self::Check(signed, bits)) = self else {
            return None;
        };
        let width = Width { signed, bits };
        let (name, min, max) = (self.name(), width.min(), width.max());
        let count = &max - &min + 1;
        Some(match self {
            Self::Check(..) => {
                let binder = if failure.contains('α') {
                    " {α : Type}"
                } else {
                    ""
                };
                format!(
                    "def {name}{binder} (n : Int) : Except {failure} Unit :=\n  \
                     if {min} ≤ n ∧ n ≤ {max} then .ok () else .error {overflow}"
                )
            }
            _ if signed => {
                let half = -min;
                format!("def {name} (n : Int) : Int := (n + {half}) % {count} - {half}")
            }
            _ => format!("def {name} (n : Int) : Int := n % {count}"),
        })
    }
}

/// Each written helper's heading and text.
fn written() -> impl Iterator<Item = (Vec<&'static str>, &'static str)> {
    SOURCE.split(HEADING).skip(1).filter_map(|part| {
        let (heading, text) = part.split_once('\n')?;
        Some((heading.split(' ').collect(), text.trim()))
    })
}

pub fn names() -> impl Iterator<Item = String> {
    let widths = [8, 16, 32, 64, 128].into_iter().flat_map(|bits| {
        [true, false].map(|signed| [Helper::Wrap(signed, bits), Helper::Check(signed, bits)])
    });
    let written = written().map(|(heading, _)| heading[0].to_owned());
    written.chain(widths.flatten().map(Helper::name))
}

/// The text of the written helpers that pass the test, and of those that they need.
pub fn texts(is_used: impl Fn(Helper) -> bool) -> Vec<&'static str> {
    let needed = written().filter(|(heading, _)| is_used(Helper::Written(heading[0])));
    let needed = Vec::from_iter(needed.flat_map(|(heading, _)| heading));
    let chosen = written().filter(|(heading, _)| needed.contains(&heading[0]));
    chosen.map(|(_, text)| text).collect()
}
