//! The manual, by topic.

use include_dir::{Dir, include_dir};
use twinfuzz_base::error::{Error, Result};

static MANUAL: Dir = include_dir!("$CARGO_MANIFEST_DIR/docs");

/// How many sections answer a topic that names no page.
const SECTIONS: usize = 2;

/// Each page's name and text.
fn pages() -> impl Iterator<Item = (&'static str, &'static str)> {
    MANUAL.files().filter_map(|file| {
        Some((
            file.path().to_str()?.strip_suffix(".md")?,
            file.contents_utf8()?,
        ))
    })
}

/// Each starts with its heading's words.
fn sections(page: &str) -> impl Iterator<Item = &str> {
    page.trim_start_matches("# ").split("\n## ")
}

fn heading(section: &str) -> &str {
    section.lines().next().unwrap_or_default()
}

fn index() -> String {
    let entry = |(name, text)| {
        format!(
            "\n- {name}: {}",
            sections(text).map(heading).collect::<Vec<_>>().join("; ")
        )
    };
    format!(
        "Ask for a page by its name, or for any word.{}",
        pages().map(entry).collect::<String>()
    )
}

/// The page of that name, else the sections that say most about `topic`.
pub fn page(topic: Option<&str>) -> Result<String> {
    let topic = topic
        .unwrap_or_default()
        .trim()
        .trim_end_matches(".md")
        .to_lowercase();
    if topic.is_empty() {
        return Ok(index());
    }
    if let Some((_, text)) = pages().find(|(name, _)| *name == topic) {
        return Ok(text.into());
    }
    let relevance = |section: &str| {
        let section = section.to_lowercase();
        let mentions = |text: &str| {
            topic
                .split_whitespace()
                .map(|word| text.matches(word).count())
                .sum::<usize>()
        };
        let words_found = topic
            .split_whitespace()
            .filter(|word| section.contains(word))
            .count();
        (words_found, mentions(heading(&section)), mentions(&section))
    };
    let all = pages().flat_map(|(name, text)| sections(text).map(move |section| (name, section)));
    let mut found: Vec<_> = all
        .filter(|(_, section)| relevance(section).0 > 0)
        .collect();
    found.sort_by_cached_key(|(_, section)| std::cmp::Reverse(relevance(section)));
    let quoted = found
        .iter()
        .take(SECTIONS)
        .map(|(name, section)| format!("## {name}: {section}"));
    let quoted = quoted.reduce(|all, section| all + "\n" + &section);
    quoted.ok_or_else(|| Error::Usage(format!("The manual says nothing of {topic:?}. {}", index())))
}
