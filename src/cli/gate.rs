//! `check`, `fuzz`, `replay` and `mutate`: turns their flags into a `gate::Request`, runs it, and
//! writes the report in each form that was asked for.

use super::console::{self, Audience};
use super::{exit, log, output};
use crate::languages::LANGUAGES;
use crate::report::{self, Detail, StyledText, github};
use clap::{ArgAction, ValueHint};
use num_bigint::BigInt;
use num_traits::Signed;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tracing::debug;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::current_folder;
use twinfuzz_engine::gate::{self, Baselining, Command, InputSource, Report, Request, Shard};
use twinfuzz_engine::pair;

/// Standard input is held in memory, as every pair reads it.
const STDIN_MIB: u64 = 256;

const MOST_JOBS: i64 = 1024;

/// Writes a report in one of its forms.
type Renderer = fn(&Report) -> Result<String>;

#[derive(clap::Args)]
pub struct Flags {
    /// Two targets (FILE:FUNCTION), two files, or names or folders of pairs [default: every pair
    /// under harnesses/]
    #[arg(value_hint = ValueHint::AnyPath)]
    pairs: Vec<String>,

    /// Seconds for each searching stage of each pair [default: 10, or no limit with --runs]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Search")]
    time: Option<Duration>,
    /// End a search after N inputs; 0 uses stored inputs alone
    #[arg(long, value_name = "N", help_heading = "Search")]
    runs: Option<u64>,
    /// With --jobs 1, the same seed and --runs give the same findings [default: random]
    #[arg(long, value_name = "N", help_heading = "Search")]
    seed: Option<u64>,
    /// Worker processes [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Search")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS))]
    jobs: Option<u16>,
    /// Stop at the first difference, after shrinking it
    #[arg(long, help_heading = "Search")]
    fail_fast: bool,
    /// Do part K of N of the work, with a seed of its own
    #[arg(long, value_name = "K/N", help_heading = "Search")]
    shard: Option<Shard>,

    /// Compare each target with itself as it was at this git revision; with a file or nothing, the
    /// functions that changed or call one that did
    #[arg(long, value_name = "REV", help_heading = "History")]
    against: Option<String>,
    /// Count only the mutants and unreached lines in code that changed since this git revision
    #[arg(long, value_name = "REV", help_heading = "History")]
    since: Option<String>,
    /// Leave aside the survivors and gaps in mutants/<pair>/baseline.toml
    #[arg(long, help_heading = "History")]
    baseline: bool,
    /// Write today's survivors and gaps to that file, and store the inputs as --save does
    #[arg(long, help_heading = "History")]
    update_baseline: bool,

    /// The Python interpreter [default: the active or nearest venv, else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// A solver's models hold each number times N
    #[arg(long, value_name = "N", value_parser = scale)]
    scale: Option<BigInt>,

    /// Print the report as JSON, alone on stdout
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    junit: Option<PathBuf>,
    /// Also write the report as one page that works offline
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
    /// Where findings go as soon as they are found, and debug.log [default: twinfuzz.out]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Store the inputs that reached code or caught a mutant in corpora/
    #[arg(long, help_heading = "Output")]
    save: bool,
    /// Also print the debug log to stderr; -vv adds trace events to both
    #[arg(short, long, action = ArgAction::Count, help_heading = "Output")]
    verbose: u8,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(Request::time_of)
        .ok_or("write a number of seconds, such as 30 or 0.5")
}

fn scale(text: &str) -> Result<BigInt, &'static str> {
    text.parse()
        .ok()
        .filter(BigInt::is_positive)
        .ok_or("write a positive whole number in full, such as 1000000")
}

impl Flags {
    fn request(&self, command: Command, inputs: Vec<InputSource>, seed: u64) -> Request {
        let defaults = Request::new(command, self.pairs.clone());
        let baselining = match (self.update_baseline, self.baseline) {
            (true, _) => Baselining::Update,
            (false, true) => Baselining::Apply,
            (false, false) => Baselining::Ignore,
        };
        Request {
            against: self.against.clone(),
            since: self.since.clone(),
            baselining,
            inputs,
            time: self.time,
            runs: self.runs,
            seed: Some(seed),
            jobs: self.jobs.map_or(defaults.jobs, usize::from),
            fail_fast: self.fail_fast,
            shard: self.shard,
            python: self.python.clone(),
            scale: self.scale.clone(),
            out: self.out.clone(),
            save: self.save,
            ..defaults
        }
    }

