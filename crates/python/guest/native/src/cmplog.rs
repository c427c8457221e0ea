//! Logs the operands of comparisons (cmplog), so that the search can write one in place of another.
//!
//! The log holds only pairs of numbers and pairs of strings, so anything else is taken apart:
//! `x in ("a", "b")` logs `x` against `"a"` and against `"b"`. Objects are read through the C
//! interface only, so logging never runs the user's code.

use crate::api::{self, Object, Py};
use crate::call_state::call_state;
use crate::hooks::hooks;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyRange, PySet, PyString, PyTuple,
};
use twinfuzz_wire::operands::{Operands, Relation};

/// So many members of a container are logged against what is sought in it.
const MAX_CANDIDATES: usize = 128;
/// So many elements of a sequence are compared, to so many levels.
const MAX_ELEMENTS: usize = 16;
const MAX_NESTING: usize = 3;
/// The log keeps only a few entries of each site, so each candidate gets a label of its own, at
/// this distance from the last.
const SITE_STRIDE: u32 = 0x0001_0001;
/// A label is rotated by this for each level of nesting, so the levels do not share labels.
const NESTING_ROTATION: u32 = 7;
/// The `width` of an integer that has no fixed one.
const UNBOUNDED: u8 = 0;

enum Scalar<'a> {
    Integer(i128),
    Float(f64),
    String(&'a [u8]),
}

fn scalar(object: &Object) -> Option<Scalar<'_>> {
    if let Ok(text) = object.cast::<PyString>() {
        api::utf8(text).map(Scalar::String)
    } else if let Ok(number) = object.cast::<PyInt>() {
        if object.is_instance_of::<PyBool>() {
            return None;
        }
        Some(Scalar::Integer(saturated(number)))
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
    if let Some(small) = api::to_i64(number) {
        return small.into();
    }
    let parts = hooks(number.py())
        .split_integer
        .call1((number,))
        .and_then(|parts| parts.extract());
    let (negative, bytes): (bool, Vec<u8>) = parts.unwrap_or_default();
    let append = |high: i128, &byte: &u8| high.saturating_mul(256).saturating_add(byte.into());
    let magnitude = bytes.iter().rev().fold(0, append);
    if negative { -magnitude } else { magnitude }
}

fn record(py: Py, site: u32, operands: Operands<'_>) {
    call_state(py).log.borrow_mut().push(site, operands);
}

/// Logs two numbers or two strings, and gives false for anything else.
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
            width: UNBOUNDED,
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
    record(left.py(), site, operands);
    true
}

