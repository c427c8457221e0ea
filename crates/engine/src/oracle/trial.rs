//! What the differential executor gives back: a judgement of every input, and a trial with the
//! details of some.

use twinfuzz_executor::coverage::Feature;
use twinfuzz_executor::protocol::Status;
use twinfuzz_side::worker::Observed;
use twinfuzz_value::{Failure, FailureKind, Name, Outcome};

/// What one input showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Judgement {
    /// `assume` was false, or an argument could not be built.
    OutOfDomain,
    /// The sides returned values that agree.
    Agreed,
    /// The sides failed in ways that agree.
    BothFailed,
    /// The values agree only within the tolerance.
    Tolerated,
    /// The sides differ, but one compared numbers that were within the tolerance after rounding. It
    /// needs `over = "reals"`.
    Rounding,
    /// The sides differ, as the manifest's deviation of this index allows.
    Deviation(usize),
    /// Upstream gave nothing to compare with.
    Exhausted,
    /// The sides differ, and nothing excuses it.
    Differ,
    /// `ensure` is false, whether or not the sides agree.
    Falsified,
}

impl Judgement {
    /// What a worker's status means. The oracle may yet find that unequal outcomes agree.
    pub(super) fn of_status(status: Status) -> Self {
        match status {
            Status::Rejected => Self::OutOfDomain,
            Status::SameValue => Self::Agreed,
            Status::SameFailure => Self::BothFailed,
            Status::Unequal => Self::Differ,
            Status::Falsified => Self::Falsified,
        }
    }

    pub fn is_difference(self) -> bool {
        matches!(self, Self::Differ | Self::Falsified)
    }

    pub fn is_agreement(self) -> bool {
        matches!(self, Self::Agreed | Self::BothFailed | Self::Tolerated)
    }
}

/// One run of one input, in detail.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The input's index among those that were given.
    pub index: usize,
    pub judgement: Judgement,
    /// They are `None` outside the domain. Without a port, or where it did not run, both are
    /// upstream's.
    pub outcomes: Option<[Outcome; 2]>,
    /// Why an argument could not be built.
    pub unbuildable: Option<String>,
    /// The coverage that the input reached.
    pub features: Vec<Feature>,
    /// The operand logs of upstream, the port and the expressions.
    pub operands: [Vec<u8>; 3],
    /// What the run cost, in a unit that does not depend on the clock.
    pub work: u64,
    pub fuel_spent: u64,
    /// It is set if a sequence differs, unless a crash or a hang leaves the call unknown.
    pub differing_call: Option<DifferingCall>,
}

#[derive(Clone, Debug)]
pub struct DifferingCall {
    /// How many of the input's calls it takes to come to it.
    pub count: usize,
    /// It may be the constructor, or a method that builds an argument of the last of those calls.
    pub method: Name,
}

impl Trial {
    pub(super) fn of(observed: Observed, index: usize, judgement: Judgement) -> Self {
        let outcomes = match observed.outcomes {
            _ if judgement == Judgement::OutOfDomain => None,
            [Some(upstream), Some(port)] => Some([upstream, port]),
            [Some(upstream), None] => Some([upstream.clone(), upstream]),
            [None, _] => None,
        };
        Self {
            index,
            judgement,
            outcomes,
            unbuildable: observed.unbuildable.map(|it| it.message),
            features: observed.features,
            operands: observed.operands,
            work: observed.work,
            fuel_spent: observed.fuel_spent,
            differing_call: None,
        }
    }

    pub fn upstream_failure(&self) -> Option<&Failure> {
        self.outcomes.as_ref()?[0].failure()
    }

    /// Whether a side crashed or hung.
    pub fn was_cut_off(&self) -> bool {
        self.outcomes.iter().flatten().any(|outcome| {
            outcome
                .failure_kind()
                .is_some_and(FailureKind::is_exhaustion)
        })
    }

    /// Whether a side ran out of time or memory.
    pub fn hung(&self) -> bool {
        self.outcomes.iter().flatten().any(Outcome::hung)
    }
}

#[derive(Default)]
pub struct Results {
    /// One for each input that ran, in order.
    pub judgements: Vec<Judgement>,
    /// One for each input with new coverage or unequal outcomes, or for all with `report_all`.
    pub trials: Vec<Trial>,
    pub work: u64,
}
