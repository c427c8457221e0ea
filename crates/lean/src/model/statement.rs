//! Writes the theorems: their variables, hypotheses and conclusions.

use super::claims::only_term;
use super::effects::not_finite;
use super::flow::{Kind, Term};
use super::forms::has_reals;
use super::phrase::{Level, Phrase};
use super::recursion::parameters_of;
use super::theory::Outline;
use super::writer::{Site, Writer};
use twinfuzz_ir::{Op, Type};
use twinfuzz_side::Unsupported;

pub struct Statement {
    /// The binder of the field, if floats stand for one.
    pub field: String,
    pub binders: String,
    /// The input's parts, with their types.
    pub variables: Vec<(String, Type)>,
    pub hypotheses: Vec<Phrase>,
    /// Each theorem's name and conclusion.
    pub theorems: Vec<(String, Phrase)>,
    /// The definitions that these rest on, beside the sides'.
    pub definitions: Vec<String>,
    /// How each side ends, with the type of that.
    pub runs: Vec<(Phrase, Type)>,
}

impl Writer<'_> {
    /// Writes a term that `make` builds from the outcome of one of the outline's functions. A
    /// function that is not one term gets a definition.
    fn phrase(
        &mut self,
        name: &str,
        site: &Site,
        make: impl Fn(Term) -> Term,
    ) -> Result<Phrase, Unsupported> {
        let function = self.function(name);
        let flat = self.prepare(function, site)?;
        let term = match only_term(function, &flat.body, self.effects) {
            Some(term) => term,
            None => {
                self.require(name, site)?;
                let read = |local: usize| {
                    Term::new(Kind::Local(local), [], function.locals[local].ty.clone())
                };
                let arguments = Vec::from_iter(parameters_of(function).into_iter().map(read));
                Term::new(
                    Kind::Call(name.into()),
                    arguments,
                    self.effects.outcome(function),
                )
            }
        };
        let (term, terms) = (make(term), self.bodies(function, &flat).0.terms);
        Ok(if term.ty == Type::Bool {
            terms.proposition(&term)
        } else {
            terms.typed(&term)
        })
    }

    pub fn statement(&mut self, outline: &Outline, site: &Site) -> Result<Statement, Unsupported> {
        let holds = |mut test: Term| match test.kind {
            _ if test.ty == Type::Bool => test,
            Kind::Variant(Type::OK) => test.operands.remove(0),
            _ => {
                let yes = Term::new(Kind::Variant(Type::OK), [Term::bool(true)], test.ty.clone());
                Term::apply(Op::Equal, [test, yes], Type::Bool)
            }
        };
        let mut hypotheses = Vec::new();
        for name in &outline.hypotheses {
            hypotheses.push(self.phrase(name, site, holds)?);
        }
        let mut theorems = Vec::new();
        for (theorem, name) in &outline.theorems {
            theorems.push((theorem.clone(), self.phrase(name, site, holds)?));
        }
        for run in &outline.runs {
            if let (Some(finite), Some((_, conclusion))) =
                (self.stays_finite(run, site)?, theorems.first_mut())
            {
                *conclusion = conclusion.infix("∧", Level::And, &finite);
            }
        }
        // Without a port, nothing is left to agree.
        if theorems.len() > 1 && theorems[0].1.to_string() == "true" {
            theorems.remove(0);
        }
        let definitions = self.modules[""]
            .definitions
            .iter()
            .map(|it| it.text.clone())
            .collect();
        let mut runs = Vec::new();
        for run in &outline.runs {
            let ty = self.effects.outcome(self.function(run));
            // A boolean result is wanted as a `Bool`, and not as a proposition.
            let wrapped = |it: Term| Term::new(Kind::Make, [it], Type::Tuple(vec![ty.clone()]));
            runs.push((self.phrase(run, site, wrapped)?, ty));
        }

        let function = self.function(&outline.runs[0]);
        let flat = self.prepare(function, site)?;
        let (bodies, parameters) = (self.bodies(function, &flat).0, parameters_of(function));
        let variable = |&it: &usize| (bodies.name(it).to_string(), function.locals[it].ty.clone());
        let variables = Vec::from_iter(parameters.iter().map(variable));
        let phrases = hypotheses
            .iter()
            .chain(theorems.iter().map(|it| &it.1))
            .chain(runs.iter().map(|it| &it.0));
        let is_generic = phrases
            .into_iter()
            .any(|it| it.to_string().contains("(α := α)"))
            || variables.iter().any(|it| has_reals(&it.1));
        Ok(Statement {
            field: bodies.field_binders(is_generic),
            binders: bodies.binders(&parameters),
            variables,
            hypotheses,
            theorems,
            definitions,
            runs,
        })
    }

    /// That a side does not divide a real by zero, where the claim would catch that failure.
    fn stays_finite(&mut self, run: &str, site: &Site) -> Result<Option<Phrase>, Unsupported> {
        let effects = self.effects;
        let Some(index) = effects.index_of(&not_finite()) else {
            return Ok(None);
        };
        self.prepare(self.function(run), site)?;
        if !self.unsafe_dividers.contains(run) || effects.can_fail(run) {
            return Ok(None);
        }
        let test = |mut ending: Term| {
            if let Type::Tuple(_) = ending.ty {
                ending = ending.part(0);
            }
            let failure = Term::new(Kind::Variant(index), [], effects.failure_type.clone());
            let failed = Term::new(Kind::Variant(Type::ERR), [failure], ending.ty.clone());
            Term::apply(Op::NotEqual, [ending, failed], Type::Bool)
        };
        self.phrase(run, site, test).map(Some)
    }
}

impl Statement {
    /// The name of the hypothesis that has this index.
    pub fn hypothesis(&self, index: usize) -> String {
        let mut name = format!("h{}", index + 1);
        while self.variables.iter().any(|it| it.0 == name) {
            name.push('\'');
        }
        name
    }

    /// A theorem up to its proof.
    pub fn theorem(&self, name: &str, conclusion: &Phrase) -> String {
        let mut text = format!("theorem {name}{}{}", self.field, self.binders);
        for (index, hypothesis) in self.hypotheses.iter().enumerate() {
            text += &format!("\n    ({} : {hypothesis})", self.hypothesis(index));
        }
        format!("{text} :\n    {conclusion} := by")
    }
}
