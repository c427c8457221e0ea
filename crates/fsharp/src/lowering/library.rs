//! Finds what a call runs: the user's definition, a model in `guest/Models.fs`, or an operator.
//!
//! The compiler has resolved each call, so a function of the user's never has a library's key, even
//! if it shadows that function.

use super::comparisons::comparison;
use super::conversions::{CONVERSIONS, number_of};
use super::lowerer::{Lowered, Lowerer, fitted};
use super::numbers::number;
use super::terms::{float, integer};
use super::text::concatenated;
use super::values::{Closure, Code, Scope, Value};
use crate::typed::types::{Form, Ty};
use crate::typed::{Definition, Term};
use num_bigint::BigInt;
use twinfuzz_ir::{Expr, Literal, Node, Op, Type};

/// Library functions that do what another does, wherever that one is modelled for their arguments.
#[rustfmt::skip]
const ALIASES: &[(&str, &str)] = &[
    ("Array.append", "Primitive.concat"),
    ("Array.get", "IntrinsicFunctions.GetArray"),
    ("Comprehension.append", "Primitive.concat"),
    ("Comprehension.collect", "List.collect"),
    ("Comprehension.map", "List.map"),
    ("Comprehension.seq", "Seq.toList"),
    ("List.append", "Primitive.concat"),
    ("Operators.op_Append", "Primitive.concat"),
    ("Seq.empty", "List.empty"),
    ("Seq.singleton", "List.singleton"),
    ("System.Array.get_Length", "Array.length"),
    ("System.Double.IsInfinity", "Primitive.isInfinite"),
    ("System.Double.IsNaN", "Primitive.isNan"),
    ("System.Math.Abs", "Operators.abs"),
    ("System.Math.Ceiling", "Operators.ceil"),
    ("System.Math.Floor", "Operators.floor"),
    ("System.Math.Max", "Operators.max"),
    ("System.Math.Min", "Operators.min"),
    ("System.Math.Pow", "Operators.op_Exponentiation"),
    ("System.Math.Round", "Operators.round"),
    ("System.Math.Sign", "Operators.sign"),
    ("System.Math.Sqrt", "Operators.sqrt"),
    ("System.Math.Truncate", "Operators.truncate"),
    ("System.Numerics.BigInteger.Abs", "Operators.abs"),
    ("System.Numerics.BigInteger.Max", "Operators.max"),
    ("System.Numerics.BigInteger.Min", "Operators.min"),
    ("System.Numerics.BigInteger.get_One", "LanguagePrimitives.GenericOne"),
    ("System.Numerics.BigInteger.get_Sign", "Operators.sign"),
    ("System.Numerics.BigInteger.get_Zero", "LanguagePrimitives.GenericZero"),
    ("System.Numerics.BigInteger.op_Implicit", "NumericLiteralI.FromInt64"),
    ("System.Single.IsInfinity", "Primitive.isInfinite"),
    ("System.Single.IsNaN", "Primitive.isNan"),
    ("System.String.get_Chars", "IntrinsicFunctions.GetString"),
    ("System.String.get_Length", "String.length"),
];

/// The functions of `Seq` that are lazy, and otherwise do what those of `List` do.
#[rustfmt::skip]
const LAZY: [&str; 16] = [
    "append", "choose", "collect", "concat", "filter", "indexed", "map", "mapi", "ofArray", "ofList",
    "pairwise", "rev", "scan", "skipWhile", "takeWhile", "where",
];

/// The operators that `Models.fs` declares in its module `Primitive`.
const PRIMITIVES: [(&str, Op); 11] = [
    ("concat", Op::Concat),
    ("digits", Op::Digits),
    ("index", Op::Index),
    ("isInfinite", Op::IsInfinite),
    ("isNan", Op::IsNan),
    ("isSignNegative", Op::IsSignNegative),
    ("length", Op::Length),
    ("repeat", Op::Repeat),
    ("retyped", Op::Cast),
    ("reverse", Op::Reverse),
    ("slice", Op::Slice),
];

