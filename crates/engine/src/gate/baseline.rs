//! `mutants/<module>/baseline.toml`: the survivors and gaps that were there when a port adopted the
//! gate, and that nobody has judged yet.

use crate::corpus::write_whole;
use crate::mutation::waivers::{self, FORMAT};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::Path;
use twinfuzz_base::error::{Context, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "format")]
    _format: i64,
    #[serde(default)]
    findings: BTreeSet<String>,
}

/// Where a module's baseline is, from the root.
pub(super) fn path_of(module: &str) -> String {
    format!("mutants/{module}/baseline.toml")
}

/// The ids in the file at `path`, which need not exist.
pub(super) fn load(root: &Path, path: &str) -> Result<BTreeSet<String>> {
    parse(&waivers::read_or_empty(root, path)?).context(|| path)
}

fn parse(text: &str) -> Result<BTreeSet<String>> {
    if waivers::is_empty_document(text)? {
        return Ok(BTreeSet::new());
    }
    let document: Document =
        toml::from_str(text).context(|| "a baseline has a list of ids as `findings`")?;
    Ok(document.findings)
}

pub(super) fn save(root: &Path, path: &str, ids: &BTreeSet<String>) -> Result<()> {
    write_whole(&root.join(path), &text_of(ids))
}

/// It has one id a line, in order, so that two branches' changes to it merge.
fn text_of(ids: &BTreeSet<String>) -> String {
    let lines: String = ids
        .iter()
        .map(|id| format!("    {},\n", waivers::quoted(id)))
        .collect();
    format!(
        "# Survivors and gaps that nobody has judged yet. `twinfuzz check --update-baseline` writes \
         this file.\nformat = {FORMAT}\nfindings = [\n{lines}]\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back_also_with_crlf() {
        let ids = BTreeSet::from(["f:text:'\\\"é'".to_owned(), "missing:g".to_owned()]);
        assert_eq!(parse(&text_of(&ids).replace('\n', "\r\n")).unwrap(), ids);
    }
}
