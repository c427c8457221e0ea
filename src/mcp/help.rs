//! The `help` tool: looks up a topic in the pages of docs/, which the binary embeds.

use super::answers::{self, Page};
use include_dir::{Dir, include_dir};
use rmcp::model::CallToolResult;
use std::cmp::Reverse;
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

/// The sections of a page. Each starts with the words of its heading.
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

pub fn answer(topic: Option<&str>) -> Result<CallToolResult> {
    let markdown = page(topic)?;
    Ok(answers::reply(&markdown.clone(), &Page { markdown }))
}

/// The page of that name, else the sections that say most about `topic`.
fn page(topic: Option<&str>) -> Result<String> {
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
    let mut found = Vec::new();
    for (name, text) in pages() {
        for section in sections(text) {
            let relevance = Relevance::of(section, &topic);
            if relevance.words_found > 0 {
                found.push((Reverse(relevance), format!("## {name}: {section}")));
            }
        }
    }
    if found.is_empty() {
        return Err(Error::Usage(format!(
            "The manual says nothing of {topic:?}. {}",
            index()
        )));
    }
    found.sort_by_key(|&(relevance, _)| relevance);
    let best: Vec<_> = found
        .into_iter()
        .take(SECTIONS)
        .map(|(_, text)| text)
        .collect();
    Ok(best.join("\n"))
}

/// How much a section says about a topic. Earlier fields weigh more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Relevance {
    words_found: usize,
    mentions_in_heading: usize,
    mentions: usize,
}

impl Relevance {
    fn of(section: &str, topic: &str) -> Self {
        let section = section.to_lowercase();
        let mut relevance = Self::default();
        for word in topic.split_whitespace() {
            relevance.words_found += usize::from(section.contains(word));
            relevance.mentions_in_heading += heading(&section).matches(word).count();
            relevance.mentions += section.matches(word).count();
        }
        relevance
    }
}
