//! Logs compared operands. It reads objects through the C interface only, so it never runs the user's code.

use crate::api;
use crate::api::{Object, py};
use crate::hooks::hooks;
use crate::recorder::running;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyRange, PySet, PyString, PyTuple,
};
use twinfuzz_wire::operands::{Operands, Relation};

const MAX_CANDIDATES: usize = 128;
const MAX_ELEMENTS: usize = 16;
const MAX_NESTING: usize = 3;
/// The log keeps only so many entries of a site, so each candidate and element is a site of its own.
const SITE_STRIDE: u32 = 0x0001_0001;

enum Scalar<'a> {
    Integer(i128),
    Float(f64),
    String(&'a [u8]),
}

fn scalar(object: &Object) -> Option<Scalar<'_>> {
    if let Ok(text) = object.cast::<PyString>() {
        api::utf8(text).map(Scalar::String)
    } else if let Ok(number) = object.cast::<PyInt>() {
        (!object.is_instance_of::<PyBool>()).then(|| Scalar::Integer(saturated(number)))
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Some(Scalar::String(bytes.as_bytes()))
    } else {
        object
            .cast::<PyFloat>()
            .ok()
            .map(|float| Scalar::Float(float.value()))
    }
}

fn saturated(number: &Bound<'static, PyInt>) -> i128 {
    api::small(number).map(i128::from).unwrap_or_else(|| {
        let parts = hooks()
            .split_integer
            .call1((number,))
            .and_then(|parts| parts.extract());
        let (negative, magnitude): (bool, Vec<u8>) = parts.unwrap_or_default();
        let append = |high: i128, &byte: &u8| high.saturating_mul(256).saturating_add(byte.into());
        magnitude.iter().rev().fold(0, append) * if negative { -1 } else { 1 }
    })
}

/// False if they are not two numbers or two strings.
fn push(site: u32, left: &Object, right: &Object, relation: Relation) -> bool {
    let operands = match (scalar(left), scalar(right)) {
        (Some(Scalar::String(left)), Some(Scalar::String(right))) => Operands::Strings {
            left,
            right,
            relation,
        },
        (Some(Scalar::Integer(left)), Some(Scalar::Integer(right))) => Operands::Integers {
            left,
            right,
            width: 0,
        },
        (Some(Scalar::Float(left)), Some(Scalar::Float(right))) => Operands::Floats { left, right },
        (Some(Scalar::Integer(left)), Some(Scalar::Float(right))) => Operands::Floats {
            left: left as f64,
            right,
        },
        (Some(Scalar::Float(left)), Some(Scalar::Integer(right))) => Operands::Floats {
            left,
            right: right as f64,
        },
        _ => return false,
    };
    running().log.borrow_mut().push(site, operands);
    true
}

