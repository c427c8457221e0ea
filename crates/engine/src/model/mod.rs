//! `twinfuzz model`: has a proof assistant write a pair's models and their theorem, tests the
//! compiled models against the real code, and audits the proof.
//!
//! The theorem is the claim of [`crate::proof::Models`], so it says what `prove` decides. The files
//! are written only once `testing` has passed them, and `folder` keeps what the user has there.

mod folder;
mod testing;

use crate::proof::{self, AGREE, ENSURES, IN_DOMAIN, PREFIXES, ProofJob, ProofResults, RUNS};
use crate::proof::{Proof, ProofStatus};
use crate::search::Search;
use crate::timing::timed;
use folder::Folder;
use std::path::Path;
use tracing::debug_span;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::BuildContext;
use twinfuzz_side::assistant::{Development, Theory};

const THEOREMS: [(&str, &str); 2] = [(AGREE, "equivalent"), (ENSURES, "ensured")];

pub struct ModelJob<'a> {
    /// It has no solver.
    pub tests: ProofJob<'a>,
    pub context: &'a BuildContext,
    pub folder: &'a Path,
    /// Whether the folder is only compared with what would be written.
    pub only_checks: bool,
}

/// Each input on which the real sides differ goes to `search`. What the user should know of the
/// folder is added to `notes`. The inner error is a result that came before any test.
pub fn model(
    job: &ModelJob<'_>,
    search: &mut Search<'_>,
    notes: &mut Vec<String>,
) -> Result<Result<ProofResults, Proof>> {
    let (models, context) = (job.tests.models, job.context);
    let assistant = context.languages.assistant;
    let assistant = assistant.ok_or_else(|| Error::Bug("there is no proof assistant".into()))?;
    let entries = PREFIXES.iter().zip(&models.sides);
    let theory = Theory {
        program: &models.program,
        entries: entries
            .map(|(prefix, side)| format!("{prefix}{}", side.entry))
            .collect(),
        runs: &RUNS[..models.sides.len()],
        domain: IN_DOMAIN,
        theorems: &THEOREMS,
        over_reals: models.pair.compare.over_reals,
    };
    let development = match timed(debug_span!("develop"), || Ok(assistant.develop(&theory)))? {
        Ok(development) => development,
        Err(unsupported) => return Ok(Err(Proof::unsupported(unsupported))),
    };
    let folder = Folder::new(job.folder, &context.root, &development);
    if job.only_checks
        && let Some(stale) = folder.staleness()?
    {
        return Ok(Err(stale));
    }

    // The interpreter goes first, as it tells a wrong lowering from code that keeps state.
    let mut results = proof::prove(&job.tests, search)?;
    let sides = [Some(results.models.upstream), results.models.port];
    if search.has_differences()
        || results.fault.is_some()
        || sides.iter().flatten().any(|it| !it.agrees)
    {
        return Ok(Ok(results));
    }
    let tested = timed(debug_span!("compiled_tests"), || {
        testing::test(job, &development, search)
    })?;
    results.models = tested.models;
    results.executions += tested.executions;
    results.proof = if let Some(fault) = tested.fault {
        let proof = Proof::new(
            ProofStatus::Open,
            format!("This is twinfuzz's own fault. {fault}"),
        );
        results.fault = Some(fault);
        proof
    } else if search.has_differences() {
        return Ok(Ok(results));
    } else {
        if !job.only_checks {
            notes.extend(folder.write()?);
        }
        match tested.obstacle {
            Some(obstacle) => Proof::new(ProofStatus::Open, obstacle),
            None => timed(debug_span!("audit"), || prove(job, &development, &folder))?,
        }
    };
    Ok(Ok(results))
}

/// Audits the folder's proof, after writing one with the stock tactics if there is none.
fn prove(job: &ModelJob<'_>, development: &Development, folder: &Folder<'_>) -> Result<Proof> {
    let Development {
        files,
        proof,
        workbench,
    } = development;
    let shown = folder.shown(proof);
    let mut left = None;
    if !folder.has(proof) {
        if job.only_checks {
            let message =
                format!("The models are those of today's sources, but there is no {shown}.");
            return Ok(Proof::new(ProofStatus::Open, message));
        }
        let text;
        (text, left) = workbench.attempt(files, job.context)?;
        folder.create(proof, &text)?;
    }
    let audited = match left {
        Some(rejection) => Err(rejection),
        None => workbench.audit(files, job.folder, job.context)?,
    };
    Ok(match audited {
        Ok(()) => {
            let reals = if job.tests.models.pair.compare.over_reals {
                ", over the reals"
            } else {
                ""
            };
            let message = format!(
                "The audit accepts {shown}, so the claim holds of the models on every input of the domain{reals}."
            );
            Proof::new(ProofStatus::Proved, message)
        }
        Err(rejection) => Proof {
            file: Some(shown),
            line: rejection.line,
            goals: rejection.goals,
            ..Proof::new(ProofStatus::Open, rejection.message)
        },
    })
}
