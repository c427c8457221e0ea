//! [`Question`]: a survivor or an unreached line, as a change to a side's program.

use crate::mutation::campaign::{Campaign, MutantStatus};
use crate::mutation::groups::Regions;
use crate::mutation::{UPSTREAM, unreached};
use std::ops::Range;
use std::sync::Arc;
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Expr, Failure, FailureClass, Node, Program};
use twinfuzz_side::{Inventory, Mutant, Root};

pub struct Question {
    pub side: usize,
    /// The id of the mutant, or of the unreached code.
    pub id: String,
    file: String,
    /// The bytes of the file that the change is in.
    span: Range<usize>,
    pub change: Change,
    /// Whether a waiver or the baseline has it already.
    pub is_accepted: bool,
    /// Whether an input has caught the mutant. Only the test of soundness asks about such.
    pub is_caught: bool,
    is_in_library: bool,
    /// The name of its function in that file.
    pub function: String,
}

/// What tells a question from all others of a module: its side, file and id.
pub type QuestionKey = (usize, String, String);

pub enum Change {
    Mutant(Mutant),
    /// The code at the span fails as soon as it runs.
    Tripwire,
}

impl Question {
    fn new(
        side: usize,
        inventory: &Inventory,
        function: usize,
        id: &str,
        span: Range<usize>,
        change: Change,
    ) -> Self {
        let function = &inventory.functions[function];
        let file = &inventory.files[function.file];
        Self {
            side,
            id: id.to_owned(),
            file: file.path.clone(),
            span,
            change,
            is_accepted: false,
            is_caught: false,
            is_in_library: file.library.is_some(),
            function: function.local_name().to_owned(),
        }
    }

    /// The open ones. Those that the user would have to deal with come first.
    pub fn all_of(campaign: &Campaign<'_>, with_caught: bool) -> Result<Vec<Self>> {
        let job = campaign.job();
        let mut all = Vec::new();
        if let Some(upstream) = campaign.upstream_inventory()? {
            for code in unreached::in_upstream(campaign, &upstream)? {
                let (span, change) = (code.span(&upstream), Change::Tripwire);
                all.push(Self {
                    is_accepted: unreached::is_accepted(campaign, &code, &upstream),
                    ..Self::new(UPSTREAM, &upstream, code.function, &code.id, span, change)
                });
            }
        }
        let regions = Regions::of(campaign);
        let (side, inventory) = (campaign.mutated_side(), campaign.inventory());
        for (id, mutant) in campaign.mutants() {
            let status = campaign.status(id, mutant);
            let is_caught = matches!(status, MutantStatus::Caught(_));
            if status == MutantStatus::Survived || (with_caught && is_caught) {
                let is_accepted = is_caught
                    || job.accepts(&regions.waiver_ids(id, mutant))
                    || campaign.is_waived_table(mutant.function);
                let (span, change) = (mutant.span.clone(), Change::Mutant(mutant.clone()));
                all.push(Self {
                    is_accepted,
                    is_caught,
                    ..Self::new(side, inventory, mutant.function, id, span, change)
                });
            }
        }
        all.sort_by_key(|it| (it.is_accepted, it.is_in_library, it.side));
        Ok(all)
    }

    pub fn key(&self) -> QuestionKey {
        (self.side, self.file.clone(), self.id.clone())
    }

    pub fn is_open(&self, campaign: &Campaign<'_>) -> Result<bool> {
        if let Change::Mutant(mutant) = &self.change {
            return Ok(campaign.status(&self.id, mutant) == MutantStatus::Survived);
        }
        let upstream = campaign.upstream_inventory()?.unwrap_or_default();
        Ok(unreached::in_upstream(campaign, &upstream)?
            .iter()
            .any(|it| it.id == self.id))
    }

    /// Notes for the whole module that it is proved.
    pub fn discharge(&self, campaign: &Campaign<'_>) {
        let mut table = campaign.table_mut();
        match &self.change {
            Change::Mutant(mutant) => {
                table
                    .entry_mut(campaign.inventory(), &self.id, mutant)
                    .is_equivalent = true;
            }
            Change::Tripwire => table.add_dead(&self.file, &self.id),
        }
    }

    pub fn enclosing(&self) -> Root<'_> {
        Root::Enclosing {
            file: &self.file,
            offset: self.span.start,
        }
    }

    /// What lowering must switch on, if anything.
    pub fn mutant(&self) -> Option<(&str, &Mutant)> {
        match &self.change {
            Change::Mutant(mutant) => Some((&self.file, mutant)),
            Change::Tripwire => None,
        }
    }

    /// Whether the program has every run of the code. A tripwire would miss code that is inlined
    /// without its location, and a method that runs when a result is read.
    pub fn is_whole_in(&self, program: &Program) -> bool {
        let is_method = self.function.contains(['.', ':']);
        self.mutant().is_some() || (!is_method && program.function(&self.function).is_some())
    }

    /// The program with the change. `lowered` gives that of a mutant, and is called only for one.
    pub fn changed(
        &self,
        original: Option<&Program>,
        lowered: impl FnOnce() -> Option<Program>,
    ) -> Option<Program> {
        match self.change {
            Change::Mutant(_) => lowered(),
            Change::Tripwire => original.map(|it| self.with_tripwire(it.clone())),
        }
    }

    fn with_tripwire(&self, mut program: Program) -> Program {
        let failure = Arc::new(Failure {
            class: FailureClass::Error,
            name: Some("a line that was thought dead".into()),
            fields: Vec::new(),
        });
        let functions = program.functions.iter_mut();
        for function in functions.filter(|it| it.file.as_ref() == Some(&self.file)) {
            self.trip(&mut function.body, &failure);
        }
        program
    }

    fn trip(&self, expr: &mut Expr, failure: &Arc<Failure>) {
        let Range { start, end } = self.span;
        // Unknown code that overlaps the span may run it.
        let may_run_it = expr.at.is_some_and(|at| match expr.node {
            Node::Unknown(_) => at.start < end && start < at.end,
            _ => start <= at.start && at.end <= end,
        });
        if may_run_it {
            let raise = Expr::raise(failure.clone(), Vec::new());
            *expr = Expr::branch(Expr::bool(true), raise, expr.clone());
        } else {
            expr.children_mut()
                .into_iter()
                .for_each(|it| self.trip(it, failure));
        }
    }
}
