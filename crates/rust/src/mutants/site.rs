//! Writes the code that chooses between the real code and its mutants at run time. That code calls
//! `guest/probes.rs`.

use super::marks::Mark;
use super::operator::Mutation;

/// The path by which rewritten code reaches `guest/probes.rs`.
pub const RUNTIME: &str = "::twinfuzz_support::probes";

/// What the name of a `const fn`'s probed copy starts with.
pub const PROBED_PREFIX: &str = "__probed_";

/// Returns the statement that hits a probe.
pub fn hit(probe: u32) -> String {
    format!("{RUNTIME}::hit({probe}); ")
}

/// A mutation site: the mutants of one piece of code, which share a probe.
///
/// Each mutant has a number, its switch. A site's switches are consecutive and its probe is the
/// first of them, so one range check tells whether any of its mutants is on.
#[derive(Clone)]
pub struct Site {
    pub probe: u32,
    /// How many switches it has, counting those of withdrawn mutants.
    count: usize,
    /// The mutants that are built, with their switches.
    viable: Vec<(u32, Mutation)>,
}

impl Site {
    /// Returns `None` if no mutant is left to build.
    pub fn new(probe: u32, count: usize, viable: Vec<(u32, Mutation)>) -> Option<Self> {
        (!viable.is_empty()).then_some(Self {
            probe,
            count,
            viable,
        })
    }

    pub fn mark(&self) -> Mark {
        Mark::Site(self.probe)
    }

    /// The mark to use instead if the site changes which statements run.
    pub fn flow_mark(&self) -> Mark {
        Mark::Flow(self.probe)
    }

    /// Returns a condition that hits the probe, and holds if one of the site's mutants is on. The
    /// code that it guards must report infection itself, by calling `instead`.
    pub fn is_on(&self) -> String {
        format!("{RUNTIME}::on({}, {})", self.probe, self.count)
    }

    /// Like [`Self::is_on`], but the call counts as infected whenever the condition holds.
    pub fn infects(&self) -> String {
        format!("{RUNTIME}::hot({}, {})", self.probe, self.count)
    }

    /// Concatenates `code` for each mutant. It is given the condition that this mutant is on.
    pub fn each(&self, code: impl Fn(&Mutation, String) -> String) -> String {
        let mut all = String::new();
        for (switch, mutation) in &self.viable {
            let is_on = format!("{RUNTIME}::is({switch})");
            all += &Mark::Mutant(*switch).around(&code(mutation, is_on));
        }
        all
    }

    /// Returns a block that evaluates `code` for the mutant that is on, given that one is.
    pub fn choose(&self, code: impl Fn(&Mutation) -> String) -> String {
        let mut branches = Vec::new();
        for (at, (switch, mutation)) in self.viable.iter().enumerate() {
            let branch = Mark::Mutant(*switch).around(&format!("{{ {} }}", code(mutation)));
            if at + 1 < self.viable.len() {
                branches.push(format!("if {RUNTIME}::is({switch}) {branch}"));
            } else {
                branches.push(branch);
            }
        }
        format!("{{ {} }}", branches.join(" else "))
    }
}

/// Marked code to put before and after a piece of the source.
pub struct Wrapping {
    pub mark: Mark,
    pub before: String,
    pub after: String,
}

impl Wrapping {
    pub fn new(mark: Mark, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self {
            mark,
            before: before.into(),
            after: after.into(),
        }
    }
}
