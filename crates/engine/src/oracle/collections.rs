//! The part of [`Comparator`] that compares sequences, sets, maps and records.

use super::assignment::{SortKey, assign};
use super::unordered::Unordered;
use super::values::Comparator;
use crate::pair::pair_fields;
use std::borrow::Cow;
use twinfuzz_value::{Record, Value, same_name};

/// Up to this size, trying every partner is faster than sorting, and allocates nothing.
const SMALL: usize = 12;

type Entry = (Value, Value);

impl Comparator<'_> {
    pub fn sequences_agree(self, a: &[Value], b: &[Value], unordered: &Unordered) -> bool {
        if unordered.here {
            return self.sets_agree(a, b, unordered);
        }
        a.len() == b.len()
            && a.iter()
                .zip(b)
                .enumerate()
                .all(|(at, (a, b))| self.agree(a, b, unordered.index(at)))
    }

    pub fn sets_agree(self, a: &[Value], b: &[Value], unordered: &Unordered) -> bool {
        if a.len() != b.len() {
            return false;
        }
        // Under a tolerance the first partner that fits may be the one that another element needs.
        if a.len() <= SMALL && self.tolerance.is_none() {
            let mut taken = [false; SMALL];
            for element in a {
                let fits =
                    |&at: &usize| !taken[at] && self.agree(element, &b[at], unordered.element());
                let Some(partner) = (0..b.len()).find(fits) else {
                    return false;
                };
                taken[partner] = true;
            }
            return true;
        }
        self.partners(a, b, unordered.element()).is_ok()
    }

    /// A partner in `b` for each element of `a`, or the index of one that has none.
    pub fn partners(
        self,
        a: &[Value],
        b: &[Value],
        unordered: &Unordered,
    ) -> Result<Vec<usize>, usize> {
        let may_be_tagged = self.may_be_tagged(a, b);
        let key = |value| self.sort_key(if may_be_tagged { &Value::Null } else { value });
        let keys = |values| Vec::from_iter(<[Value]>::iter(values).map(key));
        assign(&keys(a), &keys(b), |x, y| {
            self.agree(&a[x], &b[y], unordered)
        })
    }

    pub fn maps_agree(self, a: &[Entry], b: &[Entry], unordered: &Unordered) -> bool {
        if a.len() != b.len() {
            return false;
        }
        let values_agree =
            |a: &Entry, b: &Entry| self.agree(&a.1, &b.1, below_key(unordered, &a.0));
        let entries_agree =
            |a: &Entry, b: &Entry| self.keys_agree(&a.0, &b.0, unordered) && values_agree(a, b);
        if self.is_strict && !unordered.here {
            return a.iter().zip(b).all(|(a, b)| entries_agree(a, b));
        }

        // Keys are distinct, so equal keys settle the partners and each value is compared once.
        let exact = Self {
            tolerance: None,
            ignore_text: false,
            ..self
        };
        let all_values_agree = |partners: &[usize]| {
            a.iter()
                .zip(partners)
                .all(|(a, &at)| values_agree(a, &b[at]))
        };
        if a.len() <= SMALL {
            if let Some(partners) = exact.few_key_partners(a, b, unordered) {
                return all_values_agree(&partners);
            }
        } else if let Ok(partners) = exact.key_partners(a, b, unordered) {
            return all_values_agree(&partners);
        }

        // Under a tolerance several keys may be close to one, so the values must help to choose.
        if self.tolerance.is_none() {
            return false;
        }
        let keys =
            |entries: &[Entry]| Vec::from_iter(entries.iter().map(|entry| self.sort_key(&entry.0)));
        assign(&keys(a), &keys(b), |x, y| entries_agree(&a[x], &b[y])).is_ok()
    }

    /// Does what [`Self::key_partners`] does, without allocating, for at most [`SMALL`] entries.
    fn few_key_partners(
        self,
        a: &[Entry],
        b: &[Entry],
        unordered: &Unordered,
    ) -> Option<[usize; SMALL]> {
        let mut partners = [0; SMALL];
        let mut taken = [false; SMALL];
        for ((key, _), partner) in a.iter().zip(&mut partners) {
            let fits = |&at: &usize| !taken[at] && self.keys_agree(key, &b[at].0, unordered);
            *partner = (0..b.len()).find(fits)?;
            taken[*partner] = true;
        }
        Some(partners)
    }

    fn sort_key(self, value: &Value) -> SortKey {
        SortKey::of(value, self.tolerance.is_some())
    }

    /// Does what [`Self::partners`] does for two maps, by their keys alone.
    pub fn key_partners(
        self,
        a: &[Entry],
        b: &[Entry],
        unordered: &Unordered,
    ) -> Result<Vec<usize>, usize> {
        let key = |entry: &Entry| self.sort_key(&self.json_key(&entry.0));
        let keys = |entries: &[Entry]| entries.iter().map(key).collect::<Vec<_>>();
        assign(&keys(a), &keys(b), |x, y| {
            self.keys_agree(&a[x].0, &b[y].0, unordered)
        })
    }

    fn keys_agree(self, a: &Value, b: &Value, unordered: &Unordered) -> bool {
        match (a, b, self.has_text_keys()) {
            (Value::Text(_), _, [true, _]) => self.agree(a, &self.json_key(b), unordered.key()),
            (_, Value::Text(_), [_, true]) => self.agree(&self.json_key(a), b, unordered.key()),
            _ => self.agree(a, b, unordered.key()),
        }
    }

    /// Whether a side writes scalar keys as text, as JSON does, where the other need not.
    fn has_text_keys(self) -> [bool; 2] {
        let plain = self.has_plain_objects;
        [0, 1].map(|side| self.is_json[side] || (plain[side] && !plain[1 - side]))
    }

    /// The key as JSON has it, if a side writes its keys so.
    fn json_key(self, key: &Value) -> Cow<'_, Value> {
        match key {
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Big(_) | Value::Float(_)
                if self.has_text_keys().contains(&true) =>
            {
                Cow::Owned(Value::Text(key.to_json().replace('"', "")))
            }
            _ => Cow::Borrowed(key),
        }
    }

    pub fn records_agree(self, a: &Record, b: &Record, unordered: &Unordered) -> bool {
        if a.of.fields == b.of.fields {
            return a
                .fields()
                .zip(&b.values)
                .all(|((name, a), b)| self.agree(a, b, unordered.field(name)));
        }
        let has = |record: &Record, wanted: &str| {
            record.of.fields.iter().any(|name| same_name(name, wanted))
        };
        let ours = self.fields_of(a, |name| has(b, name));
        self.fields_agree(
            &ours,
            &self.flipped().fields_of(b, |name| has(a, name)),
            unordered,
        )
    }

    pub fn record_agrees_with_map(
        self,
        record: &Record,
        entries: &[Entry],
        unordered: &Unordered,
    ) -> bool {
        let theirs: Vec<_> = named_entries(entries).collect();
        let ours = self.fields_of(record, |wanted| {
            theirs.iter().any(|(name, _)| same_name(name, wanted))
        });
        theirs.len() == entries.len() && self.fields_agree(&ours, &theirs, unordered)
    }

    /// The fields of the first value's record, without those of its optional properties that the
    /// other value lacks.
    pub fn fields_of(
        self,
        record: &Record,
        other_has: impl Fn(&str) -> bool,
    ) -> Vec<(&str, &Value)> {
        let is_optional = |name: &str| {
            self.optional_properties[0]
                .iter()
                .any(|it| it.is(&record.of.name, name))
        };
        record
            .fields()
            .filter(|(name, _)| !is_optional(name) || other_has(name))
            .collect()
    }

    fn fields_agree(
        self,
        ours: &[(&str, &Value)],
        theirs: &[(&str, &Value)],
        unordered: &Unordered,
    ) -> bool {
        if ours.len() != theirs.len() && !self.has_plain_objects.contains(&true) {
            return false;
        }
        let [our_names, their_names] =
            [ours, theirs].map(|fields| Vec::from_iter(fields.iter().map(|(name, _)| *name)));
        let partners = pair_fields(&our_names, &their_names);
        // A field that a plain object lacks reads as null.
        let may_lack =
            |side: usize, value: &Value| self.has_plain_objects[side] && *value == Value::Null;
        let mut unpaired = (0..theirs.len()).filter(|&at| !partners.contains(&Some(at)));
        let mut fields = ours.iter().zip(&partners);
        unpaired.all(|at| may_lack(0, theirs[at].1))
            && fields.all(|((name, a), partner)| match partner {
                Some(at) => self.agree(a, theirs[*at].1, unordered.field(name)),
                None => may_lack(1, a),
            })
    }
}

/// The entries of a map whose keys are text, which can stand for the fields of a record.
pub(super) fn named_entries(entries: &[Entry]) -> impl Iterator<Item = (&str, &Value)> {
    entries.iter().filter_map(|(key, value)| match key {
        Value::Text(name) => Some((name.as_str(), value)),
        _ => None,
    })
}

/// What `unordered` says of the value under a map's key.
pub(super) fn below_key<'a>(unordered: &'a Unordered, key: &Value) -> &'a Unordered {
    if let Value::Text(name) = key {
        unordered.field(name)
    } else {
        unordered.element()
    }
}
