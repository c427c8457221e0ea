//! The reasons not to trust a run that the gate itself finds. Each says what to do.

use super::{Replayed, Status};
use crate::gap::{Gap, GapKind};
use crate::search::{Findings, Incident};
use twinfuzz_value::{FailureCause, FailureKind, Value};

/// How many distinct inputs must give agreeing values, unless the whole domain was tried.
const ENOUGH_VALUES: usize = 20;

/// An input, cut short for a message.
pub(super) fn brief(input: &Value) -> String {
    let json = input.to_json();
    json.char_indices()
        .nth(300)
        .map_or_else(|| json.clone(), |(end, _)| format!("{}…", &json[..end]))
}

pub(super) fn vacuous_search(pair: &str, search: &Findings) -> Gap {
    let values = search.agreeing_values;
    let commonest = search.outcomes.iter().max_by_key(|(_, count)| **count);
    let total: u64 = search.outcomes.values().sum();
    let excused = search.rounding + search.deviation_hits.iter().sum::<u64>();
    let steer =
        format!("Steer the search with [inputs], or put a few real inputs in corpora/{pair}/.");
    let advice = match commonest {
        _ if search.out_of_domain > total => {
            format!(
                "`assume` or a side's own types refused {} inputs. {steer}",
                search.out_of_domain
            )
        }
        None => {
            "Nothing ran. Allow more --time or --runs, or store inputs with --save first.".into()
        }
        _ if 2 * excused > total => {
            format!("Deviations or rounding excused {excused} of {total} runs: narrow them.")
        }
        _ if total < 2 * ENOUGH_VALUES as u64 && !search.exhaustive => {
            format!("Only {total} inputs ran. Allow more --time or --runs.")
        }
        Some((class, count)) => {
            format!("Upstream's outcome was `{class}` in {count} of {total} runs. {steer}")
        }
    };
    let finding = match values {
        0 => "No input gave agreeing values, so none were compared.".into(),
        _ => format!(
            "Too few distinct inputs gave agreeing values: {values}, where {ENOUGH_VALUES} are needed."
        ),
    };
    Gap::new(GapKind::Vacuous, "", format!("{finding} {advice}"))
}

/// `read` counts what was read and could not run.
pub(super) fn vacuous_replay(pair: &str, read: u64, were_given: bool) -> Gap {
    let advice = match (read, were_given) {
        (0, true) => "What --input gave is empty.".into(),
        (0, false) => format!("corpora/{pair}/ holds none: store some with --save, or give --input FILE."),
        _ => "None of what was read is an input in the domain: correct it, or widen [inputs] and `assume`.".into(),
    };
    Gap::new(
        GapKind::Vacuous,
        "",
        format!("There was no input to run. {advice}"),
    )
}

pub(super) fn flaky(input: &Value) -> Gap {
    let message = format!(
        "The sides differed on {}, but not again in new processes. A side is random, or reads the clock, or keeps \
         state between calls. Write glue that seeds or resets it, or that takes such things as parameters.",
        brief(input)
    );
    Gap::new(GapKind::Flaky, "", message)
}

pub(super) fn exhausted(
    Incident {
        input,
        failure,
        count,
    }: &Incident,
) -> Gap {
    let (what, remedy) = match failure.kind {
        _ if failure.cause == FailureCause::SizeLimit => {
            ("gave a result that is too large to compare", "")
        }
        FailureKind::Timeout => ("ran out of time", ", or raise `seconds` in [limits]"),
        FailureKind::Memory => ("ran out of memory", ", or raise `memory_mb` in [limits]"),
        _ => ("crashed", ""),
    };
    let told: Vec<_> = failure
        .name
        .iter()
        .chain([&failure.message])
        .filter(|part| !part.is_empty())
        .cloned()
        .collect();
    let others = if *count > 1 {
        format!(" and {} more", count - 1)
    } else {
        String::new()
    };
    let told = if told.is_empty() {
        String::new()
    } else {
        format!(" ({})", told.join(": "))
    };
    let message = format!(
        "Upstream {what}{told} on {}{others}, so there is nothing to compare with. Keep such inputs out with [inputs] or \
         `assume`{remedy}.",
        brief(input)
    );
    Gap::new(GapKind::Exhausted, failure.kind.word(), message)
}

/// One for each unusable entry of one file. Ids count those alone, so that they outlive other answers in it.
pub(super) fn unusable(entries: &[Replayed]) -> Vec<Gap> {
    const MOST: usize = 20;
    let unusable: Vec<_> = entries
        .iter()
        .filter(|entry| entry.status == Status::Unusable)
        .collect();
    let gap = |(number, entry): (usize, &&Replayed)| {
        let name = entry
            .source
            .split_once("counterexamples/")
            .map_or(&*entry.source, |(_, name)| name);
        let mut message = format!(
            "This could not be turned into an input: {}",
            entry.message.as_deref().unwrap_or_default()
        );
        let mut ordinal = number.to_string();
        if number == MOST && unusable.len() > MOST {
            ordinal = format!("{number}-{}", unusable.len());
            message += &format!(
                " (as with {} more entries of this file)",
                unusable.len() - MOST
            );
        }
        Gap::new(GapKind::Unusable, format!("{name}:{ordinal}"), message)
            .at(&entry.source, entry.line)
    };
    (1..=MOST).zip(&unusable).map(gap).collect()
}

pub(super) fn interrupted() -> Gap {
    let message = "The run was interrupted before this pair was finished. Run it again.";
    Gap::new(GapKind::Unfinished, "interrupted", message)
}

pub(super) fn edited(files: &[&str]) -> Gap {
    let message = format!(
        "{} changed during the run, so the findings may be of the old text. Run it again.",
        files.join(", ")
    );
    Gap::new(GapKind::Unfinished, "edited", message)
}
