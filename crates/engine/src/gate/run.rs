//! One run over all the selected pairs.

use super::facts::{Facts, Identity};
use super::share;
use super::share::WHOLE;
use super::stages::Stages;
use super::verdict;
use super::verdict::Policy;
use super::{Command, PairReport, Report, Request, Shard, Verdict};
use crate::gap::GapKind;
use crate::mutation::waivers::Waivers;
use crate::pair;
use crate::pair::{LoneMember, Recipe};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::BuildContext;
use twinfuzz_side::Languages;

/// The gaps that `mutate` does not look for. A waiver of one is not stale when it matches nothing there.
const NOT_OF_MUTATE: [GapKind; 7] = [
    GapKind::Unreached,
    GapKind::Vacuous,
    GapKind::Flaky,
    GapKind::Exhausted,
    GapKind::Missing,
    GapKind::Narrowed,
    GapKind::Uncompared,
];

/// For the project around the current folder.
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

/// It never fails: errors are in the report.
pub fn run(request: &Request, languages: &'static Languages, control: &Control) -> Report {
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
    if let Err(error) = run_pairs(request, languages, control, &mut report) {
        report.message = Some(error.to_string());
    }
    report.interrupted = control.is_cancelled();
    let without_pairs = if report.interrupted {
        Verdict::Weak
    } else {
        Verdict::Error
    };
    report.verdict = report
        .pairs
        .iter()
        .map(|pair| pair.verdict)
        .max()
        .unwrap_or(without_pairs);
    if report.interrupted {
        report.verdict = report.verdict.max(Verdict::Weak);
    }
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
    let selection = pair::select(&request.pairs, &context)?;
    report.unpaired = selection.unpaired;
    let shard = request.shard.unwrap_or(WHOLE);
    let seed = request
        .seed
        .unwrap_or_else(|| fastrand::u32(..).into())
        .wrapping_add(shard.index as u64 - 1);
    let run = Run {
        request,
        context: &context,
        seed,
    };
    // For each file of waivers, how many of the pairs that share it tried all that it could be meant for.
    let mut complete = BTreeMap::<String, usize>::new();
    for share in share::shares(selection.recipes.len(), shard) {
        let pair = run.pair(&selection.recipes[share.pair], share.part);
        if share.part == WHOLE && could_use_any_waiver(&pair) {
            *complete.entry(pair.waivers_file.clone()).or_default() += 1;
        }
        report.pairs.push(pair);
    }
    // They need no work, so the first shard has them all.
    let lone_members = if shard.index == 1 {
        selection.lone_members
    } else {
        Vec::new()
    };
    for member in lone_members {
        let mut member = run.lone_member(member);
        match report.pairs.last_mut() {
            Some(last) if request.command != Command::Check => last.notes.append(&mut member.notes),
            _ => report.pairs.push(member),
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

fn could_use_any_waiver(pair: &PairReport) -> bool {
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
        let Self {
            request, context, ..
        } = *self;
        let identity = Identity {
            function: recipe.function().map(str::to_owned),
            has_siblings: recipe.family_size > 1,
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
            let pair = recipe.assemble(context)?.take(&mut facts.gaps);
            waivers = Waivers::load(&context.root, &facts.identity.waivers_file)?;
            Stages {
                pair: &pair,
                request,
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
        self.judge(facts, &waivers)
    }

    fn lone_member(
        &self,
        LoneMember {
            name,
            family,
            upstream,
            words,
            gap,
        }: LoneMember,
    ) -> PairReport {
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
        self.judge(facts, &waivers.unwrap_or_default())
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
        let has_given_inputs = !self.request.inputs.is_empty();
        verdict::judge(
            facts,
            Policy {
                command: self.request.command,
                has_given_inputs,
                waivers,
            },
        )
    }

    /// The pairs of one manifest share their waivers, so one is stale only if none of them used it. The last lists it.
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

/// A pair of another project runs without the inputs and waivers that are kept there.
fn note_on_root(recipe: &Recipe, context: &BuildContext) -> Option<String> {
    let manifest = recipe.manifest.as_ref()?;
    let own_root = manifest
        .ancestors()
        .find(|folder| folder.ends_with("harnesses"))?
        .parent()?;
    let (own, used) = (own_root.display(), context.root.display());
    (own_root != context.root)
        .then(|| format!("Stored inputs and waivers are read from {used}. To use those of {own}, run twinfuzz there."))
}
