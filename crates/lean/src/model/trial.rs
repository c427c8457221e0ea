//! The program that runs the compiled models on inputs, and the integers in which values travel.

use super::effects::{Effects, not_finite};
use super::forms::has_reals;
use super::phrase::Level;
use super::statement::Statement;
use super::terms::decimal;
use super::types::{Declared, enclosed};
use super::writer::Writer;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use std::sync::Arc;
use twinfuzz_ir::{Datum, Failure, Type};
use twinfuzz_side::assistant::Evaluation;

const GUEST: &str = include_str!("../../guest/Trial.lean");
const ONLY_OVER_REALS: &str = "-- over the reals";

pub struct Trial {
    pub source: String,
    /// How many lines answer one input.
    pub answers: usize,
    parameters: Vec<Type>,
    runs: Vec<Run>,
    /// Every failure, and the enums of the theory that stand for some of them.
    failures: Vec<Arc<Failure>>,
    replaced: Vec<(Type, Vec<Arc<Failure>>)>,
}

struct Run {
    /// The type that the theory gives its result.
    ty: Type,
    /// Whether Lean has that inside a result, as it may divide by zero.
    can_fail: bool,
}

fn instance(declared: &Declared) -> String {
    let Declared {
        ty, name, members, ..
    } = declared;
    let cases = match ty.parts() {
        Some(parts) => vec![("mk", parts.len())],
        None => {
            let sizes = ty.variants().into_iter().flatten().map(|it| it.len());
            members.iter().map(String::as_str).zip(sizes).collect()
        }
    };
    let (mut get, mut put) = (String::new(), String::new());
    for (index, (constructor, size)) in cases.iter().enumerate() {
        let fields = Vec::from_iter((0..*size).map(|at| format!(" x{at}")));
        let read = " (← Twinfuzz.Wire.get)".repeat(*size);
        get += &format!("\n    | {index} => return .{constructor}{read}");
        let written = fields.iter().map(|it| format!(" |> Twinfuzz.Wire.put{it}"));
        let (fields, written) = (fields.concat(), String::from_iter(written));
        put += &format!("\n    | .{constructor}{fields} => out.push {index}{written}");
    }
    if cases.is_empty() {
        put += " | _ => out";
    }
    let (field, parameter) = match has_reals(ty) {
        true => (" {α : Type} [OrderedField α] [Twinfuzz.Wire α]", " α"),
        false => ("", ""),
    };
    format!(
        "instance{field} : Twinfuzz.Wire (Model.{name}{parameter}) where\n  \
         get := do\n    match ← Twinfuzz.tag with{get}\n    | _ => return default\n  \
         put value out := match value with{put}\n\n"
    )
}

impl Trial {
    /// `results` has the type of each run in the theory.
    pub fn of(
        writer: &Writer<'_>,
        statement: &Statement,
        results: Vec<(Type, bool)>,
        replaced: Vec<(Type, Vec<Arc<Failure>>)>,
    ) -> Self {
        let Writer { types, effects, .. } = writer;
        let Effects { failures, .. } = effects;
        let is_generic = !statement.field.is_empty();
        let (common, floats) = GUEST.split_once(ONLY_OVER_REALS).unwrap_or((GUEST, ""));
        let mut answer = String::new();
        for (name, ty) in &statement.variables {
            answer += &format!("  let {name} : {} ← Twinfuzz.Wire.get\n", types.spell(ty));
        }
        answer += "  return #[]";
        for (run, ty) in &statement.runs {
            answer += &format!(
                "\n    |> Twinfuzz.Wire.put (β := {}) {}",
                enclosed(types.spell(ty)),
                run.at(Level::Atom)
            );
        }
        let conclusions = Vec::from_iter(statement.theorems.iter().map(|it| it.1.clone()));
        for tests in [&statement.hypotheses, &conclusions] {
            let each = tests
                .iter()
                .map(|it| format!(" && decide {}", it.at(Level::Atom)));
            answer += &format!(
                "\n    |> Twinfuzz.Wire.put (true{})",
                String::from_iter(each)
            );
        }
        let later = &writer.modules[""].definitions[statement.definitions.len()..];
        let later = String::from_iter(later.iter().map(|it| format!("{}\n\n", it.text)));
        let instances = String::from_iter(types.used().into_iter().map(instance));
        let (floats, field, answers) = match is_generic {
            true => (
                floats,
                " (α : Type) [OrderedField α] [Twinfuzz.Wire α]",
                "[Model.answer! Rat, Model.answer! Float]",
            ),
            false => ("", "", "[Model.answer!]"),
        };
        let source = format!(
            "import Statement\n{}\n{common}{floats}\nnamespace Model\n\n{later}{instances}\
             def answer!{field} : Twinfuzz.Source (Array Int) := do\n{answer}\n\nend Model\n\n\
             def main : List String → IO Unit := Twinfuzz.answerAll {answers}\n",
            super::OPTIONS
        );
        Self {
            source: source.replace("(Array Int)", "(_root_.Array Int)"),
            answers: 1 + usize::from(is_generic),
            parameters: statement.variables.iter().map(|it| it.1.clone()).collect(),
            runs: results
                .into_iter()
                .map(|(ty, can_fail)| Run { ty, can_fail })
                .collect(),
            failures: failures.clone(),
            replaced,
        }
    }

