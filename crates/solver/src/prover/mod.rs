//! Asks an SMT solver about programs of the intermediate language.

use std::path::{Path, PathBuf};
use std::time::Duration;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Datum, Program};
use twinfuzz_value::Shape;

/// z3 or cvc5, as a program that can be run.
#[derive(Clone, Debug)]
pub struct Solver {
    pub path: PathBuf,
    /// Its name and version, as in "z3 5.5.0".
    pub name: String,
}

/// A statement about all inputs of a domain.
pub struct Claim<'a> {
    /// Its entry takes the input's parts, and returns a boolean: the claim is that it is true. It
    /// must not raise.
    pub program: &'a Program,
    /// The function that takes the same, and says whether the input is in the domain. It must not
    /// raise.
    pub domain: &'a str,
    /// For each parameter, a shape whose ranges and lengths hold all of the domain. Shapes that are
    /// not of the form of the parameter's type say nothing.
    pub shapes: &'a [Shape],
    /// Whether floats are real numbers.
    pub over_reals: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// It holds on the whole domain, which is not empty.
    Proved,
    /// The arguments for which the model says that it does not hold. Reals are rounded to floats.
    Refuted(Vec<Datum>),
    /// It holds within these bounds, which some input of the domain keeps and another may pass.
    Bounded(Bounds),
    /// The solver gave up, for the reason in this clause.
    Unknown(String),
    /// An input may reach code that is not modelled.
    Unsupported {
        reason: String,
        file: Option<String>,
        line: Option<usize>,
    },
    EmptyDomain,
}

/// The limits that a bounded proof needed. One that no input can pass is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The most items in each list, text or map of the input.
    pub length: Option<usize>,
    /// The most rounds of each loop, and levels of each recursion.
    pub iterations: Option<usize>,
    /// The most bits of a number that is shifted, masked, or converted to or from a float.
    pub bits: Option<usize>,
}

impl Solver {
    /// Finds the solver. `chosen` is `--solver`, which comes before `TWINFUZZ_SOLVER`; `folders`
    /// are searched after PATH. It is `None` if there is none, or if it is switched off.
    pub fn find(
        _chosen: Option<&Path>,
        _folders: &[PathBuf],
        _control: &Control,
    ) -> Result<Option<Self>> {
        Ok(None)
    }

    /// Decides the claim within about `time`, with up to `jobs` processes.
    pub fn decide(
        &self,
        _claim: &Claim<'_>,
        _time: Duration,
        _jobs: usize,
        _control: &Control,
    ) -> Result<Decision> {
        Ok(Decision::Unknown("no query is written yet".into()))
    }
}
