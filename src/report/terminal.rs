//! The report as text.

use super::advice::advice;
use super::sheet::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Sheet, YELLOW};
use super::text::cut;
use super::{findings, replayed, shell, summary};
use anstyle::Style;
use std::collections::BTreeMap;
use std::path::Path;
use twinfuzz_engine::gate::{PairReport, Report, Verdict};

#[derive(Clone, Copy)]
pub struct Detail {
    /// The most entries of each list.
    pub items: usize,
    /// Where a value is cut.
    pub characters: usize,
}

impl Detail {
    pub const FULL: Self = Self {
        items: usize::MAX,
        characters: 200,
    };
    pub const BRIEF: Self = Self {
        items: 5,
        characters: 160,
    };
}

/// All but the errors' messages.
pub fn terminal(report: &Report, detail: Detail) -> Sheet {
    let mut sheet = Sheet::default();
    let ran: Vec<_> = report.pairs.iter().filter(|pair| has_run(pair)).collect();
    if ran.is_empty() && report.pairs.len() <= 1 && !report.interrupted {
        return sheet;
    }
    let several = report.pairs.len() > 1;
    let in_short = several && detail.items < usize::MAX;
    let shown: Vec<_> = ran
        .into_iter()
        .filter(|pair| !in_short || pair.verdict != Verdict::Pass)
        .collect();
    for pair in shown.iter().take(detail.items) {
        section(sheet.end(), pair, &report.root, detail);
    }
    if several || !report.unpaired.is_empty() {
        table(sheet.end(), report);
    }
    sheet
        .end()
        .put(colour(report.verdict).bold(), report.verdict.word());
    sheet.line(BOLD, format!(": {}", summary::headline(report)));
    if let Some(meaning) = summary::meaning(report) {
        sheet.line(PLAIN, meaning);
    }
    let commands: Vec<_> = report
        .pairs
        .iter()
        .filter_map(shell::replay)
        .take(detail.items)
        .collect();
    if !commands.is_empty() {
        sheet.line(PLAIN, "To replay:");
    }
    for command in commands {
        sheet.line(CYAN, format!("  {command}"));
    }
    sheet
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

/// All that is known of one pair.
pub(super) fn section(sheet: &mut Sheet, pair: &PairReport, root: &Path, detail: Detail) {
    sheet.line(BOLD, &pair.name);
    for (label, lines) in summary::facts(pair) {
        sheet.rows(
            8,
            label,
            lines.iter().map(|line| cut(line, 3 * detail.characters)),
        );
    }
    sheet.rows(8, "replayed", replayed::statuses(pair));
    replayed::write(sheet, pair, detail);
    findings::differences(sheet, pair, detail);
    findings::survivors(sheet, pair, detail);
    findings::gaps(sheet, pair, detail);
    findings::libraries(sheet, pair, detail);
    for paragraph in advice(pair) {
        sheet.end().paragraph(&paragraph);
    }
    findings::waivers(sheet, pair, root, detail);
    let notes = summary::notes(pair);
    if !notes.is_empty() {
        sheet.end().line(BOLD, "notes");
    }
    for note in notes.iter().take(detail.items) {
        sheet.paragraph(note);
    }
    findings::left_out(sheet, notes.len(), detail.items, "more note");
}

fn table(sheet: &mut Sheet, report: &Report) {
    let names = report
        .pairs
        .iter()
        .map(|pair| &pair.name)
        .chain(report.unpaired.iter().map(|it| &it.function));
    let width = names
        .map(|name| name.chars().count())
        .max()
        .unwrap_or(0)
        .min(60);
    for pair in &report.pairs {
        sheet.put(PLAIN, format!("{:width$}  ", pair.name));
        sheet
            .put(colour(pair.verdict), format!("{:6}  ", pair.verdict.word()))
            .line(PLAIN, summary::reason(pair));
    }
    for unpaired in &report.unpaired {
        sheet.put(PLAIN, format!("{:width$}  ", unpaired.function));
        sheet.line(
            DIM,
            format!("{:6}  not compared: only in {}", "-", unpaired.only_in),
        );
    }
}
