//! Makes an input from a model, and keeps count of every guess.

mod collections;
mod constructors;
mod names;
mod numbers;
mod slots;

pub use names::Names;

use crate::Candidate;
use crate::answer::Variable;
use crate::eval::Evaluator;
use crate::limits::{Budget, Refusable, refuse};
use crate::term::{Node, TUPLE, Term};
use names::Slot;
use num_bigint::BigInt;
use numbers::Rounding;
use twinfuzz_value::{Misfit, Shape, Value, excerpt};
use twinfuzz_wire::MAX_DEPTH;

pub struct Binding<'a> {
    pub domain: &'a Shape,
    pub names: &'a Names<'a>,
    pub scale: Option<&'a BigInt>,
    /// Whether a string of digits may be a number, and a key that matches nothing is always worth a note.
    pub reads_json: bool,
}

impl Binding<'_> {
    /// A model's definitions may refer to each other.
    pub fn model(&self, variables: &[Variable], budget: &mut Budget) -> Refusable<Candidate> {
        self.candidate(variables, variables, budget)
    }

    /// One printed value: a structure with the parameters as its fields, a tuple of them, or the only one.
    pub fn value(&self, value: &Term, budget: &mut Budget) -> Refusable<Candidate> {
        let variable = |(name, value): (&String, &Term)| Variable {
            name: name.clone(),
            value: value.clone(),
        };
        let parameters = self.parameters();
        let mut variables: Vec<_> = match (&**value, value.as_apply()) {
            (Node::Fields(fields), _) => fields
                .iter()
                .map(|(name, value)| variable((name, value)))
                .collect(),
            (_, Some((name, items)))
                if items.len() == parameters.len() && (name == TUPLE || name.ends_with(".mk")) =>
            {
                parameters.iter().zip(items).map(variable).collect()
            }
            (Node::Unreadable(reason), _) => return refuse(reason),
            _ if parameters.len() == 1 => Vec::new(),
            _ => {
                return refuse(
                    "a lone value names no parameter; print a structure with a field for each",
                );
            }
        };
        if parameters.len() == 1 && self.names.assign(&variables).0.parts.is_empty() {
            variables = vec![variable((&parameters[0], value))];
        }
        self.candidate(&variables, &[], budget)
    }

    fn parameters(&self) -> &[String] {
        if let Shape::Record(of, _) = self.domain {
            &of.fields
        } else {
            &[]
        }
    }

    fn candidate(
        &self,
        variables: &[Variable],
        definitions: &[Variable],
        budget: &mut Budget,
    ) -> Refusable<Candidate> {
        budget.spend(8 * variables.len())?;
        let (root, unmatched) = self.names.assign(variables);
        if root.parts.is_empty() && !self.parameters().is_empty() {
            return refuse(format!(
                "the model binds no parameter: it has {}, and the function takes {}; name its variables after the \
                 parameters, or map them with `[solver] variables` in the manifest",
                listed(&unmatched),
                listed(self.parameters()),
            ));
        }
        let mut attempt =
            |rounding| self.attempt(&root, Evaluator::new(definitions, budget), rounding);
        let (mut candidate, choices) = attempt(Rounding::Nearest)?;
        for rounding in Rounding::others(choices) {
            match attempt(rounding) {
                Ok((other, _))
                    if other.input == candidate.input
                        || candidate.neighbours.contains(&other.input) => {}
                Ok((other, _)) => candidate.neighbours.push(other.input),
                Err(misfit) => {
                    candidate.notes.push(format!(
                        "Not every float beside the rounded reals was tried: {misfit}."
                    ));
                    break;
                }
            }
        }
        if (self.reads_json || !candidate.defaulted.is_empty()) && !unmatched.is_empty() {
            candidate.notes.push(format!(
                "No parameter matches the model's {}.",
                listed(&unmatched)
            ));
        }
        Ok(candidate)
    }

    /// Also gives the number of reals that have a float of the domain on either side.
    fn attempt(
        &self,
        root: &Slot,
        evaluator: Evaluator,
        rounding: Rounding,
    ) -> Refusable<(Candidate, usize)> {
        let found = Candidate::default();
        let mut binder = Binder {
            evaluator,
            scale: self.scale.cloned(),
            reads_json: self.reads_json,
            rounding,
            choices: 0,
            path: Vec::new(),
            found,
        };
        let input = binder.slot(self.domain, Some(root))?;
        Ok((
            Candidate {
                input,
                ..binder.found
            },
            binder.choices,
        ))
    }
}

fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = names
        .iter()
        .take(SHOWN)
        .map(|name| format!("`{}`", excerpt(name.as_ref())))
        .collect();
    match names.len() {
        0 => "no variable".into(),
        1..=SHOWN => shown.join(", "),
        count => format!("{} and {} more", shown.join(", "), count - SHOWN),
    }
}

