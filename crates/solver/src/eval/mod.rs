//! Evaluates a model's terms, until only literals, constructors and functions are left.
//!
//! Solvers do not print values in a normal form: a definition may use `let`, arithmetic and other
//! definitions. `(let ((a 2)) (cons (- a) nil))` becomes `cons(-2, nil)`. A name that is neither
//! defined nor an operator is taken for a constructor.
//!
//! This file has scopes, calls and the booleans. Each other theory has a file of its own.

mod algebraic;
mod arithmetic;
mod arrays;
mod bitvectors;

pub use arrays::Table;

use crate::answer::Variable;
use crate::limits::{Budget, Refusable, per_step, refuse, within_nesting};
use crate::term::{Frame, Lambda, Node, Scope, Term, depth_of};
use algebraic::RootChoice;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use twinfuzz_value::excerpt;

pub struct Evaluator<'a> {
    definitions: FxHashMap<&'a str, &'a Term>,
    /// The value of each definition that has been needed. It is `None` while it is being evaluated,
    /// which is how a definition by itself is noticed.
    values: FxHashMap<&'a str, Option<Term>>,
    /// Every name that a `let` or a call has bound, so that other names skip the walk through the
    /// scopes.
    locals: FxHashSet<Rc<str>>,
    depth: usize,
    pub budget: &'a mut Budget,
}

fn cannot_evaluate<T>(name: &str, arguments: &[Term]) -> Refusable<T> {
    const SHOWN_ARGUMENTS: usize = 3;
    let shown: Vec<_> = arguments
        .iter()
        .take(SHOWN_ARGUMENTS)
        .map(|argument| excerpt(&argument.to_string()))
        .collect();
    refuse(format!(
        "cannot evaluate `{}` of {}; ask the solver with `get-value`",
        excerpt(name),
        shown.join(", ")
    ))
}

impl<'a> Evaluator<'a> {
    /// Terms may refer to `definitions`, in any order.
    pub fn new(definitions: &'a [Variable], budget: &'a mut Budget) -> Self {
        let definitions = definitions
            .iter()
            .map(|variable| (&*variable.name, &variable.value))
            .collect();
        Self {
            definitions,
            values: FxHashMap::default(),
            locals: FxHashSet::default(),
            depth: 0,
            budget,
        }
    }

    /// Evaluates a term outside any scope.
    pub fn value(&mut self, term: &Term) -> Refusable<Term> {
        self.eval(term, &None)
    }

    /// Every level of recursion comes through here, to be counted and bounded.
    fn eval(&mut self, term: &Term, scope: &Scope) -> Refusable<Term> {
        self.budget.spend(1)?;
        within_nesting(self.depth + 1)?;
        self.depth += 1;
        let value = self.reduce(term, scope);
        self.depth -= 1;
        let value = value?;
        within_nesting(value.depth)?;
        Ok(value)
    }

