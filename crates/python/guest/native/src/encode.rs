//! Writes Python objects to the wire. Exact built-in types take a fast path; Python is asked once about each other.

use crate::api;
use crate::api::{Object, py};
use crate::facets::{EQUAL, Facets};
use crate::hooks::hooks;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};
use std::collections::BTreeMap;
use std::rc::Rc;
use twinfuzz_wire::{MAX_BYTES, MAX_DEPTH, Put, Tag};

/// Code that makes a class on each call must not fill the memory.
const MAX_TYPES: usize = 1024;

/// What a Python function says of each type.
pub struct PerType<T> {
    ask: Object,
    /// By address. Holding the type keeps another from taking it.
    known: BTreeMap<usize, (Object, Rc<T>)>,
}

impl<T> PerType<T> {
    pub fn new(ask: Object) -> Self {
        Self {
            ask,
            known: BTreeMap::new(),
        }
    }

    #[inline]
    pub fn of(
        &mut self,
        object: &Object,
        read: impl FnOnce(Object) -> PyResult<T>,
    ) -> PyResult<Rc<T>> {
        let address = object.get_type_ptr() as usize;
        if let Some((_, answer)) = self.known.get(&address) {
            return Ok(answer.clone());
        }
        if self.known.len() >= MAX_TYPES {
            self.known.clear();
        }
        let answer = Rc::new(read(self.ask.call1((object.get_type(),))?)?);
        self.known
            .insert(address, (object.get_type().into_any(), answer.clone()));
        Ok(answer)
    }
}

/// `Layout` in `twinfuzz_host/results.py`.
struct Layout {
    form: Form,
    name: String,
    is_variant: bool,
    /// The facets that every instance has: an aspect, a rule and a text.
    type_facets: Vec<(String, u8, String)>,
    /// Gives the other facets of an instance, each with a value in place of the text.
    observe: Option<Object>,
}

enum Form {
    Fields(Vec<(String, Object)>),
    Attributes(Object),
    Member,
    Number(Object),
    Convert(Object),
    Iterate,
}

fn read_layout(layout: Object) -> PyResult<Layout> {
    let (form, detail, name, is_variant, type_facets, observe): (String, Object, _, _, _, _) =
        layout.extract()?;
    let form = match form.as_str() {
        "fields" => {
            let field = |name: String| (name.clone(), PyString::intern(py(), &name).into_any());
            Form::Fields(
                detail
                    .extract::<Vec<String>>()?
                    .into_iter()
                    .map(field)
                    .collect(),
            )
        }
        "attributes" => Form::Attributes(detail),
        "member" => Form::Member,
        "number" => Form::Number(detail),
        "convert" => Form::Convert(detail),
        _ => Form::Iterate,
    };
    Ok(Layout {
        form,
        name,
        is_variant,
        type_facets,
        observe,
    })
}

pyo3::create_exception!(
    twinfuzz_native,
    TooLarge,
    PyMemoryError,
    "A result that is past the limits of the wire."
);

#[cold]
fn too_large() -> PyErr {
    TooLarge::new_err(format!(
        "the result takes more than {} MiB, or has no end",
        MAX_BYTES >> 20
    ))
}

#[cold]
fn too_deep() -> PyErr {
    TooLarge::new_err(format!(
        "the result is nested more than {MAX_DEPTH} deep, or holds itself"
    ))
}

#[inline]
fn put_sized(tag: Tag, bytes: &[u8], out: &mut Vec<u8>) -> PyResult<()> {
    if out.len() + bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    out.put_tagged(tag, bytes);
    Ok(())
}

fn name_of(text: &Object) -> PyResult<&[u8]> {
    Ok(api::utf8(text.cast()?).unwrap_or_default())
}

pub struct Encoder {
    layouts: PerType<Layout>,
    /// Set while a result is written with its facets.
    facets: Option<Facets>,
}

