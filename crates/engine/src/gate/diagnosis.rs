//! Runs a few experiments around what the search found, for advice that can be pasted or acted on.
//!
//! None of it affects a verdict.

use super::PORT;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use crate::search::bounds::{Bound, Precision, safe_bounds};
use crate::search::{Difference, Findings, parts};
use regex::Regex;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_value::{FailureCause, Outcome, Value};

/// A bound keeps a call within one part in this many of its time limit, so that a search within the
/// bound gets somewhere.
const TIME_DIVISOR: u32 = 50;
/// No version of Unicode has assigned these. They take two, three and four bytes.
const UNASSIGNED: [char; 3] = ['\u{378}', '\u{2fe0}', '\u{50000}'];

#[derive(Default)]
pub(super) struct Diagnosis {
    /// For each way in which upstream gave no answer, the lines of a manifest that avoid it.
    pub bounds: Vec<Option<String>>,
    /// Paragraphs about the differences.
    pub advice: Vec<String>,
}

struct Experiments<'a> {
    pair: &'a Pair,
    /// Its name in `[function.NAME]`, if its manifest has or would have several.
    member: Option<&'a str>,
    executor: PairExecutor,
}

pub(super) fn diagnose(
    pair: &Pair,
    member: Option<&str>,
    findings: &Findings,
    control: &Control,
) -> Result<Diagnosis> {
    let overflow = findings
        .differences
        .iter()
        .position(|it| overflows(&it.outcomes));
    let unicode = UnicodeGap::of(pair);
    let suspects = (1..).zip(&findings.differences).filter(|(_, it)| {
        unicode
            .as_ref()
            .is_some_and(|gap| gap.without_new_characters(&it.input) != it.input)
    });
    let suspects: Vec<_> = suspects.collect();
    let mut diagnosis = Diagnosis::default();
    if findings.exhausted.is_empty() && overflow.is_none() && suspects.is_empty() {
        return Ok(diagnosis);
    }
    let mut experiments = Experiments {
        pair,
        member,
        executor: PairExecutor::start(pair, control)?,
    };
    for incident in &findings.exhausted {
        diagnosis
            .bounds
            .push(experiments.bound_time(&incident.input)?);
    }
    if let Some(at) = overflow
        && let Some(lines) = experiments.bound_overflow(&findings.differences[at].input)?
    {
        diagnosis.advice.push(format!(
            "In difference {}, the port overflows. Give it a wider type. Or, if no caller passes \
             so much, say so in the pair's manifest:\n{lines}",
            at + 1
        ));
    }
    if let Some(gap) = &unicode {
        diagnosis
            .advice
            .extend(experiments.blame_unicode(gap, &suspects)?);
    }
    Ok(diagnosis)
}

fn overflows(outcomes: &[Outcome; 2]) -> bool {
    outcomes[PORT]
        .failure()
        .is_some_and(|it| it.cause == FailureCause::OverflowCheck)
}

impl Experiments<'_> {
    fn bound_time(&mut self, input: &Value) -> Result<Option<String>> {
        let is_slow = |trial: Trial| trial.judgement == Judgement::Exhausted || trial.hung();
        self.bound(input, Precision::Round, is_slow)
    }

    fn bound_overflow(&mut self, input: &Value) -> Result<Option<String>> {
        let is_wrong =
            |trial: Trial| trial.hung() || trial.outcomes.as_ref().is_some_and(overflows);
        self.bound(input, Precision::Exact, is_wrong)
    }

    fn bound(
        &mut self,
        input: &Value,
        precision: Precision,
        is_wrong: fn(Trial) -> bool,
    ) -> Result<Option<String>> {
        let options = RunOptions {
            time_limit: Some(self.pair.limits.time / TIME_DIVISOR),
            ..RunOptions::default()
        };
        let mut goes_wrong = |input: &Value| Ok(is_wrong(self.executor.try_one(input, &options)?));
        let bounds = safe_bounds(&self.pair.domain, input, precision, &mut goes_wrong)?;
        if bounds.is_empty() {
            return Ok(None);
        }
        let table = match self.member {
            Some(function) => format!("function.{}.inputs", key(function)),
            None => "inputs".to_owned(),
        };
        let rules: String = bounds
            .iter()
            .map(|bound| format!("\n  {}", rule(bound)))
            .collect();
        Ok(Some(format!("  [{table}]{rules}")))
    }

    /// The paragraph on those of the numbered `suspects` that only Unicode's versions explain.
    fn blame_unicode(
        &mut self,
        gap: &UnicodeGap,
        suspects: &[(usize, &Difference)],
    ) -> Result<Option<String>> {
        let mut numbers = Vec::new();
        for (number, difference) in suspects {
            // With a character that neither side knows in place of the new one, they must agree.
            let older = gap.without_new_characters(&difference.input);
            if !self
                .executor
                .try_one(&older, &RunOptions::default())?
                .judgement
                .is_difference()
            {
                numbers.push(number.to_string());
            }
        }
        let which = match &numbers[..] {
            [] => return Ok(None),
            [one] => format!("Difference {one} comes"),
            several => format!("Differences {} come", several.join(", ")),
        };
        let [upstream, port] = gap
            .versions
            .map(|(major, minor)| format!("{major}.{minor}"));
        Ok(Some(format!(
            "{which} only from the versions of Unicode: upstream has {upstream} and the port {port}, \
             and only one of them knows a character there. Run both on one version, or list it as a \
             [[deviation]] in the pair's manifest."
        )))
    }
}

/// Two sides whose standard libraries have different versions of Unicode.
struct UnicodeGap {
    versions: [(u8, u8); 2],
    /// It matches each character that the older version lacks.
    newer: Regex,
}

impl UnicodeGap {
    fn of(pair: &Pair) -> Option<Self> {
        let versions = [&pair.upstream, pair.port.as_ref()?]
            .map(|side| side.signature.as_ref()?.unicode_version);
        let versions = [versions[0]?, versions[1]?];
        let (major, minor) = versions[0].min(versions[1]);
        let newer = Regex::new(&format!(r"\P{{Age={major}.{minor}}}")).ok()?;
        (versions[0] != versions[1]).then_some(Self { versions, newer })
    }

    /// Whether the older version lacks a character, or its partner in the other case.
    fn is_new(&self, character: char) -> bool {
        let forms = [character]
            .into_iter()
            .chain(character.to_uppercase())
            .chain(character.to_lowercase());
        !character.is_ascii() && self.newer.is_match(&String::from_iter(forms))
    }

    fn without_new_characters(&self, input: &Value) -> Value {
        let older = |c: char| {
            if self.is_new(c) {
                UNASSIGNED[c.len_utf8() - 2]
            } else {
                c
            }
        };
        parts::with_texts(input, &|text| text.chars().map(older).collect())
    }
}

fn key(name: &str) -> String {
    if name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) {
        name.to_owned()
    } else {
        serde_json::Value::from(name).to_string()
    }
}

fn rule(bound: &Bound) -> String {
    let settings = [
        ("min", bound.min),
        ("max", bound.max),
        ("max_len", bound.max_len),
    ];
    let settings = settings
        .into_iter()
        .filter_map(|(name, size)| Some(format!("{name} = {}", size?)));
    format!(
        "{} = {{ {} }}",
        key(&bound.path),
        Vec::from_iter(settings).join(", ")
    )
}
