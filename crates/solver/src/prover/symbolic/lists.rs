//! Makes symbolic lists, and reads their items.

use super::value::{Items, List, ListId, Value, Values};
use crate::prover::term::{Interval, Term};
use num_bigint::BigInt;
use std::rc::Rc;
use twinfuzz_ir::Op;

impl Values {
    /// A list that is surely no longer than this is read only at constant indices, which keeps the
    /// number of its terms in proportion to its length.
    pub(super) const MOST_LISTED: usize = 256;

    /// No list in memory is longer.
    pub(super) fn any_length() -> Interval {
        Interval::between(0, i64::MAX)
    }

    pub(super) fn list(&mut self, length: Term, items: Items) -> Value {
        let is_listed = |list: &ListId| self.lists[list.0].is_listed;
        let is_listed = match &items {
            Items::Arbitrary(..) => false,
            Items::Listed(_) | Items::Repeated(_) | Items::Range(_) => true,
            Items::Choice(_, a, b) | Items::Concat(a, b) => is_listed(a) && is_listed(b),
            Items::Slice(whole, _) | Items::Reverse(whole) | Items::Replaced(whole, ..) => {
                is_listed(whole)
            }
        };
        let list = Rc::new(List {
            length,
            items,
            is_listed,
        });
        let next = ListId(self.lists.len());
        let id = *self.list_ids.entry(list.clone()).or_insert(next);
        if id == next {
            self.lists.push(list);
        }
        Value::List(id)
    }

    pub(super) fn listed(&mut self, items: Vec<Value>) -> Value {
        let length = self.terms.int(items.len());
        self.list(length, Items::Listed(items.into()))
    }

    pub(super) fn length(&self, list: ListId) -> Term {
        self.lists[list.0].length
    }

    /// The most items that it can have.
    pub(super) fn most(&self, list: ListId) -> usize {
        let length = &self.terms[self.length(list)];
        length.interval.most().unwrap_or(usize::MAX)
    }

    /// Whether it is short enough to be dealt with item by item.
    pub(super) fn is_written_out(&self, id: ListId) -> bool {
        let list = &self.lists[id.0];
        matches!(list.items, Items::Listed(_))
            || (list.is_listed && self.most(id) <= Self::MOST_LISTED)
    }

    /// The result means nothing on paths where the index is outside the list.
    pub(super) fn item(&mut self, list: ListId, at: Term) -> Value {
        if let Some(known) = self.items_read.get(&(list, at)) {
            return known.clone();
        }
        let last = BigInt::from(self.most(list)) - 1;
        let indices = self.terms[at].interval.meet(&Interval::between(0, last));
        let has_formula = matches!(
            self.lists[list.0].items,
            Items::Range(_) | Items::Repeated(_)
        );
        let is_listed = self.is_written_out(list) && !has_formula;
        let item = if indices.is_empty() {
            Value::Absent
        } else if is_listed && self.terms.constant(at).is_none() {
            let first = usize::try_from(indices.simplest()).unwrap_or(0);
            self.item_among(list, at, first, indices.most().unwrap_or(0))
        } else {
            self.item_by_origin(list, at)
        };
        self.items_read.insert((list, at), item.clone());
        item
    }

    /// Chooses among the items from `first` to `last` by halving.
    fn item_among(&mut self, list: ListId, at: Term, first: usize, last: usize) -> Value {
        let middle = (first + last).div_ceil(2);
        let middle_term = self.terms.int(middle);
        if first == last {
            return self.item(list, middle_term);
        }
        let is_before = self.terms.less(at, middle_term);
        let before = self.item_among(list, at, first, middle - 1);
        let after = self.item_among(list, at, middle, last);
        self.merge(is_before, &before, &after)
    }

    fn item_by_origin(&mut self, id: ListId, at: Term) -> Value {
        let list = self.lists[id.0].clone();
        match &list.items {
            Items::Listed(items) => {
                let index = self
                    .terms
                    .constant(at)
                    .and_then(|it| usize::try_from(it).ok());
                let item = index.and_then(|it| items.get(it));
                item.cloned().unwrap_or(Value::Absent)
            }
            Items::Arbitrary(name, arguments, ty) => {
                self.arbitrary(ty, name, &[&arguments[..], &[at]].concat())
            }
            &Items::Choice(condition, a, b) => {
                let [a, b] = [a, b].map(|it| self.item(it, at));
                self.merge(condition, &a, &b)
            }
            &Items::Concat(a, b) => {
                let is_in_first = self.terms.less(at, self.length(a));
                let in_second = self.terms.subtract(at, self.length(a));
                let (a, b) = (self.item(a, at), self.item(b, in_second));
                self.merge(is_in_first, &a, &b)
            }
            &Items::Slice(whole, start) => {
                let at = self.terms.add(start, at);
                self.item(whole, at)
            }
            &Items::Reverse(whole) => {
                let last = self.terms.offset(list.length, -1);
                let at = self.terms.subtract(last, at);
                self.item(whole, at)
            }
            Items::Replaced(whole, replaced, item) => {
                let is_replaced = self.terms.same(at, *replaced);
                if is_replaced == Term::TRUE {
                    return item.clone();
                }
                let old = self.item(*whole, at);
                self.merge(is_replaced, item, &old)
            }
            Items::Repeated(item) => item.clone(),
            &Items::Range(start) => Value::Scalar(self.terms.add(start, at)),
        }
    }

    pub(super) fn concat(&mut self, a: ListId, b: ListId) -> Value {
        match (self.most(a), self.most(b)) {
            (0, _) => Value::List(b),
            (_, 0) => Value::List(a),
            _ => {
                let length = self.terms.add(self.length(a), self.length(b));
                self.list(length, Items::Concat(a, b))
            }
        }
    }

    /// The ends are in order and inside the list on this path.
    pub(super) fn slice(&mut self, whole: ListId, start: Term, end: Term) -> Value {
        let length = self.terms.subtract(end, start);
        let most = self.terms[self.length(whole)].interval.high.clone();
        let length = self
            .terms
            .narrow(length, &Interval::new(Some(BigInt::ZERO), most));
        if length == self.length(whole) {
            return Value::List(whole);
        }
        self.list(length, Items::Slice(whole, start))
    }

    pub(super) fn range(&mut self, start: Term, end: Term) -> Value {
        let count = self.terms.subtract(end, start);
        let zero = self.terms.int(0);
        let is_empty = self.terms.less(count, zero);
        let length = self.terms.choose(is_empty, zero, count);
        self.list(length, Items::Range(start))
    }

    /// The number is bounded, and not negative on this path.
    pub(super) fn digits(&mut self, number: Term) -> Value {
        let number = self.terms.narrow(number, &Interval::at_least(0));
        let largest = self.terms[number].interval.high.clone().unwrap_or_default();
        let places = largest.to_string().len();
        let ten = self.terms.int(10);
        let (mut length, mut digits) = (self.terms.int(places), Vec::new());
        for place in (0..places).rev() {
            let unit = self.terms.int(BigInt::from(10).pow(place as u32));
            let shifted = self.terms.divide(Op::FloorDivide, number, unit);
            let digit = self.terms.divide(Op::FloorRemainder, shifted, ten);
            digits.push(Value::Scalar(self.terms.offset(digit, b'0')));
            if place > 0 {
                let (is_shorter, shorter) = (self.terms.less(number, unit), self.terms.int(place));
                length = self.terms.choose(is_shorter, shorter, length);
            }
        }
        let end = self.terms.int(places);
        let start = self.terms.subtract(end, length);
        match self.listed(digits) {
            Value::List(padded) => self.slice(padded, start, end),
            other => other,
        }
    }
}