fn numbered<T>(site: u32, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = (u32, T)> {
    (1..)
        .map(move |at: u32| site.wrapping_add(at.wrapping_mul(SITE_STRIDE)))
        .zip(items)
}

/// A tuple's or a list's first elements, with its length.
fn elements(object: &Object, most: usize) -> Option<(Vec<Object>, usize)> {
    if let Ok(tuple) = object.cast::<PyTuple>() {
        return Some((tuple.iter().take(most).collect(), tuple.len()));
    }
    object
        .cast::<PyList>()
        .ok()
        .map(|list| (list.iter().take(most).collect(), list.len()))
}

/// A date, a decimal or the like, as numbers and text.
fn stand_in(object: &Object) -> Option<Object> {
    let convert = hooks()
        .stand_ins
        .get_item(object.get_type())
        .ok()
        .filter(|convert| !convert.is_none())?;
    convert.call1((object,)).ok()
}

pub fn compared(site: u32, left: &Object, right: &Object) {
    compare_within(site, left, right, MAX_NESTING);
}

fn compare_within(site: u32, left: &Object, right: &Object, nesting: usize) {
    if push(site, left, right, Relation::Equal) || nesting == 0 {
        return;
    }
    if let Some(((lefts, left), (rights, right))) =
        elements(left, MAX_ELEMENTS).zip(elements(right, MAX_ELEMENTS))
    {
        running().log.borrow_mut().push(
            site,
            Operands::Integers {
                left: left as _,
                right: right as _,
                width: 0,
            },
        );
        for (site, (left, right)) in numbered(site.rotate_left(7), lefts.iter().zip(&rights)) {
            compare_within(site, left, right, nesting - 1);
            // As in Python. Each element that is reached then shows that all before it were equal.
            if !may_be_equal(left, right) {
                break;
            }
        }
        return;
    }
    match (stand_in(left), stand_in(right)) {
        (None, None) => {}
        (a, b) => compare_within(
            site,
            a.as_ref().unwrap_or(left),
            b.as_ref().unwrap_or(right),
            nesting - 1,
        ),
    }
}

/// `needle in container`.
pub fn sought(site: u32, needle: &Object, container: &Object) {
    if container.is_instance_of::<PyBytes>() && needle.is_exact_instance_of::<PyInt>() {
        let bytes = container
            .cast::<PyBytes>()
            .map_or(&[][..], |bytes| bytes.as_bytes());
        for (site, &byte) in numbered(site, bytes.iter().take(MAX_ELEMENTS)) {
            push(site, needle, &api::int(byte.into()), Relation::Equal);
        }
    } else if push(site, container, needle, Relation::Contains) {
        // One character, sought among a few, is compared with each of them.
        if let (Some(Scalar::String(left)), Some(Scalar::String(set))) =
            (scalar(needle), scalar(container))
            && let (Ok(character), Ok(set)) = (str::from_utf8(left), str::from_utf8(set))
            && character.chars().count() == 1
        {
            for (site, right) in numbered(site, set.split_inclusive(|_| true).take(MAX_ELEMENTS)) {
                let operands = Operands::Strings {
                    left,
                    right: right.as_bytes(),
                    relation: Relation::Equal,
                };
                running().log.borrow_mut().push(site, operands);
            }
        }
    } else {
        for (site, candidate) in numbered(site, candidates(container)) {
            compared(site, needle, &candidate);
        }
    }
}

fn candidates(container: &Object) -> Vec<Object> {
    if let Some((elements, _)) = elements(container, MAX_CANDIDATES) {
        return elements;
    }
    if let Ok(dict) = container.cast::<PyDict>() {
        return dict
            .iter()
            .take(MAX_CANDIDATES)
            .map(|(key, _)| key)
            .collect();
    }
    if container.is_instance_of::<PyRange>() {
        return ["start", "stop"]
            .iter()
            .filter_map(|end| container.getattr(end).ok())
            .collect();
    }
    let is_view = || {
        container
            .get_type()
            .name()
            .is_ok_and(|name| name == "dict_keys" || name == "dict_values")
    };
    if container.is_exact_instance_of::<PySet>()
        || container.is_exact_instance_of::<PyFrozenSet>()
        || is_view()
    {
        return container
            .try_iter()
            .into_iter()
            .flatten()
            .flatten()
            .take(MAX_CANDIDATES)
            .collect();
    }
    Vec::new()
}

/// A pattern may hold a literal at any depth, so the subject's elements meet each of them too.
pub fn matched(site: u32, subject: &Object, literals: &Object) {
    sought(site, subject, literals);
    let attributes = || {
        // SAFETY: it gives a new reference or raises, and bypasses any `__getattribute__`.
        let found = unsafe {
            let name = pyo3::intern!(py(), "__dict__");
            Bound::from_owned_ptr_or_err(
                py(),
                pyo3::ffi::PyObject_GenericGetAttr(subject.as_ptr(), name.as_ptr()),
            )
        };
        found.ok()?.cast_into::<PyDict>().ok()
    };
    let parts = elements(subject, MAX_ELEMENTS)
        .map(|(elements, _)| elements)
        .or_else(|| {
            let dict = subject.cast::<PyDict>().ok().cloned().or_else(attributes)?;
            Some(
                dict.iter()
                    .take(MAX_ELEMENTS)
                    .map(|(_, value)| value)
                    .collect(),
            )
        });
    for (site, part) in numbered(site.rotate_left(7), parts.unwrap_or_default()) {
        sought(site.rotate_left(7), &part, literals);
    }
}

/// `relation` is a `Relation` of `twinfuzz_host/tracing.py`.
pub fn related(site: u32, left: &Object, right: &Object, relation: i64) {
    let relation = match relation {
        0 => return compared(site, left, right),
        1 => Relation::Prefix,
        2 => Relation::Suffix,
        3 => return sought(site, right, left),
        _ => Relation::Pattern,
    };
    if !push(site, left, right, relation) {
        for (site, option) in numbered(site, candidates(right)) {
            push(site, left, &option, relation);
        }
    }
}

/// False only where they are known to differ.
pub fn may_be_equal(left: &Object, right: &Object) -> bool {
    match (scalar(left), scalar(right)) {
        (Some(Scalar::String(left)), Some(Scalar::String(right))) => left == right,
        (Some(Scalar::Integer(left)), Some(Scalar::Integer(right))) => left == right,
        (Some(Scalar::Float(left)), Some(Scalar::Float(right))) => left == right,
        (Some(Scalar::Integer(a)), Some(Scalar::Float(b)))
        | (Some(Scalar::Float(b)), Some(Scalar::Integer(a))) => a as f64 == b,
        _ => true,
    }
}
