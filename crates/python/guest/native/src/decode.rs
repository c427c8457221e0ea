//! Builds a call's arguments, as Python objects, straight from the wire.
//!
//! `signatures/shapes.py` turns each annotation into a table of steps, and has an example.
//! [`BuildPlan`] interprets that table, so Python code runs only for the user's own constructors.
//!
//! `hashable` is set inside a set's member or a dict's key, where an untyped list must be a tuple
//! and a set must be frozen.

use crate::api::{self, Object, Py};
use crate::hooks::hooks;
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyFloat, PyFrozenSet, PyList, PySet, PyTuple};
use std::cell::Cell;
use twinfuzz_wire::{Reader, Tag, Token};

/// How to build a value of one type. Numbers are indices of other steps.
enum Step {
    /// Reads a value that the wire describes by itself.
    Plain,
    /// Gives this object, and reads nothing.
    Constant(Object),
    List(usize),
    Set(usize),
    Map(usize, usize),
    Tuple(Vec<usize>),
    Option(usize),
    Choice(Vec<usize>),
    /// Calls a function with the value.
    Convert(usize, Object),
    /// Is like `Convert`, for a class of the user's, which may refuse the value.
    Validate(usize, Object),
    /// Calls a class of the user's with the fields. If some are left out, the second function is
    /// called instead, with a dict of the others by their positions.
    Construct(Vec<usize>, Object, Object),
}

pub struct BuildPlan {
    py: Py,
    steps: Vec<Step>,
    /// Whether the last failure was a class of the user's refusing a value, and not a type that
    /// cannot hold one.
    pub refused: Cell<bool>,
}

#[cold]
fn malformed() -> PyErr {
    PyValueError::new_err("the input does not fit the signature")
}

impl BuildPlan {
    /// Reads `ShapeReader.steps`.
    pub fn new(steps: &Object) -> PyResult<Self> {
        let py = steps.py();
        let steps: Vec<(String, Vec<usize>, Object)> = steps.extract()?;
        let step = |(kind, parts, object): (String, Vec<usize>, Object)| {
            Ok(match (kind.as_str(), &parts[..]) {
                ("constant", _) => Step::Constant(object),
                ("list", &[item]) => Step::List(item),
                ("set", &[item]) => Step::Set(item),
                ("map", &[key, value]) => Step::Map(key, value),
                ("option", &[item]) => Step::Option(item),
                ("convert", &[item]) => Step::Convert(item, object),
                ("validate", &[item]) => Step::Validate(item, object),
                ("tuple", _) => Step::Tuple(parts),
                ("choice", _) => Step::Choice(parts),
                ("construct", _) => {
                    Step::Construct(parts, object.get_item(0)?, object.get_item(1)?)
                }
                _ => Step::Plain,
            })
        };
        Ok(Self {
            py,
            steps: steps.into_iter().map(step).collect::<PyResult<_>>()?,
            refused: Cell::new(false),
        })
    }

    #[inline]
    pub fn build(&self, step: usize, reader: &mut Reader<'_>) -> PyResult<Object> {
        match self.steps[step] {
            Step::Plain => plain(self.py, reader, false),
            _ => self.build_as(step, reader, false),
        }
    }

    fn build_as(&self, step: usize, reader: &mut Reader<'_>, hashable: bool) -> PyResult<Object> {
        let py = self.py;
        match &self.steps[step] {
            Step::Plain => plain(py, reader, hashable),
            Step::Constant(object) => Ok(object.clone()),
            Step::List(item) => list(py, count(reader)?, || {
                self.build_as(*item, reader, hashable)
            }),
            Step::Set(item) => set(py, count(reader)?, hashable, || {
                self.build_as(*item, reader, true)
            }),
            Step::Map(key, value) => {
                let dict = PyDict::new(py);
                for _ in 0..count(reader)? {
                    dict.set_item(
                        self.build_as(*key, reader, true)?,
                        self.build(*value, reader)?,
                    )?;
                }
                Ok(dict.into_any())
            }
            Step::Tuple(items) => self.fields(items, reader, hashable).map(Bound::into_any),
            Step::Construct(fields, with_all, with_some) => {
                self.construct(fields, [with_all, with_some], reader, hashable)
            }
            Step::Validate(item, class) => class
                .call1((self.build_as(*item, reader, hashable)?,))
                .inspect_err(|_| self.refused.set(true)),
            Step::Convert(item, convert) => {
                convert.call1((self.build_as(*item, reader, hashable)?,))
            }
            Step::Option(_) if reader.peek() == Some(Tag::Null) => plain(py, reader, hashable),
            Step::Option(item) => {
                if reader.peek() == Some(Tag::Some) {
                    reader.byte();
                }
                self.build_as(*item, reader, hashable)
            }
            Step::Choice(variants) => match reader.token() {
                Some(Token::Choice(at)) => {
                    self.build_as(*variants.get(at).ok_or_else(malformed)?, reader, hashable)
                }
                _ => Err(malformed()),
            },
        }
    }

