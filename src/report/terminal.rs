//! The report as text: a section for each module, a table if there are several pairs, and the
//! verdict.
//!
//! The MCP server, JUnit and the GitHub summary show the same text, with more or less [`Detail`].

use super::detail::Detail;
use super::styled::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, StyledText, YELLOW};
use super::text::cut;
use super::{advice, findings, module, proof, replayed, shell, summary};
use anstyle::Style;
use std::collections::BTreeMap;
use std::path::Path;
use twinfuzz_engine::gate::{PairReport, ProofStatus, Report, Verdict};

const FACT_LABEL_WIDTH: usize = 8;
/// A longer name does not widen the table's first column.
const MOST_NAME_WIDTH: usize = 60;

/// The whole report but for the messages of [`errors`], which go to stderr.
pub fn terminal(report: &Report, detail: Detail) -> StyledText {
    let mut out = StyledText::default();
    if !report.pairs.iter().any(has_run) && report.pairs.len() <= 1 && !report.interrupted {
        return out;
    }
    let several = report.pairs.len() > 1;
    let hides_passes = several && detail.items < usize::MAX;
    let is_shown =
        |pair: &PairReport| has_run(pair) && !(hides_passes && pair.verdict == Verdict::Pass);
    let shown = module::modules(report).filter(|members| members.iter().any(is_shown));
    for members in shown.take(detail.items) {
        section_of_module(out.end(), members, &report.root, detail);
    }
    if several || !report.unpaired.is_empty() {
        table(out.end(), report);
    }
    out.end()
        .put(colour(report.verdict).bold(), report.verdict.word());
    out.line(BOLD, format!(": {}", summary::headline(report)));
    if let Some(meaning) = summary::meaning(report) {
        out.line(PLAIN, meaning);
    }
    let commands: Vec<_> = report
        .pairs
        .iter()
        .filter_map(shell::replay)
        .take(detail.items)
        .collect();
    if !commands.is_empty() {
        out.line(PLAIN, "To replay:");
    }
    for command in commands {
        out.line(CYAN, format!("  {command}"));
    }
    out
}

/// Each error once, with the pairs that it stopped: one failed build can stop dozens.
pub fn errors(report: &Report) -> Vec<String> {
    let mut stopped: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for pair in &report.pairs {
        if let Some(message) = &pair.message {
            stopped.entry(message).or_default().push(&pair.name);
        }
    }
    let named = stopped
        .into_iter()
        .map(|(message, names)| match report.pairs.len() {
            1 => message.to_owned(),
            _ => format!("{}: {message}", names.join(", ")),
        });
    report.message.iter().cloned().chain(named).collect()
}

fn has_run(pair: &PairReport) -> bool {
    pair.verdict != Verdict::Error || pair.executions > 0 || !pair.differences.is_empty()
}

fn colour(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GREEN,
        Verdict::Weak => YELLOW,
        Verdict::Differ | Verdict::Error => RED,
    }
}

/// A member that differs, or that was given inputs, has a part of its own. All else is said once.
pub(super) fn section_of_module(
    out: &mut StyledText,
    members: &[PairReport],
    root: &Path,
    detail: Detail,
) {
    if let [pair] = members {
        return section(out, pair, root, detail);
    }
    let has_evidence =
        |pair: &&PairReport| !pair.differences.is_empty() || !pair.replayed.is_empty();
    for member in members.iter().filter(has_evidence).take(detail.items) {
        facts(out, member, detail);
        evidence(out, member, detail);
        out.end();
    }
    let whole = module::merged(members);
    facts(out, &whole, detail);
    proofs(out, members, detail);
    weaknesses(
        out,
        &whole,
        members.iter().find_map(advice::on_adding_inputs),
        root,
        detail,
    );
}

/// All that is known of one pair.
pub(super) fn section(out: &mut StyledText, pair: &PairReport, root: &Path, detail: Detail) {
    facts(out, pair, detail);
    proofs(out, std::slice::from_ref(pair), detail);
    evidence(out, pair, detail);
    weaknesses(out, pair, advice::on_adding_inputs(pair), root, detail);
}

fn facts(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    out.line(BOLD, &pair.name);
    for (label, lines) in summary::facts(pair) {
        out.rows(
            FACT_LABEL_WIDTH,
            label,
            lines.iter().map(|line| cut(line, detail.fact_characters())),
        );
    }
}

/// What came of each member's proof, and then each next step once. Of several members, the table
/// says which are proved.
fn proofs(out: &mut StyledText, members: &[PairReport], detail: Detail) {
    let is_alone = members.len() == 1;
    let all = members
        .iter()
        .filter_map(|it| Some((it, it.proof.as_ref()?)));
    let shown = Vec::from_iter(all.filter(|it| is_alone || it.1.status != ProofStatus::Proved));
    let mut steps = Vec::new();
    for (member, proof) in shown.iter().take(detail.items) {
        out.end().put(BOLD, proof.status.word());
        out.line(
            BOLD,
            if is_alone {
                "".into()
            } else {
                format!(": {}", member.name)
            },
        );
        out.paragraph(&proof::message(proof));
        for goal in proof.goals.iter().take(detail.items) {
            out.end().paragraph(&proof::shown_goal(goal));
        }
        let step = proof::next_step(member);
        steps.extend(step.filter(|it| !steps.contains(it)));
    }
    findings::left_out(out, shown.len(), detail.items, "more proof");
    for step in steps {
        out.end().paragraph(step);
    }
}

/// The inputs that were given or that differ, with their outcomes.
fn evidence(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    out.rows(FACT_LABEL_WIDTH, "replayed", replayed::statuses(pair));
    replayed::write(out, pair, detail);
    findings::differences(out, pair, detail);
    for paragraph in advice::on_differences(pair) {
        out.end().paragraph(&paragraph);
    }
}

/// The survivors and gaps with their waivers, and then the notes.
fn weaknesses(
    out: &mut StyledText,
    pair: &PairReport,
    advice: Option<String>,
    root: &Path,
    detail: Detail,
) {
    findings::survivors(out, pair, detail);
    findings::gaps(out, pair, detail);
    findings::libraries(out, pair, detail);
    if let Some(paragraph) = advice {
        out.end().paragraph(&paragraph);
    }
    findings::waivers(out, pair, root, detail);
    let notes = summary::notes(pair);
    if !notes.is_empty() {
        out.end().line(BOLD, "notes");
    }
    for note in notes.iter().take(detail.items) {
        out.paragraph(note);
    }
    findings::left_out(out, notes.len(), detail.items, "more note");
}

fn table(out: &mut StyledText, report: &Report) {
    let names = report
        .pairs
        .iter()
        .map(|pair| &pair.name)
        .chain(report.unpaired.iter().map(|it| &it.function));
    let width = names
        .map(|name| name.chars().count())
        .max()
        .unwrap_or(0)
        .min(MOST_NAME_WIDTH);
    for pair in &report.pairs {
        out.put(PLAIN, format!("{:width$}  ", pair.name));
        out.put(colour(pair.verdict), format!("{:6}  ", pair.verdict.word()))
            .line(PLAIN, summary::reason(pair));
    }
    for unpaired in &report.unpaired {
        out.put(PLAIN, format!("{:width$}  ", unpaired.function));
        out.line(
            DIM,
            format!("{:6}  not compared: only in {}", "-", unpaired.only_in),
        );
    }
}
