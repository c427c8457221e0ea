//! Finds the waivers and the entries of a baseline that match nothing any more.
//!
//! The members of a module share both, so this needs a run that checked all of them completely.

use super::{Command, PairReport};
use crate::gap::GapKind;
use crate::mutation::waivers::Waivers;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::Path;
use twinfuzz_base::error::Result;

/// The gaps that `mutate` does not look for. A waiver of one is not stale when it matches nothing
/// there.
const NOT_OF_MUTATE: [GapKind; 8] = [
    GapKind::Unreached,
    GapKind::Vacuous,
    GapKind::Flaky,
    GapKind::Exhausted,
    GapKind::Undefined,
    GapKind::Missing,
    GapKind::Narrowed,
    GapKind::Uncompared,
];

/// Of two ids that are at least this similar, one may be a typing error for the other.
const TYPO_SIMILARITY: f64 = 0.8;

/// A waiver that matched nothing, in a run that could have matched it.
#[derive(Clone, Debug, Serialize)]
pub struct StaleWaiver {
    pub id: String,
    pub reason: String,
    pub file: String,
    /// The id that its survivor or gap seems to have now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probably: Option<String>,
}

/// Lists the waivers in `files` that none of `pairs` used. The last pair that ran gets them.
pub(super) fn find_waivers(
    root: &Path,
    files: &BTreeSet<String>,
    command: Command,
    pairs: &mut [PairReport],
) -> Result<()> {
    let used = pairs
        .iter()
        .flat_map(|pair| &pair.waived)
        .map(|it| it.id.as_str())
        .collect();
    let mut open = Vec::new();
    for pair in pairs.iter() {
        open.extend(pair.survivors.iter().map(|survivor| survivor.id.as_str()));
        open.extend(pair.groups.iter().map(|group| group.id.as_str()));
        open.extend(pair.gaps.iter().map(|gap| gap.id.as_str()));
    }
    let mut stale = Vec::new();
    for file in files {
        stale.extend(
            Waivers::load(root, file)?
                .unused(&used)
                .map(|waiver| StaleWaiver {
                    id: waiver.id.clone(),
                    reason: waiver.reason.clone(),
                    file: file.clone(),
                    probably: successor(&waiver.id, &open).map(str::to_owned),
                }),
        );
    }
    if command == Command::Mutate {
        let is_of_check = |part: &str| {
            part.starts_with("upstream") || NOT_OF_MUTATE.iter().any(|kind| kind.word() == part)
        };
        stale.retain(|waiver| !waiver.id.split([':', '#']).any(is_of_check));
    }
    if let Some(last) = pairs.iter_mut().rfind(|pair| pair.mutants.is_some()) {
        last.stale_waivers = stale;
    }
    Ok(())
}

pub(super) fn note_on_baseline(baseline: &BTreeSet<String>, file: &str, pairs: &mut [PairReport]) {
    let used: BTreeSet<_> = pairs.iter().flat_map(|pair| &pair.baselined_ids).collect();
    let settled = baseline.iter().filter(|id| !used.contains(id)).count();
    if let Some(last) = pairs.last_mut().filter(|_| settled > 0) {
        last.notes.push(format!(
            "{settled} of the {} findings in {file} are gone. --update-baseline drops them.",
            baseline.len()
        ));
    }
}

/// The one of the `open` ids that `stale` most likely became.
///
/// An id has a function, a kind of change and some code. An edit mostly keeps two of the three: it
/// renames the function, or rewrites the code.
fn successor<'a>(stale: &str, open: &[&'a str]) -> Option<&'a str> {
    let likeness = |id: &str| strsim::normalized_levenshtein(id, stale);
    let is_related = |id: &&str| match (parts(stale), parts(id)) {
        (Some([function, kind, code]), Some(other))
            if kind == other[1] && (function == other[0] || code == other[2]) =>
        {
            true
        }
        _ => likeness(id) >= TYPO_SIMILARITY,
    };
    let related = open.iter().copied().filter(is_related);
    related.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Splits an id at its first two lone colons. A function's name may have `::` in it.
fn parts(id: &str) -> Option<[&str; 3]> {
    let id = id.strip_prefix("group:").unwrap_or(id);
    let is_lone = |&at: &usize| !id[..at].ends_with(':') && !id[at + 1..].starts_with(':');
    let at = id.match_indices(':').map(|(at, _)| at).find(is_lone)?;
    let (kind, code) = id[at + 1..].split_once(':')?;
    Some([&id[..at], kind, code])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stale_waiver_finds_its_survivor_after_a_rename_but_not_another_change() {
        let open = [
            "Cart::sum:boundary:amount_in_cents>LIMIT",
            "Cart::sum:flip:n>40",
            "postage:call:trim(x)",
        ];
        assert_eq!(successor("Cart::sum:boundary:n>40", &open), Some(open[0]));
        assert_eq!(
            successor("shipping_cost:call:trim(x)", &open),
            Some(open[2])
        );
        assert_eq!(successor("postage:plus-one:7@weight<7", &open), None);
    }
}
