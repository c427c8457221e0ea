//! `mutants/<pair>/waivers.toml`: survivors and gaps that the user has accepted, each with a
//! reason.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;
use twinfuzz_base::error::{Context, Error, Result};

pub const FORMAT: i64 = 1;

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
pub struct Waivers {
    all: Vec<Waiver>,
    ids: BTreeSet<String>,
    /// The ids in a file that was written for one function alone.
    own_ids: BTreeSet<String>,
}

/// A waiver that took something off a list.
#[derive(Clone, Debug, Serialize)]
pub struct UsedWaiver {
    pub id: String,
    pub reason: String,
    /// How many mutants it took.
    pub mutants: usize,
    /// It can take several, as it names a group or a whole function.
    #[serde(skip)]
    pub is_wide: bool,
}

/// The table that waives `id`, once it has a reason.
pub fn to_paste(id: &str) -> String {
    format!("[[waiver]]\nid = {}\nreason = \"\"\n", quoted(id))
}

/// An id as a TOML string on one line.
pub fn quoted(id: &str) -> String {
    // A JSON string is a TOML string, but for the one control character that JSON leaves bare.
    serde_json::Value::from(id)
        .to_string()
        .replace('\x7f', "\\u007f")
}

/// The text of the file at `path`, which starts at `root` and need not exist.
pub fn read_or_empty(root: &Path, path: &str) -> Result<String> {
    match std::fs::read_to_string(root.join(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.context(|| format!("cannot read {path} as UTF-8 text")),
    }
}

/// Checks that `text` is TOML in a format that this version reads, and says whether it is empty.
pub fn is_empty_document(text: &str) -> Result<bool> {
    let table: toml::Table = toml::from_str(text).context(|| "this is not valid TOML")?;
    match table.get("format").map(toml::Value::as_integer) {
        Some(Some(FORMAT)) => Ok(false),
        None if table.is_empty() => Ok(true),
        Some(Some(newer)) if newer > FORMAT => Err(Error::Usage(format!(
            "format {newer} is newer than this twinfuzz reads: upgrade twinfuzz"
        ))),
        _ => Err(Error::Usage(format!(
            "its first line must be `format = {FORMAT}`"
        ))),
    }
}

impl Waivers {
    /// `path` starts at `root`. A file that does not exist holds no waivers.
    pub fn load(root: &Path, path: &str) -> Result<Self> {
        Self::parse(&read_or_empty(root, path)?).context(|| path)
    }

    pub fn parse(text: &str) -> Result<Self> {
        if is_empty_document(text)? {
            return Ok(Self::default());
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
            None => Ok(Self {
                ids: document.waiver.iter().map(|it| it.id.clone()).collect(),
                all: document.waiver,
                own_ids: BTreeSet::new(),
            }),
        }
    }

    /// Adds the waivers that were written for one function alone.
    pub fn with_own(mut self, own: Self) -> Self {
        self.all
            .extend(own.all.into_iter().filter(|it| !self.ids.contains(&it.id)));
        self.ids.extend(own.ids.iter().cloned());
        self.own_ids.extend(own.ids);
        self
    }

    pub fn covers(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    /// Whether the waiver of `id` was written for one function alone.
    pub fn is_own(&self, id: &str) -> bool {
        self.own_ids.contains(id)
    }

    /// The first waiver of each id in `taken`, in the order of the file. `taken` has the ids of the
    /// mutants that each took.
    pub fn used(&self, mut taken: BTreeMap<String, Vec<String>>) -> Vec<UsedWaiver> {
        let used = |waiver: &Waiver| {
            let mutants = taken.remove(&waiver.id)?;
            Some(UsedWaiver {
                id: waiver.id.clone(),
                reason: waiver.reason.clone(),
                mutants: mutants.len(),
                is_wide: mutants.iter().any(|id| *id != waiver.id),
            })
        };
        self.all.iter().filter_map(used).collect()
    }

    /// The waivers whose ids are not among the `used` ones.
    pub fn unused(&self, used: &BTreeSet<&str>) -> impl Iterator<Item = &Waiver> {
        self.all
            .iter()
            .filter(|waiver| !used.contains(waiver.id.as_str()))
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
