//! Words the gaps that come from the search and from replaying. Each message says what to do.
//!
//! `verdict` decides when each applies.

use super::facts::Identity;
use super::{InputStatus, Replayed, with_runs_counted};
use crate::gap::{Gap, GapKind, Subject};
use crate::mutation::id_of_code;
use crate::search::{Findings, History, Incident};
use twinfuzz_value::{FailureCause, FailureKind, Place, Value};

/// How many distinct inputs must give agreeing values, unless the whole domain was tried.
const ENOUGH_VALUES: usize = 20;
/// An input in a message is cut after this many characters.
const BRIEF_CHARACTERS: usize = 300;
/// Of a long history, this many lines are shown at each end.
const HISTORY_LINES: usize = 10;
/// The unusable entries of one file get at most this many gaps. The last stands for the rest too.
const MOST_UNUSABLE: usize = 20;

/// An input, cut short for a message.
pub(super) fn brief(input: &Value) -> String {
    let mut json = with_runs_counted(input).unwrap_or_else(|| input.to_json());
    if let Some((end, _)) = json.char_indices().nth(BRIEF_CHARACTERS) {
        json.replace_range(end.., "…");
    }
    json
}

/// The search compared too few values to mean anything. The advice names the likeliest cause.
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
            "Too few distinct inputs gave agreeing values: {values}, where {ENOUGH_VALUES} are \
             needed."
        ),
    };
    Gap::new(GapKind::Vacuous, "", format!("{finding} {advice}"))
}

/// A replay ran nothing. `read` counts the inputs that were read and could not run.
pub(super) fn vacuous_replay(pair: &Identity, read: u64, were_given: bool) -> Gap {
    let advice = if read > 0 {
        let limit = if pair.has_manifest {
            "what rules it out: [inputs], `assume` or a side's own type"
        } else {
            "the side's type that rules it out"
        };
        format!("None of what was read is an input in the domain: correct it, or widen {limit}.")
    } else if were_given {
        "What --input gave is empty.".into()
    } else {
        format!(
            "corpora/{}/ holds none: store some with --save, or give --input FILE.",
            pair.name
        )
    };
    Gap::new(
        GapKind::Vacuous,
        "",
        format!("There was no input to run. {advice}"),
    )
}

pub(super) fn flaky(input: &Value, history: Option<&History>) -> Gap {
    if let Some(history) = history {
        return hidden_state(history);
    }
    let message = format!(
        "The sides differed on {}, but not again in new processes. A side is random, or reads the \
         clock, or keeps state between calls. Write glue that seeds or resets it, or that takes \
         such things as parameters.",
        brief(input)
    );
    Gap::new(GapKind::Flaky, "", message)
}

/// A side keeps state, and `history` shows it.
fn hidden_state(History { inputs, outcomes }: &History) -> Gap {
    let mut lines = Vec::new();
    for run in inputs.chunk_by(PartialEq::eq) {
        lines.push(match run.len() {
            1 => brief(&run[0]),
            count => format!("{} ({count} times)", brief(&run[0])),
        });
    }
    if lines.len() > 2 * HISTORY_LINES + 1 {
        let note = format!("… {} more lines", lines.len() - 2 * HISTORY_LINES);
        lines.splice(HISTORY_LINES..lines.len() - HISTORY_LINES, [note]);
    }
    let [upstream, port] = outcomes.each_ref().map(|outcome| match &outcome.result {
        Ok(value) => format!("returns {}", brief(value)),
        Err(_) => format!("fails with `{}`", outcome.class()),
    });
    let message = format!(
        "A side keeps state between calls. In a new process, the sides differ on the last of \
         these {} inputs, and agree on it alone:\n  {}\nThere upstream {upstream}, and the port \
         {port}. Look for a cache with an incomplete key, or a variable that outlives a call. If \
         the state is intended, write glue that resets it, or compare classes that hold it.",
        inputs.len(),
        lines.join("\n  ")
    );
    Gap::new(GapKind::Flaky, "", message)
}

/// Upstream gave no answer on some inputs. `bounds` are the lines of a manifest that keep them out.
pub(super) fn exhausted(incident: &Incident, bounds: Option<&str>) -> Gap {
    let Incident {
        input,
        failure,
        count,
    } = incident;
    if let Some(place) = &failure.place {
        return undefined(incident, place, bounds);
    }
    let (what, remedy) = match failure.kind {
        _ if failure.cause == FailureCause::SizeLimit => {
            ("gave a result that is too large to compare", "")
        }
        FailureKind::Timeout => ("ran out of time", ", or raise `seconds` in [limits]"),
        FailureKind::Memory => ("ran out of memory", ", or raise `memory_mb` in [limits]"),
        _ => ("crashed", ""),
    };
    let mut details: Vec<&str> = failure.name.as_deref().into_iter().collect();
    details.push(&failure.message);
    details.retain(|part| !part.is_empty());
    let others = if *count > 1 {
        format!(" and {} more", count - 1)
    } else {
        String::new()
    };
    let details = if details.is_empty() {
        String::new()
    } else {
        format!(" ({})", details.join(": "))
    };
    let mut message = format!(
        "Upstream {what}{details} on {}{others}, so there is nothing to compare with. Keep such \
         inputs out with [inputs] or `assume`{remedy}.",
        brief(input)
    );
    if let Some(bounds) = bounds {
        message += &format!(" Within these bounds, such inputs got a quick answer:\n{bounds}");
    }
    Gap::new(GapKind::Exhausted, failure.kind.word(), message)
}

/// A sanitizer stopped upstream at `place`.
fn undefined(incident: &Incident, place: &Place, bounds: Option<&str>) -> Gap {
    let mut message = format!(
        "Upstream's behaviour is undefined on {}, so there is nothing to compare with: {}. Fix \
         upstream. Or, if no caller passes such inputs, keep them out with [inputs] or `assume`.",
        brief(&incident.input),
        incident.failure.message
    );
    if let Some(bounds) = bounds {
        message += &format!(" Within these bounds, that input is defined:\n{bounds}");
    }
    let id = id_of_code(&place.function, GapKind::Undefined.word(), &place.code);
    Gap::about(GapKind::Undefined, Subject::Code(id), message).at(&place.file, place.line)
}

/// One gap for each unusable entry of one file. Their ids number only the unusable entries, so a
/// waiver still holds after other answers are added to the file.
pub(super) fn unusable(entries: &[Replayed]) -> Vec<Gap> {
    let unusable: Vec<_> = entries
        .iter()
        .filter(|entry| entry.status == InputStatus::Unusable)
        .collect();
    let mut gaps = Vec::new();
    for (number, entry) in (1..=MOST_UNUSABLE).zip(&unusable) {
        let name = match entry.source.split_once("counterexamples/") {
            Some((_, name)) => name,
            None => &entry.source,
        };
        let mut message = format!(
            "This could not be turned into an input: {}",
            entry.message.as_deref().unwrap_or_default()
        );
        let mut subject = format!("{name}:{number}");
        if number == MOST_UNUSABLE && unusable.len() > number {
            subject += &format!("-{}", unusable.len());
            message += &format!(
                " (as with {} more entries of this file)",
                unusable.len() - number
            );
        }
        gaps.push(Gap::new(GapKind::Unusable, subject, message).at(&entry.source, entry.line));
    }
    gaps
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
