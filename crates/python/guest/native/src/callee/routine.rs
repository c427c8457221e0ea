//! Builds the arguments of one function or member, passes them, and writes what came of it.

use crate::api::{self, Object};
use crate::decode::BuildPlan;
use crate::encode::Encoder;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Ending, Put, Reader, Tag};

/// `CallParameter` in `signatures/signature.py` explains the fields.
struct Parameter {
    name: Object,
    step: usize,
    keyword_only: bool,
    filler: Option<Object>,
}

/// One for each parameter. `None` leaves the parameter to its default.
pub type Arguments = Vec<Option<Object>>;

/// Why the arguments could not be built.
pub struct Unbuilt {
    pub error: PyErr,
    /// A class of the user's refused a value. Otherwise a type cannot hold it.
    pub is_refusal: bool,
}

pub struct Routine {
    parameters: Vec<Parameter>,
    plan: BuildPlan,
    pub encoder: Encoder,
    /// Those of the call that is being made.
    pub arguments: Arguments,
}

impl Routine {
    /// Reads a `LoadedFunction` or a `LoadedMember`.
    pub fn new(loaded: &Object) -> PyResult<Self> {
        let parameters: Vec<(Object, usize, bool, Option<Object>)> =
            loaded.getattr("parameters")?.extract()?;
        Ok(Self {
            parameters: parameters
                .into_iter()
                .map(|(name, step, keyword_only, filler)| Parameter {
                    name,
                    step,
                    keyword_only,
                    filler,
                })
                .collect(),
            plan: BuildPlan::new(&loaded.getattr("steps")?)?,
            encoder: Encoder::new(loaded.getattr("layout_of")?),
            arguments: Vec::new(),
        })
    }

    /// Fills `arguments`. An object that a sequence has yet to make is `...` there, which no input
    /// can be.
    #[inline]
    pub fn build_arguments(&mut self, input: &[u8]) -> Result<(), Unbuilt> {
        self.arguments.clear();
        let mut reader = Reader::new(input);
        for parameter in &self.parameters {
            let tag = reader.peek();
            self.arguments
                .push(if matches!(tag, Some(Tag::Absent | Tag::Object)) {
                    reader.byte();
                    let py = parameter.name.py();
                    (tag == Some(Tag::Object)).then(|| py.Ellipsis().into_bound(py))
                } else {
                    let built = self.plan.build(parameter.step, &mut reader);
                    Some(built.map_err(|error| Unbuilt {
                        error,
                        is_refusal: self.plan.refused.take(),
                    })?)
                });
        }
        Ok(())
    }

    /// Puts the objects in the places that [`Self::build_arguments`] kept for them.
    pub fn fill_in(&mut self, objects: &[Object]) {
        let arguments = self.arguments.iter_mut().flatten();
        let places = arguments.filter(|argument| argument.is(argument.py().Ellipsis()));
        for (object, place) in objects.iter().zip(places) {
            *place = object.clone();
        }
    }

    #[inline]
    pub fn invoke(&self, function: &Object) -> PyResult<Object> {
        let py = function.py();
        let mut given = self.parameters.iter().zip(&self.arguments);
        if self.arguments.len() <= api::MOST_DIRECT_ARGUMENTS
            && given.all(|(parameter, argument)| argument.is_some() && !parameter.keyword_only)
        {
            return api::call_directly(function, self.arguments.iter().flatten());
        }
        let (positional, keywords) = self.split_arguments(py)?;
        function.call(PyTuple::new(py, positional)?, Some(&keywords))
    }

    /// The arguments to pass by position, and those to pass by name. All that follow one that is
    /// left out go by name.
    pub fn split_arguments(&self, py: api::Py) -> PyResult<(Vec<Object>, Bound<'static, PyDict>)> {
        let mut positional = Vec::new();
        let keywords = PyDict::new(py);
        let mut by_name = false;
        for (parameter, argument) in self.parameters.iter().zip(&self.arguments) {
            match (argument, &parameter.filler) {
                (Some(value), _) if by_name || parameter.keyword_only => {
                    keywords.set_item(&parameter.name, value)?
                }
                (Some(value), _) => positional.push(value.clone()),
                (None, Some(filler)) => positional.push(filler.get_item(0)?),
                (None, None) => by_name = true,
            }
        }
        Ok((positional, keywords))
    }

    /// Writes the outcome of a call that returned.
    #[inline]
    pub fn put_result(&mut self, result: &Object, call: &Call, out: &mut Vec<u8>) -> PyResult<()> {
        out.put_ending(Ending::Returned);
        if !call.facets {
            self.encoder.encode(result, out)?;
            return self.put_watched(call.watch, out);
        }
        let facets = self.encoder.encode_with_facets(result, out)?;
        self.put_watched(call.watch, out)?;
        facets.write(out);
        Ok(())
    }

    /// Writes, as they are after the call, the arguments whose bits are set in `watch`.
    #[inline]
    pub fn put_watched(&mut self, watch: u64, out: &mut Vec<u8>) -> PyResult<()> {
        if watch == 0 {
            return Ok(());
        }
        for (_, argument) in Call::watched(watch, &self.arguments) {
            match argument {
                Some(argument) => self.encoder.encode(argument, out)?,
                None => out.put_tag(Tag::Null),
            }
        }
        Ok(())
    }
}
