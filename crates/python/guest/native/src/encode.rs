//! Writes a call's result to the wire.
//!
//! The exact built-in types take a fast path. For each other class, `outcomes/results.py` is asked
//! once for a [`Layout`], which says how to take its instances apart.

use crate::api::{self, Object};
use crate::facets::{EQUAL, Facets};
use crate::hooks::hooks;
use crate::type_cache::TypeCache;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};
use twinfuzz_wire::{MAX_BYTES, MAX_DEPTH, Put, Tag};

/// How to write the instances of one class.
struct Layout {
    kind: LayoutKind,
    name: String,
    /// Whether the class's name is part of the value.
    is_variant: bool,
    /// The facets that every instance has: an aspect, a rule and a text.
    type_facets: Vec<(String, u8, String)>,
    /// Gives the other facets of an instance, each with a value in place of the text.
    observe: Option<Object>,
}

enum LayoutKind {
    /// A record of these attributes, each with its name as a Python string.
    Fields(Vec<(String, Object)>),
    /// A record of the entries in the dict that this function gives.
    Attributes(Object),
    /// The name of an enum's member.
    Member,
    /// An exact number, as the text that this function gives. For NaN and infinity it gives a
    /// float.
    Number(Object),
    /// Whatever this function gives.
    Convert(Object),
    /// A list of what iterating gives.
    Iterate,
}

impl Layout {
    /// Writes what comes before a record's fields, and gives the depth that is left for them.
    fn start_record(&self, fields: usize, depth: usize, out: &mut Vec<u8>) -> PyResult<usize> {
        let name = self.name.as_bytes();
        if self.is_variant && fields == 0 {
            out.put_tagged(Tag::UnitVariant, name);
        } else {
            if self.is_variant {
                out.put_tagged(Tag::Variant, name);
            }
            out.put_tagged(Tag::Record, name);
            out.put_u32(fields as u32);
        }
        depth.checked_sub(1).ok_or_else(too_deep)
    }
}

fn read_layout(layout: Object) -> PyResult<Layout> {
    let (kind, detail, name, is_variant, type_facets, observe): (String, Object, _, _, _, _) =
        layout.extract()?;
    let kind = match kind.as_str() {
        "fields" => {
            let field = |name: String| {
                (
                    name.clone(),
                    PyString::intern(layout.py(), &name).into_any(),
                )
            };
            LayoutKind::Fields(
                detail
                    .extract::<Vec<String>>()?
                    .into_iter()
                    .map(field)
                    .collect(),
            )
        }
        "attributes" => LayoutKind::Attributes(detail),
        "member" => LayoutKind::Member,
        "number" => LayoutKind::Number(detail),
        "convert" => LayoutKind::Convert(detail),
        _ => LayoutKind::Iterate,
    };
    Ok(Layout {
        kind,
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
    layouts: TypeCache<Layout>,
    /// Set while a result is written with its facets.
    facets: Option<Facets>,
}

impl Encoder {
    pub fn new(layout_of: Object) -> Self {
        Self {
            layouts: TypeCache::new(layout_of),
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
        // Taking the facets out keeps the values of facets from getting facets of their own.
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

    /// Writes any object. `depth` is how many more levels of nesting the wire allows.
    fn put(&mut self, object: &Object, depth: usize, out: &mut Vec<u8>) -> PyResult<()> {
        if let Ok(number) = object.cast_exact::<PyInt>() {
            if let Some(small) = api::to_i64(number) {
                out.put_i64(small);
            } else {
                let (negative, magnitude): (bool, Bound<'_, PyBytes>) = hooks(object.py())
                    .split_integer
                    .call1((object,))?
                    .extract()?;
                out.put_magnitude(negative, magnitude.as_bytes());
            }
        } else if let Ok(text) = object.cast_exact::<PyString>() {
            if let Some(bytes) = api::utf8(text) {
                return put_sized(Tag::Text, bytes, out);
            }
            out.put_tagged(Tag::Variant, b"TextWithLoneSurrogates");
            return self.put(&hooks(object.py()).raw_text.call1((object,))?, depth, out);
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
        // An iterator does not tell its length, so the count is filled in afterwards.
        out.put_counted(tag, 0);
        let start = out.len();
        let mut count = 0u32;
        let step = if tag == Tag::Set { "{}" } else { "[]" };
        for item in items {
            self.put_part([step, ""], &item?, depth, out)?;
            count += 1;
        }
        out[start - size_of::<u32>()..start].copy_from_slice(&count.to_le_bytes());
        Ok(())
    }

    fn put_laid_out(
        &mut self,
        object: &Object,
        layout: &Layout,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<()> {
        match &layout.kind {
            LayoutKind::Fields(fields) => {
                let depth = layout.start_record(fields.len(), depth, out)?;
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
            LayoutKind::Attributes(read) => {
                let attributes = read
                    .call1((object, self.facets.is_some()))?
                    .cast_into::<PyDict>()?;
                let depth = layout.start_record(attributes.len(), depth, out)?;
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
            LayoutKind::Member => put_sized(
                Tag::UnitVariant,
                name_of(&object.getattr(pyo3::intern!(object.py(), "_name_"))?)?,
                out,
            ),
            LayoutKind::Number(show) => {
                let shown = show.call1((object,))?;
                if shown.is_instance_of::<PyString>() {
                    put_sized(Tag::Decimal, name_of(&shown)?, out)
                } else {
                    self.put(&shown, depth, out)
                }
            }
            LayoutKind::Convert(convert) => {
                let converted = convert.call1((object,))?;
                // A conversion to a built-in type is no level of nesting. Any other counts as one,
                // so that a chain of them ends.
                let is_basic = converted
                    .get_type()
                    .module()
                    .is_ok_and(|module| module == "builtins")
                    && converted.get_type_ptr() != object.get_type_ptr();
                let levels = usize::from(!is_basic);
                let depth = depth.checked_sub(levels).ok_or_else(too_deep)?;
                self.put(&converted, depth, out)
            }
            LayoutKind::Iterate => self.put_all(Tag::List, object.try_iter()?, depth, out),
        }
    }
}
