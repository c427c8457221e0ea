//! The reasons not to trust a run that the gate itself finds. Each says what to do.

use super::{Gap, PairReport, Replayed, Status};
use crate::pair::Pair;
use crate::search::Incident;
use crate::value::{FailureKind, Value};

/// How many distinct inputs must give agreeing values, unless the whole domain was tried.
const ENOUGH_VALUES: usize = 20;

/// Whether only `check` can find what a waiver with this id is for.
pub(super) fn is_of_check(id: &str) -> bool {
    id.split([':', '#']).any(|part| ["unreached", "vacuous", "flaky", "exhausted"].contains(&part))
}

/// The functions of one manifest share their waivers, so their ids name the function.
fn gap(pair: &Pair, kind: &'static str, detail: &str, message: String) -> Gap {
    let function = pair.name[pair.family.len()..].trim_start_matches('/');
    let id: Vec<_> = [kind, function, detail].into_iter().filter(|part| !part.is_empty()).collect();
    Gap::new(kind, id.join(":"), message)
}

/// An input, cut short for a message.
pub(super) fn brief(input: &Value) -> String {
    let json = input.to_json();
    json.char_indices().nth(300).map_or_else(|| json.clone(), |(end, _)| format!("{}…", &json[..end]))
}

pub(super) fn vacuous_search(pair: &Pair, report: &PairReport, values: usize) -> Gap {
    let commonest = report.outcomes.iter().max_by_key(|(_, count)| **count);
    let total: u64 = report.outcomes.values().sum();
    let excused = report.rounding + report.deviations.iter().map(|deviation| deviation.hits).sum::<u64>();
    let steer = format!("Steer the search with [inputs], or put a few real inputs in corpora/{}/.", pair.name);
    let advice = match commonest {
        _ if report.out_of_domain > total => {
            format!("`assume` or a side's own types refused {} inputs. {steer}", report.out_of_domain)
        }
        None => "Nothing ran. Allow more --time or --runs, or store inputs with --save first.".into(),
        _ if 2 * excused > total => format!("Deviations or rounding excused {excused} of {total} runs: narrow them."),
        _ if total < 2 * ENOUGH_VALUES as u64 && !report.exhaustive => {
            format!("Only {total} inputs ran. Allow more --time or --runs.")
        }
        Some((class, count)) => format!("Upstream's outcome was `{class}` in {count} of {total} runs. {steer}"),
    };
    let finding = match values {
        0 => "No input gave agreeing values, so none were compared.".into(),
        _ => format!("Too few distinct inputs gave agreeing values: {values}, where {ENOUGH_VALUES} are needed."),
    };
    gap(pair, "vacuous", "", format!("{finding} {advice}"))
}

pub(super) fn vacuous_replay(pair: &Pair, report: &PairReport, were_given: bool) -> Gap {
    let advice = match (report.replayed.len() as u64 + report.stored.misfits + report.out_of_domain, were_given) {
        (0, true) => "What --input gave is empty.".into(),
        (0, false) => format!("corpora/{}/ holds none: store some with --save, or give --input FILE.", pair.name),
        _ => "None of what was read is an input in the domain: correct it, or widen [inputs] and `assume`.".into(),
    };
    gap(pair, "vacuous", "", format!("There was no input to run. {advice}"))
}

pub(super) fn flaky(pair: &Pair, input: &Value) -> Gap {
    let message = format!(
        "The sides differed on {}, but not again in new processes. A side is random, or reads the clock, or keeps \
         state between calls. Write glue that seeds or resets it, or that takes such things as parameters.",
        brief(input)
    );
    gap(pair, "flaky", "", message)
}

pub(super) fn exhausted(pair: &Pair, Incident { input, outcomes, count }: &Incident) -> Gap {
    let failure = outcomes[0].result.as_ref().err();
    let kind = failure.map_or(FailureKind::Crash, |failure| failure.kind);
    let (what, remedy) = match kind {
        FailureKind::Timeout => ("ran out of time", ", or raise `seconds` in [limits]"),
        FailureKind::Memory => ("ran out of memory", ", or raise `memory_mb` in [limits]"),
        _ => ("crashed", ""),
    };
    let told: Vec<_> = failure
        .iter()
        .flat_map(|failure| failure.name.iter().chain([&failure.message]))
        .filter(|part| !part.is_empty())
        .cloned()
        .collect();
    let others = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
    let told = if told.is_empty() { String::new() } else { format!(" ({})", told.join(": ")) };
    let message = format!(
        "Upstream {what}{told} on {}{others}, so there is nothing to compare with. Keep such inputs out with [inputs] or \
         `assume`{remedy}.",
        brief(input)
    );
    gap(pair, "exhausted", kind.word(), message)
}

/// One for each unusable entry of one file. Ids count those alone, so that they outlive other answers in it.
pub(super) fn unusable(pair: &Pair, entries: &[Replayed]) -> Vec<Gap> {
    const MOST: usize = 20;
    let unusable: Vec<_> = entries.iter().filter(|entry| entry.status == Status::Unusable).collect();
    let gap = |(number, entry): (usize, &&Replayed)| {
        let name = entry.source.split_once("counterexamples/").map_or(&*entry.source, |(_, name)| name);
        let mut message =
            format!("This could not be turned into an input: {}", entry.message.as_deref().unwrap_or_default());
        let mut ordinal = number.to_string();
        if number == MOST && unusable.len() > MOST {
            ordinal = format!("{number}-{}", unusable.len());
            message += &format!(" (as with {} more entries of this file)", unusable.len() - MOST);
        }
        Gap {
            file: Some(entry.source.clone()),
            line: Some(entry.line),
            ..gap(pair, "unusable", &format!("{name}:{ordinal}"), message)
        }
    };
    (1..=MOST).zip(&unusable).map(gap).collect()
}

pub(super) fn interrupted() -> Gap {
    let message = "The run was interrupted before this pair was finished. Run it again.";
    Gap::new("unfinished", "unfinished:interrupted".into(), message.into())
}

pub(super) fn edited(files: &[&str]) -> Gap {
    let message =
        format!("{} changed during the run, so the findings may be of the old text. Run it again.", files.join(", "));
    Gap::new("unfinished", "unfinished:edited".into(), message)
}
