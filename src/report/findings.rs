//! The three lists, and the waivers that would shorten them.

use super::comparison::Comparison;
use super::sheet::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Sheet, YELLOW};
use super::summary;
use super::terminal::Detail;
use super::text::{count, cut};
use crate::gate::{Gap, PairReport, Survivor};
use std::path::Path;

pub fn differences(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    let total = pair.differences.len();
    for (index, difference) in pair.differences.iter().take(detail.items).enumerate() {
        sheet.end().line(RED.bold(), format!("difference {} of {total}", index + 1));
        Comparison::of(difference, detail.characters).write(sheet);
    }
    left_out(sheet, total, detail.items, "more difference");
}

pub fn survivors(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    let mut advised: Option<&Survivor> = None;
    for (index, survivor) in pair.survivors.iter().take(detail.items).enumerate() {
        sheet.end().put(YELLOW.bold(), format!("survivor {} of {}: {}", index + 1, pair.survivors.len(), survivor.why));
        sheet.put(CYAN, format!("  {}:{}", survivor.file, survivor.line)).line(DIM, format!("  {}", survivor.id));
        let lines: Vec<_> = survivor.diff.lines().collect();
        for line in lines.iter().take(DIFF_LINES) {
            let style = [('-', RED), ('+', GREEN)].into_iter().find(|(sign, _)| line.starts_with(*sign));
            sheet.line(style.map_or(DIM, |(_, style)| style), format!("  {}", cut(line, detail.characters)));
        }
        if lines.len() > DIFF_LINES {
            sheet.line(DIM, format!("  … and {}", count(lines.len() - DIFF_LINES, "more line")));
        }
        if advised.is_none_or(|last| last.advice != survivor.advice) {
            sheet.paragraph(&survivor.advice);
        }
        advised = Some(survivor);
    }
    left_out(sheet, pair.survivors.len(), detail.items, "more survivor");
}

const DIFF_LINES: usize = 16;

pub fn gaps(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    for (index, gap) in pair.gaps.iter().take(detail.items).enumerate() {
        sheet.end().put(YELLOW.bold(), format!("gap {} of {}: {}", index + 1, pair.gaps.len(), gap.kind));
        if let Gap { file: Some(file), line: Some(line), .. } = gap {
            sheet.put(CYAN, format!("  {file}:{line}"));
        }
        sheet.end().paragraph(&cut(&gap.message, 5 * detail.characters));
    }
    left_out(sheet, pair.gaps.len(), detail.items, "more gap");
}

pub fn waivers(sheet: &mut Sheet, pair: &PairReport, root: &Path, detail: Detail) {
    let Some(waivers) = summary::waivers(pair, root, detail.items) else { return };
    sheet.end().put(BOLD, "To accept any of these, give its reason in ").line(CYAN, &pair.waivers_file).end();
    sheet.line(PLAIN, waivers);
}

pub fn left_out(sheet: &mut Sheet, total: usize, shown: usize, noun: &str) {
    if total > shown {
        sheet.end().line(DIM, format!("… and {}. The JSON report lists all.", count(total - shown, noun)));
    }
}
