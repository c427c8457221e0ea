//! What the server remembers between calls, and its answer to each.
//!
//! A pair is *warm* once a call has run it. The server keeps the inputs that mattered and starts
//! the next run from them, so that a fix is checked against the earlier differences at once.

use super::tools::{Audit, Call, Replay, Search, ShowLine};
use super::{help, line};
use crate::languages::LANGUAGES;
use crate::report::{self, Detail, count};
use rustc_hash::FxHashSet;
use std::path::PathBuf;
use std::time::Duration;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{
    self, Baselining, Command, InputSource, PairReport, Report, Request, Verdict,
};
use twinfuzz_lean::audit;

const WARM_PAIRS: usize = 8;
/// The most that is remembered of one pair's inputs, as JSON.
const WARM_BYTES: usize = 1 << 20;
const REPLY_CHARACTERS: usize = 12_000;
/// How many inputs `show_line` may run beside the warm ones.
const LINE_RUNS: u64 = 5000;

/// Only inputs are kept. Builds are cached by their content elsewhere, so nothing here can go
/// stale.
#[derive(Default)]
pub struct State {
    /// The latest first.
    warm: Vec<WarmPair>,
}

struct WarmPair {
    name: String,
    /// How it was last asked for.
    pairs: Vec<String>,
    against: Option<String>,
    python: Option<PathBuf>,
    /// Its source files, from the root.
    files: Vec<String>,
    /// They are kept as JSON, since an edit may change the signature. The latest run's come first.
    inputs: Vec<String>,
}

impl State {
    pub fn answer(&mut self, call: Call, control: &Control) -> Result<String> {
        match call {
            Call::Check(search) => {
                reply(&self.run(search_request(Command::Check, search)?, control))
            }
            Call::Fuzz(search) => reply(&self.run(search_request(Command::Fuzz, search)?, control)),
            Call::Replay(replay) => reply(&self.run(replay_request(replay), control)),
            Call::Audit(arguments) => run_audit(arguments, control),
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
        let mut inputs: Vec<_> = pair
            .worth_storing
            .iter()
            .map(|input| input.to_json())
            .collect();
        if let Some(earlier) = self.warm.iter().position(|warm| warm.name == pair.name) {
            inputs.extend(self.warm.remove(earlier).inputs);
        }
        let warm = WarmPair {
            name: pair.name.clone(),
            pairs: request.pairs.clone(),
            against: request.against.clone(),
            python: request.python.clone(),
            files: pair
                .listings
                .iter()
                .map(|listing| listing.path.clone())
                .collect(),
            inputs: distinct_within(inputs, WARM_BYTES),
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
        let has_file = |warm: &&WarmPair| {
            warm.files
                .iter()
                .any(|path| line::is_file(&root, path, &file))
        };
        let latest = self.warm.iter().find(has_file).or(self.warm.first());
        let (pairs, against) = match latest {
            _ if !pairs.is_empty() => (pairs, None),
            Some(warm) => (warm.pairs.clone(), warm.against.clone()),
            None => {
                let advice = "No pair is warm: call `check` first, or give `pairs`.";
                return Err(Error::Usage(advice.into()));
            }
        };
        let python = latest.and_then(|warm| warm.python.clone());
        let request = Request {
            python,
            against,
            runs: Some(LINE_RUNS),
            fail_fast: true,
            ..Request::new(Command::Check, pairs)
        };
        let report = self.run(request, control);
        if report
            .pairs
            .iter()
            .all(|pair| pair.verdict == Verdict::Error)
        {
            return reply(&report);
        }
        line::show(&report, &file, line)
    }
}

/// Takes each input once, in order, skipping any that would bring the total over `most_bytes`.
fn distinct_within(inputs: Vec<String>, most_bytes: usize) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let mut bytes = 0;
    let mut kept = Vec::new();
    for input in inputs {
        if bytes + input.len() <= most_bytes && seen.insert(input.clone()) {
            bytes += input.len();
            kept.push(input);
        }
    }
    kept
}

fn run_audit(arguments: Audit, control: &Control) -> Result<String> {
    let request = audit::Request {
        statement: arguments.statement,
        proof: arguments.proof,
        theorems: Vec::from_iter(arguments.theorem),
        time: Duration::from_secs_f64(audit::DEFAULT_SECONDS),
    };
    let text = report::audit(&audit::audit(&request, control)?).plain();
    Ok(report::cut(&text, REPLY_CHARACTERS))
}

fn search_request(command: Command, arguments: Search) -> Result<Request> {
    let no_time = || Error::Usage("`time` must be a number of seconds, such as 30".into());
    let time = match arguments.time {
        Some(seconds) => Some(Request::time_of(seconds).ok_or_else(no_time)?),
        None => None,
    };
    Ok(Request {
        against: arguments.against,
        since: arguments.since,
        baselining: if arguments.baseline {
            Baselining::Apply
        } else {
            Baselining::Ignore
        },
        time,
        runs: arguments.runs,
        seed: arguments.seed,
        fail_fast: arguments.fail_fast,
        save: arguments.save,
        python: arguments.python,
        ..Request::new(command, arguments.pairs)
    })
}

fn replay_request(arguments: Replay) -> Request {
    let mut inputs = Vec::new();
    if let Some(text) = arguments.input {
        inputs.push(InputSource::Text {
            name: "input".into(),
            bytes: text.into_bytes(),
        });
    }
    inputs.extend(arguments.files.into_iter().map(InputSource::File));
    Request {
        against: arguments.against,
        inputs,
        scale: arguments.scale.map(|scale| scale.get().into()),
        python: arguments.python,
        ..Request::new(Command::Replay, arguments.pairs)
    }
}

/// A brief form of the terminal's report. Only the verdict `error` makes the call itself fail.
fn reply(report: &Report) -> Result<String> {
    let mut text = String::new();
    if let Some(pair) = report.pairs.iter().find(|pair| pair.executions > 0) {
        text += &format!("seed {}\n", pair.seed);
    }
    text += &report::terminal(report, Detail::BRIEF).plain();
    for message in report::errors(report) {
        text += &report::StyledText::error(&message).plain();
    }
    let text = report::cut(&text, REPLY_CHARACTERS);
    if report.verdict == Verdict::Error {
        Err(Error::Usage(text))
    } else {
        Ok(text)
    }
}
