//! Compiles, runs, proves and audits the files of one development.

use super::tactics::Tactics;
use super::trial::Trial;
use super::{PROOF, STATEMENT, seal};
use crate::assist::{self, Remarks};
use crate::audit::{self, Rule, temporary_folder};
use crate::compiler::Compiler;
use crate::imports::Module;
use crate::runner::Runner;
use crate::toolchain::Toolchain;
use crate::words::{lines_of_code, words};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::write;
use twinfuzz_base::tool::{abridged, printed};
use twinfuzz_ir::Datum;
use twinfuzz_side::BuildContext;
use twinfuzz_side::assistant::{Evaluation, ModelFile, Rejection, Workbench};
use twinfuzz_side::driven::Source;

/// No more inputs are started after this time, and the run is ended after the longer one.
const TRIAL_TIME: Duration = Duration::from_secs(10);
const LONGEST_TRIAL: Duration = Duration::from_secs(180);
/// A goal that is written into the proof is cut after this many lines.
const MOST_GOAL_LINES: usize = 60;
const GOALS_LEFT: &str = "The models are tested and the theorem is stated. These goals are left.";
const OUT_OF_STEP: &str = ". Copy it from Statement.lean, or delete Proof.lean to have the stock \
    tactics tried again.";

pub struct Bench {
    pub tactics: Tactics,
    pub trial: Trial,
}

/// The compiled files of a development.
struct Compiled {
    toolchain: Toolchain,
    folder: PathBuf,
}

impl Compiled {
    fn of(files: &[ModelFile], context: &BuildContext) -> Result<Self> {
        let BuildContext {
            cache,
            control,
            root,
            ..
        } = context;
        let runner = Runner::new(control, None);
        let toolchain = Toolchain::of_folder(root, &runner)?;
        let identity = toolchain.identity();
        let name = format!(
            "lean/model-{}",
            key(files.iter().map(|it| &it.text).chain([&identity]))
        );
        let folder = cache.entry(&name, control, |folder| {
            control.report(Progress::Step("compiling the Lean models".into()));
            let search_path = [folder.to_owned()];
            let compiler = Compiler {
                toolchain: &toolchain,
                search_path: &search_path,
                copies: folder,
                root: folder,
            };
            for ModelFile { name, text } in files {
                let Some(stem) = name.strip_suffix(".lean") else {
                    continue;
                };
                let source = Source {
                    path: folder.join(name),
                    text: text.clone(),
                };
                let module = Module {
                    name: stem.into(),
                    source,
                };
                compiler
                    .compile(&module, &[], folder, &runner)
                    .map_err(|error| match error {
                        Error::Build(message) => {
                            tracing::debug!(name, text, "a generated file does not compile");
                            Error::Bug(format!("its own {message}"))
                        }
                        other => other,
                    })?;
            }
            Ok(())
        })?;
        Ok(Self { toolchain, folder })
    }

    fn lean(&self, arguments: impl IntoIterator<Item = OsString>) -> Result<std::process::Command> {
        Ok(self
            .toolchain
            .lean(std::slice::from_ref(&self.folder), arguments)?
            .command())
    }
}

impl Workbench for Bench {
    fn means_the_same(&self, file: &ModelFile, other: &str) -> bool {
        if file.name.ends_with(".lean") {
            return lines_of_code(&file.text) == lines_of_code(other);
        }
        let is_setting = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let [ours, theirs] =
            [&file.text, other].map(|it| it.lines().map(str::trim).filter(is_setting));
        ours.eq(theirs)
    }

    fn is_unedited(&self, text: &str) -> bool {
        let body = text.split_once('\n').map_or("", |it| it.1);
        ["--", "#"]
            .iter()
            .any(|comment| seal(comment, body) == text)
    }

    fn run(
        &self,
        files: &[ModelFile],
        inputs: &[Vec<Datum>],
        context: &BuildContext,
    ) -> Result<Vec<Vec<Evaluation>>> {
        let compiled = Compiled::of(files, context)?;
        context
            .control
            .report(Progress::Step("running the Lean models".into()));
        let scratch = temporary_folder()?;
        let [script, questions, answers] =
            ["Trial.lean", "inputs", "outputs"].map(|it| scratch.path().join(it));
        write(&script, &self.trial.source)?;
        write(
            &questions,
            String::from_iter(inputs.iter().map(|it| self.trial.line_of(it))),
        )?;
        let flags = ["--tstack=131072", "--run"].map(OsString::from);
        let paths = [&script, &questions, &answers].map(OsString::from);
        let limit = TRIAL_TIME.as_millis().to_string().into();
        let command = compiled.lean(flags.into_iter().chain(paths).chain([limit]))?;
        match Runner::new(&context.control, Instant::now().checked_add(LONGEST_TRIAL)).run(command)
        {
            Ok(output) if !output.status.success() => {
                tracing::debug!(source = self.trial.source, "the models do not run");
                return Err(Error::Bug(format!(
                    "its Lean models do not run:\n{}",
                    abridged(&printed(&output))
                )));
            }
            // The answers so far count.
            Ok(_) | Err(Error::ToolTimeout { .. }) => {}
            Err(error) => return Err(error),
        }
        let text = std::fs::read_to_string(&answers)
            .context(|| "the Lean models gave no answer in time")?;
        let mut evaluations = Vec::new();
        for line in text.split_inclusive('\n').filter(|it| it.ends_with('\n')) {
            let garbled = || Error::Bug(format!("a Lean model answered {}", abridged(line)));
            evaluations.push(self.trial.evaluation_of(line).ok_or_else(garbled)?);
        }
        Ok(evaluations
            .chunks_exact(self.trial.answers)
            .map(<[_]>::to_vec)
            .collect())
    }

