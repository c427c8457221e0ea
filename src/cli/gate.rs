//! `check`, `fuzz`, `replay` and `mutate`.

use super::console;
use super::console::Reader;
use super::output;
use crate::languages::LANGUAGES;
use crate::report;
use crate::report::{Detail, Sheet, github};
use clap::ValueHint;
use num_bigint::BigInt;
use num_traits::Signed;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_engine::gate;
use twinfuzz_engine::gate::{Command, Given, Report, Request, Shard};
use twinfuzz_engine::pair;

/// Standard input is held in memory, as every pair reads it.
const STDIN_MIB: u64 = 256;

type Form = fn(&Report) -> Result<String>;

#[derive(clap::Args)]
pub struct Flags {
    /// Two targets (FILE:FUNCTION), two files, or names or folders of pairs [default: every pair under harnesses/]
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
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Search")]
    jobs: Option<u16>,
    /// Stop at the first difference, after shrinking it
    #[arg(long, help_heading = "Search")]
    fail_fast: bool,
    /// Do part K of N of the work, with a seed of its own
    #[arg(long, value_name = "K/N", help_heading = "Search")]
    shard: Option<Shard>,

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
    /// Where findings go as soon as they are found [default: twinfuzz.out]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Store the inputs that reached code or caught a mutant in corpora/
    #[arg(long, help_heading = "Output")]
    save: bool,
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

pub fn run(command: Command, flags: Flags, inputs: &[PathBuf]) -> Result<u8> {
    let defaults = Request::new(command, flags.pairs);
    let seed = flags.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let request = Request {
        inputs: inputs
            .iter()
            .map(|path| given(path))
            .collect::<Result<_>>()?,
        time: flags.time,
        runs: flags.runs,
        seed: Some(seed),
        jobs: flags.jobs.map_or(defaults.jobs, usize::from),
        fail_fast: flags.fail_fast,
        shard: flags.shard,
        python: flags.python,
        scale: flags.scale,
        out: flags.out,
        save: flags.save,
        ..defaults
    };
    let files: [(_, Form); 2] = [(flags.junit, report::junit), (flags.html, report::html)];
    // A path that cannot be written fails before the long work, and a killed run leaves no earlier verdict there.
    for path in files.iter().flat_map(|(path, _)| path) {
        save(path, "")?;
    }
    if !flags.json {
        output::print(&Sheet::of(&opening(seed, flags.shard)?))?;
    }

    let report = console::watched(Reader::of(flags.json), |control| {
        gate::run(&request, &LANGUAGES, control)
    })?;

    let mut steps = vec![match flags.json {
        true => output::json(&report),
        false => output::print(&report::terminal(&report, Detail::FULL)),
    }];
    steps.extend(
        files
            .iter()
            .filter_map(|(path, form)| path.as_ref().map(|path| save(path, &form(&report)?))),
    );
    if output::on_github() {
        steps.push(tell_github(&report, flags.json));
    }
    let failures: Vec<_> = steps.into_iter().filter_map(Result::err).collect();
    for message in report::errors(&report)
        .into_iter()
        .chain(failures.iter().map(Error::to_string))
    {
        output::warn(&Sheet::error(&message));
    }
    Ok(failures
        .first()
        .map_or(report.exit_code(), super::exit_code))
}

/// What is known before the work starts.
fn opening(seed: u64, shard: Option<Shard>) -> Result<String> {
    let shard = shard
        .map(|shard| format!(", shard {shard}"))
        .unwrap_or_default();
    let here = twinfuzz_base::files::current_folder()?;
    let root = pair::root_from(&here);
    let project = if root == here {
        String::new()
    } else {
        format!("\nproject {}", root.display())
    };
    Ok(format!("seed {seed}{shard}{project}"))
}

fn given(path: &Path) -> Result<Given> {
    let word = path.as_os_str().as_encoded_bytes();
    if word.trim_ascii_start().starts_with(b"{") && !path.exists() {
        return Ok(Given::Text {
            name: "--input".into(),
            bytes: word.into(),
        });
    }
    if path != "-" {
        return Ok(Given::File(path.into()));
    }
    let mut bytes = Vec::new();
    io::stdin()
        .take((STDIN_MIB << 20) + 1)
        .read_to_end(&mut bytes)
        .context(|| "cannot read standard input")?;
    if bytes.len() as u64 > STDIN_MIB << 20 {
        return Err(Error::Usage(format!(
            "standard input holds more than {STDIN_MIB} MiB: give --input a file"
        )));
    }
    Ok(Given::Text {
        name: "stdin".into(),
        bytes,
    })
}

fn save(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(path, text))
        .context(|| format!("cannot write {}", path.display()))
}

fn tell_github(report: &Report, stdout_is_taken: bool) -> Result<()> {
    let workspace = std::env::var_os("GITHUB_WORKSPACE").map_or(report.root.clone(), PathBuf::from);
    let annotations = github::annotations(report, &workspace);
    match stdout_is_taken {
        true => output::verbatim(io::stderr(), &annotations)?,
        false => output::verbatim(io::stdout(), &annotations)?,
    }
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(github::job_summary(report).as_bytes()))
        .context(|| "cannot write to GITHUB_STEP_SUMMARY")
}
