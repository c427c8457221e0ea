//! What the tools answer: a text, and the same facts as structured content with a schema.
//!
//! Inputs and outcomes are JSON inside a text, since a client would round large integers and reorder
//! keys. The doc comments on fields are what the assistant reads.

use crate::report::{self, Comparison, Detail, StyledText, cut};
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::schemars::{self, JsonSchema};
use serde::Serialize;
use twinfuzz_engine::gate::{self, GapEntry, PairReport, Report, Verdict};
use twinfuzz_lean::audit;

const REPLY_CHARACTERS: usize = 12_000;
const VALUE_CHARACTERS: usize = 2000;
const MOST_ENTRIES: usize = 10;
/// Of more pairs than this, the rest have only their verdicts and counts.
const MOST_DETAILED_PAIRS: usize = 5;

pub fn reply(text: &str, content: &impl Serialize) -> CallToolResult {
    let mut reply = CallToolResult::success(vec![ContentBlock::text(text)]);
    reply.structured_content = Some(serde_json::json!(content));
    reply
}

#[derive(Serialize, JsonSchema)]
pub struct Gate {
    /// The worst of the pairs' verdicts: `pass`, `weak`, `differ` or `error`.
    verdict: &'static str,
    /// Why no pair could be found.
    message: Option<String>,
    /// The worst come first. Only the first five list their findings, at most ten of each kind.
    pairs: Vec<Pair>,
}

#[derive(Serialize, JsonSchema)]
struct Pair {
    name: String,
    verdict: &'static str,
    /// Why it could not run, such as the compiler's message.
    message: Option<String>,
    seed: u64,
    counts: Counts,
    /// Only `prove` gives one.
    proof: Option<Proof>,
    #[serde(flatten)]
    findings: Option<Findings>,
}

#[derive(Serialize, JsonSchema)]
struct Proof {
    /// `proved`, `refuted`, `bounded`, `unknown` or `unsupported`; from `model` also `open`.
    status: &'static str,
    /// What was shown and within which bounds, or why nothing was.
    message: String,
    /// Where the code is that has no model, or the file that keeps a proof open.
    file: Option<String>,
    line: Option<usize>,
    /// The goals that a Lean proof has left.
    goals: Vec<String>,
    advice: Option<&'static str>,
}

/// The totals, of which the lists may hold only a part.
#[derive(Serialize, JsonSchema)]
struct Counts {
    inputs: u64,
    differences: usize,
    survivors: usize,
    gaps: usize,
    replayed: usize,
    mutants: usize,
    mutants_caught: usize,
    mutants_waived: usize,
    /// Those that a solver proved to change nothing. They are not among `mutants`.
    mutants_equivalent: usize,
}

