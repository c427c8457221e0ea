//! Symbolic values: how two are merged after a branch, compared, and summed up in a digest.

use crate::prover::term::{Sort, Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;
use twinfuzz_ir::{Op, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// What is on no path that can run, such as an item of the empty list.
    Absent,
    /// A boolean, a number, or the digest of something opaque.
    Scalar(Term),
    Parts(Rc<[Value]>),
    /// The index of the variant, and the fields of each variant that it can be.
    Variant(Term, Rc<BTreeMap<usize, Value>>),
    List(ListId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListId(pub(super) usize);

/// A list is the way in which it was made, and its items are worked out when they are read. So its
/// length needs no bound.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct List {
    pub length: Term,
    pub items: Items,
    /// Whether its items come from lists that are written out.
    pub is_listed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Items {
    /// Those from the length on do not count.
    Listed(Rc<[Value]>),
    /// Each item is an uninterpreted function of these arguments and its index.
    Arbitrary(Rc<str>, Vec<Term>, Type),
    Choice(Term, ListId, ListId),
    Concat(ListId, ListId),
    /// A list from this index on.
    Slice(ListId, Term),
    Reverse(ListId),
    /// A list with another item at one index.
    Replaced(ListId, Term, Value),
    Repeated(Value),
    /// The integers from this one on.
    Range(Term),
}

/// The store of all terms and lists of one question. Equal lists have one id.
pub struct Values {
    pub terms: Terms,
    pub over_reals: bool,
    pub(super) lists: Vec<Rc<List>>,
    pub(super) list_ids: FxHashMap<Rc<List>, ListId>,
    pub(super) items_read: FxHashMap<(ListId, Term), Value>,
    digests: FxHashMap<ListId, Term>,
    /// Numbers for long texts, from which the names of symbols are made.
    numbers: FxHashMap<String, usize>,
}

/// How two values are compared.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    /// `Op::Equal` or `Op::Same`.
    pub op: Op,
    /// How many items of two long lists are looked at.
    pub depth: usize,
}

/// The result of comparing two values.
#[derive(Clone, Copy)]
pub(super) struct Likeness {
    /// All that was looked at is equal.
    pub seems_equal: Term,
    /// What was not looked at could still differ.
    pub is_unsure: Term,
}

impl Value {
    pub fn unit() -> Self {
        Self::Parts(Rc::new([]))
    }

    pub fn variant(terms: &mut Terms, index: usize, fields: Vec<Value>) -> Self {
        let payloads = BTreeMap::from([(index, Self::Parts(fields.into()))]);
        Self::Variant(terms.int(index), Rc::new(payloads))
    }

    pub fn parts(&self) -> &[Value] {
        match self {
            Self::Parts(parts) => parts,
            _ => &[],
        }
    }

    pub fn part(&self, index: usize) -> Value {
        self.parts().get(index).cloned().unwrap_or(Self::Absent)
    }
}

impl Values {
    pub fn new(over_reals: bool) -> Self {
        Self {
            terms: Terms::new(),
            over_reals,
            lists: Vec::new(),
            list_ids: FxHashMap::default(),
            items_read: FxHashMap::default(),
            digests: FxHashMap::default(),
            numbers: FxHashMap::default(),
        }
    }

    /// A measure of the memory that it takes.
    pub fn size(&self) -> usize {
        self.terms.count() + self.lists.len() + self.items_read.len()
    }

    /// A number that only this text has.
    pub(super) fn number_of(&mut self, text: String) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(text).or_insert(next)
    }

    /// `a` if the condition holds, else `b`.
    pub(super) fn merge(&mut self, condition: Term, a: &Value, b: &Value) -> Value {
        match (a, b) {
            _ if condition == Term::FALSE => b.clone(),
            _ if condition == Term::TRUE || a == b => a.clone(),
            (Value::Scalar(a), Value::Scalar(b)) => {
                Value::Scalar(self.terms.choose(condition, *a, *b))
            }
            (Value::Parts(a), Value::Parts(b)) => {
                let both = a.iter().zip(b.iter());
                Value::Parts(both.map(|(a, b)| self.merge(condition, a, b)).collect())
            }
            (Value::Variant(a, ours), Value::Variant(b, theirs)) => {
                let mut payloads = (**theirs).clone();
                for (&index, payload) in ours.iter() {
                    let other = theirs.get(&index).unwrap_or(&Value::Absent);
                    payloads.insert(index, self.merge(condition, payload, other));
                }
                Value::Variant(self.terms.choose(condition, *a, *b), Rc::new(payloads))
            }
            (&Value::List(a), &Value::List(b)) => {
                let length = self.terms.choose(condition, self.length(a), self.length(b));
                self.list(length, Items::Choice(condition, a, b))
            }
            (Value::Absent, only) | (only, Value::Absent) => only.clone(),
            _ => unreachable!("a checked program merges only values of one type"),
        }
    }

    pub(super) fn compare(&mut self, how: Comparison, a: &Value, b: &Value) -> Likeness {
        let mut likeness = Likeness {
            seems_equal: Term::TRUE,
            is_unsure: Term::FALSE,
        };
        match (a, b) {
            _ if a == b && how.op == Op::Same => {}
            (&Value::Scalar(a), &Value::Scalar(b)) => {
                likeness.seems_equal = match (how.op, self.terms[a].sort) {
                    (Op::Equal, Sort::Float(_)) => self.terms.ieee(Op::Equal, &[a, b], &Type::Bool),
                    _ => self.terms.same(a, b),
                };
            }
            (Value::Parts(a), Value::Parts(b)) => {
                for (a, b) in a.iter().zip(b.iter()) {
                    self.compare_too(&mut likeness, Term::TRUE, how, a, b);
                }
            }
            (Value::Variant(a, ours), Value::Variant(b, theirs)) => {
                likeness.seems_equal = self.terms.same(*a, *b);
                for (index, payload) in ours.iter() {
                    if let Some(other) = theirs.get(index) {
                        let is_it = self.terms.is(*a, *index);
                        self.compare_too(&mut likeness, is_it, how, payload, other);
                    }
                }
            }
            (&Value::List(a), &Value::List(b)) => return self.compare_lists(how, a, b),
            (Value::Absent, _) | (_, Value::Absent) => {}
            _ => unreachable!("a checked program compares only values of one form"),
        }
        likeness
    }

    /// Adds the comparison of two parts, which count only where `counts` holds.
    fn compare_too(
        &mut self,
        all: &mut Likeness,
        counts: Term,
        how: Comparison,
        a: &Value,
        b: &Value,
    ) {
        let part = self.compare(how, a, b);
        let differs = self.terms.and_not(counts, part.seems_equal);
        all.seems_equal = self.terms.and_not(all.seems_equal, differs);
        let is_unsure = self.terms.and(counts, part.is_unsure);
        all.is_unsure = self.terms.or(all.is_unsure, is_unsure);
    }

    fn compare_lists(&mut self, how: Comparison, a: ListId, b: ListId) -> Likeness {
        let mut likeness = Likeness {
            seems_equal: self.terms.same(self.length(a), self.length(b)),
            is_unsure: Term::FALSE,
        };
        let shorter = if self.most(a) <= self.most(b) { a } else { b };
        let depth = match self.most(shorter) {
            most if self.is_written_out(shorter) => most,
            most => most.min(how.depth),
        };
        for index in 0..=depth {
            let at = self.terms.int(index);
            let exists = self.terms.less(at, self.length(shorter));
            if exists == Term::FALSE || likeness.seems_equal == Term::FALSE {
                break;
            }
            let [ours, theirs] = [a, b].map(|list| self.item(list, at));
            if index < depth {
                self.compare_too(&mut likeness, exists, how, &ours, &theirs);
            } else if how.op == Op::Equal && self.has_floats(&ours) {
                // A list that holds a NaN is not even equal to itself.
                likeness.is_unsure = self.terms.or(likeness.is_unsure, exists);
            } else {
                let [ours, theirs] = [a, b].map(|list| self.digest_of_list(list));
                let is_one_list = self.terms.same(ours, theirs);
                let may_differ = self.terms.and_not(exists, is_one_list);
                likeness.is_unsure = self.terms.or(likeness.is_unsure, may_differ);
            }
        }
        likeness
    }

    fn has_floats(&mut self, value: &Value) -> bool {
        match value {
            Value::Absent => false,
            Value::Scalar(term) => matches!(self.terms[*term].sort, Sort::Float(_)),
            Value::Parts(parts) => parts.iter().any(|it| self.has_floats(it)),
            Value::Variant(_, payloads) => payloads.values().any(|it| self.has_floats(it)),
            Value::List(list) => {
                let any = self.terms.symbol("any index", &[], Sort::Int);
                let item = self.item(*list, any);
                self.has_floats(&item)
            }
        }
    }

    /// Applies an uninterpreted function to digests. Read each such function as a way to write its
    /// arguments down: then two values with one digest are the same. A solver's proof holds for every
    /// reading, and so for that one.
    pub(super) fn digest_as(&mut self, name: &str, values: &[Value]) -> Term {
        let digests = Vec::from_iter(values.iter().map(|it| self.digest(it)));
        let name = format!("{name}/{}", digests.len());
        self.terms.symbol(&name, &digests, Sort::Digest)
    }

    pub(super) fn digest(&mut self, value: &Value) -> Term {
        match value {
            Value::Absent => self.digest_as("absent", &[]),
            &Value::Scalar(term) => match self.terms[term].sort {
                Sort::Digest => term,
                sort => self
                    .terms
                    .symbol(&format!("{sort:?}"), &[term], Sort::Digest),
            },
            Value::Parts(parts) => self.digest_as("parts", parts),
            Value::Variant(tag, payloads) => {
                let mut all = None;
                for (&index, payload) in payloads.iter() {
                    let digest = self.digest_as(&format!("variant {index}"), payload.parts());
                    let is_it = self.terms.is(*tag, index);
                    all = Some(all.map_or(digest, |rest| self.terms.choose(is_it, digest, rest)));
                }
                all.unwrap_or_else(|| self.digest(&Value::Absent))
            }
            Value::List(list) => self.digest_of_list(*list),
        }
    }

    fn digest_of_list(&mut self, id: ListId) -> Term {
        if let Some(&digest) = self.digests.get(&id) {
            return digest;
        }
        let list = self.lists[id.0].clone();
        let (scalar, length) = (Value::Scalar, Value::Scalar(list.length));
        let digest = match &list.items {
            Items::Arbitrary(name, arguments, _) => {
                self.terms
                    .symbol(&format!("{name} whole"), arguments, Sort::Digest)
            }
            &Items::Choice(condition, a, b) => {
                let [a, b] = [a, b].map(|it| self.digest_of_list(it));
                self.terms.choose(condition, a, b)
            }
            Items::Listed(items) => self.digest_as("listed", &[&[length], &items[..]].concat()),
            &Items::Concat(a, b) => self.digest_as("concat", &[a, b].map(Value::List)),
            &Items::Slice(whole, start) => {
                self.digest_as("slice", &[Value::List(whole), scalar(start), length])
            }
            &Items::Reverse(whole) => self.digest_as("reverse", &[Value::List(whole)]),
            Items::Replaced(whole, at, item) => self.digest_as(
                "replaced",
                &[Value::List(*whole), scalar(*at), item.clone()],
            ),
            Items::Repeated(item) => self.digest_as("repeated", &[item.clone(), length]),
            &Items::Range(start) => self.digest_as("range", &[scalar(start), length]),
        };
        self.digests.insert(id, digest);
        digest
    }

    /// Whether two values differ, for use only in a goal that a solver is to satisfy. Lists of any
    /// length are compared exactly, as the solver chooses the index at which they differ.
    pub(super) fn can_differ(&mut self, a: &Value, b: &Value, depth: usize) -> Term {
        match (a, b) {
            _ if a == b => Term::FALSE,
            (&Value::Scalar(a), &Value::Scalar(b)) => {
                let same = self.terms.same(a, b);
                self.terms.not(same)
            }
            (Value::Parts(a), Value::Parts(b)) => {
                let both = a.iter().zip(b.iter());
                let each = Vec::from_iter(both.map(|(a, b)| self.can_differ(a, b, depth)));
                self.terms.any(each)
            }
            (&Value::Variant(a, ref ours), &Value::Variant(b, ref theirs)) => {
                let mut each = vec![self.can_differ(&Value::Scalar(a), &Value::Scalar(b), depth)];
                for (index, payload) in ours.iter() {
                    let other = theirs.get(index).unwrap_or(&Value::Absent);
                    let differs = self.can_differ(payload, other, depth);
                    let is_it = self.terms.is(a, *index);
                    each.push(self.terms.and(is_it, differs));
                }
                self.terms.any(each)
            }
            (&Value::List(a), &Value::List(b)) => {
                let name = format!("differing index {depth}");
                let at = self.terms.integer_symbol(&name, &[], Self::any_length());
                let exists = self.terms.less(at, self.length(a));
                let [ours, theirs] = [a, b].map(|list| self.item(list, at));
                let differs = self.can_differ(&ours, &theirs, depth + 1);
                let differs = self.terms.and(exists, differs);
                let same_length = self.terms.same(self.length(a), self.length(b));
                self.terms.choose(same_length, differs, Term::TRUE)
            }
            (Value::Absent, _) | (_, Value::Absent) => Term::FALSE,
            _ => Term::TRUE,
        }
    }
}
