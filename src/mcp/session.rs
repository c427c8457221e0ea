//! What the server remembers between calls, and its answer to each.

use super::tools::{Audit, Call, Replay, Search, ShowLine};
use super::{help, line};
use crate::languages::LANGUAGES;
use crate::report;
use crate::report::{Detail, count};
use rustc_hash::FxHashSet;
use std::path::PathBuf;
use std::time::Duration;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate;
use twinfuzz_engine::gate::{Command, Given, PairReport, Report, Request, Verdict};
use twinfuzz_lean::audit;

const WARM_PAIRS: usize = 8;
/// For the inputs of one pair, as JSON.
const WARM_BYTES: usize = 1 << 20;
const REPLY_CHARACTERS: usize = 12_000;
/// The search that `show_line` may add to the warm inputs.
const LINE_RUNS: u64 = 5000;

/// Builds are cached by content, so no more than inputs need be kept, and nothing here can go stale.
#[derive(Default)]
pub struct Session {
    /// The latest first.
    warm: Vec<Warm>,
}

struct Warm {
    name: String,
    /// How it was last asked for.
    pairs: Vec<String>,
    python: Option<PathBuf>,
    /// Its source files, from the root.
    files: Vec<String>,
    /// As JSON, since an edit may change the signature. Differences first, then the newest.
    inputs: Vec<String>,
}

impl Session {
    pub fn answer(&mut self, call: Call, control: &Control) -> Result<String> {
        match call {
            Call::Check(search) => reply(&self.run(searching(Command::Check, search)?, control)),
            Call::Fuzz(search) => reply(&self.run(searching(Command::Fuzz, search)?, control)),
            Call::Replay(replay) => reply(&self.run(replaying(replay), control)),
            Call::Audit(Audit {
                statement,
                proof,
                theorem,
            }) => {
                let time = Duration::from_secs_f64(audit::DEFAULT_SECONDS);
                let request = audit::Request {
                    statement,
                    proof,
                    theorems: Vec::from_iter(theorem),
                    time,
                };
                Ok(report::cut(
                    &report::audit(&audit::audit(&request, control)?).plain(),
                    REPLY_CHARACTERS,
                ))
            }
            Call::ShowLine(place) => self.show_line(place, control),
            Call::Help(asked) => help::page(asked.topic.as_deref()),
            Call::Reset(_) => Ok(format!(
                "Forgot {}.",
                count(std::mem::take(&mut self.warm).len(), "pair")
            )),
        }
    }

    fn run(&mut self, mut request: Request, control: &Control) -> Report {
        request.warm = self
            .warm
            .iter()
            .map(|warm| (warm.name.clone(), warm.inputs.clone()))
            .collect();
        let report = gate::run(&request, &LANGUAGES, control);
        let mut built: Vec<_> = report
            .pairs
            .iter()
            .filter(|pair| !pair.domain.is_empty() || pair.executions > 0)
            .collect();
        // Those that need more work are the last to be forgotten.
        built.sort_by_key(|pair| pair.verdict);
        for pair in built {
            self.remember(pair, &request);
        }
        report
    }

    fn remember(&mut self, pair: &PairReport, request: &Request) {
        let earlier = self
            .warm
            .iter()
            .position(|warm| warm.name == pair.name)
            .map(|at| self.warm.remove(at).inputs);
        let found = pair.worth_storing.iter();
        let (mut seen, mut bytes) = (FxHashSet::default(), 0);
        let inputs = found
            .map(|input| input.to_json())
            .chain(earlier.unwrap_or_default())
            .filter(|input| {
                let is_kept = bytes + input.len() <= WARM_BYTES && seen.insert(input.clone());
                bytes += if is_kept { input.len() } else { 0 };
                is_kept
            });
        let warm = Warm {
            name: pair.name.clone(),
            pairs: request.pairs.clone(),
            python: request.python.clone(),
            files: pair
                .listings
                .iter()
                .map(|listing| listing.path.clone())
                .collect(),
            inputs: inputs.collect(),
        };
        self.warm.insert(0, warm);
        self.warm.truncate(WARM_PAIRS);
    }

    fn show_line(
        &mut self,
        ShowLine { file, line, pairs }: ShowLine,
        control: &Control,
    ) -> Result<String> {
        let root = gate::build_context(&LANGUAGES, None, control)?.root;
        let has_file = |warm: &&Warm| {
            warm.files
                .iter()
                .any(|path| line::is_file(&root, path, &file))
        };
        let latest = self.warm.iter().find(has_file).or(self.warm.first());
        let pairs = Some(pairs)
            .filter(|pairs| !pairs.is_empty())
            .or(latest.map(|warm| warm.pairs.clone()));
        let pairs = pairs.ok_or_else(|| {
            Error::Usage("No pair is warm: call `check` first, or give `pairs`.".into())
        })?;
        let python = latest.and_then(|warm| warm.python.clone());
        let request = Request {
            python,
            runs: Some(LINE_RUNS),
            fail_fast: true,
            ..Request::new(Command::Check, pairs)
        };
        let report = self.run(request, control);
        match report
            .pairs
            .iter()
            .all(|pair| pair.verdict == Verdict::Error)
        {
            true => reply(&report),
            false => line::show(&report, &file, line),
        }
    }
}

fn searching(command: Command, search: Search) -> Result<Request> {
    let Search {
        pairs,
        time,
        runs,
        seed,
        fail_fast,
        save,
        python,
    } = search;
    let defaults = Request::new(command, pairs);
    let no_time = || Error::Usage("`time` must be a number of seconds, such as 30".into());
    let time = time
        .map(|seconds| Request::time_of(seconds).ok_or_else(no_time))
        .transpose()?;
    Ok(Request {
        time,
        runs,
        seed,
        fail_fast,
        save,
        python,
        ..defaults
    })
}

fn replaying(
    Replay {
        pairs,
        input,
        files,
        scale,
        python,
    }: Replay,
) -> Request {
    let inline = input.map(|text| Given::Text {
        name: "input".into(),
        bytes: text.into_bytes(),
    });
    let inputs = inline
        .into_iter()
        .chain(files.into_iter().map(Given::File))
        .collect();
    Request {
        inputs,
        scale: scale.map(|scale| scale.get().into()),
        python,
        ..Request::new(Command::Replay, pairs)
    }
}

fn reply(report: &Report) -> Result<String> {
    let seed = report
        .pairs
        .iter()
        .find(|pair| pair.executions > 0)
        .map(|pair| format!("seed {}\n", pair.seed));
    let errors = report::errors(report)
        .iter()
        .map(|message| report::Sheet::error(message).plain())
        .collect::<String>();
    let text =
        seed.unwrap_or_default() + &report::terminal(report, Detail::BRIEF).plain() + &errors;
    let text = report::cut(&text, REPLY_CHARACTERS);
    if report.verdict == Verdict::Error {
        Err(Error::Usage(text))
    } else {
        Ok(text)
    }
}
