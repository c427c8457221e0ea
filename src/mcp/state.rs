//! What the server remembers between calls, and its answer to each.
//!
//! A pair is *warm* once a call has run it. The server keeps the inputs that mattered and starts
//! the next run from them, so that a fix is checked against the earlier differences at once.

use super::tools::{Audit, Call, Model, Names, Replay, ShowLine};
use super::{answers, help, lean, line};
use crate::languages::LANGUAGES;
use crate::options::Options;
use crate::report::count;
use rmcp::model::CallToolResult;
use rustc_hash::FxHashSet;
use std::path::PathBuf;
use std::sync::Arc;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{self, Command, InputSource, PairReport, Report, Request, Verdict};
use twinfuzz_lean::audit;

const WARM_PAIRS: usize = 8;
/// The most that is remembered of one pair's inputs, as JSON.
const WARM_BYTES: usize = 1 << 20;
/// How many inputs `show_line` may run beside the warm ones, where no report has its answer.
const LINE_RUNS: u64 = 5000;

/// Builds are not kept here: they are cached by their content.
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
    /// The last report that traced its lines.
    traced: Option<Arc<line::Traced>>,
}

impl State {
    pub fn answer(&mut self, call: Call, control: &Control) -> Result<CallToolResult> {
        match call {
            Call::Check(options) => self.gate(Command::Check, &options, Vec::new(), control),
            Call::Fuzz(options) => self.gate(Command::Fuzz, &options, Vec::new(), control),
            Call::Mutate(options) => self.gate(Command::Mutate, &options, Vec::new(), control),
            Call::Prove(options) => self.gate(Command::Prove, &options, Vec::new(), control),
            Call::Model(Model { options, modelling }) => {
                let request = options.request(Command::Model, Vec::new());
                self.report(modelling.added_to(request), &options, control)
            }
            Call::TryProof(asked) => lean::try_proof(asked, control),
            Call::SearchTheorems(asked) => lean::search_theorems(asked, control),
            Call::Replay(replay) => self.gate(
                Command::Replay,
                &replay.options,
                inputs_of(&replay),
                control,
            ),
            Call::Audit(arguments) => run_audit(arguments, control),
            Call::ShowLine(place) => self.show_line(place, control),
            Call::Help(asked) => help::answer(asked.topic.as_deref()),
            Call::Reset(_) => {
                let forgotten_pairs = std::mem::take(&mut self.warm).len();
                let text = format!("Forgot {}.", count(forgotten_pairs, "pair"));
                Ok(answers::reply(&text, &answers::Reset { forgotten_pairs }))
            }
        }
    }

    fn gate(
        &mut self,
        command: Command,
        options: &Options,
        inputs: Vec<InputSource>,
        control: &Control,
    ) -> Result<CallToolResult> {
        self.report(options.request(command, inputs), options, control)
    }

    fn report(
        &mut self,
        request: Request,
        options: &Options,
        control: &Control,
    ) -> Result<CallToolResult> {
        options.empty_report_files()?;
        let report = self.run(request, control);
        for written in options.write_report_files(&report) {
            written?;
        }
        Ok(answers::of_report(&report))
    }

    fn run(&mut self, mut request: Request, control: &Control) -> Arc<Report> {
        request.warm = self
            .warm
            .iter()
            .map(|warm| (warm.name.clone(), warm.inputs.clone()))
            .collect();
        let report = Arc::new(gate::run(&request, &LANGUAGES, control));
        let mut built: Vec<_> = report
            .pairs
            .iter()
            .filter(|pair| !pair.domain.is_empty() || pair.executions > 0)
            .collect();
        // Those that need more work are the last to be forgotten.
        built.sort_by_key(|pair| pair.verdict);
        // A shard, or a check of changes alone, tries only some of a line's mutants.
        let is_whole = request.shard.is_none() && request.since.is_none() && !report.interrupted;
        let traces = matches!(request.command, Command::Check | Command::Mutate);
        let traced = (traces && is_whole).then(|| Arc::new(line::Traced::new(report.clone())));
        for pair in built {
            self.remember(pair, &request, traced.clone());
        }
        report
    }

    fn remember(
        &mut self,
        pair: &PairReport,
        request: &Request,
        mut traced: Option<Arc<line::Traced>>,
    ) {
        let mut inputs: Vec<_> = pair
            .worth_storing
            .iter()
            .map(|input| input.to_json())
            .collect();
        if let Some(earlier) = self.warm.iter().position(|warm| warm.name == pair.name) {
            let earlier = self.warm.remove(earlier);
            inputs.extend(earlier.inputs);
            if earlier.pairs == request.pairs {
                traced = traced.or(earlier.traced);
            }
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
            traced,
        };
        self.warm.insert(0, warm);
        self.warm.truncate(WARM_PAIRS);
    }

    fn show_line(
        &mut self,
        ShowLine { file, line, pairs }: ShowLine,
        control: &Control,
    ) -> Result<CallToolResult> {
        let asked_for = |warm: &&WarmPair| pairs.is_empty() || warm.pairs == pairs;
        let mut reports = self
            .warm
            .iter()
            .filter(asked_for)
            .flat_map(|warm| &warm.traced);
        let last = reports.find(|traced| traced.has_file(&file));
        if let Some(traced) = last.filter(|traced| traced.is_current()) {
            return line::show(&traced.report, &file, line);
        }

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
            return Err(Error::Usage(answers::text_of(&report)));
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

fn run_audit(arguments: Audit, control: &Control) -> Result<CallToolResult> {
    let request = audit::Request {
        statement: arguments.statement,
        proof: arguments.proof,
        theorems: match arguments.theorem {
            None => Vec::new(),
            Some(Names::One(name)) => vec![name],
            Some(Names::Several(names)) => names,
        },
        time: lean::time_of(arguments.time)?,
    };
    Ok(answers::of_audit(&audit::audit(&request, control)?))
}

fn inputs_of(replay: &Replay) -> Vec<InputSource> {
    let inline = replay.input.iter().map(|text| InputSource::Text {
        name: "input".into(),
        bytes: text.clone().into_bytes(),
    });
    let files = replay.files.iter().cloned().map(InputSource::File);
    inline.chain(files).collect()
}