enum Step {
    Field(String),
    Index(usize),
}

struct Binder<'a> {
    evaluator: Evaluator<'a>,
    scale: Option<BigInt>,
    reads_json: bool,
    rounding: Rounding,
    choices: usize,
    path: Vec<Step>,
    found: Candidate,
}

impl Binder<'_> {
    fn within<T>(
        &mut self,
        step: Step,
        bind: impl FnOnce(&mut Self) -> Refusable<T>,
    ) -> Refusable<T> {
        self.evaluator.budget.spend(1)?;
        if self.path.len() > MAX_DEPTH {
            return refuse(format!(
                "it is nested deeper than the limit of {MAX_DEPTH} levels for an input"
            ));
        }
        self.path.push(step);
        let bound = bind(self);
        match self.path.pop() {
            Some(Step::Field(name)) => bound.map_err(|misfit| misfit.at_field(&name)),
            Some(Step::Index(index)) => bound.map_err(|misfit| misfit.at_index(index)),
            None => bound,
        }
    }

    fn unscaled<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let scale = self.scale.take();
        let bound = bind(self);
        self.scale = scale;
        bound
    }

    fn here(&self) -> String {
        let steps = self.path.iter().map(|step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Index(index) => format!("[{index}]"),
        });
        steps.collect::<String>().trim_start_matches('.').to_owned()
    }

    /// `what` goes on from the path. Long lists would repeat it, so the notes of one model are few.
    fn note(&mut self, what: &str) {
        if self.found.notes.len() < 20 {
            self.found.notes.push(format!("`{}` {what}.", self.here()));
        }
    }

    fn defaulted(&mut self, shape: &Shape) -> Refusable<Value> {
        let Some(value) = shape.simplest() else {
            return refuse("the model leaves it free, and it has no simplest value");
        };
        self.evaluator
            .budget
            .spend(8 + self.path.len() + value.size())?;
        self.found.defaulted.push(self.here());
        Ok(value)
    }

    /// `term` has been evaluated.
    fn term(&mut self, shape: &Shape, term: &Term) -> Refusable<Value> {
        let shape = shape.resolved();
        if let Shape::Option(inner) = shape
            && constructors::is_option_or_variant(inner, term)
        {
            self.note(&format!(
                "is {term} in the model, which may be the option's constructor or a variant; rename one"
            ));
        }
        match shape {
            // An option, or an enum with such a variant, takes `none` itself.
            Shape::Omittable(inner)
                if constructors::is_none(inner, term) && !constructors::claims(inner, term) =>
            {
                Ok(Value::Absent)
            }
            Shape::Omittable(inner) => self.term(inner, term),
            Shape::Option(inner) if constructors::is_none(inner, term) => Ok(Value::Null),
            Shape::Option(inner) => self
                .term(inner, constructors::present(inner, term).unwrap_or(term))
                .map(Value::some),
            Shape::Unit if term.as_symbol().is_some() => Ok(Value::Null),
            _ if constructors::is_none(shape, term) && !constructors::claims(shape, term) => Err(
                Misfit::domain(format!("the model has {term}, but it is not optional")),
            ),
            _ => match constructors::present(shape, term)
                .filter(|_| !constructors::claims(shape, term))
            {
                Some(content) => self
                    .evaluator
                    .budget
                    .spend(1)
                    .and_then(|()| self.term(shape, content)),
                None => self.required(shape, term),
            },
        }
    }

    fn required(&mut self, shape: &Shape, term: &Term) -> Refusable<Value> {
        let bound = match (shape, &**term) {
            (Shape::Bool, Node::Bool(flag)) => Some(Value::Bool(*flag)),
            (Shape::Bool, Node::Bits(bit, 1)) => Some(Value::Bool(bit.bit(0))),
            (Shape::Int(range), _) => self
                .integer(range, term)?
                .map(|value| shape.admit(value))
                .transpose()?,
            (Shape::Float(range), _) => self
                .float(*range, term)?
                .map(|value| shape.admit(value))
                .transpose()?,
            (Shape::Text(rule), _) => self
                .text(rule, term)?
                .map(|value| shape.admit(value))
                .transpose()?,
            (Shape::List(..) | Shape::Set(..) | Shape::Bytes(_), _) => {
                self.sequence(shape, term, None)?
            }
            (Shape::Map(entry, length), _) => self.map(entry, *length, term)?,
            (Shape::Tuple(_) | Shape::Record(..), _) => self.product(shape, term)?,
            (Shape::Enum(variants), _) => self.variant(variants, term)?,
            _ => None,
        };
        match (bound, constructors::newtype_content(term)) {
            (Some(value), _) => Ok(value),
            (None, Some(content)) => self
                .evaluator
                .budget
                .spend(1)
                .and_then(|()| self.term(shape, content)),
            (None, None) => Err(Misfit::expected(shape, &term.to_string())),
        }
    }
}
