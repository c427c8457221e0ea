//! What the results of `prove` and `model` mean beside the other facts.

use super::Command;
use super::facts::Facts;
use crate::gap::GapKind;
use crate::pair::Pair;
use crate::proof::{Proof, ProofStatus};
use twinfuzz_base::error::Error;

/// The language of the first side that no solver can be asked about.
pub(super) fn untranslated(pair: &Pair) -> Option<&'static str> {
    let mut languages = pair.sides().map(|side| side.language);
    Some(languages.find(|it| it.frontend.lowering().is_none())?.name)
}

pub(super) fn no_solver() -> Error {
    Error::Toolchain(
        "`prove` needs an SMT solver, and there is none or it is switched off. Install z3, as with \
         `pip install z3-solver`, or name z3 or cvc5 with --solver or TWINFUZZ_SOLVER"
            .into(),
    )
}

/// The proof as it stands once all the facts are in. `None` if the pair never ran, or if the
/// command attempts none.
pub(super) fn conclusion(facts: &Facts, command: Command) -> Option<Proof> {
    let mut proof = weighed(facts).filter(|_| command.proves())?;
    if command == Command::Model && proof.status == ProofStatus::Unknown {
        proof.status = ProofStatus::Open;
    }
    Some(proof)
}

fn weighed(facts: &Facts) -> Option<Proof> {
    let search = facts.search.as_ref()?;
    let attempted = facts.proof.as_ref().map(|it| it.status);
    if !facts.differences.is_empty() && attempted != Some(ProofStatus::Refuted) {
        let message = "The search found an input on which the real code fails the claim.";
        return Some(Proof::new(ProofStatus::Refuted, message));
    }
    let Some(proof) = &facts.proof else {
        return Some(Proof::unknown("The run ended before the proof did."));
    };
    let doubt = if !proof.is_positive() {
        None
    } else if search.flaky.is_some() {
        Some("a side gave two outcomes for one input")
    } else if facts.gaps.iter().any(|gap| gap.kind == GapKind::Unfinished) {
        Some("the sources changed during the run")
    } else {
        facts.stopped_by.as_ref().map(|_| "the run did not finish")
    };
    Some(doubt.map_or(proof.clone(), |doubt| {
        Proof::unknown(format!("The models agree, but {doubt}."))
    }))
}
