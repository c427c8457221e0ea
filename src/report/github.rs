//! Annotations and the job summary of GitHub Actions.

use super::comparison::Comparison;
use super::sheet::{PLAIN, Sheet};
use super::terminal::{Detail, errors, section};
use super::{cut, shell, summary, visible};
use std::path::Path;
use twinfuzz_engine::gate::{Report, Verdict};

/// GitHub drops a summary of more than 1 MiB.
const SUMMARY_BYTES: usize = 900_000;

/// `text` without what a runner would obey: `::` at the start of a line, and `##[` anywhere. JSON stays equal JSON.
pub fn defused(text: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen(':', "\\u003a", 1),
        false => line.to_owned(),
    };
    text.split_inclusive('\n')
        .map(line)
        .collect::<String>()
        .replace("##[", "##\\u005b")
}

/// Workflow commands, one a line. Their paths start at `workspace`, the checkout.
///
/// GitHub shows only the first ten errors of a step. So differences and errors come before survivors and gaps, and the
/// pairs take turns, so that one with many differences hides no other.
pub fn annotations(report: &Report, workspace: &Path) -> String {
    let data = |text: &str| {
        visible(text.trim_end())
            .replace('%', "%25")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut commands = String::new();
    let mut annotate = |title: &str, place: Option<(&String, usize)>, message: &str| {
        // A library's source has no place in the checkout.
        let in_checkout = place.and_then(|(file, line)| {
            let path = report.root.join(file).canonicalize().ok()?;
            let path = path.strip_prefix(workspace.canonicalize().ok()?).ok()?;
            Some(format!(
                "file={},line={line},",
                property(&path.to_string_lossy())
            ))
        });
        let title = place.map_or(title.into(), |(file, line)| {
            format!("{title} at {file}:{line}")
        });
        let (place, message) = (in_checkout.unwrap_or_default(), cut(message, 4000));
        commands += &format!(
            "::error {place}title={}::{}\n",
            property(&title),
            data(&message)
        );
    };
    let errors = errors(report);
    let turns = report
        .pairs
        .iter()
        .map(|pair| pair.differences.len())
        .fold(errors.len(), usize::max);
    for turn in 0..turns {
        for pair in &report.pairs {
            let Some(difference) = pair.differences.get(turn) else {
                continue;
            };
            let mut sheet = Sheet::default();
            Comparison::of(difference, Detail::BRIEF.characters).write(&mut sheet);
            annotate(
                &format!("{}: a difference", pair.name),
                None,
                &sheet.plain(),
            );
        }
        if let Some(message) = errors.get(turn) {
            annotate("twinfuzz could not run", None, message);
        }
    }
    for pair in &report.pairs {
        for survivor in &pair.survivors {
            let message = [&survivor.diff, &survivor.advice, &survivor.waiver]
                .map(|part| part.trim_end())
                .join("\n\n");
            let title = format!("{}: a survivor ({})", pair.name, survivor.why);
            annotate(
                &title,
                Some((&survivor.file, survivor.line)),
                &message.replace("\r\n", "\n"),
            );
        }
        for gap in &pair.gaps {
            annotate(
                &format!("{}: a gap ({})", pair.name, gap.kind),
                gap.file.as_ref().zip(gap.line),
                &gap.message,
            );
        }
    }
    commands
}

/// Markdown in which users' text stands only inside code.
pub fn job_summary(report: &Report) -> String {
    let mut page = format!("## twinfuzz: {}\n\n", report.verdict.word());
    page += &summary::meaning(report)
        .map(|meaning| meaning + "\n\n")
        .unwrap_or_default();
    page += "| pair | verdict | why | seed |\n|---|---|---|---|\n";
    for pair in &report.pairs {
        let (verdict, reason) = (pair.verdict.word(), summary::reason(pair));
        page += &format!(
            "| {} | **{verdict}** | {reason} | {} |\n",
            code(&pair.name),
            pair.seed
        );
    }
    for unpaired in &report.unpaired {
        page += &format!(
            "| {} | not compared | only in {} | |\n",
            code(&unpaired.function),
            code(&unpaired.only_in)
        );
    }
    let sections = report
        .pairs
        .iter()
        .filter(|pair| matches!(pair.verdict, Verdict::Differ | Verdict::Weak));
    let sections = sections.map(|pair| {
        let mut sheet = Sheet::default();
        section(
            &mut sheet,
            pair,
            &report.root,
            Detail {
                items: 50,
                ..Detail::FULL
            },
        );
        if let Some(difference) = pair.differences.first() {
            sheet
                .end()
                .line(PLAIN, shell::replay_anywhere(pair, difference));
        }
        sheet
    });
    for sheet in errors(report)
        .iter()
        .map(|message| Sheet::error(message))
        .chain(sections)
    {
        let text = sheet.plain();
        if page.len() + text.len() > SUMMARY_BYTES {
            return page + "\nThe rest is in the log.\n";
        }
        let fence = "`".repeat(text.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
        page += &format!("\n{fence}text\n{text}{fence}\n");
    }
    page + "\n"
}

/// For a table's cell. Markdown inside an HTML element is still read, so punctuation goes as character references.
fn code(text: &str) -> String {
    let inert = |c: char| {
        if c.is_alphanumeric() {
            c.to_string()
        } else {
            format!("&#{};", u32::from(c))
        }
    };
    format!(
        "<code>{}</code>",
        visible(text).chars().map(inert).collect::<String>()
    )
}
