//! Writes terms: values of every type, and conversions between types of one form.

use super::flow::{Kind, Term};
use super::forms::{form, has_reals};
use super::helpers::Helper;
use super::phrase::{Level, Phrase, listed};
use super::types::Types;
use num_bigint::BigInt;
use std::collections::BTreeMap;
use twinfuzz_ir::{Literal, Op, Precision, Type};

/// How a function is called.
#[derive(Clone)]
pub struct Callee {
    /// Its name, and any arguments that the intermediate language does not have.
    pub head: String,
    pub parameters: Vec<Type>,
}

/// What the names in a term stand for.
pub struct Terms<'a> {
    pub types: &'a Types,
    pub variables: Vec<String>,
    pub callees: BTreeMap<String, Callee>,
}

/// The name of a variable that a conversion binds. No name from the source has a subscript.
fn bound(depth: usize, at: usize) -> String {
    format!("x{depth}ₐ{at}")
}

impl Terms<'_> {
    pub fn value(&self, term: &Term) -> Phrase {
        self.as_type(term, &term.ty)
    }

    /// The term, where nothing around it tells Lean its type.
    pub fn typed(&self, term: &Term) -> Phrase {
        self.with_type(self.value(term), &term.ty)
    }

    pub fn with_type(&self, phrase: Phrase, ty: &Type) -> Phrase {
        if phrase.is_typed {
            return phrase;
        }
        phrase.ascribed(&self.types.spell(ty))
    }

    /// The term as a value of a type that has the form of its own.
    pub fn as_type(&self, term: &Term, ty: &Type) -> Phrase {
        let operands = &term.operands;
        let all = |types: Vec<&Type>| {
            Vec::from_iter(
                operands
                    .iter()
                    .zip(types)
                    .map(|(it, ty)| self.as_type(it, ty)),
            )
        };
        let own = match &term.kind {
            _ if *ty == Type::Never => return Phrase::name("()"),
            Kind::Make => return self.make(term, ty),
            Kind::Variant(index) => {
                let fields = ty
                    .variants()
                    .expect("the program was checked")
                    .remove(*index);
                return Phrase::apply(self.types.constructor(ty, *index), all(fields)).untyped();
            }
            Kind::If | Kind::Every(_) if *ty == Type::Bool => return self.truth(term),
            Kind::Every(_) => unreachable!("it is a test"),
            Kind::If => return self.conditional(term, ty),
            Kind::Apply(Op::Cast) => return self.as_type(&operands[0], ty),
            Kind::Apply(op) => return self.operation(*op, term, ty),
            Kind::Literal(literal) => self.literal(literal, &term.ty),
            Kind::Local(local) => Phrase::name(&self.variables[*local]),
            Kind::Part(index) => self.part(self.typed(&operands[0]), &operands[0].ty, *index),
            Kind::Call(name) => {
                let callee = &self.callees[name];
                let arguments = operands.iter().zip(&callee.parameters);
                let argument = |(it, ty)| self.argument(it, ty);
                Phrase::apply(&callee.head, arguments.map(argument))
            }
            Kind::Check(width) => {
                self.types.spell(&term.ty);
                let name = self.types.helper(Helper::Check(width.signed, width.bits));
                let phrase = Phrase::apply(name, [self.value(&operands[0])]);
                if has_reals(&term.ty) {
                    phrase.untyped()
                } else {
                    phrase
                }
            }
            Kind::WithItem => {
                let item = self.as_type(&operands[2], term.ty.item().expect("it is a list"));
                let set = self.typed(&operands[0]).field("set").to_string();
                Phrase::apply(set, [self.count(&operands[1]), item])
            }
            Kind::Payload(variant, field) | Kind::WithPayload(variant, field) => {
                self.payload(term, *variant, *field)
            }
            Kind::Count => self.count(&operands[0]),
            Kind::FlatMap(item) => self.flat_map(*item, term),
        };
        self.convert(own, &term.ty, ty, 0)
    }

    fn flat_map(&self, item: usize, term: &Term) -> Phrase {
        let (items, each) = (self.typed(&term.operands[0]), &term.operands[1]);
        let (function, each) = match (&each.kind, &each.operands[..], term.ty.item()) {
            (Kind::Make, [only], Some(ty)) => ("map", self.with_type(self.as_type(only, ty), ty)),
            _ => (
                "flatMap",
                self.with_type(self.as_type(each, &term.ty), &term.ty),
            ),
        };
        let text = format!(
            "{} fun {} => {each}",
            items.field(function),
            self.variables[item]
        );
        Phrase::new(text, Level::Open, true)
    }

    /// An argument that holds reals must tell Lean which field they are of.
    pub fn argument(&self, term: &Term, ty: &Type) -> Phrase {
        match self.as_type(term, ty) {
            phrase if has_reals(ty) => self.with_type(phrase, ty),
            phrase => phrase,
        }
    }

    /// An integer as a `Nat`.
    pub fn count(&self, term: &Term) -> Phrase {
        match &term.kind {
            Kind::Literal(Literal::Int(number)) => {
                Phrase::name(number.max(&BigInt::ZERO).to_string()).untyped()
            }
            Kind::Apply(Op::Length) => self.typed(&term.operands[0]).field("length"),
            Kind::Apply(Op::Cast) => self.count(&term.operands[0]),
            _ => self.typed(term).field("toNat"),
        }
    }

    pub fn conditional(&self, term: &Term, ty: &Type) -> Phrase {
        let condition = self.proposition(&term.operands[0]).at(Level::Or);
        let [then, otherwise] = [1, 2].map(|at| self.as_type(&term.operands[at], ty));
        let text = format!(
            "if {condition} then {} else {otherwise}",
            then.at(Level::Or)
        );
        Phrase::new(text, Level::Open, then.is_typed && otherwise.is_typed)
    }

    fn literal(&self, literal: &Literal, ty: &Type) -> Phrase {
        match literal {
            Literal::Bool(flag) => Phrase::name(flag.to_string()),
            Literal::Int(number) => integer(number),
            Literal::Float(bits) => match decimal(f64::from_bits(*bits), ty) {
                (above, below) if below == 1.into() => integer(&above),
                (above, below) => integer(&above).infix("/", Level::Product, &integer(&below)),
            },
            Literal::Text(text) => {
                let name = self.types.helper(Helper::Written("text!"));
                let escaped = text.chars().map(|it| match it {
                    '"' | '\\' => format!("\\{it}"),
                    _ if it.is_control() => format!("\\u{:04x}", u32::from(it)),
                    _ => it.to_string(),
                });
                let text = format!("{name}\"{}\"", String::from_iter(escaped));
                Phrase::new(text, Level::Application, true)
            }
        }
    }

    fn make(&self, term: &Term, ty: &Type) -> Phrase {
        let operands = &term.operands;
        let types = ty.item().map(|item| vec![item; operands.len()]);
        let types = types.or_else(|| ty.parts()).unwrap_or_default();
        let parts = Vec::from_iter(
            operands
                .iter()
                .zip(types)
                .map(|(it, ty)| self.as_type(it, ty)),
        );
        let whole_of = |(at, it): (usize, &Term)| {
            let whole = it.operands.first().filter(|_| it.kind == Kind::Part(at));
            whole.filter(|whole| form(&whole.ty) == form(ty)).cloned()
        };
        let wholes = Vec::from_iter(operands.iter().enumerate().map(whole_of));
        match (ty, wholes.iter().flatten().next()) {
            (Type::Record(_), Some(base)) => {
                let members = self
                    .types
                    .declaration(ty)
                    .members
                    .iter()
                    .zip(parts)
                    .zip(&wholes);
                let changed = members.filter(|(_, whole)| whole.as_ref() != Some(base));
                let fields =
                    Vec::from_iter(changed.map(|((name, it), _)| format!("{name} := {it}")));
                if fields.is_empty() {
                    return self.value(base);
                }
                let base = self.typed(base).at(Level::Application);
                Phrase::name(format!("{{ {base} with {} }}", listed(&fields))).untyped()
            }
            _ => self.assemble(parts, ty),
        }
    }

    /// A list, tuple or record of these parts.
    fn assemble(&self, parts: Vec<Phrase>, ty: &Type) -> Phrase {
        match ty {
            Type::List(..) => Phrase::name(format!("[{}]", listed(&parts))).untyped(),
            Type::Record(_) => {
                let members = self.types.declaration(ty).members.iter().zip(parts);
                let fields = Vec::from_iter(members.map(|(name, it)| format!("{name} := {it}")));
                match fields[..] {
                    [] => Phrase::name("{}").untyped(),
                    _ => Phrase::name(format!("{{ {} }}", listed(&fields))).untyped(),
                }
            }
            _ => Phrase::tuple(parts),
        }
    }

    fn part(&self, mut whole: Phrase, ty: &Type, index: usize) -> Phrase {
        let Type::Tuple(parts) = ty else {
            return whole.field(&self.types.declaration(ty).members[index]);
        };
        for _ in 0..index {
            whole = whole.field("2");
        }
        if index + 1 < parts.len() {
            whole.field("1")
        } else {
            whole
        }
    }

    /// Reads or replaces a field of a variant that the value is known to be.
    fn payload(&self, term: &Term, variant: usize, field: usize) -> Phrase {
        let whole = &term.operands[0];
        let variants = whole.ty.variants().expect("the program was checked");
        let names = (0..variants[variant].len()).map(|at| Phrase::name(bound(term.size(), at)));
        let mut fields = Vec::from_iter(names);
        let constructor = self.types.constructor(&whole.ty, variant);
        let pattern = Phrase::apply(&constructor, fields.clone());
        let value = match term.operands.get(1) {
            Some(new) => {
                fields[field] = self.as_type(new, variants[variant][field]);
                Phrase::apply(constructor, fields)
            }
            None => fields.remove(field),
        };
        let others = if variants.len() > 1 {
            " | _ => default"
        } else {
            ""
        };
        let text = format!(
            "match {} with | {pattern} => {value}{others}",
            self.typed(whole)
        );
        Phrase::new(text, Level::Open, false).ascribed(&self.types.spell(&term.ty))
    }

    /// The same value in another type of the same form.
    pub fn convert(&self, value: Phrase, from: &Type, to: &Type, depth: usize) -> Phrase {
        if form(from) == form(to) {
            return value;
        }
        let value = self.with_type(value, from);
        let convert = |value, from, to| self.convert(value, from, to, depth + 1);
        if let (Some(ours), Some(theirs)) = (from.parts(), to.parts()) {
            let parts = ours.into_iter().zip(theirs).enumerate();
            let parts = parts.map(|(at, (a, b))| convert(self.part(value.clone(), from, at), a, b));
            return self.assemble(parts.collect(), to);
        }
        let text = if let (Some(ours), Some(theirs)) = (from.item(), to.item()) {
            let item = convert(Phrase::name(bound(depth, 0)), ours, theirs);
            format!("{} fun {} => {item}", value.field("map"), bound(depth, 0))
        } else if let (Some(ours), Some(theirs)) = (from.variants(), to.variants()) {
            let mut text = format!("match {value} with");
            for (index, (ours, theirs)) in ours.into_iter().zip(theirs).enumerate() {
                let names = (0..ours.len()).map(|at| Phrase::name(bound(depth, at)));
                let pattern = Phrase::apply(self.types.constructor(from, index), names.clone());
                let fields = names
                    .zip(ours)
                    .zip(theirs)
                    .map(|((it, a), b)| convert(it, a, b));
                let made = Phrase::apply(self.types.constructor(to, index), fields);
                text += &format!(" | {pattern} => {made}");
            }
            text
        } else {
            // One of the types is `Never`, so no value gets here.
            "default".into()
        };
        Phrase::new(text, Level::Open, false).ascribed(&self.types.spell(to))
    }
}

pub fn integer(number: &BigInt) -> Phrase {
    let level = if *number < BigInt::ZERO {
        Level::Sum
    } else {
        Level::Atom
    };
    Phrase::new(number.to_string(), level, false)
}

/// A float stands for the shortest decimal that gives it, which is how the source spells it. This is
/// its numerator and its denominator.
pub fn decimal(number: f64, ty: &Type) -> (BigInt, BigInt) {
    let text = match ty {
        Type::Float(Precision::Single) => (number as f32).to_string(),
        _ => number.to_string(),
    };
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits = format!("{whole}{fraction}").parse();
    (
        digits.expect("a finite float has digits"),
        BigInt::from(10).pow(fraction.len() as u32),
    )
}
