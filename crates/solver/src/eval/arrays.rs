//! Turns arrays and functions of one argument into tables, so that reading n elements takes n steps
//! and not n².
//!
//! `(store (store ((as const A) 0) 1 5) 2 7)` and `(lambda ((i Int)) (ite (= i 2) 7 (ite (= i 1) 5
//! 0)))` both become the entries 2 → 7 and 1 → 5, with 0 everywhere else.

use super::Evaluator;
use crate::limits::Refusable;
use crate::term::{Lambda, Node, Term};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

pub struct Table {
    /// The indices that the model singles out, each once, with their values. The last `store` is
    /// first.
    pub entries: Vec<(Term, Term)>,
    /// Where each index is in `entries`, by its key.
    positions: FxHashMap<String, usize>,
    elsewhere: Elsewhere,
}

/// The value at every index that has no entry.
enum Elsewhere {
    Constant(Term),
    /// A function of the index.
    Computed(Term),
}

impl Table {
    /// The value at every index that has no entry, if it is the same at all of them.
    pub fn default_value(&self) -> Option<&Term> {
        match &self.elsewhere {
            Elsewhere::Constant(value) => Some(value),
            Elsewhere::Computed(_) => None,
        }
    }
}

/// The other side of `parameter = …`.
fn compared_with<'a>(condition: &'a Term, parameter: &str) -> Option<&'a Term> {
    match condition.as_apply()? {
        ("=", [left, right]) if left.as_symbol() == Some(parameter) => Some(right),
        ("=", [left, right]) if right.as_symbol() == Some(parameter) => Some(left),
        _ => None,
    }
}

impl Evaluator<'_> {
    /// `None` if the value is no array.
    pub fn table(&mut self, mut array: &Term) -> Refusable<Option<Table>> {
        let mut found = Vec::new();
        while let Some(("store" | "Store", [older, index, value])) = array.as_apply() {
            self.budget.spend(1)?;
            found.push((index.clone(), value.clone()));
            array = older;
        }
        let elsewhere = match (&**array, array.as_apply()) {
            (_, Some(("const", [value]) | ("K", [_, value]))) => Elsewhere::Constant(value.clone()),
            (Node::Lambda(lambda), _) if lambda.parameters.len() == 1 => {
                self.cases(lambda, &mut found)?
            }
            _ => return Ok(None),
        };
        let mut table = Table {
            entries: Vec::new(),
            positions: FxHashMap::default(),
            elsewhere,
        };
        for (index, value) in found {
            // An outer `store` or an earlier case hides the others for its index.
            if let Entry::Vacant(position) = table.positions.entry(self.key(&index)?) {
                position.insert(table.entries.len());
                table.entries.push((index, value));
            }
        }
        Ok(Some(table))
    }

    pub fn select(&mut self, table: &Table, index: &Term) -> Refusable<Term> {
        if let Some(&at) = table.positions.get(&self.key(index)?) {
            return Ok(table.entries[at].1.clone());
        }
        match &table.elsewhere {
            Elsewhere::Constant(value) => Ok(value.clone()),
            Elsewhere::Computed(function) => self.call(function, std::slice::from_ref(index)),
        }
    }

    /// Adds to `found` the cases of a function that test for one index, and gives what is left.
    fn cases(&mut self, lambda: &Lambda, found: &mut Vec<(Term, Term)>) -> Refusable<Elsewhere> {
        let parameter = &*lambda.parameters[0].0;
        let scope = &lambda.scope;
        let mut body = &lambda.body;
        while let Some(("ite", [condition, then, otherwise])) = body.as_apply()
            && let Some(index) = compared_with(condition, parameter)
            && !self.mentions(&[index, then], parameter)?
        {
            found.push((self.eval(index, scope)?, self.eval(then, scope)?));
            body = otherwise;
        }
        // A set is printed as `(or (= i 4) (= i 5))`.
        let alternatives = if let Some(("or", all)) = body.as_apply() {
            all
        } else {
            std::slice::from_ref(body)
        };
        let members: Option<Vec<_>> = alternatives
            .iter()
            .map(|test| compared_with(test, parameter))
            .collect();
        if let Some(members) = members
            && !self.mentions(&members, parameter)?
        {
            for member in members {
                found.push((self.eval(member, scope)?, Node::Bool(true).into()));
            }
            return Ok(Elsewhere::Constant(Node::Bool(false).into()));
        }
        if self.mentions(&[body], parameter)? {
            let rest = Lambda {
                body: body.clone(),
                ..lambda.clone()
            };
            return Ok(Elsewhere::Computed(Node::Lambda(rest).into()));
        }
        Ok(Elsewhere::Constant(self.eval(body, scope)?))
    }

    fn mentions(&mut self, terms: &[&Term], name: &str) -> Refusable<bool> {
        let mut pending = terms.to_vec();
        self.budget.spend(pending.len())?;
        while let Some(term) = pending.pop() {
            if term.as_apply().is_some_and(|(applied, _)| applied == name) {
                return Ok(true);
            }
            let children = term.children();
            self.budget.spend(children.len())?;
            pending.extend(children);
        }
        Ok(false)
    }
}
