//! `check`, `fuzz`, `replay`, `mutate` and `prove`: turns their flags into a `gate::Request`, runs it, and
//! writes the report in each form that was asked for.

use super::console::{self, Audience};
use super::{exit, log, output};
use crate::languages::LANGUAGES;
use crate::modelling::Modelling;
use crate::options::Options;
use crate::report::{self, Detail, StyledText, github};
use clap::ArgAction;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use tracing::debug;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::current_folder;
use twinfuzz_engine::gate::{self, Command, InputSource, Report, Request, Shard};
use twinfuzz_engine::pair;

/// Standard input is held in memory, as every pair reads it.
const STDIN_MIB: u64 = 256;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    options: Options,
    /// Print the report as JSON, alone on stdout
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Also print the debug log to stderr; -vv adds trace events to both
    #[arg(short, long, action = ArgAction::Count, help_heading = "Output")]
    verbose: u8,
}

/// `inputs` are the values of `--input`.
pub fn run(command: Command, flags: Flags, inputs: &[PathBuf]) -> Result<u8> {
    let inputs = inputs
        .iter()
        .map(|word| input_source(word))
        .collect::<Result<_>>()?;
    run_request(flags.options.request(command, inputs), &flags)
}

pub fn model(flags: Flags, modelling: &Modelling) -> Result<u8> {
    let request = flags.options.request(Command::Model, Vec::new());
    run_request(modelling.added_to(request), &flags)
}

fn run_request(request: Request, flags: &Flags) -> Result<u8> {
    let seed = flags
        .options
        .seed
        .unwrap_or_else(|| fastrand::u32(..).into());
    let request = Request {
        seed: Some(seed),
        ..request
    };
    flags.options.empty_report_files()?;
    // Without a current folder there is no project, which the gate will report.
    if let Ok(here) = current_folder() {
        start_log(&request, &pair::root_from(&here), flags.verbose);
    }
    if !flags.json {
        output::print(&StyledText::of(&opening(seed, request.shard)?))?;
    }

    let report = console::with_progress(Audience::of(flags.json), |control| {
        gate::run(&request, &LANGUAGES, control)
    })?;

    let failures = publish(&report, flags);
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
    results.extend(flags.options.write_report_files(report));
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
