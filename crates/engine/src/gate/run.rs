//! One run over all the selected pairs.
//!
//! Each module goes through its stages and is judged by itself, with its own waivers and baseline.

use super::facts::{Facts, Identity};
use super::module::{Member, Module};
use super::shards::{self, WHOLE};
use super::verdict::{self, LeftAside, Policy};
use super::{Baselining, Command, PairReport, Report, Request, Shard, Verdict, baseline, stale};
use crate::gap::GapKind;
use crate::mutation::Changes;
use crate::mutation::waivers::Waivers;
use crate::pair::{self, Recipe, Selection, UnpairedMember};
use crate::proof::SolverFinder;
use crate::timing::timed;
use std::collections::BTreeSet;
use std::path::PathBuf;
use tracing::{debug, debug_span};
use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_side::{BuildContext, Languages};

const REPORT_FORMAT: u32 = 1;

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
        since: request.since.clone(),
        baselined: 0,
        pairs: Vec::new(),
        unpaired: Vec::new(),
        root: PathBuf::new(),
    };
    if let Err(error) = run_pairs(request, languages, control, &mut report) {
        debug!(%error, "the run failed");
        report.message = Some(error.to_string());
    }
    report.interrupted = control.is_cancelled();
    report.baselined = report.pairs.iter().map(|pair| pair.baselined).sum();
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
    let mut context = build_context(languages, request.python.clone(), control)?;
    if request.against.is_some() {
        pair::confine_unless_named(&request.pairs, &mut context)?;
    }
    report.root = context.root.clone();
    let selection = timed(debug_span!("select"), || match &request.against {
        Some(revision) => pair::select_against(revision, &request.pairs, &context),
        None => pair::select(&request.pairs, &context),
    })?;
    let changes = match &request.since {
        Some(revision) => Some(Changes::since(revision, &context)?),
        None => None,
    };
    report.unpaired.clone_from(&selection.unpaired);
    let shard = request.shard.unwrap_or(WHOLE);
    let base_seed = request.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let seed = base_seed.wrapping_add(shard.index as u64 - 1);
    let pairs = selection.recipes.len();
    debug!(root = %context.root.display(), pairs, %shard, seed, "selected pairs");
    let run = Run {
        request,
        context: &context,
        changes: changes.as_ref(),
        has_one_pair: pairs == 1,
        solver: SolverFinder::new(request.solver.clone()),
        seed,
    };
    let modules = modules(&selection, request);
    for work in shards::work_of(modules.len(), shard) {
        report
            .pairs
            .extend(run.module(&modules[work.module], work.part));
    }
    Ok(())
}

/// The selected members of one module.
#[derive(Default)]
struct Members<'a> {
    name: &'a str,
    recipes: Vec<&'a Recipe>,
    unpaired: Vec<&'a UnpairedMember>,
}

/// Without mutants, members need not be in one shard. They are then dealt out one by one.
fn modules<'a>(selection: &'a Selection, request: &Request) -> Vec<Members<'a>> {
    let is_split = request.shard.is_some() && !request.command.mutates();
    let mut modules: Vec<Members<'a>> = Vec::new();
    for recipe in &selection.recipes {
        let is_same = |it: &&mut Members<'_>| {
            it.name == recipe.module && it.recipes[0].manifest == recipe.manifest
        };
        match modules.iter_mut().find(is_same).filter(|_| !is_split) {
            Some(module) => module.recipes.push(recipe),
            None => modules.push(Members {
                name: &recipe.module,
                recipes: vec![recipe],
                unpaired: Vec::new(),
            }),
        }
    }
    for member in &selection.unpaired_members {
        let name = &member.module;
        if modules.iter().all(|it| it.name != name) {
            modules.push(Members {
                name,
                ..Members::default()
            });
        }
        let module = modules.iter_mut().find(|it| it.name == name);
        module
            .expect("it has just been added")
            .unpaired
            .push(member);
    }
    modules
}

fn waivers_file(folder: &str) -> String {
    format!("mutants/{folder}/waivers.toml")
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
    changes: Option<&'a Changes>,
    has_one_pair: bool,
    solver: SolverFinder,
    seed: u64,
}