    fn reduce(&mut self, term: &Term, scope: &Scope) -> Refusable<Term> {
        match &**term {
            Node::Apply(name, arguments) => self.application(name, arguments, scope),
            Node::Fields(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, term)| Ok((name.clone(), self.eval(term, scope)?)));
                Ok(Node::Fields(fields.collect::<Refusable<_>>()?).into())
            }
            Node::Let(bindings, body) => {
                let values = bindings
                    .iter()
                    .map(|(name, term)| Ok((name.clone(), self.eval(term, scope)?)));
                let values = values.collect::<Refusable<_>>()?;
                self.eval_with(values, body, scope)
            }
            Node::Lambda(lambda) => Ok(Node::Lambda(Lambda {
                scope: scope.clone(),
                ..lambda.clone()
            })
            .into()),
            Node::Unreadable(reason) => refuse(reason),
            _ => Ok(term.clone()),
        }
    }

    /// Evaluates `body` in a new scope that binds `values`.
    fn eval_with(
        &mut self,
        values: FxHashMap<Rc<str>, Term>,
        body: &Term,
        outer: &Scope,
    ) -> Refusable<Term> {
        let hashing = values
            .keys()
            .map(|name| name.len() / per_step::HASHED_BYTES);
        self.budget.spend(hashing.sum())?;
        self.locals.extend(values.keys().cloned());
        let depths = values.values().map(|value| value.depth);
        let depth = 1 + depths.fold(depth_of(outer), usize::max);
        within_nesting(depth)?;
        let frame = Frame {
            values,
            outer: outer.clone(),
            depth,
        };
        self.eval(body, &Some(Rc::new(frame)))
    }

    /// Evaluates the arguments and then applies `name`, except in the forms that must not evaluate
    /// them all.
    fn application(
        &mut self,
        name: &Rc<str>,
        arguments: &[Term],
        scope: &Scope,
    ) -> Refusable<Term> {
        self.budget.spend(name.len() / per_step::HASHED_BYTES)?;
        match (&**name, arguments) {
            ("ite", [condition, then, otherwise]) => {
                let condition = self.eval(condition, scope)?;
                let Node::Bool(holds) = *condition else {
                    return cannot_evaluate(name, &[condition]);
                };
                self.eval(if holds { then } else { otherwise }, scope)
            }
            ("root-obj", [polynomial, ordinal]) => {
                let ordinal = self.eval(ordinal, scope)?;
                self.root(polynomial, &ordinal, RootChoice::Ordinal)
            }
            ("root-above", [polynomial, bound]) => {
                let bound = self.eval(bound, scope)?;
                self.root(polynomial, &bound, RootChoice::FirstAbove)
            }
            _ => {
                let mut values = Vec::with_capacity(arguments.len());
                for argument in arguments {
                    values.push(self.eval(argument, scope)?);
                }
                self.apply(name, values, scope)
            }
        }
    }

    fn apply(&mut self, name: &Rc<str>, arguments: Vec<Term>, scope: &Scope) -> Refusable<Term> {
        let computed = match self.look_up(name, !arguments.is_empty(), scope)? {
            Some(value) if arguments.is_empty() => Some(value),
            Some(function) => Some(self.call(&function, &arguments)?),
            None if arguments.is_empty() => None,
            None => self.builtin(name, &arguments)?,
        };
        Ok(computed.unwrap_or_else(|| Node::Apply(name.clone(), arguments).into()))
    }

    /// The value of a local name or of a definition of the model. `None` if `name` is neither.
    fn look_up(&mut self, name: &str, is_applied: bool, scope: &Scope) -> Refusable<Option<Term>> {
        if self.locals.contains(name) {
            for frame in std::iter::successors(scope.as_ref(), |frame| frame.outer.as_ref()) {
                self.budget.spend(1 + name.len() / per_step::HASHED_BYTES)?;
                if let Some(value) = frame.values.get(name) {
                    return Ok(Some(value.clone()));
                }
            }
        }
        let Some((&name, &term)) = self.definitions.get_key_value(name) else {
            return Ok(None);
        };
        // A variable may have the name of its own constructor, as in `pair = pair(1, 2)`.
        let is_callable =
            matches!(**term, Node::Lambda(_)) || matches!(term.as_apply(), Some(("store", _)));
        if is_applied && !is_callable {
            return Ok(None);
        }
        match self.values.get(name) {
            Some(Some(value)) => return Ok(Some(value.clone())),
            Some(None) => return refuse(format!("`{}` is defined by itself", excerpt(name))),
            None => self.values.insert(name, None),
        };
        let value = self.value(term)?;
        self.values.insert(name, Some(value.clone()));
        Ok(Some(value))
    }

    /// Calls a function, or selects from an array.
    fn call(&mut self, function: &Term, arguments: &[Term]) -> Refusable<Term> {
        match (&**function, arguments) {
            (Node::Lambda(lambda), _) if lambda.parameters.len() == arguments.len() => {
                let mut values = FxHashMap::default();
                for ((name, width), argument) in lambda.parameters.iter().zip(arguments) {
                    // `bind` selects with integers, also from an array indexed by bit-vectors.
                    let value = match (width, argument.as_integer()) {
                        (Some(width), Some(number)) => bitvectors::wrapped(number, *width),
                        _ => argument.clone(),
                    };
                    values.insert(name.clone(), value);
                }
                self.eval_with(values, &lambda.body, &lambda.scope)
            }
            (Node::Apply(..), [index]) => match self.table(function)? {
                Some(table) => self.select(&table, index),
                None => refuse(format!("{} is no array", excerpt(&function.to_string()))),
            },
            _ => refuse(format!(
                "{} does not take {} arguments",
                excerpt(&function.to_string()),
                arguments.len()
            )),
        }
    }

    /// Applies an operator of SMT-LIB to one or more arguments. `None` if `name` is no operator
    /// that we know, and so a constructor.
    fn builtin(&mut self, name: &str, arguments: &[Term]) -> Refusable<Option<Term>> {
        let flags: Option<Vec<bool>> = arguments.iter().map(Term::as_bool).collect();
        let holds = match (name, flags.as_deref()) {
            ("select", _) if arguments.len() > 1 => {
                return self.call(&arguments[0], &arguments[1..]).map(Some);
            }
            ("=" | "distinct", _) => {
                let keys = arguments
                    .iter()
                    .map(|term| self.key(term))
                    .collect::<Refusable<FxHashSet<_>>>()?;
                keys.len() == if name == "=" { 1 } else { arguments.len() }
            }
            ("not", Some([flag])) => !flag,
            ("and", Some(flags)) => !flags.contains(&false),
            ("or", Some(flags)) => flags.contains(&true),
            ("xor", Some(flags)) => flags.iter().fold(false, |odd, flag| odd != *flag),
            ("=>", Some([premises @ .., conclusion])) => premises.contains(&false) || *conclusion,
            _ if matches!(*arguments[arguments.len() - 1], Node::Bits(..)) => {
                return self.bitvector(name, arguments);
            }
            _ => return self.arithmetic(name, arguments),
        };
        Ok(Some(Node::Bool(holds).into()))
    }

    /// Text that two values share only if they are equal. A bit-vector has the key of its number.
    fn key(&mut self, value: &Term) -> Refusable<String> {
        let mut key = String::new();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            let part = match &**value {
                Node::Bits(number, _) => format!("{number:x}/1"),
                Node::Number(number, _) => format!("{:x}/{:x}", number.numer(), number.denom()),
                Node::Text(codes) => format!("{codes:?}"),
                Node::Bool(_) | Node::Float(_) => value.to_string(),
                Node::Apply(name, arguments) => {
                    pending.extend(arguments);
                    format!("{name:?}{}", arguments.len())
                }
                _ => return cannot_evaluate("=", std::slice::from_ref(value)),
            };
            self.budget.spend(1 + part.len() / per_step::COPIED_CHARS)?;
            key.extend([&*part, " "]);
        }
        Ok(key)
    }
}
