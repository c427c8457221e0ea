//! How a survivor is shown: a small diff, why it lived, and what to do next.

use super::Survivor;
use super::source_text::line_at;
use crate::oracle::Judgement;
use crate::pair::Pair;
use twinfuzz_side::{Inventory, Mutant};

/// Code in a survivor's diff is cut after this many lines.
const MOST_LINES: usize = 6;

/// What hid a mutant's change.
#[derive(Clone, Debug)]
pub enum Excuse {
    /// It has the deviation's reason.
    Deviation(String),
    Tolerance,
}

impl Excuse {
    pub fn of(judgement: Judgement, pair: &Pair) -> Self {
        match judgement {
            Judgement::Deviation(index) => Self::Deviation(pair.deviations[index].reason.clone()),
            _ => Self::Tolerance,
        }
    }
}

/// Why a mutant survived. A later reason says more, so of two observations the greater is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SurvivalReason {
    /// No input ran the mutated code.
    NotReached,
    /// Inputs ran it, and no outcome changed. It may be an equivalent mutant.
    SameOutcome,
    /// It gives another error, which agrees with upstream's just as well.
    OtherError,
    /// It changes an outcome, but a tolerance or deviation allows that.
    Excused,
}

impl SurvivalReason {
    pub fn word(self) -> &'static str {
        match self {
            Self::NotReached => "not-reached",
            Self::SameOutcome => "same-outcome",
            Self::OtherError | Self::Excused => "excused",
        }
    }

    /// `may_search` says whether the run was allowed to look for inputs.
    pub fn advice(self, may_search: bool) -> String {
        let (fact, waive) = match self {
            Self::NotReached => (
                "No input reaches this code. Widen `[inputs]` or `assume`, or add an input that \
                 reaches it to the corpus.",
                "If it is dead code, remove it or waive the mutant.",
            ),
            Self::SameOutcome => (
                "Inputs reach this code, but the change shows in no outcome. Add an input that \
                 tells the two apart to the corpus.",
                "If there is none, the two are equivalent: waive the mutant.",
            ),
            Self::OtherError => (
                "This change gives another error, and nothing says which of the port's errors is \
                 right. Name the port's errors as upstream does, or pair them under `errors` in \
                 the manifest's `[compare]`.",
                "If callers do not tell them apart, waive the mutant.",
            ),
            Self::Excused => (
                "A tolerance or deviation hides this change. Narrow it, in `[compare]` or in the \
                 deviation's `when`.",
                "If it is meant to hide this, waive the mutant.",
            ),
        };
        let search = if may_search {
            ""
        } else {
            " Without `--runs 0`, twinfuzz searches for an input."
        };
        format!("{fact} {waive}{search}")
    }
}

/// The first few lines of `code`, each after `sign`.
fn signed(sign: &str, code: &str) -> Vec<String> {
    let mut lines: Vec<_> = code
        .lines()
        .take(MOST_LINES)
        .map(|line| format!("{sign}{}", line.trim_end()))
        .collect();
    if code.lines().count() > MOST_LINES {
        lines.push(format!("{sign}    …"));
    }
    lines
}

/// The first few lines of `code`.
pub fn abridged(code: &str) -> String {
    signed("", code).join("\n")
}

pub fn of_mutant(
    inventory: &Inventory,
    id: &str,
    mutant: &Mutant,
    reason: SurvivalReason,
    may_search: bool,
) -> Survivor {
    let function = &inventory.functions[mutant.function];
    let file = &inventory.files[function.file];
    let part = |span| file.text.get(span).unwrap_or_default();
    let original = part(mutant.span.clone());
    // The diff shows whole lines, so it needs the rest of the first and last lines of the change.
    let before = part(0..mutant.span.start)
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let after = part(mutant.span.end..file.text.len())
        .lines()
        .next()
        .unwrap_or_default();
    let mut diff = signed("-", &format!("{before}{original}{after}"));
    diff.extend(signed(
        "+",
        format!("{before}{}{after}", mutant.replacement).trim_end(),
    ));
    Survivor {
        id: id.to_owned(),
        file: file.path.clone(),
        line: line_at(&file.text, mutant.span.start),
        function: function.local_name().to_owned(),
        original: abridged(original),
        replacement: abridged(&mutant.replacement),
        why: reason.word(),
        advice: reason.advice(may_search),
        diff: diff.join("\n"),
        ..Survivor::default()
    }
}
