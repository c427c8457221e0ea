//! Builds an input of the domain from a model, and records every guess on the way.
//!
//! First `names` sorts the model's variables into a tree of slots that mirrors the input:
//! `order.qty` goes to the field `qty` of the parameter `order`. Then a [`Binder`] walks the
//! domain's shape along that tree (`slots`). Where a slot has a variable, its value is evaluated
//! and read as that part's shape asks (`numbers`, `collections`, `constructors`). A part that the
//! model leaves free gets its simplest value.
//!
//! A method that gives `Refusable<Option<Value>>` gives `None` if the term has the wrong form for
//! it, so that another reading can be tried.

mod collections;
mod constructors;
mod names;
mod numbers;
mod slots;
mod spelling;

pub use names::NameMap;

use crate::answer::Variable;
use crate::entry::Candidate;
use crate::eval::Evaluator;
use crate::limits::{Budget, Refusable, refuse};
use crate::term::{Node, TUPLE, Term};
use names::Slot;
use num_bigint::BigInt;
use numbers::Rounding;
use spelling::{constructs, is_none, is_option_or_variant, newtype_content, some_content};
use twinfuzz_value::{Misfit, Shape, Value, excerpt};
use twinfuzz_wire::MAX_DEPTH;

/// A long list would repeat a note for each element, so one model gets no more than these.
const MAX_NOTES: usize = 20;
const STEPS_TO_MATCH_A_NAME: usize = 8;
const STEPS_TO_FIND_A_DEFAULT: usize = 8;

/// How the models of one file are turned into inputs.
pub struct Binding<'a> {
    pub domain: &'a Shape,
    pub names: &'a NameMap<'a>,
    pub scale: Option<&'a BigInt>,
    /// Whether the terms come from JSON. There a string of digits may be a number, and a key that
    /// matches nothing is always worth a note.
    pub reads_json: bool,
}

impl Binding<'_> {
    /// Binds the variables of a model, whose definitions may refer to each other.
    pub fn model(&self, variables: &[Variable], budget: &mut Budget) -> Refusable<Candidate> {
        self.candidate(variables, variables, budget)
    }

    /// Binds one printed value: a structure with the parameters as its fields, a tuple of them, or
    /// the only one.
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

    /// Binds `variables` with each real as its nearest float, and then again for each other way to
    /// round them.
    fn candidate(
        &self,
        variables: &[Variable],
        definitions: &[Variable],
        budget: &mut Budget,
    ) -> Refusable<Candidate> {
        budget.spend(STEPS_TO_MATCH_A_NAME * variables.len())?;
        let (root, unmatched) = self.names.assign(variables);
        if root.parts.is_empty() && !self.parameters().is_empty() {
            return refuse(format!(
                "the model binds no parameter: it has {}, and the function takes {}; name its \
                 variables after the parameters, or map them with `[solver] variables` in the \
                 manifest",
                listed(&unmatched),
                listed(self.parameters()),
            ));
        }
        let mut attempt =
            |rounding| self.attempt(&root, Evaluator::new(definitions, budget), rounding);
        let (mut candidate, two_sided_reals) = attempt(Rounding::Nearest)?;
        for rounding in Rounding::others(two_sided_reals) {
            let neighbour = match attempt(rounding) {
                Ok((other, _)) => other.input,
                Err(misfit) => {
                    let note =
                        format!("Not every float beside the rounded reals was tried: {misfit}.");
                    candidate.notes.push(note);
                    break;
                }
            };
            if neighbour != candidate.input && !candidate.neighbours.contains(&neighbour) {
                candidate.neighbours.push(neighbour);
            }
        }
        // Models are full of helper variables. They matter only if one may be a misspelt parameter.
        if (self.reads_json || !candidate.defaulted.is_empty()) && !unmatched.is_empty() {
            let note = format!("No parameter matches the model's {}.", listed(&unmatched));
            candidate.notes.push(note);
        }
        Ok(candidate)
    }

    /// Binds the input with one way of rounding. Also gives the count of its two-sided reals.
    fn attempt(
        &self,
        root: &Slot,
        evaluator: Evaluator,
        rounding: Rounding,
    ) -> Refusable<(Candidate, usize)> {
        let mut binder = Binder {
            evaluator,
            scale: self.scale.cloned(),
            reads_json: self.reads_json,
            rounding,
            two_sided_reals: 0,
            path: Vec::new(),
            candidate: Candidate::default(),
        };
        binder.candidate.input = binder.slot(self.domain, Some(root))?;
        Ok((binder.candidate, binder.two_sided_reals))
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

/// One step of a path into the input.
enum Step {
    Field(String),
    Index(usize),
}

/// The state of one walk over the domain's shape.
struct Binder<'a> {
    evaluator: Evaluator<'a>,
    scale: Option<BigInt>,
    reads_json: bool,
    rounding: Rounding,
    /// How many reals so far lie between two floats that are both in the domain.
    two_sided_reals: usize,
    /// The path to the part that is being bound.
    path: Vec<Step>,
    /// Collects the guesses.
    candidate: Candidate,
}