/// Gives each item a label of its own, derived from `site`.
fn with_sub_sites<T>(
    site: u32,
    items: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = (u32, T)> {
    (1..)
        .map(move |at: u32| site.wrapping_add(at.wrapping_mul(SITE_STRIDE)))
        .zip(items)
}

/// Gives the first elements of a tuple or a list, and its whole length.
fn elements(object: &Object, most: usize) -> Option<(Vec<Object>, usize)> {
    if let Ok(tuple) = object.cast::<PyTuple>() {
        return Some((tuple.iter().take(most).collect(), tuple.len()));
    }
    object
        .cast::<PyList>()
        .ok()
        .map(|list| (list.iter().take(most).collect(), list.len()))
}

/// Converts a date, a decimal or the like to numbers and text.
fn loggable_form(object: &Object) -> Option<Object> {
    let forms = &hooks(object.py()).loggable_forms;
    let convert = forms.get_item(object.get_type()).ok()?;
    if convert.is_none() {
        return None;
    }
    convert.call1((object,)).ok()
}

/// Logs `left == right`, or any ordering of the two.
pub fn log_comparison(site: u32, left: &Object, right: &Object) {
    compare_within(site, left, right, MAX_NESTING);
}

fn compare_within(site: u32, left: &Object, right: &Object, nesting: usize) {
    if push(site, left, right, Relation::Equal) || nesting == 0 {
        return;
    }
    if let Some((lefts, left_length)) = elements(left, MAX_ELEMENTS)
        && let Some((rights, right_length)) = elements(right, MAX_ELEMENTS)
    {
        let lengths = Operands::Integers {
            left: left_length as i128,
            right: right_length as i128,
            width: UNBOUNDED,
        };
        record(left.py(), site, lengths);
        for (site, (left, right)) in with_sub_sites(
            site.rotate_left(NESTING_ROTATION),
            lefts.iter().zip(&rights),
        ) {
            compare_within(site, left, right, nesting - 1);
            // Python stops here too. So a logged element shows that all before it were equal.
            if !may_be_equal(left, right) {
                break;
            }
        }
        return;
    }
    match (loggable_form(left), loggable_form(right)) {
        (None, None) => {}
        (a, b) => compare_within(
            site,
            a.as_ref().unwrap_or(left),
            b.as_ref().unwrap_or(right),
            nesting - 1,
        ),
    }
}

/// Logs `needle in container`.
pub fn log_membership(site: u32, needle: &Object, container: &Object) {
    if container.is_instance_of::<PyBytes>() && needle.is_exact_instance_of::<PyInt>() {
        let bytes = container
            .cast::<PyBytes>()
            .map_or(&[][..], |bytes| bytes.as_bytes());
        for (site, &byte) in with_sub_sites(site, bytes.iter().take(MAX_ELEMENTS)) {
            push(
                site,
                needle,
                &api::int(needle.py(), byte.into()),
                Relation::Equal,
            );
        }
    } else if push(site, container, needle, Relation::Contains) {
        // One character, sought among a few, is compared with each of them.
        if let (Some(Scalar::String(left)), Some(Scalar::String(set))) =
            (scalar(needle), scalar(container))
            && let (Ok(character), Ok(set)) = (str::from_utf8(left), str::from_utf8(set))
            && character.chars().count() == 1
        {
            for (site, right) in
                with_sub_sites(site, set.split_inclusive(|_| true).take(MAX_ELEMENTS))
            {
                let operands = Operands::Strings {
                    left,
                    right: right.as_bytes(),
                    relation: Relation::Equal,
                };
                record(needle.py(), site, operands);
            }
        }
    } else {
        for (site, candidate) in with_sub_sites(site, candidates(container)) {
            log_comparison(site, needle, &candidate);
        }
    }
}

/// Gives the members of a built-in container. Those of a range are its two ends.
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

/// Logs the subject of a `match` against the literals of its patterns. A pattern may hold a
/// literal at any depth, so the subject's parts meet each of them too.
pub fn log_match(site: u32, subject: &Object, literals: &Object) {
    log_membership(site, subject, literals);
    let site = site.rotate_left(NESTING_ROTATION);
    for (site, part) in with_sub_sites(site, parts_of(subject)) {
        log_membership(site.rotate_left(NESTING_ROTATION), &part, literals);
    }
}

/// Gives the first elements of a sequence, values of a dict or attributes of an instance.
fn parts_of(subject: &Object) -> Vec<Object> {
    if let Some((elements, _)) = elements(subject, MAX_ELEMENTS) {
        return elements;
    }
    let dict = subject.cast::<PyDict>().ok().cloned();
    let Some(dict) = dict.or_else(|| attributes_of(subject)) else {
        return Vec::new();
    };
    let values = dict.iter().map(|(_, value)| value);
    values.take(MAX_ELEMENTS).collect()
}

/// Reads `__dict__` without calling any `__getattribute__` of the user's.
fn attributes_of(object: &Object) -> Option<Bound<'static, PyDict>> {
    let py = object.py();
    let name = pyo3::intern!(py, "__dict__");
    // SAFETY: both objects are alive, and the function gives a new reference or raises.
    let found = unsafe {
        let pointer = pyo3::ffi::PyObject_GenericGetAttr(object.as_ptr(), name.as_ptr());
        Bound::from_owned_ptr_or_err(py, pointer)
    };
    found.ok()?.cast_into().ok()
}

/// Logs what a built-in is about to compare. `relation` is one of those in `runtime/cmplog.py`.
pub fn log_related(site: u32, left: &Object, right: &Object, relation: i64) {
    const EQUAL: i64 = 0;
    const PREFIX: i64 = 1;
    const SUFFIX: i64 = 2;
    const CONTAINS: i64 = 3;
    let relation = match relation {
        EQUAL => return log_comparison(site, left, right),
        PREFIX => Relation::Prefix,
        SUFFIX => Relation::Suffix,
        CONTAINS => return log_membership(site, right, left),
        _ => Relation::Pattern,
    };
    // `startswith` and its like also take a tuple of options.
    if !push(site, left, right, relation) {
        for (site, option) in with_sub_sites(site, candidates(right)) {
            push(site, left, &option, relation);
        }
    }
}

/// Gives false only where the two are known to differ.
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
