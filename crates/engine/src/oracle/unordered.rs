//! The paths of `[compare] unordered`, as a trie that is walked beside the values.
//!
//! For `returned[].tags`, the node that `field("returned").element().field("tags")` reaches has
//! `here` set. Any step off the trie gives [`Unordered::NOWHERE`].

use crate::pair::Segment;
use twinfuzz_value::same_name;

#[derive(Clone, Debug, Default)]
pub struct Unordered {
    /// Whether order does not count in the collection at this node.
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
            if below.iter().any(|(known, _)| known == first) {
                continue;
            }
            // `[]` covers each index too.
            let covers = |step: &Segment| {
                step == first || (*step == Segment::Element && matches!(first, Segment::Index(_)))
            };
            let rests: Vec<_> = paths
                .iter()
                .filter_map(|path| path.split_first())
                .filter(|(step, _)| covers(step))
                .map(|(_, rest)| rest.to_vec())
                .collect();
            below.push((first.clone(), Self::of(&rests)));
        }
        Self {
            here: paths.iter().any(Vec::is_empty),
            below,
        }
    }

    /// Whether order counts at this node and everywhere below it.
    pub fn is_nowhere(&self) -> bool {
        !self.here && self.below.is_empty()
    }

    /// Whether it says the same of every element.
    pub fn has_only_elements(&self) -> bool {
        self.below.iter().all(|(step, _)| *step == Segment::Element)
    }

    /// Whether the manifest names `path`, in which `[]` may stand for any key of a map.
    pub fn names(&self, path: &[Segment]) -> bool {
        self.reaches(path, false)
    }

    /// Whether the manifest names `path`, or a collection that `path` leads through.
    pub fn names_a_prefix_of(&self, path: &[Segment]) -> bool {
        self.reaches(path, true)
    }

    fn reaches(&self, path: &[Segment], takes_prefix: bool) -> bool {
        let Some((first, rest)) = path.split_first() else {
            return self.here;
        };
        if self.here && takes_prefix {
            return true;
        }
        let fits = |step: &Segment| match (step, first) {
            (Segment::Name(a), Segment::Name(b)) => same_name(a, b),
            (Segment::Element, _) | (_, Segment::Element) => true,
            _ => step == first,
        };
        self.below
            .iter()
            .any(|(step, below)| fits(step) && below.reaches(rest, takes_prefix))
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

    /// The node of a field, or of the text key of a map.
    #[inline]
    pub fn field(&self, name: &str) -> &Self {
        self.named(name).unwrap_or_else(|| self.element())
    }

    /// The node of a variant's payload. A path may name the variant or leave it out.
    #[inline]
    pub fn variant(&self, name: &str) -> &Self {
        self.named(name).unwrap_or(self)
    }

    #[inline]
    fn named(&self, name: &str) -> Option<&Self> {
        self.find(|step| matches!(step, Segment::Name(known) if same_name(known, name)))
    }
}
