//! One run over all the selected pairs.

use super::share::{self, WHOLE};
use super::stages::Stages;
use super::{Command, PairReport, Report, Request, Shard, Verdict, Waiver, gaps};
use crate::control::{Control, Progress};
use crate::error::{Error, Result};
use crate::mutation::waivers::Waivers;
use crate::pair::{self, Recipe};
use crate::side::Workshop;
use crate::side::cache::Cache;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

/// For the project around the current folder.
pub fn workshop(python: Option<PathBuf>, control: &Control) -> Result<Workshop> {
    let root = pair::root_from(&pair::current_folder()?);
    Ok(Workshop { root, cache: Cache::open()?, python, control: control.clone() })
}

/// It never fails: errors are in the report.
pub fn run(request: &Request, control: &Control) -> Report {
    let mut report = Report {
        format: 1,
        command: request.command,
        verdict: Verdict::Error,
        message: None,
        interrupted: false,
        shard: request.shard,
        pairs: Vec::new(),
        unpaired: Vec::new(),
        root: PathBuf::new(),
    };
    if let Err(error) = run_pairs(request, control, &mut report) {
        report.message = Some(error.to_string());
    }
    report.interrupted = control.is_cancelled();
    let without_pairs = if report.interrupted { Verdict::Weak } else { Verdict::Error };
    report.verdict = report.pairs.iter().map(|pair| pair.verdict).max().unwrap_or(without_pairs);
    if report.interrupted {
        report.verdict = report.verdict.max(Verdict::Weak);
    }
    report
}

fn run_pairs(request: &Request, control: &Control, report: &mut Report) -> Result<()> {
    let workshop = workshop(request.python.clone(), control)?;
    report.root = workshop.root.clone();
    let selection = pair::select(&request.pairs, &workshop)?;
    report.unpaired = selection.unpaired;
    let shard = request.shard.unwrap_or(WHOLE);
    let seed = request.seed.unwrap_or_else(|| fastrand::u32(..).into()).wrapping_add(shard.index as u64 - 1);
    let mut family = Family::default();
    for share in share::shares(selection.recipes.len(), shard) {
        let recipe = &selection.recipes[share.pair];
        let (mut pair, waivers) = run_pair(recipe, request, &workshop, seed, share.part);
        if share.part == WHOLE && could_use_any_waiver(&pair) {
            pair.stale_waivers = family.add(recipe, &pair.waived).map(|used| waivers.stale(&used)).unwrap_or_default();
            pair.stale_waivers.retain(|waiver| request.command == Command::Check || !gaps::is_of_check(&waiver.id));
        }
        report.pairs.push(pair);
    }
    Ok(())
}

fn could_use_any_waiver(pair: &PairReport) -> bool {
    let is_partial = pair.gaps.iter().any(|gap| ["unfinished", "vacuous"].contains(&gap.kind));
    pair.mutants.is_some() && pair.verdict != Verdict::Error && pair.executions > 0 && !is_partial
}

/// The pairs of one manifest share their waivers, so one is stale only if none of them used it.
#[derive(Default)]
struct Family {
    name: String,
    pairs: usize,
    used: Vec<Waiver>,
}

impl Family {
    /// With the last of its pairs, gives all the waivers that they used.
    fn add(&mut self, recipe: &Recipe, used: &[Waiver]) -> Option<Vec<Waiver>> {
        if self.name != recipe.family {
            *self = Self { name: recipe.family.clone(), ..Self::default() };
        }
        self.pairs += 1;
        self.used.extend_from_slice(used);
        (self.pairs == recipe.family_size).then(|| std::mem::take(self).used)
    }
}

fn run_pair(recipe: &Recipe, request: &Request, workshop: &Workshop, seed: u64, part: Shard) -> (PairReport, Waivers) {
    let mut report = PairReport {
        name: recipe.name.clone(),
        upstream: recipe.targets.first().cloned().unwrap_or_default(),
        port: recipe.targets.get(1).cloned(),
        arguments: recipe.words.clone(),
        seed,
        waivers_file: format!("mutants/{}/waivers.toml", recipe.family),
        notes: note_on_root(recipe, workshop).into_iter().collect(),
        ..PairReport::default()
    };
    if let Some(python) = &request.python {
        report.arguments.extend(["--python".into(), python.display().to_string()]);
    }
    let mut waivers = Waivers::default();
    let work = || {
        workshop.control.check()?;
        workshop.control.report(Progress::Pair { name: recipe.name.clone() });
        let pair = recipe.build(workshop)?;
        waivers = Waivers::load(&workshop.root, &report.waivers_file)?;
        Stages { pair: &pair, request, workshop, waivers: &waivers, part, report: &mut report }.run()
    };
    // The panic hook has already told what happened.
    let ended = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::Bug("it panicked".into())));
    match ended {
        Ok(()) if !workshop.control.is_cancelled() => {}
        Ok(()) | Err(Error::Interrupted) => report.gaps.push(gaps::interrupted()),
        Err(error) => {
            report.bug = matches!(error, Error::Bug(_));
            report.message = Some(error.to_string());
        }
    }
    report.waived = waivers.apply(&mut report.survivors, &mut report.gaps);
    report.verdict = verdict(&report);
    (report, waivers)
}

fn verdict(report: &PairReport) -> Verdict {
    if report.message.is_some() {
        Verdict::Error
    } else if !report.differences.is_empty() {
        Verdict::Differ
    } else if report.survivors.is_empty() && report.gaps.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Weak
    }
}

/// A pair of another project runs without the inputs and waivers that are kept there.
fn note_on_root(recipe: &Recipe, workshop: &Workshop) -> Option<String> {
    let manifest = recipe.manifest.as_ref()?;
    let own_root = manifest.ancestors().find(|folder| folder.ends_with("harnesses"))?.parent()?;
    let (own, used) = (own_root.display(), workshop.root.display());
    (own_root != workshop.root)
        .then(|| format!("Stored inputs and waivers are read from {used}. To use those of {own}, run twinfuzz there."))
}
