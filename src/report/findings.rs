//! A pair's differences, survivors and gaps as text, and the waivers that would accept them.

use super::comparison::Comparison;
use super::detail::Detail;
use super::styled::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, StyledText, YELLOW};
use super::summary;
use super::text::{count, cut};
use std::path::Path;
use twinfuzz_engine::gate::{GapEntry, Library, PairReport, Survivor};

const MOST_DIFF_LINES: usize = 16;
/// How many of a library's survivors and gaps are shown as examples.
const LIBRARY_EXAMPLES: usize = 3;

pub fn differences(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    let total = pair.differences.len();
    for (index, difference) in pair.differences.iter().take(detail.items).enumerate() {
        out.end()
            .line(RED.bold(), format!("difference {} of {total}", index + 1));
        Comparison::of(difference, detail.characters).write(out);
    }
    left_out(out, total, detail.items, "more difference");
}

/// Lists the survivors in the user's own code. Advice is not repeated from one to the next.
pub fn survivors(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    let own: Vec<&Survivor> = pair
        .survivors
        .iter()
        .filter(|it| it.library_group().is_none())
        .collect();
    let mut last_advice = "";
    for (index, survivor) in own.iter().take(detail.items).enumerate() {
        let heading = format!("survivor {} of {}: {}", index + 1, own.len(), survivor.why);
        out.end()
            .put(YELLOW.bold(), heading)
            .put(CYAN, format!("  {}:{}", survivor.file, survivor.line))
            .line(DIM, format!("  {}", survivor.id));
        diff(out, &survivor.diff, detail);
        if survivor.advice != last_advice {
            out.paragraph(&survivor.advice);
            last_advice = &survivor.advice;
        }
    }
    left_out(out, own.len(), detail.items, "more survivor");
}

fn diff(out: &mut StyledText, diff: &str, detail: Detail) {
    for line in diff.lines().take(MOST_DIFF_LINES) {
        let style = match line.chars().next() {
            Some('-') => RED,
            Some('+') => GREEN,
            _ => DIM,
        };
        out.line(style, format!("  {}", cut(line, detail.characters)));
    }
    let hidden = diff.lines().skip(MOST_DIFF_LINES).count();
    if hidden > 0 {
        out.line(DIM, format!("  … and {}", count(hidden, "more line")));
    }
}

/// Lists the gaps that are in no library.
pub fn gaps(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    let own: Vec<_> = pair.gaps.iter().filter(|gap| gap.group.is_none()).collect();
    for (index, gap) in own.iter().take(detail.items).enumerate() {
        let title = cut(gap_title(gap), detail.characters);
        out.end().put(
            YELLOW.bold(),
            format!("gap {} of {}: {title}", index + 1, own.len()),
        );
        if let (Some(file), Some(line)) = (&gap.file, gap.line) {
            out.put(CYAN, format!("  {file}:{line}"));
        }
        out.end()
            .paragraph(&cut(&gap.message, detail.message_characters()));
    }
    left_out(out, own.len(), detail.items, "more gap");
}

/// Most ids are the kind and then the subject, as `opaque:upstream`, and tell two gaps of one kind
/// apart. An id that quotes code is long, and the gap's location does that better.
fn gap_title(gap: &GapEntry) -> &str {
    if gap.id.split(':').next() == Some(gap.kind.word()) {
        &gap.id
    } else {
        gap.kind.word()
    }
}

/// One entry for each published library that has survivors or gaps.
pub fn libraries(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    for library in &pair.libraries {
        let Library {
            name,
            group,
            scope_line,
        } = library;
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
        let counts = summary::nonzero_counts([(survivors.len(), "survivor"), (gaps.len(), "gap")]);
        if counts.is_empty() {
            continue;
        }
        out.end()
            .put(
                YELLOW.bold(),
                format!("library {name}: {}", counts.join(", ")),
            )
            .line(DIM, format!("  {group}"));
        let examples = survivors
            .iter()
            .map(|it| (Some((&it.file, it.line)), &it.id));
        let examples = examples.chain(
            gaps.iter()
                .map(|gap| (gap.file.as_ref().zip(gap.line), &gap.id)),
        );
        for (location, id) in examples.take(LIBRARY_EXAMPLES) {
            if let Some((file, line)) = location {
                out.put(CYAN, format!("  {file}:{line}"));
            }
            out.line(DIM, format!("  {}", cut(id, detail.characters)));
        }
        out.paragraph(&format!(
            "If you rely on this library as it is, waive them together, or leave it out in the \
             pair's manifest:\n  {scope_line}\nIf it is what you are checking, --json and --html \
             list each."
        ));
    }
}

pub fn waivers(out: &mut StyledText, pair: &PairReport, root: &Path, detail: Detail) {
    let Some(waivers) = summary::waivers(pair, root, detail.items) else {
        return;
    };
    out.end()
        .put(BOLD, "To accept any of these, give its reason in ")
        .line(CYAN, &pair.waivers_file)
        .end();
    out.line(PLAIN, waivers);
}

/// Says how many of a list's `total` entries are not shown, if any.
pub fn left_out(out: &mut StyledText, total: usize, shown: usize, noun: &str) {
    if total > shown {
        out.end().line(
            DIM,
            format!(
                "… and {}. The JSON report lists all.",
                count(total - shown, noun)
            ),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use twinfuzz_engine::gap::GapKind;

    #[test]
    fn a_gap_is_headed_by_its_id_unless_that_quotes_code() {
        let gap = |id: &str, kind, line: Option<usize>| GapEntry {
            id: id.into(),
            kind,
            message: "Do this:\n  code()".into(),
            file: line.map(|_| "old.py".into()),
            line,
            group: None,
            waiver: None,
        };
        let pair = PairReport {
            gaps: vec![
                gap("opaque", GapKind::Opaque, None),
                gap("opaque:upstream", GapKind::Opaque, None),
                gap("f:unreached:return1", GapKind::Unreached, Some(3)),
                gap("flaky", GapKind::Flaky, None),
            ],
            ..PairReport::default()
        };
        let mut out = StyledText::default();
        gaps(
            &mut out,
            &pair,
            Detail {
                items: 3,
                ..Detail::FULL
            },
        );
        insta::assert_snapshot!(out.plain().trim(), @r"
        gap 1 of 4: opaque
          Do this:
            code()

        gap 2 of 4: opaque:upstream
          Do this:
            code()

        gap 3 of 4: unreached  old.py:3
          Do this:
            code()

        … and 1 more gap. The JSON report lists all.
        ");
    }
}
