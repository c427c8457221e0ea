//! How much of a long list a text report shows.

/// How much of each list and value is shown.
#[derive(Clone, Copy)]
pub struct Detail {
    /// The most entries of each list.
    pub items: usize,
    /// The most groups of survivors, and the most gaps, of each module.
    pub findings: usize,
    /// Where a value is cut.
    pub characters: usize,
}

impl Detail {
    pub const FULL: Self = Self {
        items: usize::MAX,
        findings: usize::MAX,
        characters: 200,
    };
    pub const TERMINAL: Self = Self {
        findings: 8,
        ..Self::FULL
    };
    pub const BRIEF: Self = Self {
        items: 5,
        findings: 5,
        characters: 160,
    };

    /// Where a line of a pair's facts, such as a parameter's type, is cut.
    pub(super) fn fact_characters(self) -> usize {
        3 * self.characters
    }

    /// Where a message is cut, which may quote several values.
    pub(super) fn message_characters(self) -> usize {
        5 * self.characters
    }
}
