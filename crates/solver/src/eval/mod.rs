//! Reduces a model's terms to literals, constructors and functions.

mod algebraic;
mod arithmetic;
mod arrays;
mod bitvectors;

pub use arrays::Table;

use crate::answer::Variable;
use crate::limits::{Budget, Refusable, refuse, within_nesting};
use crate::term::{Frame, Lambda, Node, Scope, Term, depth_of};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use twinfuzz_value::excerpt;

pub struct Evaluator<'a> {
    definitions: FxHashMap<&'a str, &'a Term>,
    /// Each definition is evaluated once. `None` while that is under way.
    values: FxHashMap<&'a str, Option<Term>>,
    /// Every name that a `let` or a call has bound, so that other names skip the walk through the scopes.
    locals: FxHashSet<Rc<str>>,
    depth: usize,
    pub budget: &'a mut Budget,
}

/// Whether SMT-LIB gives a meaning to this word, which another notation may use for a constructor.
pub fn is_operator(word: &str) -> bool {
    const WORDS: [&str; 19] = [
        "abs",
        "and",
        "concat",
        "const",
        "distinct",
        "div",
        "extract",
        "fp",
        "ite",
        "mod",
        "not",
        "or",
        "rem",
        "select",
        "sign_extend",
        "store",
        "to_int",
        "to_real",
        "xor",
    ];
    WORDS.contains(&word)
}

fn cannot_evaluate<T>(name: &str, arguments: &[Term]) -> Refusable<T> {
    let shown: Vec<_> = arguments
        .iter()
        .take(3)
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

    pub fn value(&mut self, term: &Term) -> Refusable<Term> {
        self.eval(term, &None)
    }

    fn eval(&mut self, term: &Term, scope: &Scope) -> Refusable<Term> {
        self.budget.spend(1)?;
        within_nesting(self.depth + 1)?;
        self.depth += 1;
        let value = self.reduce(term, scope);
        self.depth -= 1;
        value.and_then(|value| within_nesting(value.depth).map(|()| value))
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

    fn eval_with(
        &mut self,
        values: FxHashMap<Rc<str>, Term>,
        body: &Term,
        outer: &Scope,
    ) -> Refusable<Term> {
        self.budget
            .spend(values.keys().map(|name| name.len() / 64).sum())?;
        self.locals.extend(values.keys().cloned());
        let depth = 1 + values
            .values()
            .map(|value| value.depth)
            .fold(depth_of(outer), usize::max);
        within_nesting(depth)?;
        self.eval(
            body,
            &Some(Rc::new(Frame {
                values,
                outer: outer.clone(),
                depth,
            })),
        )
    }

    fn application(
        &mut self,
        name: &Rc<str>,
        arguments: &[Term],
        scope: &Scope,
    ) -> Refusable<Term> {
        self.budget.spend(name.len() / 64)?;
        match (&**name, arguments) {
            ("ite", [condition, then, otherwise]) => {
                let condition = self.eval(condition, scope)?;
                let Node::Bool(holds) = *condition else {
                    return cannot_evaluate(name, &[condition]);
                };
                self.eval(if holds { then } else { otherwise }, scope)
            }
            ("root-obj" | "root-above", [polynomial, which]) => {
                let which = self.eval(which, scope)?;
                self.root(polynomial, &which, &**name == "root-obj")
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

    fn look_up(&mut self, name: &str, is_applied: bool, scope: &Scope) -> Refusable<Option<Term>> {
        if self.locals.contains(name) {
            for frame in std::iter::successors(scope.as_ref(), |frame| frame.outer.as_ref()) {
                self.budget.spend(1 + name.len() / 64)?;
                if let Some(value) = frame.values.get(name) {
                    return Ok(Some(value.clone()));
                }
            }
        }
        let Some((&name, &term)) = self.definitions.get_key_value(name) else {
            return Ok(None);
        };
        // A variable may have the name of its own constructor, as in `pair = pair(1, 2)`.
        if is_applied
            && !matches!(**term, Node::Lambda(_))
            && !matches!(term.as_apply(), Some(("store", _)))
        {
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

    fn call(&mut self, function: &Term, arguments: &[Term]) -> Refusable<Term> {
        match (&**function, arguments) {
            (Node::Lambda(lambda), _) if lambda.parameters.len() == arguments.len() => {
                let values =
                    lambda
                        .parameters
                        .iter()
                        .zip(arguments)
                        .map(|((name, width), argument)| {
                            let bits = width
                                .zip(argument.as_integer())
                                .map(|(width, number)| bitvectors::wrapped(number, width));
                            (name.clone(), bits.unwrap_or_else(|| argument.clone()))
                        });
                self.eval_with(values.collect(), &lambda.body, &lambda.scope)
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

    /// `None` if `name` is no function that we know, and so a constructor.
    fn builtin(&mut self, name: &str, arguments: &[Term]) -> Refusable<Option<Term>> {
        let flags = || {
            arguments.iter().map(|term| {
                if let Node::Bool(flag) = **term {
                    Some(flag)
                } else {
                    None
                }
            })
        };
        let holds = match (name, flags().collect::<Option<Vec<_>>>().as_deref()) {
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

    /// Text that two values share only if they are equal.
    fn key(&mut self, value: &Term) -> Refusable<String> {
        let (mut key, mut pending) = (String::new(), vec![value]);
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
            self.budget.spend(1 + part.len() / 16)?;
            key.extend([&*part, " "]);
        }
        Ok(key)
    }
}