impl Encoder {
    pub fn new(layout_of: Object) -> Self {
        Self {
            layouts: PerType::new(layout_of),
            facets: None,
        }
    }

    #[inline]
    pub fn encode(&mut self, object: &Object, out: &mut Vec<u8>) -> PyResult<()> {
        self.put(object, MAX_DEPTH, out)
    }

    pub fn encode_with_facets(&mut self, object: &Object, out: &mut Vec<u8>) -> PyResult<Facets> {
        self.facets = Some(Facets::default());
        let written = self.encode(object, out);
        let facets = self.facets.take().unwrap_or_default();
        written.map(|()| facets)
    }

    #[inline]
    fn note_type(&mut self, name: &str) {
        if let Some(facets) = &mut self.facets {
            facets.add_of_type("type", EQUAL, name);
        }
    }

    fn note_facets(&mut self, object: &Object, layout: &Layout) -> PyResult<()> {
        // What is seen of an object has no facets of its own.
        let Some(mut facets) = self.facets.take() else {
            return Ok(());
        };
        for (aspect, rule, text) in &layout.type_facets {
            facets.add_of_type(aspect, *rule, text);
        }
        if let Some(observe) = &layout.observe {
            for (aspect, rule, value) in observe
                .call1((object,))?
                .extract::<Vec<(String, u8, Object)>>()?
            {
                let mut encoded = Vec::new();
                if self.encode(&value, &mut encoded).is_ok() {
                    facets.add_of_value(&aspect, rule, &encoded);
                }
            }
        }
        self.facets = Some(facets);
        Ok(())
    }

