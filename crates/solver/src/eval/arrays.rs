//! Arrays and functions of one argument as tables, so that reading n elements takes n steps and not n².

use super::Evaluator;
use crate::limits::Refusable;
use crate::term::{Lambda, Node, Term};
use rustc_hash::FxHashMap;

pub struct Table {
    /// The indices that the model singles out, each once, with their values.
    pub entries: Vec<(Term, Term)>,
    positions: FxHashMap<String, usize>,
    /// The value at every other index; a `Lambda` if `computed`.
    rest: Term,
    computed: bool,
}

impl Table {
    pub fn default_value(&self) -> Option<&Term> {
        (!self.computed).then_some(&self.rest)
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
        let (rest, computed) = match (&**array, array.as_apply()) {
            (_, Some(("const", [value]) | ("K", [_, value]))) => (value.clone(), false),
            (Node::Lambda(lambda), _) if lambda.parameters.len() == 1 => {
                self.cases(lambda, &mut found)?
            }
            _ => return Ok(None),
        };
        let mut table = Table {
            entries: Vec::new(),
            positions: FxHashMap::default(),
            rest,
            computed,
        };
        for (index, value) in found {
            if *table
                .positions
                .entry(self.key(&index)?)
                .or_insert(table.entries.len())
                == table.entries.len()
            {
                table.entries.push((index, value));
            }
        }
        Ok(Some(table))
    }

    pub fn select(&mut self, table: &Table, index: &Term) -> Refusable<Term> {
        match table.positions.get(&self.key(index)?) {
            Some(&at) => Ok(table.entries[at].1.clone()),
            None if table.computed => self.call(&table.rest, std::slice::from_ref(index)),
            None => Ok(table.rest.clone()),
        }
    }

    /// Moves the cases that test for one index to `found`. Gives what is left, and whether it needs the index.
    fn cases(&mut self, lambda: &Lambda, found: &mut Vec<(Term, Term)>) -> Refusable<(Term, bool)> {
        let (parameter, scope, mut body) = (&*lambda.parameters[0].0, &lambda.scope, &lambda.body);
        while let Some(("ite", [condition, then, otherwise])) = body.as_apply()
            && let Some(index) = compared_with(condition, parameter)
            && !self.mentions(&[index, then], parameter)?
        {
            found.push((self.eval(index, scope)?, self.eval(then, scope)?));
            body = otherwise;
        }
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
            return Ok((Node::Bool(false).into(), false));
        }
        if self.mentions(&[body], parameter)? {
            return Ok((
                Node::Lambda(Lambda {
                    body: body.clone(),
                    ..lambda.clone()
                })
                .into(),
                true,
            ));
        }
        Ok((self.eval(body, scope)?, false))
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
