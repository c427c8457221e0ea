//! `mutants/<pair>/waivers.toml`: survivors and gaps that the user has accepted, each with a
//! reason.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;
use twinfuzz_base::error::{Context, Error, Result};

const FORMAT: i64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub id: String,
    pub reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "format")]
    _format: i64,
    #[serde(default)]
    waiver: Vec<Waiver>,
}

#[derive(Clone, Debug, Default)]
pub struct Waivers(Vec<Waiver>);

/// The table that waives `id`, once it has a reason.
pub fn to_paste(id: &str) -> String {
    // A JSON string is a TOML string, but for the one control character that JSON leaves bare.
    let id = serde_json::Value::from(id)
        .to_string()
        .replace('\x7f', "\\u007f");
    format!("[[waiver]]\nid = {id}\nreason = \"\"\n")
}

impl Waivers {
    /// `path` starts at `root`. A file that does not exist holds no waivers.
    pub fn load(root: &Path, path: &str) -> Result<Self> {
        match std::fs::read_to_string(root.join(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            read => Self::parse(&read.context(|| format!("cannot read {path} as UTF-8 text"))?)
                .context(|| path),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let table: toml::Table = toml::from_str(text).context(|| "this is not valid TOML")?;
        match table.get("format").map(toml::Value::as_integer) {
            Some(Some(FORMAT)) => {}
            None if table.is_empty() => return Ok(Self::default()),
            Some(Some(newer)) if newer > FORMAT => {
                return Err(Error::Usage(format!(
                    "format {newer} is newer than this twinfuzz reads: upgrade twinfuzz"
                )));
            }
            _ => {
                return Err(Error::Usage(format!(
                    "its first line must be `format = {FORMAT}`"
                )));
            }
        }
        let document: Document =
            toml::from_str(text).context(|| "a [[waiver]] has an `id` and a `reason`")?;
        match document
            .waiver
            .iter()
            .find(|waiver| waiver.reason.trim().is_empty())
        {
            Some(bare) => Err(Error::Usage(format!(
                "the waiver of `{}` has no reason: say why it is safe",
                bare.id
            ))),
            None => Ok(Self(document.waiver)),
        }
    }

    pub fn covers(&self, id: &str) -> bool {
        self.0.iter().any(|waiver| waiver.id == id)
    }

    /// Whether a finding is waived by its own id, or with its group.
    pub fn covers_in(&self, id: &str, group: Option<&str>) -> bool {
        self.covers(id) || group.is_some_and(|group| self.covers(group))
    }

    /// The first waiver of each of `ids`, in the order of the file.
    pub fn among(&self, mut ids: BTreeSet<String>) -> Vec<Waiver> {
        self.0
            .iter()
            .filter(|waiver| ids.remove(&waiver.id))
            .cloned()
            .collect()
    }

    /// The waivers that matched nothing. `used` holds those that did, for all the pairs that share
    /// the file.
    pub fn stale<'a>(&self, used: impl IntoIterator<Item = &'a Waiver>) -> Vec<Waiver> {
        let used: BTreeSet<&str> = used.into_iter().map(|waiver| waiver.id.as_str()).collect();
        self.0
            .iter()
            .filter(|waiver| !used.contains(waiver.id.as_str()))
            .cloned()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_waiver_holds_for_its_id_once_it_has_a_reason() {
        let id = "f:text:'\\\u{7f}\"é";
        let pasted = format!("format = 1\n{}", to_paste(id));
        assert!(Waivers::parse(&pasted).is_err());
        let reasoned = pasted.replace("reason = \"\"", "reason = \"Safe.\"");
        assert!(Waivers::parse(&reasoned).unwrap().covers(id));
    }
}