impl<'a> Lowerer<'a> {
    pub fn call(
        &mut self,
        term: &'a Term,
        key: &str,
        shown: &str,
        scope: &Scope<'a>,
    ) -> Lowered<Value<'a>> {
        if let Some(definition) = self.types.code.definitions.get(key) {
            return self.call_definition(definition, &definition.name, term, scope);
        }
        if let Some(name) = key.strip_prefix("Seq.").filter(|it| LAZY.contains(it)) {
            return self.lazy_call(name, term, shown, scope).map(Value::Data);
        }
        let alias = ALIASES.iter().find(|(name, _)| *name == key);
        let key = alias.map_or(key, |(_, same)| *same);
        let unmodelled = || match key.split_once(']') {
            Some(_) => format!("the call of `{shown}`"),
            None => format!("this use of `{}`", shown_key(key, shown)),
        };
        let (module, name) = key.rsplit_once('.').ok_or_else(unmodelled)?;
        match key {
            "ExtraTopLevelOperators.sprintf" | "Printf.sprintf" => {
                return self.formatter(term, false, scope);
            }
            "ExtraTopLevelOperators.failwithf" | "Printf.failwithf" => {
                return self.formatter(term, true, scope);
            }
            _ => {}
        }
        if let Some(value) = self.exception_call(key, term, scope)? {
            return Ok(value);
        }
        let ty = self.type_of(term, scope);
        if let Some((model, name)) = self.model(module, name, term, &ty) {
            return Ok(match self.call_definition(model, &name, term, scope)? {
                Value::Data(expr) if expr.ty != Type::Never => Value::Data(fitted(expr, &ty)),
                other => other,
            });
        }
        let is_static = |it: &Term| self.types.is_static(&it.ty.substituted(&scope.types));
        if term.parts.iter().any(is_static) {
            return Err(unmodelled());
        }
        let lowered = self.operator(module, name, term, scope)?;
        lowered.map(Value::Data).ok_or_else(unmodelled)
    }

    /// Lowers a lazy function as the eager one. When an item is computed shows only if that can fail.
    fn lazy_call(
        &mut self,
        name: &str,
        term: &'a Term,
        shown: &str,
        scope: &Scope<'a>,
    ) -> Lowered<Expr> {
        let key = format!("List.{name}");
        let eager = self.block(|this| this.call(term, &key, shown, scope)?.data())?;
        if self.failures_of(&eager).is_none_or(|all| !all.is_empty()) {
            return Err(format!("a lazy `Seq.{name}` that may raise an exception"));
        }
        Ok(eager)
    }

    /// The model for a call that gives `ty`, with the name of its function.
    fn model(
        &self,
        module: &str,
        name: &str,
        term: &Term,
        ty: &Type,
    ) -> Option<(&'a Definition, String)> {
        let key = format!("{module}.{name}");
        let shared: &[&str] = match (module, name) {
            ("Primitive", _) => return None,
            // In generic code these two compare, and so pass over a NaN.
            ("Operators", "max" | "min") if matches!(*term.ty.form, Form::Variable(_)) => &[],
            ("Operators", "max" | "min") if matches!(ty, Type::Float(_)) => &["Float"],
            ("List" | "Array", _) => &["Eager", "Consumer"],
            ("Seq", _) => &["Consumer"],
            _ => &[],
        };
        let mut modules = [module].into_iter().chain(shared.iter().copied());
        let definitions = &self.types.models.definitions;
        let model = modules.find_map(|module| definitions.get(&format!("{module}.{name}")))?;
        Some((model, key.trim_start_matches("Operators.").to_owned()))
    }

    /// Calls a model that is not generic.
    pub fn call_model(&mut self, key: &str, argument: Expr) -> Lowered<Expr> {
        let model = &self.types.models.definitions[key];
        let closure = Closure::of(Code::of_definition(model, key));
        self.enter(closure.with([Value::Data(argument)]))?.data()
    }

    /// Lowers a function that takes only data and has no model in F#, or gives `None`.
    fn operator(
        &mut self,
        module: &str,
        name: &str,
        term: &'a Term,
        scope: &Scope<'a>,
    ) -> Lowered<Option<Expr>> {
        let result = term.ty.substituted(&scope.types);
        let first = term.parts.first().map(|it| it.ty.substituted(&scope.types));
        let ty = self.types.lowered(&result);
        let mut operands = self.all_data(&term.parts, scope)?;
        let are_texts = operands.iter().all(|it| it.ty == Type::text());
        Ok(match (module, name, &mut operands[..]) {
            ("Primitive", ..) => self.primitive(name, operands, ty),
            ("LanguagePrimitives", "GenericZero", []) => number(0, &ty),
            ("LanguagePrimitives", "GenericOne", []) => number(1, &ty),
            ("LanguagePrimitives", "DivideByInt", [_, _]) if matches!(ty, Type::Float(_)) => {
                let count = Expr::apply(Op::ToFloat, [operands.remove(1)], ty.clone());
                Some(Expr::apply(Op::Divide, [operands.remove(0), count], ty))
            }
            ("NumericLiteralI", "FromZero", _) => number(0, &ty),
            ("NumericLiteralI", "FromOne", _) => number(1, &ty),
            ("NumericLiteralI", _, [digits]) => match &digits.node {
                Node::Literal(Literal::Int(known)) => Some(integer(known.clone(), &ty)),
                Node::Literal(Literal::Text(text)) => text.parse::<BigInt>().ok().map(Expr::int),
                _ => Some(self.convert(operands.remove(0), &ty, false)?),
            },
            ("System.String", "Concat", [_, _, ..])
            | ("Operators" | "Checked", "op_Addition", _)
                if are_texts =>
            {
                Some(concatenated(operands))
            }
            ("Operators", "nan" | "nanf", []) => Some(float(f64::NAN, &ty)),
            ("Operators", "infinity" | "infinityf", []) => Some(float(f64::INFINITY, &ty)),
            ("Operators", "fst", [_]) => Some(operands.remove(0).part(0)),
            ("Operators", "snd", [_]) => Some(operands.remove(0).part(1)),
            ("Operators", "not", [_]) => Some(Expr::test(Op::Not, operands)),
            ("Operators", "string", [_]) => Some(self.written(operands.remove(0))?),
            ("Operators", "op_Range" | "op_RangeStep", _) => Some(self.range(operands)?),
            ("Operators", "enum", [_]) => {
                let constants = self.types.constants(&result);
                constants.map(|all| self.number_to_enum(operands.remove(0), all, &ty))
            }
            ("Operators" | "Checked" | "ExtraTopLevelOperators", ..) => match first {
                Some(first) => self.on_numbers(name, operands, &first, &ty, module == "Checked")?,
                None => None,
            },
            _ => None,
        })
    }

    /// Lowers a comparison, a conversion or arithmetic, whose first operand has the type `first`.
    fn on_numbers(
        &mut self,
        name: &str,
        mut operands: Vec<Expr>,
        first: &Ty,
        ty: &Type,
        is_checked: bool,
    ) -> Lowered<Option<Expr>> {
        if let Some(op) = comparison(name) {
            return self.compare(op, operands, first).map(Some);
        }
        if !CONVERSIONS.contains(&name) {
            return self.arithmetic(name, operands, is_checked);
        }
        let value = operands.remove(0);
        match (self.types.constants(first), ty) {
            (Some(constants), Type::Fixed(width)) if constants.iter().all(|it| width.holds(it)) => {
                Ok(Some(fitted(number_of(value, constants), ty)))
            }
            _ => self.convert(value, ty, is_checked).map(Some),
        }
    }

    fn primitive(&self, name: &str, operands: Vec<Expr>, ty: Type) -> Option<Expr> {
        let first = operands.first()?;
        if let ("unknown", Node::Literal(Literal::Text(reason))) = (name, &first.node) {
            return Some(self.frame.unknown(reason, ty));
        }
        if name == "integers" {
            let item = first.ty.item();
            return item.is_some_and(Type::is_integer).then(|| first.clone());
        }
        let (_, op) = PRIMITIVES.iter().find(|(known, _)| *known == name)?;
        // A generic model asks this of integers too, and only ever of a variable.
        if *op == Op::IsNan && first.ty.is_integer() {
            return Some(Expr::bool(false));
        }
        Some(Expr::apply(*op, operands, ty))
    }
}

/// A library function as the user knows it.
fn shown_key(key: &str, shown: &str) -> String {
    match key.rsplit_once('.') {
        Some((module, _)) if !module.ends_with("Operators") => format!("{module}.{shown}"),
        _ => shown.to_owned(),
    }
}
