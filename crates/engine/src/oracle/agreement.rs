//! The degrees to which two outcomes can agree, from the best to the worst.

/// What the rules say of two outcomes, before the manifest's expressions have their say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Same,
    WithinTolerance,
    /// Upstream gave no answer, so there is nothing to compare with.
    Exhausted,
    Differ,
}