    fn attempt(
        &self,
        files: &[ModelFile],
        context: &BuildContext,
    ) -> Result<(String, Option<Rejection>)> {
        let (tactics, compiled) = (&self.tactics, Compiled::of(files, context)?);
        context
            .control
            .report(Progress::Step("trying the stock tactics".into()));
        let (scratch, runner) = (temporary_folder()?, Runner::new(&context.control, None));
        let file = scratch.path().join(PROOF);
        let remarks = |text: String| {
            write(&file, text)?;
            let output = runner.run(compiled.lean(["--json".into(), file.clone().into()])?)?;
            Ok::<_, Error>((
                output.status.success(),
                crate::compiler::errors(&printed(&output)),
            ))
        };
        let (mut theorems, mut open) = (Vec::new(), Vec::new());
        'theorems: for theorem in 0..tactics.theorems.len() {
            let mut errors = Vec::new();
            // The opening alone comes last, so that its error has the goals after it.
            for script in tactics.scripts.iter().chain([&tactics.opening]) {
                let is_proved;
                (is_proved, errors) = remarks(tactics.attempt(theorem, script))?;
                if is_proved {
                    theorems.push(tactics.proved(theorem, script));
                    continue 'theorems;
                }
            }
            let goals = errors
                .first()
                .and_then(|it| it.data.strip_prefix("unsolved goals\n"));
            open.extend(
                goals
                    .iter()
                    .flat_map(|it| it.trim().split("\n\n"))
                    .map(str::to_owned),
            );
            let script =
                goals.map(|it| format!("{}\n  {}sorry", tactics.opening, commented(it.trim())));
            theorems.push(tactics.proved(theorem, script.as_deref().unwrap_or("sorry")));
        }
        let proof = tactics.file(&theorems);
        let rejection = (!open.is_empty()).then(|| Rejection {
            message: GOALS_LEFT.into(),
            line: proof
                .lines()
                .position(|it| it.trim() == "sorry")
                .map(|it| it + 1),
            goals: open,
        });
        Ok((proof, rejection))
    }

    fn audit(
        &self,
        files: &[ModelFile],
        folder: &Path,
        context: &BuildContext,
    ) -> Result<Result<(), Rejection>> {
        let time = Duration::from_secs_f64(audit::DEFAULT_SECONDS);
        let proof = Source::read(&folder.join(PROOF), &BTreeMap::new())?;
        let remarks = || assist::remarks(&proof, false, None, time, &context.control);
        // A gap in the text is found without the whole audit.
        if words(proof.code()).iter().any(|(_, word)| *word == "sorry")
            && let Some(rejection) = remarks().ok().and_then(|it| unfinished(&it))
        {
            return Ok(Err(rejection));
        }
        let folder = folder.canonicalize().context(|| folder.display())?;
        let generated = Vec::from_iter(files.iter().map(|file| Source {
            path: folder.join(&file.name),
            text: file.text.clone(),
        }));
        let request = audit::Request {
            statement: folder.join(STATEMENT),
            proof: proof.path.clone(),
            theorems: Vec::new(),
            time,
        };
        let audited = audit::audit_in(&request, proof.clone(), &generated, &context.control)?;
        let Some(first) = audited.findings.first() else {
            return Ok(Ok(()));
        };
        if first.rule == Rule::Build
            && let Some(rejection) = remarks().ok().and_then(|it| unfinished(&it))
        {
            return Ok(Err(rejection));
        }
        let advice = match first.rule {
            Rule::Missing | Rule::Statement | Rule::Definition => OUT_OF_STEP,
            _ => "",
        };
        Ok(Err(Rejection {
            message: format!(
                "The audit rejects the proof. {}: {}{advice}",
                first.rule.demand(),
                first.message
            ),
            line: first.line,
            goals: Vec::new(),
        }))
    }
}

fn commented(goals: &str) -> String {
    let mut lines = Vec::from_iter(goals.lines());
    if lines.len() > MOST_GOAL_LINES {
        lines.splice(MOST_GOAL_LINES.., ["…"]);
    }
    let lines = ["What is left:"].into_iter().chain(lines);
    lines
        .map(|it| format!("-- {it}").trim_end().to_owned() + "\n  ")
        .collect()
}

/// What is left to do in a proof that has an error or a `sorry`.
fn unfinished(remarks: &Remarks) -> Option<Rejection> {
    let goals = remarks.gaps.iter().flat_map(|it| it.goals.iter().cloned());
    let (message, line) = match (remarks.errors.first(), remarks.gaps.first()) {
        (Some(error), _) if !error.is_about_goals_left() => (
            format!("The proof does not compile: {}", abridged(&error.message)),
            error.line,
        ),
        (_, Some(gap)) => (GOALS_LEFT.into(), gap.line),
        _ => return None,
    };
    Some(Rejection {
        message,
        line: Some(line),
        goals: goals.collect(),
    })
}
