//! Finds the solver, once for a run.

use crate::pair::Pair;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_solver::prover::Solver;

/// It looks only when it is first asked, as the interpreter is not known until a pair is built.
pub struct SolverFinder {
    chosen: Option<PathBuf>,
    found: OnceCell<Result<Option<Solver>>>,
}

impl SolverFinder {
    /// `chosen` is `--solver`.
    pub fn new(chosen: Option<PathBuf>) -> Self {
        Self {
            chosen,
            found: OnceCell::new(),
        }
    }

    /// `None` if there is no solver, or if it is switched off.
    pub fn find(&self, pair: &Pair, control: &Control) -> Result<Option<&Solver>> {
        let found = self.found.get_or_init(|| {
            // The wheel's dependency puts z3 beside the binary.
            let interpreter = pair.launch().host.map(|host| host.path);
            let programs = interpreter.into_iter().chain(std::env::current_exe());
            let folders: Vec<_> = programs
                .filter_map(|program| program.parent().map(Path::to_owned))
                .collect();
            Solver::find(self.chosen.as_deref(), &folders, control)
        });
        found.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }
}