    fn construct(
        &self,
        steps: &[usize],
        [with_all, with_some]: [&Object; 2],
        reader: &mut Reader<'_>,
        hashable: bool,
    ) -> PyResult<Object> {
        if count(reader)? != steps.len() {
            return Err(malformed());
        }
        let py = self.py;
        let mut left_out = Vec::new();
        let fields = tuple(py, steps.len(), |at| {
            if reader.peek() == Some(Tag::Absent) {
                left_out.push(at);
                return plain(py, reader, hashable);
            }
            self.build_as(steps[at], reader, hashable)
        })?;
        let built = if left_out.is_empty() {
            with_all.call1(fields)
        } else {
            let given = fields
                .iter()
                .enumerate()
                .filter(|(at, _)| !left_out.contains(at));
            with_some.call1((given.into_py_dict(py)?,))
        };
        built.inspect_err(|_| self.refused.set(true))
    }

    fn fields(
        &self,
        steps: &[usize],
        reader: &mut Reader<'_>,
        hashable: bool,
    ) -> PyResult<Bound<'static, PyTuple>> {
        if count(reader)? != steps.len() {
            return Err(malformed());
        }
        tuple(self.py, steps.len(), |at| {
            self.build_as(steps[at], reader, hashable)
        })
    }
}

#[inline]
fn count(reader: &mut Reader<'_>) -> PyResult<usize> {
    match reader.token() {
        Some(Token::List(count) | Token::Tuple(count) | Token::Set(count) | Token::Map(count)) => {
            Ok(count)
        }
        Some(Token::Null) => Ok(0),
        _ => Err(malformed()),
    }
}

/// Makes a tuple without a list in between.
#[inline]
fn tuple(
    py: Py,
    count: usize,
    mut item: impl FnMut(usize) -> PyResult<Object>,
) -> PyResult<Bound<'static, PyTuple>> {
    // SAFETY: each slot of the new tuple is filled once, with a reference that it takes over. If
    // `item` fails, the tuple is dropped with nulls in the rest, which CPython allows.
    unsafe {
        let tuple = Bound::from_owned_ptr_or_err(py, ffi::PyTuple_New(count as isize))?;
        for at in 0..count {
            ffi::PyTuple_SetItem(tuple.as_ptr(), at as isize, item(at)?.into_ptr());
        }
        Ok(tuple.cast_into_unchecked())
    }
}

#[inline]
fn list(py: Py, count: usize, mut item: impl FnMut() -> PyResult<Object>) -> PyResult<Object> {
    // SAFETY: the list is filled, or dropped, as the tuple in `tuple` is.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(count as isize))?;
        for at in 0..count {
            ffi::PyList_SetItem(list.as_ptr(), at as isize, item()?.into_ptr());
        }
        Ok(list)
    }
}

fn set(
    py: Py,
    count: usize,
    frozen: bool,
    item: impl FnMut() -> PyResult<Object>,
) -> PyResult<Object> {
    let items = list(py, count, item)?.cast_into::<PyList>()?;
    Ok(if frozen {
        PyFrozenSet::new(py, items)?.into_any()
    } else {
        PySet::new(py, items)?.into_any()
    })
}

#[inline]
pub fn text(py: Py, bytes: &[u8]) -> PyResult<Object> {
    // SAFETY: the pointer and the length are of one live slice.
    unsafe {
        Bound::from_owned_ptr_or_err(
            py,
            ffi::PyUnicode_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize),
        )
    }
}

/// Builds a value that describes itself. A record becomes a `Fields`, whose entries are both keys
/// and attributes. A variant becomes one with a single entry, under the variant's name.
pub fn plain(py: Py, reader: &mut Reader<'_>, hashable: bool) -> PyResult<Object> {
    match reader.token().ok_or_else(malformed)? {
        Token::Null | Token::Absent => Ok(api::none(py)),
        Token::Bool(flag) => Ok(api::boolean(py, flag)),
        Token::Int(number) => Ok(api::int(py, number)),
        Token::BigInt {
            negative,
            magnitude,
        } => hooks(py)
            .join_integer
            .call1((negative, PyBytes::new(py, magnitude))),
        Token::Float(number) => Ok(PyFloat::new(py, number).into_any()),
        Token::Text(bytes) | Token::UnitVariant(bytes) => text(py, bytes),
        Token::Decimal(bytes) => hooks(py).parse_number.call1((text(py, bytes)?,)),
        Token::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Token::List(count) if !hashable => list(py, count, || plain(py, reader, false)),
        Token::List(count) | Token::Tuple(count) => {
            tuple(py, count, |_| plain(py, reader, hashable)).map(Bound::into_any)
        }
        Token::Set(count) => set(py, count, hashable, || plain(py, reader, true)),
        Token::Map(count) => {
            let dict = PyDict::new(py);
            for _ in 0..count {
                dict.set_item(plain(py, reader, true)?, plain(py, reader, false)?)?;
            }
            Ok(dict.into_any())
        }
        Token::Record { fields, .. } => {
            let record = hooks(py).fields.call0()?;
            for _ in 0..fields {
                record.set_item(
                    text(py, reader.blob().ok_or_else(malformed)?)?,
                    plain(py, reader, hashable)?,
                )?;
            }
            Ok(record)
        }
        Token::Variant(name) => {
            let variant = hooks(py).fields.call0()?;
            variant.set_item(text(py, name)?, plain(py, reader, hashable)?)?;
            Ok(variant)
        }
        Token::Some => plain(py, reader, hashable),
        Token::Choice(_) => Err(malformed()),
    }
}
