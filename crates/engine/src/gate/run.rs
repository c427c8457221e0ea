//! One run over all the selected pairs.
//!
//! Each pair is built, goes through its stages and is judged by itself, so an error or a panic in
//! one stops no other. Only stale waivers are decided across pairs.

use super::facts::{Facts, Identity};
use super::shards::{self, WHOLE};
use super::stages::Stages;
use super::verdict::{self, Policy};
use super::{Command, PairReport, Report, Request, Shard, Verdict};
use crate::gap::GapKind;
use crate::mutation::waivers::Waivers;
use crate::pair::{self, Recipe, UnpairedMember};
use crate::timing::timed;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;
use tracing::{debug, debug_span};
use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{BuildContext, Languages};

const REPORT_FORMAT: u32 = 1;

/// The gaps that `mutate` does not look for. A waiver of one is not stale when it matches nothing
/// there.
const NOT_OF_MUTATE: [GapKind; 7] = [
    GapKind::Unreached,
    GapKind::Vacuous,
    GapKind::Flaky,
    GapKind::Exhausted,
    GapKind::Missing,
    GapKind::Narrowed,
    GapKind::Uncompared,
];

/// The context for building the sides of the project around the current folder.
pub fn build_context(
    languages: &'static Languages,
    python: Option<PathBuf>,
    control: &Control,
) -> Result<BuildContext> {
    let root = pair::root_from(&twinfuzz_base::files::current_folder()?);
    Ok(BuildContext {
        root,
        cache: Cache::open()?,
        languages,
        python,
        control: control.clone(),
    })
}

/// Runs a command. It never fails: errors are in the report.
pub fn run(request: &Request, languages: &'static Languages, control: &Control) -> Report {
    let mut report = Report {
        format: REPORT_FORMAT,
        command: request.command,
        verdict: Verdict::Error,
        message: None,
        interrupted: false,
        shard: request.shard,
        pairs: Vec::new(),
        unpaired: Vec::new(),
        root: PathBuf::new(),
    };
    if let Err(error) = run_pairs(request, languages, control, &mut report) {
        debug!(%error, "the run failed");
        report.message = Some(error.to_string());
    }
    report.interrupted = control.is_cancelled();
    let worst = report.pairs.iter().map(|pair| pair.verdict).max();
    report.verdict = if report.interrupted {
        worst.unwrap_or(Verdict::Weak).max(Verdict::Weak)
    } else {
        worst.unwrap_or(Verdict::Error)
    };
    report
}

fn run_pairs(
    request: &Request,
    languages: &'static Languages,
    control: &Control,
    report: &mut Report,
) -> Result<()> {
    let context = build_context(languages, request.python.clone(), control)?;
    report.root = context.root.clone();
    let selection = timed(debug_span!("select"), || {
        pair::select(&request.pairs, &context)
    })?;
    report.unpaired = selection.unpaired;
    let shard = request.shard.unwrap_or(WHOLE);
    let base_seed = request.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let seed = base_seed.wrapping_add(shard.index as u64 - 1);
    let pairs = selection.recipes.len();
    debug!(root = %context.root.display(), pairs, %shard, seed, "selected pairs");
    let run = Run {
        request,
        context: &context,
        seed,
    };
    // A waiver is known to be stale only if every pair that shares its file was checked completely.
    // This counts such pairs for each file.
    let mut complete = BTreeMap::<String, usize>::new();
    for work in shards::work_of(selection.recipes.len(), shard) {
        let pair = run.pair(&selection.recipes[work.pair], work.part);
        if work.part == WHOLE && was_checked_completely(&pair) {
            *complete.entry(pair.waivers_file.clone()).or_default() += 1;
        }
        report.pairs.push(pair);
    }
    // Members that no pair covers need no work, so the first shard lists them all.
    if shard.index == 1 {
        for member in selection.unpaired_members {
            run.add_unpaired_member(member, &mut report.pairs);
        }
    }
    for recipe in &selection.recipes {
        let file = waivers_file(&recipe.family);
        if complete.remove(&file) == Some(recipe.family_size) {
            run.note_stale_waivers(&file, &mut report.pairs)?;
        }
    }
    Ok(())
}

fn waivers_file(family: &str) -> String {
    format!("mutants/{family}/waivers.toml")
}

fn was_checked_completely(pair: &PairReport) -> bool {
    let is_partial = pair
        .gaps
        .iter()
        .any(|gap| [GapKind::Unfinished, GapKind::Vacuous].contains(&gap.kind));
    pair.mutants.is_some() && pair.verdict != Verdict::Error && pair.executions > 0 && !is_partial
}

/// What all the pairs of a run share.
struct Run<'a> {
    request: &'a Request,
    context: &'a BuildContext,
    seed: u64,
}

