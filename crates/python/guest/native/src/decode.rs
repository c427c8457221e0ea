//! Builds Python objects straight from the wire.

use crate::api;
use crate::api::{Object, py};
use crate::hooks::hooks;
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyFloat, PyFrozenSet, PyList, PySet, PyTuple};
use std::cell::Cell;
use twinfuzz_wire::{Reader, Tag, Token};

/// How to build a value of one type. Numbers are indices of other steps.
enum Step {
    /// The wire describes it.
    Plain,
    /// It takes nothing from the wire.
    Constant(Object),
    List(usize),
    Set(usize),
    Map(usize, usize),
    Tuple(Vec<usize>),
    Option(usize),
    Choice(Vec<usize>),
    /// Calls a function with the value.
    Convert(usize, Object),
    /// As `Convert`, for a class of the user's, which may refuse the value.
    Validate(usize, Object),
    /// Calls a class of the user's with the fields. If some are left out, the second function is called instead,
    /// with a dict of the others by their positions.
    Construct(Vec<usize>, Object, Object),
}

pub struct Plan {
    steps: Vec<Step>,
    /// Set when a class raises, as against when a type cannot hold a value.
    pub refused: Cell<bool>,
}

#[cold]
fn malformed() -> PyErr {
    PyValueError::new_err("the input does not fit the signature")
}

impl Plan {
    /// From `Shapes.steps` in `twinfuzz_host/shapes.py`.
    pub fn new(steps: &Object) -> PyResult<Self> {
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
            steps: steps.into_iter().map(step).collect::<PyResult<_>>()?,
            refused: Cell::new(false),
        })
    }

    #[inline]
    pub fn build(&self, step: usize, reader: &mut Reader<'_>) -> PyResult<Object> {
        self.build_as(step, reader, false)
    }

    fn build_as(&self, step: usize, reader: &mut Reader<'_>, hashable: bool) -> PyResult<Object> {
        match &self.steps[step] {
            Step::Plain => plain(reader, hashable),
            Step::Constant(object) => Ok(object.clone()),
            Step::List(item) => list(count(reader)?, || self.build_as(*item, reader, hashable)),
            Step::Set(item) => set(count(reader)?, hashable, || {
                self.build_as(*item, reader, true)
            }),
            Step::Map(key, value) => {
                let dict = PyDict::new(py());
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
            Step::Option(_) if reader.peek() == Some(Tag::Null) => plain(reader, hashable),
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
        let mut left_out = Vec::new();
        let fields = tuple(steps.len(), |at| {
            if reader.peek() == Some(Tag::Absent) {
                left_out.push(at);
                return plain(reader, hashable);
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
            with_some.call1((given.into_py_dict(py())?,))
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
        tuple(steps.len(), |at| self.build_as(steps[at], reader, hashable))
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

#[inline]
pub fn tuple(
    count: usize,
    mut item: impl FnMut(usize) -> PyResult<Object>,
) -> PyResult<Bound<'static, PyTuple>> {
    // SAFETY: each place of the new tuple is filled once, and one that is dropped half full holds nulls.
    unsafe {
        let tuple = Bound::from_owned_ptr_or_err(py(), ffi::PyTuple_New(count as isize))?;
        for at in 0..count {
            ffi::PyTuple_SetItem(tuple.as_ptr(), at as isize, item(at)?.into_ptr());
        }
        Ok(tuple.cast_into_unchecked())
    }
}

#[inline]
fn list(count: usize, mut item: impl FnMut() -> PyResult<Object>) -> PyResult<Object> {
    // SAFETY: as for a tuple.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py(), ffi::PyList_New(count as isize))?;
        for at in 0..count {
            ffi::PyList_SetItem(list.as_ptr(), at as isize, item()?.into_ptr());
        }
        Ok(list)
    }
}

fn set(count: usize, frozen: bool, item: impl FnMut() -> PyResult<Object>) -> PyResult<Object> {
    let items = list(count, item)?.cast_into::<PyList>()?;
    Ok(if frozen {
        PyFrozenSet::new(py(), items)?.into_any()
    } else {
        PySet::new(py(), items)?.into_any()
    })
}

#[inline]
pub fn text(bytes: &[u8]) -> PyResult<Object> {
    // SAFETY: the pointer and the length are of one live slice.
    unsafe {
        Bound::from_owned_ptr_or_err(
            py(),
            ffi::PyUnicode_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize),
        )
    }
}

/// A value that describes itself. A record has its fields as both attributes and keys, and so has a variant its name.
pub fn plain(reader: &mut Reader<'_>, hashable: bool) -> PyResult<Object> {
    match reader.token().ok_or_else(malformed)? {
        Token::Null | Token::Absent => Ok(api::none()),
        Token::Bool(flag) => Ok(api::boolean(flag)),
        Token::Int(number) => Ok(api::int(number)),
        Token::BigInt {
            negative,
            magnitude,
        } => hooks()
            .join_integer
            .call1((negative, PyBytes::new(py(), magnitude))),
        Token::Float(number) => Ok(PyFloat::new(py(), number).into_any()),
        Token::Text(bytes) | Token::UnitVariant(bytes) => text(bytes),
        Token::Decimal(bytes) => hooks().parse_number.call1((text(bytes)?,)),
        Token::Bytes(bytes) => Ok(PyBytes::new(py(), bytes).into_any()),
        Token::List(count) if !hashable => list(count, || plain(reader, false)),
        Token::List(count) | Token::Tuple(count) => {
            tuple(count, |_| plain(reader, hashable)).map(Bound::into_any)
        }
        Token::Set(count) => set(count, hashable, || plain(reader, true)),
        Token::Map(count) => {
            let dict = PyDict::new(py());
            for _ in 0..count {
                dict.set_item(plain(reader, true)?, plain(reader, false)?)?;
            }
            Ok(dict.into_any())
        }
        Token::Record { fields, .. } => {
            let record = hooks().fields.call0()?;
            for _ in 0..fields {
                record.set_item(
                    text(reader.blob().ok_or_else(malformed)?)?,
                    plain(reader, hashable)?,
                )?;
            }
            Ok(record)
        }
        Token::Variant(name) => {
            let variant = hooks().fields.call0()?;
            variant.set_item(text(name)?, plain(reader, hashable)?)?;
            Ok(variant)
        }
        Token::Some => plain(reader, hashable),
        Token::Choice(_) => Err(malformed()),
    }
}
