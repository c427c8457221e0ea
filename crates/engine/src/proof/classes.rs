//! The classes in a dynamic side's result, which its model does not show.
//!
//! A model cannot tell a list from a tuple, nor does it have an object's properties. But each part
//! of its result's type stands for one class. So it is enough that the oracle has seen each such
//! part once, on the real code.

use super::Models;
use super::errors::Sampler;
use super::runs::Ending;
use super::types::is_container;
use super::views::Viewer;
use super::writer::{Writer, call, not, parts};
use std::collections::BTreeSet;
use twinfuzz_ir::{Expr, Program, Type};
use twinfuzz_value::{Outcome, Value};

/// The aspects of facets that are the same for all objects of a class.
const ASPECTS_OF_CLASSES: [&str; 5] = ["type", "base class", "equality", "hash", "ordering"];

/// One step into a value.
#[derive(Clone, Copy)]
enum Step {
    Part(usize),
    Item,
    /// A variant's index, and that of one of its fields.
    Payload(usize, usize),
}

/// A part of a result that stands for a class.
pub(super) struct ClassPart {
    pub ty: Type,
    /// Its entry says that an input does not show the part. It takes the domain's parameters.
    pub is_absent: Program,
}

pub(super) fn class_parts(models: &Models<'_>) -> Vec<ClassPart> {
    let pair = models.pair;
    let has_class = |ty: &Type| match ty {
        Type::Record(_) => true,
        _ => pair.is_all_dynamic() && (is_container(ty) || is_enumeration(ty)),
    };
    let mut all = Vec::new();
    for run in &models.runs {
        if pair.port.is_none() || !run.side.language.quirks.is_dynamic {
            continue;
        }
        let mut places = Vec::new();
        collect(run.returned_type(), &mut Vec::new(), &mut places);
        for (ty, path) in places.into_iter().filter(|it| has_class(it.0)) {
            let writer = Writer::new(&models.parameters);
            let unreachable = &Expr::bool(false);
            let sampler = Sampler::new(Viewer {
                writer: &writer,
                is_dynamic: true,
                unreachable,
            });
            let result = call(&run.function, writer.parameters());
            let is_shown = writer.bind("result", result, |result| {
                run.split(&result, &sampler, &|ending| match ending {
                    Ending::Returned(value) => has_part(&writer, &value, &path),
                    Ending::Failed(_) => Expr::bool(false),
                })
            });
            all.push(ClassPart {
                ty: ty.clone(),
                is_absent: models.claiming(writer, not(is_shown)),
            });
        }
    }
    all
}

fn is_enumeration(ty: &Type) -> bool {
    matches!(ty, Type::Enum(of) if of.variants.iter().all(|it| it.fields.is_empty()))
}

fn collect<'a>(ty: &'a Type, path: &mut Vec<Step>, places: &mut Vec<(&'a Type, Vec<Step>)>) {
    places.push((ty, path.clone()));
    let mut inner = Vec::new();
    let parts = ty.parts().into_iter().flatten().enumerate();
    inner.extend(parts.map(|(at, part)| (Step::Part(at), part)));
    inner.extend(ty.item().map(|item| (Step::Item, item)));
    for (variant, fields) in ty.variants().into_iter().flatten().enumerate() {
        let fields = fields.into_iter().enumerate();
        inner.extend(fields.map(|(at, field)| (Step::Payload(variant, at), field)));
    }
    for (step, ty) in inner {
        path.push(step);
        collect(ty, path, places);
        path.pop();
    }
}

fn has_part(writer: &Writer, value: &Expr, path: &[Step]) -> Expr {
    let Some((step, rest)) = path.split_first() else {
        return Expr::bool(true);
    };
    match *step {
        Step::Part(at) => has_part(writer, &parts(value)[at], rest),
        Step::Item => writer.some(value, |item| has_part(writer, &item, rest)),
        Step::Payload(wanted, at) => writer.by_variant(value, &Type::Bool, |variant, fields| {
            match variant == wanted {
                true => has_part(writer, &fields[at], rest),
                false => Expr::bool(false),
            }
        }),
    }
}

/// A facet of upstream's real result that may be another for each object, such as its `str`.
pub(super) fn unmodelled_facet(real: &Outcome) -> Option<String> {
    let is_of_class = |label: &str| {
        let aspect = label.split('(').next().unwrap_or_default();
        ASPECTS_OF_CLASSES.contains(&aspect)
    };
    let facet = real.facets.iter().find(|it| !is_of_class(&it.label))?;
    Some(format!(
        "`{}`, which a caller sees of a result",
        facet.label
    ))
}

/// A field of a real object that the model's object of that class lacks.
pub(super) fn unmodelled_property(model: &Outcome, real: &Outcome) -> Option<String> {
    fn fields<'a>(value: &'a Value, found: &mut BTreeSet<(&'a str, &'a str)>) {
        if let Value::Record(record) = value {
            found.extend(
                record
                    .fields()
                    .map(|(name, _)| (record.of.name.as_str(), name)),
            );
        }
        value.children().for_each(|child| fields(child, found));
    }
    let [ours, theirs] = [model, real].map(|outcome| {
        let mut found = BTreeSet::new();
        let arguments = outcome.arguments.iter().map(|it| &it.1);
        let values = outcome.result.iter().chain(arguments);
        values.for_each(|value| fields(value, &mut found));
        found
    });
    let mut extra = theirs.difference(&ours);
    let (class, name) = extra.find(|extra| ours.iter().any(|it| it.0 == extra.0))?;
    Some(format!("the property `{class}.{name}` of a result"))
}