impl Run<'_> {
    fn pair(&self, recipe: &Recipe, part: Shard) -> PairReport {
        let _span = debug_span!("pair", name = %recipe.name).entered();
        let started = Instant::now();
        let context = self.context;
        let identity = Identity {
            function: recipe.function().map(str::to_owned),
            has_siblings: recipe.family_size > 1,
            has_manifest: recipe.manifest.is_some(),
            upstream: recipe.targets.first().cloned().unwrap_or_default(),
            port: recipe.targets.get(1).cloned(),
            ..self.identity(&recipe.name, &recipe.family, &recipe.words)
        };
        let mut facts = Facts {
            identity,
            notes: Vec::from_iter(note_on_root(recipe, context)),
            ..Facts::default()
        };
        let mut waivers = Waivers::default();
        let work = || {
            context.control.check()?;
            context.control.report(Progress::Pair {
                name: recipe.name.clone(),
            });
            let built = timed(debug_span!("build"), || recipe.assemble(context))?;
            let pair = built.take(&mut facts.gaps);
            waivers = Waivers::load(&context.root, &facts.identity.waivers_file)?;
            Stages {
                pair: &pair,
                request: self.request,
                context,
                waivers: &waivers,
                part,
                facts: &mut facts,
            }
            .run()
        };
        // The panic hook has already told what happened.
        let ended = catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(Error::Bug("it panicked".into())));
        facts.stopped_by = ended.and(context.control.check()).err();
        let report = self.judge(facts, &waivers);
        for gap in &report.gaps {
            debug!(id = %gap.id, "gap");
        }
        debug!(
            verdict = %report.verdict.word(),
            differences = report.differences.len(),
            survivors = report.survivors.len(),
            gaps = report.gaps.len(),
            waived = report.waived.len(),
            error = report.message,
            elapsed = ?started.elapsed(),
            "judged the pair"
        );
        report
    }

    /// For `check`, a member of upstream that no pair covers is an entry with one gap. Other
    /// commands only add a note to their last pair.
    fn add_unpaired_member(&self, member: UnpairedMember, pairs: &mut Vec<PairReport>) {
        let UnpairedMember {
            name,
            family,
            upstream,
            words,
            gap,
        } = member;
        let identity = Identity {
            function: name.strip_prefix(&format!("{family}/")).map(str::to_owned),
            has_siblings: name != family,
            upstream,
            ..self.identity(&name, &family, &words)
        };
        let waivers = Waivers::load(&self.context.root, &identity.waivers_file);
        let facts = Facts {
            identity,
            gaps: vec![gap],
            stopped_by: waivers.as_ref().err().cloned(),
            ..Facts::default()
        };
        let mut entry = self.judge(facts, &waivers.unwrap_or_default());
        match pairs.last_mut() {
            Some(last) if self.request.command != Command::Check => {
                last.notes.append(&mut entry.notes)
            }
            _ => pairs.push(entry),
        }
    }

    fn identity(&self, name: &str, family: &str, words: &[String]) -> Identity {
        let mut arguments = words.to_vec();
        if let Some(python) = &self.request.python {
            arguments.extend(["--python".into(), python.display().to_string()]);
        }
        Identity {
            name: name.into(),
            arguments,
            seed: self.seed,
            waivers_file: waivers_file(family),
            ..Identity::default()
        }
    }

    fn judge(&self, facts: Facts, waivers: &Waivers) -> PairReport {
        let policy = Policy {
            command: self.request.command,
            has_given_inputs: !self.request.inputs.is_empty(),
            waivers,
        };
        verdict::judge(facts, policy)
    }

    /// The pairs of one manifest share their waivers, so one is stale only if none of them used it.
    /// The last of them lists it.
    fn note_stale_waivers(&self, file: &str, pairs: &mut [PairReport]) -> Result<()> {
        let used = pairs
            .iter()
            .filter(|pair| pair.waivers_file == file)
            .flat_map(|pair| &pair.waived);
        let mut stale = Waivers::load(&self.context.root, file)?.stale(used);
        if self.request.command == Command::Mutate {
            let is_of_check = |part: &str| {
                part.starts_with("upstream") || NOT_OF_MUTATE.iter().any(|kind| kind.word() == part)
            };
            stale.retain(|waiver| !waiver.id.split([':', '#']).any(is_of_check));
        }
        if let Some(last) = pairs
            .iter_mut()
            .rfind(|pair| pair.waivers_file == file && pair.mutants.is_some())
        {
            last.stale_waivers = stale;
        }
        Ok(())
    }
}

/// Warns that a pair of another project runs without the inputs and waivers that are kept there.
fn note_on_root(recipe: &Recipe, context: &BuildContext) -> Option<String> {
    let manifest = recipe.manifest.as_ref()?;
    let own_root = manifest
        .ancestors()
        .find(|folder| folder.ends_with("harnesses"))?
        .parent()?;
    if own_root == context.root {
        return None;
    }
    Some(format!(
        "Stored inputs and waivers are read from {}. To use those of {}, run twinfuzz there.",
        context.root.display(),
        own_root.display()
    ))
}
