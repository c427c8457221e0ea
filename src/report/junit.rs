//! The report as JUnit XML: one test case for each pair.

use super::detail::Detail;
use super::styled::{PLAIN, StyledText};
use super::terminal::section;
use super::{shell, summary, visible};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{PairReport, Report, Verdict};

pub fn junit(report: &Report) -> Result<String> {
    let mut suite = TestSuite::new(match report.shard {
        Some(shard) => format!("twinfuzz {shard}"),
        None => "twinfuzz".into(),
    });
    suite.add_test_cases(report.pairs.iter().map(|pair| case(report, pair)));
    // A run that failed as a whole needs a case of its own, or it could look like a success.
    if report.message.is_some() || report.interrupted {
        let message = report.message.as_deref().unwrap_or("interrupted");
        suite.add_test_case(TestCase::new("twinfuzz", failure(Verdict::Error, message)));
    }
    let mut document = quick_junit::Report::new("twinfuzz");
    document
        .add_test_suite(suite)
        .to_string()
        .map_err(|error| Error::Bug(error.to_string()))
}

fn failure(verdict: Verdict, message: &str) -> TestCaseStatus {
    let kind = if verdict == Verdict::Error {
        NonSuccessKind::Error
    } else {
        NonSuccessKind::Failure
    };
    let mut status = TestCaseStatus::non_success(kind);
    status
        .set_type(verdict.word())
        .set_message(visible(message));
    status
}

fn case(report: &Report, pair: &PairReport) -> TestCase {
    let mut out = pair
        .message
        .as_deref()
        .map(StyledText::error)
        .unwrap_or_default();
    section(&mut out, pair, &report.root, Detail::FULL);
    if let Some(difference) = pair.differences.first() {
        out.end()
            .line(PLAIN, shell::replay_anywhere(pair, difference));
    }
    let mut case = TestCase::new(visible(&pair.name), TestCaseStatus::success());
    if pair.verdict == Verdict::Pass {
        case.set_system_out(out.plain());
    } else {
        case.status = failure(
            pair.verdict,
            &format!("{}: {}", pair.verdict.word(), summary::reason(pair)),
        );
        case.status.set_description(out.plain());
    }
    case.set_classname("twinfuzz")
        .set_time(Duration::try_from_secs_f64(pair.seconds).unwrap_or_default());
    case.add_property(("seed", pair.seed.to_string().as_str()));
    case
}
