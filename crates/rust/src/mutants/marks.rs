//! Names each piece of planted code, so that a compiler error can be traced to it and it can be
//! withdrawn.
//!
//! Rewritten code carries its own source map, as comments around each function, probe, site and
//! mutant: `/*twinfuzz<s12*/ … /*twinfuzz>*/` is site 12. Unlike a table of offsets, these stay
//! right when the build splices the harness into the same file.

use std::ops::Range;

/// A piece of planted code that can be withdrawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// All that is planted in the file with this index. No comment marks it.
    File(u32),
    /// All that is planted in a function, with the probe at its entry.
    Function(u32),
    /// The probe of a block.
    Block(u32),
    /// A mutation site by its probe, or other rewritten code that has a number, such as a read of a
    /// constant.
    Site(u32),
    /// A site that changes which statements run.
    Flow(u32),
    /// One mutant, by its switch.
    Mutant(u32),
}

impl Mark {
    const OPENING: &str = "/*twinfuzz<";
    pub(super) const CLOSING: &str = " /*twinfuzz>*/";

    pub(super) fn opening(self) -> String {
        let (kind, number) = match self {
            Self::File(_) => return String::new(),
            Self::Function(number) => ('f', number),
            Self::Block(number) => ('b', number),
            Self::Site(number) => ('s', number),
            Self::Flow(number) => ('w', number),
            Self::Mutant(number) => ('m', number),
        };
        // The space keeps a division before it from starting a comment.
        format!(" {}{kind}{number}*/", Self::OPENING)
    }

    pub(super) fn around(self, code: &str) -> String {
        self.opening() + code + Self::CLOSING
    }

    /// Parses what follows `OPENING`.
    fn read(text: &str) -> Option<Self> {
        let (kind, number) = text.split_once("*/")?.0.split_at_checked(1)?;
        let number = number.parse().ok()?;
        match kind {
            "f" => Some(Self::Function(number)),
            "b" => Some(Self::Block(number)),
            "s" => Some(Self::Site(number)),
            "w" => Some(Self::Flow(number)),
            "m" => Some(Self::Mutant(number)),
            _ => None,
        }
    }

    pub(super) fn is_site(self) -> bool {
        matches!(self, Self::Site(_) | Self::Flow(_))
    }
}

pub type MarkedRegion = (Mark, Range<usize>);

/// A rewritten file with its marked regions. Inner regions come before those around them.
pub struct MarkedText {
    pub text: String,
    regions: Vec<MarkedRegion>,
}

impl MarkedText {
    pub fn of(text: String) -> Self {
        let mut open = Vec::new();
        let mut regions = Vec::new();
        for (at, _) in text.match_indices("/*twinfuzz") {
            match text[at..].strip_prefix(Mark::OPENING).and_then(Mark::read) {
                Some(mark) => open.push((mark, at)),
                None => regions.extend(open.pop().map(|(mark, start)| (mark, start..at))),
            }
        }
        Self { text, regions }
    }

    /// Returns the regions that contain `span`, innermost first.
    pub fn around(&self, span: &Range<usize>) -> impl Iterator<Item = &MarkedRegion> {
        self.regions
            .iter()
            .filter(|(_, region)| region.start <= span.start && span.end <= region.end)
    }

    fn inside(&self, span: &Range<usize>) -> impl Iterator<Item = &MarkedRegion> {
        self.regions
            .iter()
            .filter(|(_, region)| span.start <= region.start && region.end <= span.end)
    }

    pub fn sites_in(&self, span: &Range<usize>) -> impl Iterator<Item = &MarkedRegion> {
        self.inside(span).filter(|(mark, _)| mark.is_site())
    }

    /// Returns what is planted in `span`, with what costs least to withdraw first: sites, then
    /// block probes, then whole functions.
    pub fn planted_in(&self, span: &Range<usize>) -> Vec<Mark> {
        let marks = self.inside(span).map(|(mark, _)| *mark);
        let mut marks: Vec<_> = marks
            .filter(|mark| !matches!(mark, Mark::Mutant(_)))
            .collect();
        marks.sort_by_key(|mark| (matches!(mark, Mark::Function(_)), !mark.is_site()));
        marks
    }
}