impl Run<'_> {
    fn module(&self, selected: &Members<'_>, part: Shard) -> Vec<PairReport> {
        let Self {
            request,
            context,
            changes,
            ..
        } = *self;
        let baseline_file = baseline::path_of(selected.name);
        let loaded = match request.baselining {
            Baselining::Ignore => Ok(BTreeSet::new()),
            _ => baseline::load(&context.root, &baseline_file),
        };
        let mut members: Vec<_> = selected.recipes.iter().map(|it| self.member(it)).collect();
        // A baseline that cannot be read is not written over.
        let updates = request.baselining == Baselining::Update && loaded.is_ok();
        let baseline = loaded.unwrap_or_else(|error| {
            for member in &mut members {
                member.facts.stopped_by = Some(error.clone());
            }
            BTreeSet::new()
        });
        // An update tries to settle all that it can, whatever the baseline has.
        let skipped = if updates { &BTreeSet::new() } else { &baseline };
        Module {
            request,
            context,
            baseline: skipped,
            has_one_pair: self.has_one_pair,
            changes,
            solver: &self.solver,
            part,
        }
        .run(&mut members);

        let mut judged: Vec<_> = members
            .into_iter()
            .map(|it| (it.facts, it.waivers))
            .collect();
        // Members that no pair covers need no work, so the shard with the first part lists them.
        if part.index == 1 {
            judged.extend(selected.unpaired.iter().map(|it| self.unpaired_member(it)));
        }
        let updates = updates && !context.control.is_cancelled();
        let counts_omissions =
            request.strict || request.command == Command::Check || request.command.proves();
        let policy = Policy {
            command: request.command,
            counts_omissions,
            has_given_inputs: !request.inputs.is_empty(),
            left_aside: if updates {
                LeftAside::All
            } else {
                LeftAside::Listed(&baseline)
            },
        };
        let mut pairs = verdict::judge(judged, policy);
        for (pair, recipe) in pairs.iter_mut().zip(&selected.recipes) {
            pair.manifest.clone_from(&recipe.manifest);
        }

        // Only a run that saw all of the module can tell that something is gone from it.
        let paired = selected.recipes.len();
        let is_complete = part == WHOLE
            && changes.is_none()
            && request.against.is_none()
            && selected.recipes.iter().all(|it| it.module_size == paired)
            && pairs[..paired].iter().all(was_checked_completely);
        let sees_all_findings = is_complete && request.command == Command::Check;
        let mut tidied = Ok(());
        if updates {
            let kept = if sees_all_findings {
                BTreeSet::new()
            } else {
                baseline
            };
            tidied = self.update_baseline(&baseline_file, kept, &mut pairs);
        } else if sees_all_findings {
            stale::note_on_baseline(&baseline, &baseline_file, &mut pairs);
        }
        if is_complete {
            let families = selected.recipes.iter().map(|it| it.family.as_str());
            let files = BTreeSet::from_iter(families.chain([selected.name]).map(waivers_file));
            tidied = tidied.and(stale::find_waivers(
                &context.root,
                &files,
                request.command,
                &mut pairs,
            ));
        }
        if let (Err(error), Some(first)) = (tidied, pairs.first_mut()) {
            first.message.get_or_insert(error.to_string());
            first.verdict = Verdict::Error;
        }
        if !counts_omissions && paired > 0 {
            // The members that no pair covers then have notes, and no entries.
            let unpaired = pairs.split_off(paired);
            pairs[paired - 1]
                .notes
                .extend(unpaired.into_iter().flat_map(|it| it.notes));
        }
        pairs.iter().for_each(log_verdict);
        pairs
    }

    /// Writes what `pairs` left aside to the baseline, beside the ids in `kept`.
    fn update_baseline(
        &self,
        file: &str,
        mut kept: BTreeSet<String>,
        pairs: &mut [PairReport],
    ) -> Result<()> {
        kept.extend(
            pairs
                .iter()
                .flat_map(|pair| pair.baselined_ids.iter().cloned()),
        );
        baseline::save(&self.context.root, file, &kept)?;
        if let Some(last) = pairs.last_mut() {
            last.notes.push(format!(
                "Wrote {file}. Commit it with corpora/, whose inputs catch the other mutants."
            ));
        }
        Ok(())
    }

    fn member<'r>(&self, recipe: &'r Recipe) -> Member<'r> {
        let identity = Identity {
            function: recipe.function().map(str::to_owned),
            has_siblings: recipe.module_size > 1,
            has_manifest: recipe.manifest.is_some(),
            upstream: recipe.targets.first().cloned().unwrap_or_default(),
            port: recipe.targets.get(1).cloned(),
            ..self.identity(&recipe.name, &recipe.module, &recipe.words)
        };
        let (mut facts, waivers) = self.with_waivers(identity, &recipe.family);
        facts.notes.extend(note_on_root(recipe, self.context));
        Member {
            recipe,
            waivers,
            facts,
        }
    }

    /// A member of upstream that no pair covers has one gap, and no other facts.
    fn unpaired_member(&self, member: &UnpairedMember) -> (Facts, Waivers) {
        let identity = Identity {
            function: member.function().map(str::to_owned),
            has_siblings: true,
            upstream: member.upstream.clone(),
            ..self.identity(&member.name, &member.module, &member.words)
        };
        let (mut facts, waivers) = self.with_waivers(identity, &member.family);
        facts.gaps.push(member.gap.clone());
        (facts, waivers)
    }

    /// A member has its module's waivers. Without a manifest, it also has those that were written
    /// when it was checked by itself, in the folder of its `family`.
    fn with_waivers(&self, identity: Identity, family: &str) -> (Facts, Waivers) {
        let load = |file: &str| Waivers::load(&self.context.root, file);
        let waivers = load(&identity.waivers_file).and_then(|shared| {
            if identity.name != family {
                return Ok(shared);
            }
            Ok(shared.with_own(load(&waivers_file(family))?))
        });
        let facts = Facts {
            identity,
            stopped_by: waivers.as_ref().err().cloned(),
            ..Facts::default()
        };
        (facts, waivers.unwrap_or_default())
    }

    fn identity(&self, name: &str, module: &str, words: &[String]) -> Identity {
        let mut arguments = words.to_vec();
        if let Some(python) = &self.request.python {
            arguments.extend(["--python".into(), python.display().to_string()]);
        }
        Identity {
            name: name.into(),
            module: module.into(),
            arguments,
            seed: self.seed,
            waivers_file: waivers_file(module),
            ..Identity::default()
        }
    }
}

fn log_verdict(report: &PairReport) {
    let _span = debug_span!("pair", name = %report.name).entered();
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
        "judged the pair"
    );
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
