//! [`Models`]: the models of a pair's sides, joined in one program with the claim about them.

use super::claim::ClaimWriter;
use super::data::{datum_of, value_of};
use super::runs::SideRun;
use super::types::{given_types, parameter_shapes, type_of};
use super::writer::Writer;
use super::{CLAIM, PREFIXES, RUNS};
use crate::pair::Pair;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_ir::{Datum, Expr, Local, Program, Type};
use twinfuzz_side::{BuildContext, LoweringJob, Root, Unsupported};
use twinfuzz_value::{Outcome, Value};

/// The model of upstream, and then that of the port if there is one.
pub type Lowered = Result<Vec<Program>, Unsupported>;

pub struct Models<'a> {
    pub pair: &'a Pair,
    /// Each side's model as it was lowered, without its prefix.
    pub sides: Vec<Program>,
    /// Both models with their [`PREFIXES`], the manifest's expressions, and the functions that
    /// [`crate::proof`] lists. What the claim cannot express is an `Unknown` in it.
    pub program: Program,
    /// The domain's parameters, which each of those functions takes.
    pub parameters: Vec<Local>,
    /// Whether the claim may be false where the oracle finds no difference.
    pub is_stricter: bool,
    /// Whether `in_domain` may hold of an input that is outside the domain.
    pub is_wider: bool,
    pub(super) runs: Vec<SideRun<'a>>,
}

/// The function that a pair calls on one side.
pub struct Entry<'a> {
    function: &'a str,
    given: Vec<Option<Type>>,
}

impl<'a> Entry<'a> {
    pub fn of(pair: &'a Pair, side: usize) -> Self {
        let mut given = given_types(pair);
        if let Some(signature) = pair.sides().nth(side).and_then(|it| it.signature.as_ref()) {
            given.truncate(signature.parameters.len());
        }
        let function = pair.function_of(side);
        Self { function, given }
    }

    pub fn root(&self) -> Root<'_> {
        Root::Target {
            function: self.function,
            given: &self.given,
        }
    }
}

/// Translates the sides of each pair. The members of one module are translated together.
pub fn lower(pairs: &[&Pair], context: &BuildContext) -> Vec<Result<Lowered>> {
    let mut all = Vec::new();
    for members in pairs.chunk_by(|a, b| a.shares_builds_with(b)) {
        let functions = Vec::from_iter(members.iter().copied().filter(|it| it.object.is_none()));
        let mut lowered = lower_functions(&functions, context).map(Vec::into_iter);
        for member in members {
            all.push(match &mut lowered {
                _ if member.object.is_some() => Ok(Err(unsupported("a class".into()))),
                Ok(lowered) => Ok(lowered.next().expect("each function has been lowered")),
                Err(error) => Err(error.clone()),
            });
        }
    }
    all
}

fn lower_functions(pairs: &[&Pair], context: &BuildContext) -> Result<Vec<Lowered>> {
    let mut all = vec![Ok(Vec::new()); pairs.len()];
    let Some(first) = pairs.first() else {
        return Ok(all);
    };
    let step = Progress::Step("translating the sides".into());
    context.control.report(step);
    for side in 0..first.sides().count() {
        let entries = Vec::from_iter(pairs.iter().map(|pair| Entry::of(pair, side)));
        let jobs = Vec::from_iter(entries.iter().map(|it| LoweringJob {
            root: it.root(),
            mutant: None,
        }));
        let programs = first.lower(side, &jobs, context)?;
        if programs.len() != jobs.len() {
            return Err(Error::Bug("a function went untranslated".into()));
        }
        for (lowered, program) in all.iter_mut().zip(programs) {
            match (&mut *lowered, program) {
                (Ok(earlier), Ok(program)) => earlier.push(program),
                (Ok(_), Err(unsupported)) => *lowered = Err(unsupported),
                (Err(_), _) => {}
            }
        }
    }
    Ok(all)
}

fn unsupported(reason: String) -> Unsupported {
    Unsupported {
        reason,
        file: None,
        line: None,
    }
}

impl<'a> Models<'a> {
    pub fn of(pair: &'a Pair, context: &BuildContext) -> Result<Result<Self, Unsupported>> {
        Self::join(pair, lower(&[pair], context).swap_remove(0)?, context)
    }

    pub fn join(
        pair: &'a Pair,
        lowered: Lowered,
        context: &BuildContext,
    ) -> Result<Result<Self, Unsupported>> {
        let named = pair.parameters().iter().zip(parameter_shapes(pair));
        let parameters = Vec::from_iter(named.map(|(name, shape)| Local {
            name: name.clone(),
            ty: type_of(shape),
        }));
        let (sides, runs) = match lowered.and_then(|it| Self::runs(pair, it, &parameters)) {
            Ok(both) => both,
            Err(unsupported) => return Ok(Err(unsupported)),
        };
        let writer = ClaimWriter::new(pair, context, &parameters, &runs);
        let program = writer.write()?;
        tracing::trace!(%program, "wrote the claim");
        if let Err(problem) = program.check() {
            tracing::debug!(%program, problem, "the claim is not well formed");
            let reason = format!("a pair whose claim twinfuzz writes wrongly ({problem})");
            return Ok(Err(unsupported(reason)));
        }
        let (is_stricter, is_wider) = (writer.is_stricter.get(), writer.is_wider.get());
        Ok(Ok(Self {
            pair,
            sides,
            program,
            parameters,
            is_stricter,
            is_wider,
            runs,
        }))
    }

    fn runs(
        pair: &'a Pair,
        sides: Vec<Program>,
        parameters: &[Local],
    ) -> Result<(Vec<Program>, Vec<SideRun<'a>>), Unsupported> {
        let is_opaque = |it: &&Local| it.ty.contains(&|it| matches!(it, Type::Opaque(_)));
        if let Some(parameter) = parameters.iter().find(is_opaque) {
            let entry = sides[0].entry_function();
            return Err(Unsupported {
                reason: format!("the recursive type of `{}`", parameter.name),
                file: entry.file.clone(),
                line: entry.at.map(|it| it.line),
            });
        }
        let mut runs = Vec::new();
        for (at, (side, model)) in pair.sides().zip(&sides).enumerate() {
            let model = model.clone().prefixed(PREFIXES[at]);
            runs.push(SideRun::new(RUNS[at], pair, side, model, parameters)?);
        }
        Ok((sides, runs))
    }

    /// The same program with another claim, which `writer` has written.
    pub(super) fn claiming(&self, writer: Writer, claim: Expr) -> Program {
        let mut program = self.program.clone();
        program.functions.retain(|it| it.name != CLAIM);
        program.functions.push(writer.finish(CLAIM, claim));
        program
    }

    /// The arguments that the claim's functions take for an input of the domain.
    pub fn arguments_of(&self, input: &Value) -> Option<Vec<Datum>> {
        Some(datum_of(input, &self.pair.domain)?.children().to_vec())
    }

    /// The input that has these arguments, if the domain's shape holds it.
    pub fn input_of(&self, arguments: Vec<Datum>) -> Option<Value> {
        let domain = &self.pair.domain;
        value_of(&Datum::Parts(arguments), domain).filter(|input| domain.contains(input))
    }

    /// The outcome that a side should have, given the result of its function in [`RUNS`].
    pub fn outcome_of(&self, side: usize, result: &Datum) -> Option<Outcome> {
        self.runs[side].outcome_of(result, self.pair.parameters())
    }
}
