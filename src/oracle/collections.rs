//! Compares sequences, sets, maps and records.

use super::assignment::{Key, assign};
use super::unordered::Unordered;
use super::values::Comparer;
use crate::pair::pair_fields;
use crate::value::{Record, Value};
use std::borrow::Cow;

/// Up to this size, trying every partner is faster than sorting, and allocates nothing.
const SMALL: usize = 12;

type Entry = (Value, Value);

impl Comparer<'_> {
    pub fn sequences(self, a: &[Value], b: &[Value], order: &Unordered) -> bool {
        if order.here {
            return self.sets(a, b, order);
        }
        a.len() == b.len() && a.iter().zip(b).enumerate().all(|(at, (a, b))| self.agree(a, b, order.index(at)))
    }

    pub fn sets(self, a: &[Value], b: &[Value], order: &Unordered) -> bool {
        if a.len() != b.len() {
            return false;
        }
        // Under a tolerance the first partner that fits may be the one that another element needs.
        if a.len() <= SMALL && self.tolerance.is_none() {
            let mut taken = [false; SMALL];
            return a.iter().all(|a| {
                let partner = (0..b.len()).find(|&at| !taken[at] && self.agree(a, &b[at], order.element()));
                partner.inspect(|&at| taken[at] = true).is_some()
            });
        }
        self.partners(a, b, order.element()).is_ok()
    }

    /// A partner in `b` for each element of `a`, or the index of one that has none.
    pub fn partners(self, a: &[Value], b: &[Value], order: &Unordered) -> Result<Vec<usize>, usize> {
        let keys = |values: &[Value]| values.iter().map(|value| Key::of(value, self)).collect::<Vec<_>>();
        assign(&keys(a), &keys(b), |x, y| self.agree(&a[x], &b[y], order))
    }

    pub fn maps(self, a: &[Entry], b: &[Entry], order: &Unordered) -> bool {
        if a.len() != b.len() {
            return false;
        }
        let values_agree = |a: &Entry, b: &Entry| self.agree(&a.1, &b.1, below_key(order, &a.0));
        let exact = Self { tolerance: None, ignore_text: false, ..self };
        // Keys are distinct, so equal keys settle the partners and each value is compared once.
        let by_keys = if a.len() <= SMALL {
            let (mut partners, mut taken) = ([0; SMALL], [false; SMALL]);
            let found = a.iter().zip(&mut partners).all(|(a, partner)| {
                let at = (0..b.len()).find(|&at| !taken[at] && exact.keys_agree(&a.0, &b[at].0, order));
                at.inspect(|&at| (*partner, taken[at]) = (at, true)).is_some()
            });
            found.then(|| a.iter().zip(partners).all(|(a, at)| values_agree(a, &b[at])))
        } else {
            let partners = exact.key_partners(a, b, order).ok();
            partners.map(|partners| a.iter().zip(partners).all(|(a, at)| values_agree(a, &b[at])))
        };
        by_keys.unwrap_or_else(|| {
            let keys = |entries: &[Entry]| entries.iter().map(|entry| Key::of(&entry.0, self)).collect::<Vec<_>>();
            let agree = |x: usize, y: usize| self.keys_agree(&a[x].0, &b[y].0, order) && values_agree(&a[x], &b[y]);
            self.tolerance.is_some() && assign(&keys(a), &keys(b), agree).is_ok()
        })
    }

    /// As [`Self::partners`], by the keys alone.
    pub fn key_partners(self, a: &[Entry], b: &[Entry], order: &Unordered) -> Result<Vec<usize>, usize> {
        let key = |entry: &Entry| Key::of(&self.as_written(&entry.0), self);
        let keys = |entries: &[Entry]| entries.iter().map(key).collect::<Vec<_>>();
        assign(&keys(a), &keys(b), |x, y| self.keys_agree(&a[x].0, &b[y].0, order))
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
        a.values.len() == b.values.len() && self.fields(a, || b.fields(), order)
    }

    pub fn record_and_map(self, record: &Record, entries: &[Entry], order: &Unordered) -> bool {
        record.values.len() == entries.len()
            && named_entries(entries).count() == entries.len()
            && self.fields(record, || named_entries(entries), order)
    }

    /// `theirs` has as many fields as `ours`.
    fn fields<'a, I>(self, ours: &Record, theirs: impl Fn() -> I, order: &Unordered) -> bool
    where
        I: Iterator<Item = (&'a str, &'a Value)>,
    {
        if ours.fields().zip(theirs()).all(|((a, _), (b, _))| a == b) {
            return ours.fields().zip(theirs()).all(|((name, a), (_, b))| self.agree(a, b, order.field(name)));
        }
        let (names, values): (Vec<_>, Vec<_>) = theirs().unzip();
        let partners = pair_fields(&ours.fields().map(|(name, _)| name).collect::<Vec<_>>(), &names);
        let mut fields = ours.fields().zip(partners);
        fields.all(|((name, a), partner)| partner.is_some_and(|at| self.agree(a, values[at], order.field(name))))
    }
}

pub(super) fn named_entries(entries: &[Entry]) -> impl Iterator<Item = (&str, &Value)> {
    entries.iter().filter_map(|(key, value)| if let Value::Text(name) = key { Some((&**name, value)) } else { None })
}

pub(super) fn below_key<'a>(order: &'a Unordered, key: &Value) -> &'a Unordered {
    if let Value::Text(name) = key { order.field(name) } else { order.element() }
}
