//! Annotations and the job summary of GitHub Actions.

use super::comparison::Comparison;
use super::detail::Detail;
use super::styled::{PLAIN, StyledText};
use super::terminal::{errors, section_of_module};
use super::{cut, findings, module, proof, shell, summary, visible};
use std::path::Path;
use twinfuzz_engine::gate::{PairReport, Report, Verdict};

/// GitHub drops a summary of more than 1 MiB.
const SUMMARY_BYTES: usize = 900_000;
/// How many entries of each list the summary shows.
const SUMMARY_ITEMS: usize = 50;
const ANNOTATION_CHARACTERS: usize = 4000;
const LEAST_FENCE: usize = 3;

/// `text` without what a runner would obey: `::` at the start of a line, and `##[` anywhere. JSON
/// stays equal JSON.
pub fn defused(text: &str) -> String {
    let mut safe = String::new();
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            safe += &line.replacen(':', "\\u003a", 1);
        } else {
            safe += line;
        }
    }
    safe.replace("##[", "##\\u005b")
}

/// Workflow commands, one a line. Their paths start at `workspace`, the checkout.
///
/// GitHub shows only the first ten errors of a step. So differences and errors come before
/// survivors and gaps, and the pairs take turns, so that one with many differences hides no other.
pub fn annotations(report: &Report, workspace: &Path) -> String {
    let mut commands = String::new();
    let mut annotate = |title: &str, location: Option<(&String, usize)>, message: &str| {
        commands += &annotation(title, location, message, &report.root, workspace);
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
            let mut out = StyledText::default();
            Comparison::of(difference, Detail::BRIEF.characters).write(&mut out);
            annotate(&format!("{}: a difference", pair.name), None, &out.plain());
        }
        if let Some(message) = errors.get(turn) {
            annotate("twinfuzz could not run", None, message);
        }
    }
    for pair in &report.pairs {
        if let Some((proof, step)) = pair.proof.as_ref().zip(proof::next_step(pair)) {
            annotate(
                &format!("{}: not proved ({})", pair.name, proof.status.word()),
                proof.file.as_ref().zip(proof.line),
                &format!("{}\n\n{step}", proof.message),
            );
        }
        for group in &pair.groups {
            let survivor = findings::example(pair, group);
            let message = [&survivor.diff, &group.advice, &group.waiver]
                .map(|part| part.trim_end())
                .join("\n\n");
            let title = match group.survivors {
                1 => format!("{}: a survivor ({})", pair.name, survivor.why),
                size => format!("{}: {size} survivors {}", pair.name, group.kind.in_words()),
            };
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

/// One `::error` command. The `location`'s path starts at `root`.
fn annotation(
    title: &str,
    location: Option<(&String, usize)>,
    message: &str,
    root: &Path,
    workspace: &Path,
) -> String {
    let mut properties = String::new();
    let mut title = title.to_owned();
    if let Some((file, line)) = location {
        title += &format!(" at {file}:{line}");
        if let Some(path) = path_in_checkout(&root.join(file), workspace) {
            properties = format!("file={},line={line},", escape_property(&path));
        }
    }
    let message = escape_data(&cut(message, ANNOTATION_CHARACTERS));
    format!(
        "::error {properties}title={}::{message}\n",
        escape_property(&title)
    )
}

/// `None` for a file outside the checkout, such as a library's source.
fn path_in_checkout(file: &Path, workspace: &Path) -> Option<String> {
    let file = file.canonicalize().ok()?;
    let path = file.strip_prefix(workspace.canonicalize().ok()?).ok()?;
    Some(path.to_string_lossy().into_owned())
}

fn escape_data(text: &str) -> String {
    visible(text.trim_end())
        .replace('%', "%25")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Markdown in which users' text stands only inside code.
pub fn job_summary(report: &Report) -> String {
    let mut page = format!("## twinfuzz: {}\n\n", report.verdict.word());
    page += &summary::meaning(report)
        .map(|meaning| meaning + "\n\n")
        .unwrap_or_default();
    page += "| pair | verdict | why | seed |\n|---|---|---|---|\n";
    for pair in &report.pairs {
        let verdict = pair.verdict.word();
        let reason = summary::reason(pair);
        page += &format!(
            "| {} | **{verdict}** | {} | {} |\n",
            code(&pair.name),
            if pair.shares_findings_with.is_empty() {
                reason
            } else {
                code(&reason)
            },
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
    let mut blocks: Vec<_> = errors(report)
        .iter()
        .map(|it| StyledText::error(it))
        .collect();
    for members in module::modules(report) {
        if members
            .iter()
            .any(|it| matches!(it.verdict, Verdict::Differ | Verdict::Weak))
        {
            blocks.push(findings_of(members, &report.root));
        }
    }
    for block in blocks {
        let text = block.plain();
        if page.len() + text.len() > SUMMARY_BYTES {
            return page + "\nThe rest is in the log.\n";
        }
        // The fence is longer than any run of backticks in the text, so the text cannot close it.
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(LEAST_FENCE.max(longest_run + 1));
        page += &format!("\n{fence}text\n{text}{fence}\n");
    }
    page + "\n"
}

fn findings_of(members: &[PairReport], root: &Path) -> StyledText {
    let mut out = StyledText::default();
    let detail = Detail {
        items: SUMMARY_ITEMS,
        findings: SUMMARY_ITEMS,
        ..Detail::FULL
    };
    section_of_module(&mut out, members, root, detail);
    for pair in members {
        if let Some(difference) = pair.differences.first() {
            out.end()
                .line(PLAIN, shell::replay_anywhere(pair, difference));
        }
    }
    out
}

/// Text as code in a table's cell. Markdown inside an HTML element is still read, so punctuation
/// goes as character references.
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
