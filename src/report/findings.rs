//! The three lists, and the waivers that would shorten them.

use super::comparison::Comparison;
use super::sheet::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Sheet, YELLOW};
use super::summary;
use super::terminal::Detail;
use super::text::{count, cut};
use std::path::Path;
use twinfuzz_engine::gate::{GapEntry, Library, PairReport, Survivor};

pub fn differences(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    let total = pair.differences.len();
    for (index, difference) in pair.differences.iter().take(detail.items).enumerate() {
        sheet
            .end()
            .line(RED.bold(), format!("difference {} of {total}", index + 1));
        Comparison::of(difference, detail.characters).write(sheet);
    }
    left_out(sheet, total, detail.items, "more difference");
}

/// Those of the user's own code.
pub fn survivors(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    let own: Vec<_> = pair
        .survivors
        .iter()
        .filter(|survivor| survivor.group == survivor.id)
        .collect();
    let mut advised: Option<&Survivor> = None;
    for (index, &survivor) in own.iter().take(detail.items).enumerate() {
        sheet.end().put(
            YELLOW.bold(),
            format!("survivor {} of {}: {}", index + 1, own.len(), survivor.why),
        );
        sheet
            .put(CYAN, format!("  {}:{}", survivor.file, survivor.line))
            .line(DIM, format!("  {}", survivor.id));
        let lines: Vec<_> = survivor.diff.lines().collect();
        for line in lines.iter().take(DIFF_LINES) {
            let style = [('-', RED), ('+', GREEN)]
                .into_iter()
                .find(|(sign, _)| line.starts_with(*sign));
            sheet.line(
                style.map_or(DIM, |(_, style)| style),
                format!("  {}", cut(line, detail.characters)),
            );
        }
        if lines.len() > DIFF_LINES {
            sheet.line(
                DIM,
                format!("  … and {}", count(lines.len() - DIFF_LINES, "more line")),
            );
        }
        if advised.is_none_or(|last| last.advice != survivor.advice) {
            sheet.paragraph(&survivor.advice);
        }
        advised = Some(survivor);
    }
    left_out(sheet, own.len(), detail.items, "more survivor");
}

const DIFF_LINES: usize = 16;
/// How many of a library's survivors and gaps are shown as examples.
const LIBRARY_EXAMPLES: usize = 3;

/// Those that are in no library.
pub fn gaps(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    let own: Vec<_> = pair.gaps.iter().filter(|gap| gap.group.is_none()).collect();
    for (index, gap) in own.iter().take(detail.items).enumerate() {
        sheet.end().put(
            YELLOW.bold(),
            format!("gap {} of {}: {}", index + 1, own.len(), gap.kind),
        );
        if let GapEntry {
            file: Some(file),
            line: Some(line),
            ..
        } = gap
        {
            sheet.put(CYAN, format!("  {file}:{line}"));
        }
        sheet
            .end()
            .paragraph(&cut(&gap.message, 5 * detail.characters));
    }
    left_out(sheet, own.len(), detail.items, "more gap");
}

/// One entry for each published library that has survivors or gaps.
pub fn libraries(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    for Library {
        name,
        group,
        scope_line,
    } in &pair.libraries
    {
        let survivors: Vec<_> = pair
            .survivors
            .iter()
            .filter(|survivor| survivor.group == *group)
            .collect();
        let gaps: Vec<_> = pair
            .gaps
            .iter()
            .filter(|gap| gap.group.as_ref() == Some(group))
            .collect();
        let counts = [(survivors.len(), "survivor"), (gaps.len(), "gap")];
        let counts: Vec<_> = counts
            .into_iter()
            .filter(|&(n, _)| n > 0)
            .map(|(n, noun)| count(n, noun))
            .collect();
        if counts.is_empty() {
            continue;
        }
        sheet
            .end()
            .put(
                YELLOW.bold(),
                format!("library {name}: {}", counts.join(", ")),
            )
            .line(DIM, format!("  {group}"));
        let places = survivors
            .iter()
            .map(|it| (Some((&it.file, it.line)), &it.id));
        let places = places.chain(
            gaps.iter()
                .map(|gap| (gap.file.as_ref().zip(gap.line), &gap.id)),
        );
        for (place, id) in places.take(LIBRARY_EXAMPLES) {
            sheet.put(
                CYAN,
                place
                    .map(|(file, line)| format!("  {file}:{line}"))
                    .unwrap_or_default(),
            );
            sheet.line(DIM, format!("  {}", cut(id, detail.characters)));
        }
        sheet.paragraph(&format!(
            "If you rely on this library as it is, waive them together, or leave it out in the pair's manifest:\n  \
             {scope_line}\nIf it is what you are checking, --json and --html list each."
        ));
    }
}

pub fn waivers(sheet: &mut Sheet, pair: &PairReport, root: &Path, detail: Detail) {
    let Some(waivers) = summary::waivers(pair, root, detail.items) else {
        return;
    };
    sheet
        .end()
        .put(BOLD, "To accept any of these, give its reason in ")
        .line(CYAN, &pair.waivers_file)
        .end();
    sheet.line(PLAIN, waivers);
}

pub fn left_out(sheet: &mut Sheet, total: usize, shown: usize, noun: &str) {
    if total > shown {
        sheet.end().line(
            DIM,
            format!(
                "… and {}. The JSON report lists all.",
                count(total - shown, noun)
            ),
        );
    }
}