#[derive(Serialize, JsonSchema)]
struct Findings {
    /// The simplest first.
    differences: Vec<Difference>,
    /// It has each difference's whole input, for `replay`.
    differences_file: Option<String>,
    /// Broken ports that no input told from the real one. One input or waiver settles a group.
    groups: Vec<Group>,
    /// What was not compared.
    gaps: Vec<Gap>,
    /// The pairs that list survivors or gaps in code that this one runs too.
    shares_findings_with: Vec<String>,
    /// Where a `waiver` goes, once it has a true reason.
    waivers_file: String,
    /// The ids of the waivers that match nothing any more.
    stale_waivers: Vec<String>,
    replayed: Vec<Replayed>,
    /// Advice, and things to know that change no verdict.
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Difference {
    /// JSON, keyed by parameter. As all values here, it is null past 2,000 characters.
    input: Option<String>,
    /// JSON: {"returned": …} or {"failed": …}.
    upstream: Option<String>,
    port: Option<String>,
    /// The three for reading, cut around the place where the outcomes differ.
    text: String,
    /// Whether the input falsifies the manifest's `ensure`.
    breaks_claim: bool,
    /// For two classes, the input as code.
    code: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Group {
    id: String,
    survivors: usize,
    /// The place and the change of one of them.
    file: String,
    line: usize,
    diff: String,
    advice: String,
    waiver: String,
}

#[derive(Serialize, JsonSchema)]
struct Gap {
    id: String,
    kind: &'static str,
    message: String,
    file: Option<String>,
    line: Option<usize>,
    /// It is null if the gap cannot be waived.
    waiver: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Replayed {
    /// `confirmed` is a real difference. With `agreed`, a solver's model is wrong.
    status: String,
    source: String,
    line: usize,
    input: Option<String>,
    upstream: Option<String>,
    port: Option<String>,
    message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Audit {
    /// `accept` or `reject`.
    verdict: String,
    theorems: Vec<String>,
    axioms: Vec<String>,
    /// The rules that the proof breaks, at most ten.
    findings: Vec<BrokenRule>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct BrokenRule {
    rule: String,
    file: String,
    line: Option<usize>,
    message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Page {
    pub markdown: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Reset {
    pub forgotten_pairs: usize,
}

/// A cut value would be no JSON, so a long one is left out.
fn json(value: &impl Serialize) -> Option<String> {
    let text = serde_json::to_string(value).ok();
    text.filter(|text| text.chars().count() <= VALUE_CHARACTERS)
}

/// The word for a variant without fields, as the JSON report has it.
fn word(variant: &impl Serialize) -> String {
    let word = serde_json::json!(variant);
    word.as_str().unwrap_or_default().to_owned()
}

fn first<T, U>(all: &[T], describe: impl Fn(&T) -> U) -> Vec<U> {
    all.iter().take(MOST_ENTRIES).map(describe).collect()
}

/// A brief form of the terminal's report.
pub fn text_of(report: &Report) -> String {
    let mut text = String::new();
    if let Some(pair) = report.pairs.iter().find(|pair| pair.executions > 0) {
        text += &format!("seed {}\n", pair.seed);
    }
    text += &report::terminal(report, Detail::BRIEF).plain();
    for message in report::errors(report) {
        text += &StyledText::error(&message).plain();
    }
    cut(&text, REPLY_CHARACTERS)
}

/// A verdict, even `differ`, is a successful call. Only `error` makes the call itself fail.
pub fn of_report(report: &Report) -> CallToolResult {
    let mut pairs = Vec::from_iter(&report.pairs);
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.verdict));
    let pairs = pairs.into_iter().enumerate();
    let gate = Gate {
        verdict: report.verdict.word(),
        message: report.message.clone(),
        pairs: pairs
            .map(|(index, pair)| Pair::of(pair, index < MOST_DETAILED_PAIRS))
            .collect(),
    };
    let mut reply = reply(&text_of(report), &gate);
    reply.is_error = Some(report.verdict == Verdict::Error);
    reply
}

impl Pair {
    fn of(pair: &PairReport, is_detailed: bool) -> Self {
        let mutants = pair.mutants.unwrap_or_default();
        Self {
            name: pair.name.clone(),
            verdict: pair.verdict.word(),
            message: pair.message.as_ref().map(|it| cut(it, VALUE_CHARACTERS)),
            seed: pair.seed,
            counts: Counts {
                inputs: pair.executions,
                differences: pair.differences.len(),
                survivors: pair.survivors.len(),
                gaps: pair.gaps.len(),
                replayed: pair.replayed.len(),
                mutants: mutants.total,
                mutants_caught: mutants.caught,
                mutants_waived: mutants.waived,
                mutants_equivalent: mutants.equivalent,
            },
            proof: pair.proof.as_ref().map(|proof| Proof {
                status: proof.status.word(),
                message: cut(&proof.message, VALUE_CHARACTERS),
                file: proof.file.clone(),
                line: proof.line,
                goals: first(&proof.goals, |goal| cut(goal, VALUE_CHARACTERS)),
                advice: report::proof::next_step(pair),
            }),
            findings: is_detailed.then(|| Findings::of(pair)),
        }
    }
}

impl Findings {
    fn of(pair: &PairReport) -> Self {
        let notes = [&pair.advice[..], &pair.notes].concat();
        Self {
            differences: first(&pair.differences, Difference::of),
            differences_file: pair.differences_file.clone(),
            groups: first(&pair.groups, |group| Group::of(group, pair)),
            gaps: first(&pair.gaps, Gap::of),
            shares_findings_with: pair.shares_findings_with.clone(),
            waivers_file: pair.waivers_file.clone(),
            stale_waivers: first(&pair.stale_waivers, |waiver| waiver.id.clone()),
            replayed: first(&pair.replayed, Replayed::of),
            notes: first(&notes, |note| cut(note, VALUE_CHARACTERS)),
        }
    }
}

impl Difference {
    fn of(difference: &gate::Difference) -> Self {
        let code = difference.code.join("\n");
        let mut text = StyledText::default();
        Comparison::of(difference, Detail::BRIEF.characters).write(&mut text);
        Self {
            input: json(&difference.input),
            upstream: json(&difference.upstream),
            port: difference.port.as_ref().and_then(json),
            text: cut(&text.plain(), VALUE_CHARACTERS),
            breaks_claim: difference.ensure == Some(false),
            code: (!code.is_empty()).then(|| cut(&code, VALUE_CHARACTERS)),
        }
    }
}

impl Group {
    fn of(group: &gate::Group, pair: &PairReport) -> Self {
        let example = report::example(pair, group);
        Self {
            id: group.id.clone(),
            survivors: group.survivors,
            file: example.file.clone(),
            line: example.line,
            diff: cut(&example.diff, VALUE_CHARACTERS),
            advice: group.advice.clone(),
            waiver: group.waiver.clone(),
        }
    }
}

impl Gap {
    fn of(gap: &GapEntry) -> Self {
        Self {
            id: gap.id.clone(),
            kind: gap.kind.word(),
            message: cut(&gap.message, VALUE_CHARACTERS),
            file: gap.file.clone(),
            line: gap.line,
            waiver: gap.waiver.clone(),
        }
    }
}

impl Replayed {
    fn of(replayed: &gate::Replayed) -> Self {
        Self {
            status: word(&replayed.status),
            source: replayed.source.clone(),
            line: replayed.line,
            input: replayed.input.as_ref().and_then(json),
            upstream: replayed.upstream.as_ref().and_then(json),
            port: replayed.port.as_ref().and_then(json),
            message: replayed.message.clone(),
        }
    }
}

pub fn of_audit(audit: &audit::Audit) -> CallToolResult {
    let answer = Audit {
        verdict: word(&audit.verdict),
        theorems: audit.theorems.clone(),
        axioms: audit.axioms.clone(),
        findings: first(&audit.findings, |finding| BrokenRule {
            rule: word(&finding.rule),
            file: finding.file.clone(),
            line: finding.line,
            message: cut(&finding.message, VALUE_CHARACTERS),
        }),
        notes: audit.notes.clone(),
    };
    reply(
        &cut(&report::audit(audit).plain(), REPLY_CHARACTERS),
        &answer,
    )
}
