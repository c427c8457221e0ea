//! Builds and tries the user's patches.
//!
//! A patch is a mutant that the user wrote, for logic that twinfuzz cannot mutate. Unlike other
//! mutants, each needs a build of its own.

use super::campaign::{Campaign, MutantHistory};
use super::coverage::{CoverageMatrix, InputId};
use super::patches::Patch;
use super::runner::port_outcome;
use super::survivors::{SurvivalReason, abridged};
use super::{Survivor, directed, ids};
use crate::oracle::{PairExecutor, RunOptions};
use crate::pair::Pair;
use tracing::debug;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{Block, Instrumentation};
use twinfuzz_value::FailureKind;

/// A patched command that crashes on a sample of this many inputs is taken not to load.
const LOAD_CHECK_INPUTS: usize = 8;

#[derive(Default)]
pub struct PatchResults {
    pub caught: usize,
    pub survivors: Vec<Survivor>,
    /// The inputs that caught a patch, or on which its change was excused.
    pub deciding_inputs: Vec<InputId>,
    pub notes: Vec<String>,
}

/// Tries this shard's patches on the known inputs, and then searches for each that is left.
pub fn try_patches(campaign: &mut Campaign<'_>, patches: &[Patch]) -> Result<PatchResults> {
    let job = campaign.job();
    let mut results = PatchResults::default();
    let mut histories = vec![None; patches.len()];
    let mut targets = Vec::new();
    for (patch, history) in patches.iter().zip(&mut histories) {
        if !ids::is_in_shard(&patch.id, job.shard) || !is_in_changed_file(campaign, patch)? {
            continue;
        }
        if !applies(campaign, patch) {
            results.notes.push(format!(
                "{} was not tried: it changes no code that this function runs.",
                patch.path
            ));
            continue;
        }
        job.context
            .control
            .report(Progress::Step(format!("building {}", patch.path)));
        let built = job
            .pair
            .rebuilt(job.context, [Instrumentation::Plain; 2], &patch.overlay);
        let patched = blame(patch, built)?;
        let history = history.insert(MutantHistory::default());
        try_patch(campaign, patch, &patched, history)?;
        if history.caught_by.is_none() && !job.accepts([&patch.id]) {
            targets.push((patch, patched, history));
        }
    }
    let time_for_each = job.settings.time / targets.len().max(1) as u32;
    for (patch, patched, history) in targets {
        let input = directed::search_patched(campaign, &patched, time_for_each)?;
        campaign.learn(input.as_slice())?;
        try_patch(campaign, patch, &patched, history)?;
    }
    for (patch, history) in patches.iter().zip(histories) {
        let Some(history) = history else { continue };
        results.deciding_inputs.extend(history.deciding_input());
        if let Some(input) = history.caught_by {
            debug!(patch = %patch.path, input = %campaign.coverage().brief(input), "patch caught");
            results.caught += 1;
        } else {
            let survivor = survivor(campaign, patch, &history);
            debug!(patch = %patch.path, why = %survivor.why, "patch survived");
            results.survivors.push(survivor);
        }
    }
    Ok(results)
}

/// With `--since`, a patch counts only if it breaks a file that has changed.
fn is_in_changed_file(campaign: &Campaign<'_>, patch: &Patch) -> Result<bool> {
    let Some(changes) = campaign.job().changes else {
        return Ok(true);
    };
    for file in patch.overlay.keys() {
        if changes.has_file(file)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A patch that a manifest's functions share does not apply to one that enters none of the
/// functions that it changes.
pub fn applies(campaign: &Campaign<'_>, patch: &Patch) -> bool {
    let may_run = |block: Option<&Block>| block.is_none_or(|it| campaign.is_entered(it.function));
    !patch.is_shared || patch.changed_blocks(campaign.inventory()).any(may_run)
}

/// Tries the patch on the inputs that it has not met, and adds the result to `history`.
fn try_patch(
    campaign: &mut Campaign<'_>,
    patch: &Patch,
    patched: &Pair,
    history: &mut MutantHistory,
) -> Result<()> {
    let mut executor = blame(
        patch,
        PairExecutor::start(patched, &campaign.job().context.control),
    )?;
    let known_inputs = campaign.coverage().len();
    let inputs = campaign
        .coverage()
        .agreeing(history.tried_until..known_inputs);
    let attempt = blame(patch, campaign.try_patched(&mut executor, &inputs))?;
    // A command has no loading step. It shows that it cannot start only by dying on every input.
    let is_command = patched
        .port
        .as_ref()
        .is_some_and(|port| port.language.quirks.speaks_json);
    if attempt.caught_by.is_some()
        && is_command
        && always_crashes(&mut executor, campaign.coverage(), &inputs)?
    {
        let cause = Error::Load("the command ends without an answer, on any input".into());
        return blame(patch, Err(cause));
    }
    history.add(attempt, known_inputs);
    Ok(())
}

fn always_crashes(
    patched: &mut PairExecutor,
    coverage: &CoverageMatrix,
    inputs: &[InputId],
) -> Result<bool> {
    let step = inputs.len().div_ceil(LOAD_CHECK_INPUTS);
    let sample: Vec<_> = inputs.iter().copied().step_by(step).collect();
    let options = RunOptions {
        patched: true,
        report_all: true,
        ..RunOptions::default()
    };
    let trials = patched.run(&coverage.values(&sample), &options)?.trials;
    let outcomes: Vec<_> = trials.iter().filter_map(port_outcome).collect();
    let all_crashed = outcomes
        .iter()
        .all(|it| it.failure_kind() == Some(FailureKind::Crash));
    Ok(outcomes.len() > 1 && all_crashed)
}

fn survivor(campaign: &Campaign<'_>, patch: &Patch, history: &MutantHistory) -> Survivor {
    let inventory = campaign.inventory();
    let is_unreached =
        |block: Option<&Block>| block.is_some_and(|it| campaign.reaching(it.probe).is_empty());
    let reason = if history.excused_on.is_some() {
        SurvivalReason::Excused
    } else if patch.changed_blocks(inventory).all(is_unreached) {
        SurvivalReason::NotReached
    } else {
        SurvivalReason::SameOutcome
    };
    let lines_after = |sign| {
        let lines: Vec<_> = patch
            .diff
            .iter()
            .filter_map(|line| line.strip_prefix(sign))
            .collect();
        abridged(&lines.join("\n")).trim().to_owned()
    };
    let function = match patch.changed_blocks(inventory).flatten().next() {
        Some(block) => inventory.functions[block.function].local_name().to_owned(),
        None => String::new(),
    };
    let (file, line) = patch.changed_lines.first().cloned().unwrap_or_default();
    Survivor {
        id: patch.id.clone(),
        file,
        line,
        function,
        original: lines_after('-'),
        replacement: lines_after('+'),
        why: reason.word(),
        advice: reason.advice(campaign.job().may_search()),
        diff: patch.diff.join("\n"),
        waiver_ids: vec![patch.id.clone()],
        ..Survivor::default()
    }
}

/// Makes a failure to build or load the patch's error. Any harness would "catch" such a port, so
/// counting it as caught would show nothing.
fn blame<T>(patch: &Patch, result: Result<T>) -> Result<T> {
    match result {
        Err(cause) if cause.is_users() => {
            Err(cause).context(|| format!("with {} applied, the port does not build", patch.path))
        }
        other => other,
    }
}
