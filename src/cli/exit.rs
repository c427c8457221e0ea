//! The exit codes, and how an error that leaves no report is told.

use super::output;
use crate::report::StyledText;
use twinfuzz_base::error::Error;
use twinfuzz_engine::gate::{Report, Verdict};

pub const SUCCESS: u8 = 0;
/// The sides differ, or a proof is rejected.
pub const REFUTED: u8 = 1;
pub const ERROR: u8 = 2;
pub const WEAK: u8 = 3;
/// `EX_SOFTWARE` of sysexits.h.
pub const BUG: u8 = 70;
/// What a shell reports for a process that SIGINT ended.
pub const INTERRUPTED: u8 = 130;

pub fn code_of_report(report: &Report) -> u8 {
    if report.interrupted {
        return INTERRUPTED;
    }
    if report.pairs.iter().any(|pair| pair.bug) {
        return BUG;
    }
    match report.verdict {
        Verdict::Pass => SUCCESS,
        Verdict::Differ => REFUTED,
        Verdict::Error => ERROR,
        Verdict::Weak => WEAK,
    }
}

pub fn code_of_error(error: &Error) -> u8 {
    match error {
        Error::Bug(_) => BUG,
        Error::Interrupted => INTERRUPTED,
        _ => ERROR,
    }
}

/// Reports an error that left no report to print, and returns the exit code.
pub fn fail(error: &Error) -> u8 {
    let message = error.to_string();
    output::warn(&StyledText::error(&message));
    // Whoever asks for JSON gets it, even from a command line that cannot be parsed.
    let mut flags = std::env::args_os().take_while(|word| word != "--");
    if flags.any(|word| word == "--json") {
        let _ = output::json(
            &serde_json::json!({"format": 1, "verdict": "error", "message": message, "pairs": []}),
        );
    }
    code_of_error(error)
}
