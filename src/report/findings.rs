//! A pair's differences, survivors and gaps as text, and the waivers that would accept them.

use super::comparison::Comparison;
use super::detail::Detail;
use super::styled::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, StyledText, YELLOW};
use super::summary;
use super::text::{count, cut};
use std::collections::HashSet;
use std::path::Path;
use twinfuzz_engine::gate::{GapEntry, Group, GroupKind, Library, PairReport, Survivor};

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

/// The groups that are listed one by one, which a library's is not.
fn own_groups(pair: &PairReport) -> impl Iterator<Item = &Group> {
    pair.groups
        .iter()
        .filter(|group| group.kind != GroupKind::Library)
}

/// The gaps that are in no library, those about the interface first.
fn own_gaps(pair: &PairReport) -> Vec<&GapEntry> {
    let mut gaps: Vec<_> = pair.gaps.iter().filter(|gap| gap.group.is_none()).collect();
    gaps.sort_by_key(|gap| (gap.waiver.is_some(), gap.kind));
    gaps
}

/// The survivor that stands for a group.
pub fn example<'a>(pair: &'a PairReport, group: &Group) -> &'a Survivor {
    let mut survivors = pair.survivors.iter();
    survivors
        .find(|it| it.id == group.example)
        .expect("a group is made of its pair's survivors")
}

/// Lists the first groups of survivors. Advice is not repeated from one to the next.
pub fn survivors(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    let groups: Vec<_> = own_groups(pair).collect();
    let mut last_advice = "";
    for (number, group) in (1..).zip(&groups).take(detail.findings) {
        let example = example(pair, group);
        let total = groups.len();
        let heading = match group.survivors {
            1 => format!("survivor {number} of {total}: {}", example.why),
            size => format!(
                "group {number} of {total}: {size} survivors {}",
                group.kind.in_words()
            ),
        };
        out.end()
            .put(YELLOW.bold(), heading)
            .put(CYAN, format!("  {}:{}", example.file, example.line))
            .line(DIM, format!("  {}", group.id));
        diff(out, &example.diff, detail);
        if group.advice != last_advice {
            out.paragraph(without_repeated_advice(&group.advice, last_advice));
            last_advice = &group.advice;
        }
    }
    let hidden = groups.get(detail.findings..).unwrap_or_default();
    let survivors: usize = hidden.iter().map(|group| group.survivors).sum();
    if survivors == hidden.len() {
        left_out(out, survivors, 0, "more survivor");
    } else {
        let rest = format!(
            "{} in {}",
            count(survivors, "more survivor"),
            count(hidden.len(), "group")
        );
        and_more(out, &rest);
    }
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

/// Lists the first gaps that are in no library.
pub fn gaps(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    let own = own_gaps(pair);
    let mut last_message = "";
    for (index, gap) in own.iter().take(detail.findings).enumerate() {
        let title = cut(gap_title(gap), detail.characters);
        out.end().put(
            YELLOW.bold(),
            format!("gap {} of {}: {title}", index + 1, own.len()),
        );
        if let (Some(file), Some(line)) = (&gap.file, gap.line) {
            out.put(CYAN, format!("  {file}:{line}"));
        }
        let message = without_repeated_advice(&gap.message, last_message);
        out.end()
            .paragraph(&cut(message, detail.message_characters()));
        last_message = &gap.message;
    }
    left_out(out, own.len(), detail.findings, "more gap");
}

/// `message` without the sentences at its end that `previous` ends with too.
fn without_repeated_advice<'a>(message: &'a str, previous: &str) -> &'a str {
    let mut ends = message.match_indices(". ").map(|(at, _)| at + 1);
    let end = ends.find(|&end| previous.ends_with(&message[end..]));
    &message[..end.unwrap_or(message.len())]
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
            naming_line,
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
             pair's manifest:\n  {scope_line}\nIf it is what you are checking, name it there, and \
             its findings are listed like your own:\n  {naming_line}"
        ));
    }
}

/// The waivers of the groups, gaps and libraries that are shown, as the text of one TOML file.
pub fn waivers_to_paste(pair: &PairReport, root: &Path, detail: Detail) -> Option<String> {
    let mut waivers: Vec<_> = own_groups(pair)
        .take(detail.findings)
        .map(|group| &group.waiver)
        .collect();
    let gaps = own_gaps(pair).into_iter().take(detail.findings);
    waivers.extend(gaps.filter_map(|gap| gap.waiver.as_ref()));
    let of_libraries = pair
        .groups
        .iter()
        .filter(|group| group.kind == GroupKind::Library);
    waivers.extend(of_libraries.map(|group| &group.waiver));
    let in_libraries = pair.gaps.iter().filter(|gap| gap.group.is_some());
    waivers.extend(in_libraries.filter_map(|gap| gap.waiver.as_ref()));
    let mut seen = HashSet::new();
    waivers.retain(|waiver| seen.insert(*waiver));
    if waivers.is_empty() {
        return None;
    }
    let start = if root.join(&pair.waivers_file).exists() {
        ""
    } else {
        "format = 1\n"
    };
    let tables: String = waivers.into_iter().map(String::as_str).collect();
    Some(format!("{start}{}", tables.trim_end()))
}

pub fn waivers(out: &mut StyledText, pair: &PairReport, root: &Path, detail: Detail) {
    let Some(waivers) = waivers_to_paste(pair, root, detail) else {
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
        and_more(out, &count(total - shown, noun));
    }
}

fn and_more(out: &mut StyledText, rest: &str) {
    out.end()
        .line(DIM, format!("… and {rest}. --json and --html list all."));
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
                gap("no-mutants", GapKind::NoMutants, None),
            ],
            ..PairReport::default()
        };
        let mut out = StyledText::default();
        gaps(
            &mut out,
            &pair,
            Detail {
                findings: 3,
                ..Detail::FULL
            },
        );
        insta::assert_snapshot!(out.plain().trim(), @r"
        gap 1 of 4: unreached  old.py:3
          Do this:
            code()

        gap 2 of 4: opaque
          Do this:
            code()

        gap 3 of 4: opaque:upstream
          Do this:
            code()

        … and 1 more gap. --json and --html list all.
        ");
    }
}
