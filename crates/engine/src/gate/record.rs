//! Stores the calls that a command, such as a test suite, makes to upstream as inputs.
//!
//! The language's `Recorder` makes each process of the command append its calls to a file, one a
//! line. Afterwards those that fit the pair's domain go into its corpus.

use super::{UPSTREAM, build_context};
use crate::corpus::Corpus;
use crate::pair::{self, Pair};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{Languages, Recorder, Side};
use twinfuzz_value::{Json, Shape, Value};

pub struct Recording {
    root: PathBuf,
    recorder: Box<dyn Recorder>,
    /// Each pair, with the folder that its calls are written to.
    pairs: Vec<(Pair, PathBuf)>,
    /// The pairs that cannot be recorded, by name.
    pub refused: Vec<(String, Error)>,
}

/// What became of one pair's distinct calls.
pub struct Recorded {
    pub pair: String,
    pub calls: usize,
    pub stored: usize,
    /// For each call that is outside the domain, the reason.
    pub misfits: Vec<String>,
}

impl Recording {
    pub fn prepare(
        words: &[String],
        against: Option<&str>,
        languages: &'static Languages,
        python: Option<PathBuf>,
        control: &Control,
    ) -> Result<Self> {
        let context = build_context(languages, python, control)?;
        let selection = match against {
            Some(revision) => pair::select_against(revision, words, &context)?,
            None => pair::select_for_recording(words, &context)?,
        };
        let mut recorder = languages.scripting.recorder(&context)?;
        let mut pairs = Vec::new();
        let mut refused = Vec::new();
        for recipe in selection.recipes {
            let watched = recipe.build_for_recording(&context).and_then(|pair| {
                let as_object = pair.object.is_some();
                Ok((
                    recorder.watch(called_side(&pair), as_object, &context)?,
                    pair,
                ))
            });
            match watched {
                Ok((calls, pair)) => pairs.push((pair, calls)),
                Err(error) if error.is_users() => refused.push((recipe.name, error)),
                Err(error) => return Err(error),
            }
        }
        Ok(Self {
            root: context.root,
            recorder,
            pairs,
            refused,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// The command keeps the terminal, so it gets a Ctrl-C too, and what it did until then is
    /// stored.
    pub fn run(&self, program: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
        let mut command = Command::new(program);
        self.recorder.attach(command.args(arguments))?;
        command
            .status()
            .context(|| format!("cannot run {}", program.display()))
    }

    pub fn store(&self) -> Result<Vec<Recorded>> {
        let store = |(pair, folder): &(Pair, PathBuf)| {
            let calls = lines_in(folder).context(|| "cannot read the recorded calls")?;
            let calls = match &pair.object {
                Some(object) => object.recorded(&calls, &pair.domain),
                None => Vec::from_iter(calls.iter().map(|call| input_of(call, &pair.domain))),
            };
            let inputs = Vec::from_iter(calls.iter().flatten().cloned());
            let misfits = Vec::from_iter(calls.iter().filter_map(|call| call.clone().err()));
            let stored = Corpus::of(&self.root, &pair.name).save(&pair.domain, &inputs)?;
            Ok(Recorded {
                pair: pair.name.clone(),
                calls: calls.len(),
                stored,
                misfits,
            })
        };
        self.pairs.iter().map(store).collect()
    }
}

/// A command runs the working tree's code, which is the port if upstream is a past revision.
fn called_side(pair: &Pair) -> &Side {
    match &pair.port {
        Some(port)
            if pair.snapshot(UPSTREAM).is_some() && port.language == pair.upstream.language =>
        {
            port
        }
        _ => &pair.upstream,
    }
}

fn lines_in(folder: &Path) -> std::io::Result<BTreeSet<String>> {
    let mut lines = BTreeSet::new();
    for file in fs::read_dir(folder)? {
        lines.extend(fs::read_to_string(file?.path())?.lines().map(str::to_owned));
    }
    Ok(lines)
}

fn input_of(call: &str, domain: &Shape) -> Result<Value, String> {
    let call = Json::parse(call).map_err(|error| error.to_string())?;
    let arguments = Json::Object(pair::recorded_arguments(&call, domain)?);
    domain
        .read_json(&arguments)
        .map_err(|misfit| misfit.to_string())
}