impl Binder<'_> {
    /// Runs `bind` one step further into the input, and adds that step to the path of its refusal.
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

    /// Runs `bind` without the scale, which applies to neither lengths nor bytes.
    fn unscaled<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let scale = self.scale.take();
        let bound = bind(self);
        self.scale = scale;
        bound
    }

    /// The current path, as `orders[1].qty`.
    fn here(&self) -> String {
        let steps = self.path.iter().map(|step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Index(index) => format!("[{index}]"),
        });
        steps.collect::<String>().trim_start_matches('.').to_owned()
    }

    /// Adds a sentence that begins with the current path and goes on with `what`.
    fn note(&mut self, what: &str) {
        if self.candidate.notes.len() < MAX_NOTES {
            self.candidate
                .notes
                .push(format!("`{}` {what}.", self.here()));
        }
    }

    /// The value for a part that the model leaves free.
    fn defaulted(&mut self, shape: &Shape) -> Refusable<Value> {
        let Some(value) = shape.simplest() else {
            return refuse("the model leaves it free, and it has no simplest value");
        };
        self.evaluator
            .budget
            .spend(STEPS_TO_FIND_A_DEFAULT + self.path.len() + value.size())?;
        self.candidate.defaulted.push(self.here());
        Ok(value)
    }

    /// Binds an evaluated term. This deals with options, on either side: a model may wrap a
    /// required parameter in one, or give an optional one bare.
    fn term(&mut self, shape: &Shape, term: &Term) -> Refusable<Value> {
        let shape = shape.resolved();
        match shape {
            // An option, or an enum with such a variant, takes `none` itself.
            Shape::Omittable(inner) if is_none(inner, term) && !constructs(inner, term) => {
                Ok(Value::Absent)
            }
            Shape::Omittable(inner) => self.term(inner, term),
            Shape::Option(inner) => self.option(inner, term),
            Shape::Unit if term.as_symbol().is_some() => Ok(Value::Null),
            _ if is_none(shape, term) && !constructs(shape, term) => Err(Misfit::domain(format!(
                "the model has {term}, but it is not optional"
            ))),
            _ => match some_content(shape, term) {
                Some(content) if !constructs(shape, term) => self.unwrapped(shape, content),
                _ => self.required(shape, term),
            },
        }
    }

    fn option(&mut self, inner: &Shape, term: &Term) -> Refusable<Value> {
        if is_option_or_variant(inner, term) {
            self.note(&format!(
                "is {term} in the model, which may be the option's constructor or a variant; \
                 rename one"
            ));
        }
        if is_none(inner, term) {
            return Ok(Value::Null);
        }
        let content = some_content(inner, term).unwrap_or(term);
        self.term(inner, content).map(Value::some)
    }

    /// Binds the content of a wrapper that the model has and the shape lacks.
    fn unwrapped(&mut self, shape: &Shape, content: &Term) -> Refusable<Value> {
        self.evaluator.budget.spend(1)?;
        self.term(shape, content)
    }

    /// Binds a term that is no option to a shape that is none.
    fn required(&mut self, shape: &Shape, term: &Term) -> Refusable<Value> {
        let admitted = |scalar: Option<Value>| scalar.map(|value| shape.admit(value)).transpose();
        let bound = match (shape, &**term) {
            (Shape::Bool, Node::Bool(flag)) => Some(Value::Bool(*flag)),
            (Shape::Bool, Node::Bits(bit, 1)) => Some(Value::Bool(bit.bit(0))),
            (Shape::Int(range), _) => admitted(self.integer(range, term)?)?,
            (Shape::Float(range), _) => admitted(self.float(*range, term)?)?,
            (Shape::Text(rule), _) => admitted(self.text(rule, term)?)?,
            (Shape::List(..) | Shape::Set(..) | Shape::Bytes(_), _) => {
                self.sequence(shape, term, None)?
            }
            (Shape::Map(entry, length), _) => self.map(entry, *length, term)?,
            (Shape::Tuple(_) | Shape::Record(..), _) => self.product(shape, term)?,
            (Shape::Enum(variants), _) => self.variant(variants, term)?,
            _ => None,
        };
        match (bound, newtype_content(term)) {
            (Some(value), _) => Ok(value),
            (None, Some(content)) => self.unwrapped(shape, content),
            (None, None) => Err(Misfit::expected(shape, &term.to_string())),
        }
    }
}