    pub fn line_of(&self, input: &[Datum]) -> String {
        let mut numbers = Vec::new();
        for (datum, ty) in input.iter().zip(&self.parameters) {
            encode(datum, ty, &mut numbers);
        }
        Vec::from_iter(numbers.iter().map(ToString::to_string)).join(" ") + "\n"
    }

    /// `None` if the line is garbled.
    pub fn evaluation_of(&self, line: &str) -> Option<Evaluation> {
        let numbers: Option<Vec<BigInt>> =
            line.split_whitespace().map(|it| it.parse().ok()).collect();
        let mut reader = Reader {
            trial: self,
            numbers: numbers?.into_iter(),
            is_finite: true,
        };
        let mut runs = Vec::new();
        for Run { ty, can_fail } in &self.runs {
            reader.is_finite = true;
            let has_failed = *can_fail && reader.index()? == Type::ERR;
            let result = if has_failed {
                reader.failure(&[])?
            } else {
                reader.read(ty)?
            };
            runs.push(reader.is_finite.then_some(result));
        }
        let (is_assumed, is_concluded) = (reader.index()? == 1, reader.index()? == 1);
        reader.numbers.next().is_none().then_some(Evaluation {
            runs,
            is_assumed,
            is_concluded,
        })
    }
}

fn encode(datum: &Datum, ty: &Type, numbers: &mut Vec<BigInt>) {
    let mut types = ty.parts().unwrap_or_default();
    match datum {
        Datum::Bool(flag) => numbers.push(u8::from(*flag).into()),
        Datum::Int(number) => numbers.push(number.clone()),
        Datum::Float(number) => {
            let (above, below) = decimal(*number, ty);
            numbers.extend([above, below, number.to_bits().into()]);
        }
        Datum::Parts(_) => numbers.extend(matches!(ty, Type::Record(_)).then_some(BigInt::ZERO)),
        Datum::Variant(index, _) => {
            numbers.push((*index).into());
            types = ty
                .variants()
                .into_iter()
                .flatten()
                .nth(*index)
                .unwrap_or_default();
        }
        Datum::List(items) => {
            numbers.push(items.len().into());
            types = ty.item().map_or(Vec::new(), |item| vec![item; items.len()]);
        }
    }
    for (child, ty) in datum.children().iter().zip(types) {
        encode(child, ty, numbers);
    }
}

struct Reader<'a> {
    trial: &'a Trial,
    numbers: std::vec::IntoIter<BigInt>,
    /// It is cleared by the failure of a division by zero.
    is_finite: bool,
}

impl Reader<'_> {
    fn index(&mut self) -> Option<usize> {
        self.numbers.next()?.to_usize()
    }

    fn all<'t>(&mut self, types: impl IntoIterator<Item = &'t Type>) -> Option<Vec<Datum>> {
        types.into_iter().map(|it| self.read(it)).collect()
    }

    /// One of all failures, as a variant of the enum for those in `among`.
    fn failure(&mut self, among: &[Arc<Failure>]) -> Option<Datum> {
        let failure = self.trial.failures.get(self.index()?)?;
        let fields = self.all(failure.fields.iter().map(|it| &it.ty))?;
        self.is_finite &= *failure != not_finite();
        let index = among.iter().take_while(|it| *it != failure).count();
        Some(Datum::Variant(index, fields))
    }

    fn read(&mut self, ty: &Type) -> Option<Datum> {
        if let Some((_, among)) = self.trial.replaced.iter().find(|it| it.0 == *ty) {
            return self.failure(among);
        }
        Some(match ty {
            Type::Bool => Datum::Bool(self.index()? == 1),
            Type::Int | Type::Fixed(_) | Type::Char => Datum::Int(self.numbers.next()?),
            Type::Float(_) => Datum::Float(match (self.numbers.next()?, self.numbers.next()?) {
                (bits, below) if below.is_zero() => f64::from_bits(bits.to_u64()?),
                (above, below) => BigRational::new_raw(above, below).to_f64()?,
            }),
            Type::Tuple(parts) => Datum::Parts(self.all(parts)?),
            Type::Record(_) => Datum::Parts(self.index().and_then(|_| self.all(ty.parts()?))?),
            Type::Enum(_) | Type::Option(_) | Type::Result(..) => {
                let index = self.index()?;
                Datum::Variant(index, self.all(ty.variants()?.into_iter().nth(index)?)?)
            }
            Type::List(_, item) => {
                let length = self.index()?;
                Datum::list(self.all(std::iter::repeat_n(&**item, length))?)
            }
            Type::Never | Type::Opaque(_) => Datum::UNIT,
        })
    }
}