    /// Writes a part of an object. `step` is what that adds to the path of facets.
    #[inline]
    fn put_part(
        &mut self,
        step: [&str; 2],
        part: &Object,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<()> {
        let Some(facets) = &mut self.facets else {
            return self.put(part, depth, out);
        };
        let length = facets.path.len();
        facets.path.extend(step);
        self.put(part, depth, out)?;
        if let Some(facets) = &mut self.facets {
            facets.path.truncate(length);
        }
        Ok(())
    }

    fn put(&mut self, object: &Object, depth: usize, out: &mut Vec<u8>) -> PyResult<()> {
        if let Ok(number) = object.cast_exact::<PyInt>() {
            if let Some(small) = api::small(number) {
                out.put_i64(small);
            } else {
                let (negative, magnitude): (bool, Bound<'_, PyBytes>) =
                    hooks().split_integer.call1((object,))?.extract()?;
                out.put_magnitude(negative, magnitude.as_bytes());
            }
        } else if let Ok(text) = object.cast_exact::<PyString>() {
            if let Some(bytes) = api::utf8(text) {
                return put_sized(Tag::Text, bytes, out);
            }
            out.put_tagged(Tag::Variant, b"TextWithLoneSurrogates");
            return self.put(&hooks().raw_text.call1((object,))?, depth, out);
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            out.put_bool(flag.is_true());
        } else if object.is_none() {
            out.put_tag(Tag::Null);
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            out.put_float(float.value());
        } else if let Ok(bytes) = object.cast_exact::<PyBytes>() {
            return put_sized(Tag::Bytes, bytes.as_bytes(), out);
        } else {
            return self.put_compound(object, depth, out);
        }
        if out.len() > MAX_BYTES {
            Err(too_large())
        } else {
            Ok(())
        }
    }

    fn put_compound(&mut self, object: &Object, depth: usize, out: &mut Vec<u8>) -> PyResult<()> {
        if out.len() > MAX_BYTES {
            return Err(too_large());
        }
        if let Ok(tuple) = object.cast_exact::<PyTuple>() {
            self.note_type("tuple");
            self.put_all(Tag::List, tuple.iter().map(Ok), depth, out)
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            self.note_type("list");
            self.put_all(Tag::List, list.iter().map(Ok), depth, out)
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            // Writing a value can run code that changes the dict.
            let pairs: Vec<_> = dict.iter().collect();
            let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
            self.note_type("dict");
            out.put_counted(Tag::Map, pairs.len());
            pairs.iter().try_for_each(|(key, value)| {
                self.put_part(["[key]", ""], key, depth, out)?;
                self.put_part(["[]", ""], value, depth, out)
            })
        } else if object.is_exact_instance_of::<PySet>()
            || object.is_exact_instance_of::<PyFrozenSet>()
        {
            self.note_type(if object.is_exact_instance_of::<PySet>() {
                "set"
            } else {
                "frozenset"
            });
            self.put_all(Tag::Set, object.try_iter()?, depth, out)
        } else {
            let layout = self.layouts.of(object, read_layout)?;
            self.put_laid_out(object, &layout, depth, out)?;
            self.note_facets(object, &layout)
        }
    }

    fn put_all(
        &mut self,
        tag: Tag,
        items: impl Iterator<Item = PyResult<Object>>,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<()> {
        let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
        out.put_counted(tag, 0);
        let (start, mut count) = (out.len(), 0u32);
        let step = if tag == Tag::Set { "{}" } else { "[]" };
        for item in items {
            self.put_part([step, ""], &item?, depth, out)?;
            count += 1;
        }
        out[start - 4..start].copy_from_slice(&count.to_le_bytes());
        Ok(())
    }

    fn put_laid_out(
        &mut self,
        object: &Object,
        layout: &Layout,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<()> {
        let open = |fields: usize, out: &mut Vec<u8>| {
            if layout.is_variant {
                out.put_tagged(
                    if fields == 0 {
                        Tag::UnitVariant
                    } else {
                        Tag::Variant
                    },
                    layout.name.as_bytes(),
                );
            }
            if !layout.is_variant || fields > 0 {
                out.put_tagged(Tag::Record, layout.name.as_bytes());
                out.put_u32(fields as u32);
            }
            depth.checked_sub(1).ok_or_else(too_deep)
        };
        match &layout.form {
            Form::Fields(fields) => {
                let depth = open(fields.len(), out)?;
                fields.iter().try_for_each(|(name, attribute)| {
                    out.put_blob(name.as_bytes());
                    self.put_part(
                        [".", name],
                        &object.getattr(attribute.cast::<PyString>()?)?,
                        depth,
                        out,
                    )
                })
            }
            Form::Attributes(read) => {
                let attributes = read
                    .call1((object, self.facets.is_some()))?
                    .cast_into::<PyDict>()?;
                let depth = open(attributes.len(), out)?;
                attributes.iter().try_for_each(|(name, value)| {
                    let name = name_of(&name)?;
                    out.put_blob(name);
                    self.put_part(
                        [".", str::from_utf8(name).unwrap_or_default()],
                        &value,
                        depth,
                        out,
                    )
                })
            }
            Form::Member => put_sized(
                Tag::UnitVariant,
                name_of(&object.getattr(pyo3::intern!(py(), "_name_"))?)?,
                out,
            ),
            Form::Number(show) => {
                let shown = show.call1((object,))?;
                if shown.is_instance_of::<PyString>() {
                    put_sized(Tag::Decimal, name_of(&shown)?, out)
                } else {
                    self.put(&shown, depth, out)
                }
            }
            Form::Convert(convert) => {
                let converted = convert.call1((object,))?;
                // A conversion is no level of nesting, but a chain of them must end.
                let is_basic = converted
                    .get_type()
                    .module()
                    .is_ok_and(|module| module == "builtins")
                    && converted.get_type_ptr() != object.get_type_ptr();
                self.put(
                    &converted,
                    depth
                        .checked_sub(usize::from(!is_basic))
                        .ok_or_else(too_deep)?,
                    out,
                )
            }
            Form::Iterate => self.put_all(Tag::List, object.try_iter()?, depth, out),
        }
    }
}
