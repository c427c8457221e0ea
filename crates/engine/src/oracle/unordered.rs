//! The places in an outcome that `[compare] unordered` names, as a tree to walk beside the values.

use crate::pair::Segment;
use twinfuzz_value::same_name;

#[derive(Clone, Debug, Default)]
pub(super) struct Unordered {
    pub here: bool,
    below: Vec<(Segment, Unordered)>,
}

impl Unordered {
    pub const NOWHERE: &Self = &Self {
        here: false,
        below: Vec::new(),
    };

    pub fn of(paths: &[Vec<Segment>]) -> Self {
        let mut below: Vec<(Segment, Self)> = Vec::new();
        for first in paths.iter().filter_map(|path| path.first()) {
            if below.iter().all(|(known, _)| known != first) {
                // `[]` covers each index too.
                let covers = |step: &Segment| {
                    step == first
                        || (*step == Segment::Element && matches!(first, Segment::Index(_)))
                };
                let rests = paths
                    .iter()
                    .filter_map(|path| path.split_first())
                    .filter(|(step, _)| covers(step));
                below.push((
                    first.clone(),
                    Self::of(&rests.map(|(_, rest)| rest.to_vec()).collect::<Vec<_>>()),
                ));
            }
        }
        Self {
            here: paths.iter().any(Vec::is_empty),
            below,
        }
    }

    /// Whether it names the place at `path`; with `or_above`, or one on the way there. In `path`, `[]` may stand for any key of a map.
    pub fn names(&self, path: &[Segment], or_above: bool) -> bool {
        let Some((first, rest)) = path.split_first() else {
            return self.here;
        };
        let fits = |step: &Segment| match (step, first) {
            (Segment::Name(a), Segment::Name(b)) => same_name(a, b),
            _ => step == first || [step, first].contains(&&Segment::Element),
        };
        (self.here && or_above)
            || self
                .below
                .iter()
                .any(|(step, below)| fits(step) && below.names(rest, or_above))
    }

    #[inline]
    fn find(&self, wanted: impl Fn(&Segment) -> bool) -> Option<&Self> {
        self.below
            .iter()
            .find(|(step, _)| wanted(step))
            .map(|(_, node)| node)
    }

    #[inline]
    pub fn element(&self) -> &Self {
        self.find(|step| *step == Segment::Element)
            .unwrap_or(Self::NOWHERE)
    }

    #[inline]
    pub fn key(&self) -> &Self {
        self.find(|step| *step == Segment::Key)
            .unwrap_or(Self::NOWHERE)
    }

    #[inline]
    pub fn index(&self, index: usize) -> &Self {
        self.find(|step| *step == Segment::Index(index))
            .unwrap_or_else(|| self.element())
    }

    /// Below a field, or below the text key of a map.
    #[inline]
    pub fn field(&self, name: &str) -> &Self {
        self.named(name).unwrap_or_else(|| self.element())
    }

    /// A path may name a variant or pass through it.
    #[inline]
    pub fn variant(&self, name: &str) -> &Self {
        self.named(name).unwrap_or(self)
    }

    #[inline]
    fn named(&self, name: &str) -> Option<&Self> {
        self.find(|step| matches!(step, Segment::Name(known) if same_name(known, name)))
    }
}