    /// The files that the report is to be written to.
    fn report_files(&self) -> Vec<(&Path, Renderer)> {
        let mut files: Vec<(&Path, Renderer)> = Vec::new();
        if let Some(path) = &self.junit {
            files.push((path, report::junit));
        }
        if let Some(path) = &self.html {
            files.push((path, report::html));
        }
        files
    }
}

/// `inputs` are the values of `--input`.
pub fn run(command: Command, flags: Flags, inputs: &[PathBuf]) -> Result<u8> {
    let inputs = inputs
        .iter()
        .map(|word| input_source(word))
        .collect::<Result<_>>()?;
    let seed = flags.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let request = flags.request(command, inputs, seed);
    // Emptying the files now makes a path that cannot be written fail before the long work. It also
    // keeps a killed run from leaving an earlier verdict there.
    for (path, _) in flags.report_files() {
        save(path, "")?;
    }
    // Without a current folder there is no project, which the gate will report.
    if let Ok(here) = current_folder() {
        start_log(&request, &pair::root_from(&here), flags.verbose);
    }
    if !flags.json {
        output::print(&StyledText::of(&opening(seed, flags.shard)?))?;
    }

    let report = console::with_progress(Audience::of(flags.json), |control| {
        gate::run(&request, &LANGUAGES, control)
    })?;

    let failures = publish(&report, &flags);
    let messages = failures.iter().map(Error::to_string);
    for message in report::errors(&report).into_iter().chain(messages) {
        output::warn(&StyledText::error(&message));
    }
    Ok(match failures.first() {
        Some(failure) => exit::code_of_error(failure),
        None => exit::code_of_report(&report),
    })
}

fn start_log(request: &Request, root: &Path, verbosity: u8) {
    log::start(&request.out_folder(root), verbosity);
    debug!(
        version = %env!("CARGO_PKG_VERSION"),
        command = ?request.command,
        pairs = ?request.pairs,
        seed = request.seed,
        time = ?request.time,
        runs = request.runs,
        jobs = request.jobs,
        "started"
    );
}

/// Writes the report in each of its forms. One that fails stops no other, and its error is
/// returned.
fn publish(report: &Report, flags: &Flags) -> Vec<Error> {
    let mut results = Vec::new();
    if flags.json {
        results.push(output::json(report));
    } else {
        results.push(output::print(&report::terminal(report, Detail::TERMINAL)));
    }
    for (path, render) in flags.report_files() {
        results.push(render(report).and_then(|text| save(path, &text)));
    }
    if output::on_github() {
        results.push(tell_github(report, flags.json));
    }
    results.into_iter().filter_map(Result::err).collect()
}

/// The first lines of the output, which let a user repeat a run that never ends.
fn opening(seed: u64, shard: Option<Shard>) -> Result<String> {
    let mut text = format!("seed {seed}");
    if let Some(shard) = shard {
        text += &format!(", shard {shard}");
    }
    let here = current_folder()?;
    let root = pair::root_from(&here);
    if root != here {
        text += &format!("\nproject {}", root.display());
    }
    Ok(text)
}

/// A value of `--input` is a file, `-` for standard input, or itself an input as a JSON object.
fn input_source(path: &Path) -> Result<InputSource> {
    let word = path.as_os_str().as_encoded_bytes();
    if word.trim_ascii_start().starts_with(b"{") && !path.exists() {
        return Ok(InputSource::Text {
            name: "--input".into(),
            bytes: word.into(),
        });
    }
    if path != "-" {
        return Ok(InputSource::File(path.into()));
    }
    let limit = STDIN_MIB << 20;
    let mut bytes = Vec::new();
    io::stdin()
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .context(|| "cannot read standard input")?;
    if bytes.len() as u64 > limit {
        return Err(Error::Usage(format!(
            "standard input holds more than {STDIN_MIB} MiB: give --input a file"
        )));
    }
    Ok(InputSource::Text {
        name: "stdin".into(),
        bytes,
    })
}

fn save(path: &Path, text: &str) -> Result<()> {
    let doing = || format!("cannot write {}", path.display());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).context(doing)?;
    }
    fs::write(path, text).context(doing)
}

/// Prints the annotations, and appends to the job summary.
fn tell_github(report: &Report, stdout_is_taken: bool) -> Result<()> {
    let workspace = std::env::var_os("GITHUB_WORKSPACE").map_or(report.root.clone(), PathBuf::from);
    let annotations = github::annotations(report, &workspace);
    if stdout_is_taken {
        output::verbatim(io::stderr(), &annotations)?;
    } else {
        output::verbatim(io::stdout(), &annotations)?;
    }
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(github::job_summary(report).as_bytes()))
        .context(|| "cannot write to GITHUB_STEP_SUMMARY")
}
