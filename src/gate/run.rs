//! One run over all the selected pairs.

use super::share::{self, WHOLE};
use super::stages::Stages;
use super::{Command, PairReport, Report, Request, Shard, Verdict, gaps};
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
    Ok(Workshop { root, cache: Cache::locate()?, python, control: control.clone() })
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
    report.verdict = report.pairs.iter().map(|pair| pair.verdict).max().unwrap_or(Verdict::Error);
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
    // The pairs so far of the current family that had all their mutants tried, so could have used any waiver.
    let mut judged: Vec<(&str, usize)> = Vec::new();
    for share in share::shares(selection.recipes.len(), shard) {
        let recipe = &selection.recipes[share.pair];
        let (mut pair, waivers) = run_pair(recipe, request, &workshop, seed, share.part);
        let is_complete = pair.mutants.is_some() && pair.gaps.iter().all(|gap| gap.kind != "unfinished");
        judged.retain(|(family, _)| *family == recipe.family);
        if is_complete && share.part == WHOLE && pair.verdict != Verdict::Error {
            judged.push((&recipe.family, report.pairs.len()));
        }
        if judged.len() == recipe.family_size {
            let used = judged.iter().flat_map(|&(_, at)| &report.pairs.get(at).unwrap_or(&pair).waived);
            pair.stale_waivers = waivers.stale(used);
            pair.stale_waivers.retain(|waiver| request.command == Command::Check || !gaps::is_of_check(&waiver.id));
            judged.clear();
        }
        report.pairs.push(pair);
    }
    Ok(())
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
