//! Compares sequences, sets, maps and records.

use super::assignment::{Key, assign};
use super::unordered::Unordered;
use super::values::Comparer;
use crate::pair::pair_fields;
use std::borrow::Cow;
use twinfuzz_value::{Record, Value, same_name};

/// Up to this size, trying every partner is faster than sorting, and allocates nothing.
const SMALL: usize = 12;

type Entry = (Value, Value);

impl Comparer<'_> {
    pub fn sequences(self, a: &[Value], b: &[Value], order: &Unordered) -> bool {
        if order.here {
            return self.sets(a, b, order);
        }
        a.len() == b.len()
            && a.iter()
                .zip(b)
                .enumerate()
                .all(|(at, (a, b))| self.agree(a, b, order.index(at)))
    }

    pub fn sets(self, a: &[Value], b: &[Value], order: &Unordered) -> bool {
        if a.len() != b.len() {
            return false;
        }
        // Under a tolerance the first partner that fits may be the one that another element needs.
        if a.len() <= SMALL && self.tolerance.is_none() {
            let mut taken = [false; SMALL];
            return a.iter().all(|a| {
                let partner =
                    (0..b.len()).find(|&at| !taken[at] && self.agree(a, &b[at], order.element()));
                partner.inspect(|&at| taken[at] = true).is_some()
            });
        }
        self.partners(a, b, order.element()).is_ok()
    }

    /// A partner in `b` for each element of `a`, or the index of one that has none.
    pub fn partners(
        self,
        a: &[Value],
        b: &[Value],
        order: &Unordered,
    ) -> Result<Vec<usize>, usize> {
        let keys = |values: &[Value]| {
            values
                .iter()
                .map(|value| Key::of(value, self))
                .collect::<Vec<_>>()
        };
        assign(&keys(a), &keys(b), |x, y| self.agree(&a[x], &b[y], order))
    }

    pub fn maps(self, a: &[Entry], b: &[Entry], order: &Unordered) -> bool {
        if a.len() != b.len() {
            return false;
        }
        let values_agree = |a: &Entry, b: &Entry| self.agree(&a.1, &b.1, below_key(order, &a.0));
        if self.is_strict && !order.here {
            return a
                .iter()
                .zip(b)
                .all(|(a, b)| self.keys_agree(&a.0, &b.0, order) && values_agree(a, b));
        }
        let exact = Self {
            tolerance: None,
            ignore_text: false,
            ..self
        };
        // Keys are distinct, so equal keys settle the partners and each value is compared once.
        let by_keys = if a.len() <= SMALL {
            let (mut partners, mut taken) = ([0; SMALL], [false; SMALL]);
            let found = a.iter().zip(&mut partners).all(|(a, partner)| {
                let at =
                    (0..b.len()).find(|&at| !taken[at] && exact.keys_agree(&a.0, &b[at].0, order));
                at.inspect(|&at| (*partner, taken[at]) = (at, true))
                    .is_some()
            });
            found.then(|| {
                a.iter()
                    .zip(partners)
                    .all(|(a, at)| values_agree(a, &b[at]))
            })
        } else {
            let partners = exact.key_partners(a, b, order).ok();
            partners.map(|partners| {
                a.iter()
                    .zip(partners)
                    .all(|(a, at)| values_agree(a, &b[at]))
            })
        };
        by_keys.unwrap_or_else(|| {
            let keys = |entries: &[Entry]| {
                entries
                    .iter()
                    .map(|entry| Key::of(&entry.0, self))
                    .collect::<Vec<_>>()
            };
            let agree = |x: usize, y: usize| {
                self.keys_agree(&a[x].0, &b[y].0, order) && values_agree(&a[x], &b[y])
            };
            self.tolerance.is_some() && assign(&keys(a), &keys(b), agree).is_ok()
        })
    }

    /// As [`Self::partners`], by the keys alone.
    pub fn key_partners(
        self,
        a: &[Entry],
        b: &[Entry],
        order: &Unordered,
    ) -> Result<Vec<usize>, usize> {
        let key = |entry: &Entry| Key::of(&self.as_written(&entry.0), self);
        let keys = |entries: &[Entry]| entries.iter().map(key).collect::<Vec<_>>();
        assign(&keys(a), &keys(b), |x, y| {
            self.keys_agree(&a[x].0, &b[y].0, order)
        })
    }

    fn keys_agree(self, a: &Value, b: &Value, order: &Unordered) -> bool {
        match (a, b, self.through_json) {
            (Value::Text(_), _, [true, _]) => self.agree(a, &self.as_written(b), order.key()),
            (_, Value::Text(_), [_, true]) => self.agree(&self.as_written(a), b, order.key()),
            _ => self.agree(a, b, order.key()),
        }
    }

    /// JSON writes scalar keys as text.
    fn as_written(self, key: &Value) -> Cow<'_, Value> {
        match key {
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Big(_) | Value::Float(_)
                if self.through_json.contains(&true) =>
            {
                Cow::Owned(Value::Text(key.to_json().replace('"', "")))
            }
            _ => Cow::Borrowed(key),
        }
    }

    pub fn records(self, a: &Record, b: &Record, order: &Unordered) -> bool {
        if a.of.fields == b.of.fields {
            return a
                .fields()
                .zip(&b.values)
                .all(|((name, a), b)| self.agree(a, b, order.field(name)));
        }
        let has = |record: &Record, wanted: &str| {
            record.of.fields.iter().any(|name| same_name(name, wanted))
        };
        let ours = self.fields_of(a, |name| has(b, name));
        self.fields(
            &ours,
            &self.flipped().fields_of(b, |name| has(a, name)),
            order,
        )
    }

    pub fn record_and_map(self, record: &Record, entries: &[Entry], order: &Unordered) -> bool {
        let theirs: Vec<_> = named_entries(entries).collect();
        let ours = self.fields_of(record, |wanted| {
            theirs.iter().any(|(name, _)| same_name(name, wanted))
        });
        theirs.len() == entries.len() && self.fields(&ours, &theirs, order)
    }

    /// The fields of the first value's record, without those of its optional properties that the other value lacks.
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

    fn fields(self, ours: &[(&str, &Value)], theirs: &[(&str, &Value)], order: &Unordered) -> bool {
        if ours.len() != theirs.len() {
            return false;
        }
        let [our_names, their_names] =
            [ours, theirs].map(|fields| Vec::from_iter(fields.iter().map(|(name, _)| *name)));
        let mut fields = ours.iter().zip(pair_fields(&our_names, &their_names));
        fields.all(|((name, a), partner)| {
            partner.is_some_and(|at| self.agree(a, theirs[at].1, order.field(name)))
        })
    }
}

pub(super) fn named_entries(entries: &[Entry]) -> impl Iterator<Item = (&str, &Value)> {
    entries.iter().filter_map(|(key, value)| {
        if let Value::Text(name) = key {
            Some((&**name, value))
        } else {
            None
        }
    })
}

pub(super) fn below_key<'a>(order: &'a Unordered, key: &Value) -> &'a Unordered {
    if let Value::Text(name) = key {
        order.field(name)
    } else {
        order.element()
    }
}
