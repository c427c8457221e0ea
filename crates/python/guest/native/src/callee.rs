//! Calls one Python function on each input that the executor hands over.
//!
//! A call activates the side's import namespace, builds the arguments, runs the function under the
//! [`Recorder`], and writes its result or its exception as an outcome.

use crate::api::{self, GilProtected, Object};
use crate::call_state::call_state;
use crate::decode::{self, BuildPlan};
use crate::encode::{Encoder, TooLarge};
use crate::recorder::Recorder;
use crate::type_cache::TypeCache;
use pyo3::exceptions::{PyImportError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use twinfuzz_executor::callee::Callee;
use twinfuzz_executor::coverage::Coverage;
use twinfuzz_executor::native::Instrumented;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Ending, Put, Reader, Tag};

/// An extension module's edges are numbered clear of the Python code's.
const FIRST_NATIVE_EDGE: u32 = 1 << 20;

/// The address of the `LoadedFunction` whose import namespace is active.
// SAFETY: it holds only a number.
static ACTIVE: GilProtected<Cell<usize>> = unsafe { GilProtected::new(Cell::new(0)) };

/// `CallParameter` in `signatures/signature.py` explains the fields.
struct Parameter {
    name: Object,
    step: usize,
    keyword_only: bool,
    filler: Option<Object>,
}

/// What `ending_of` in `outcomes/failures.py` says of a class of exceptions.
struct ExceptionClass {
    ending: Ending,
    name: String,
    /// Whether its instances may have fields or end otherwise, so that Python must look at each.
    varies: bool,
}

pub struct PythonCallee {
    /// A `LoadedFunction` of `twinfuzz_host/worker.py`.
    loaded: Object,
    function: Object,
    parameters: Vec<Parameter>,
    plan: BuildPlan,
    encoder: Encoder,
    endings: TypeCache<ExceptionClass>,
    recorder: Recorder,
    /// The side's pyo3 module, which has coverage and mutants of its own.
    extension: Option<Instrumented>,
    /// The arguments of the last call. `None` leaves a parameter to its default.
    arguments: Vec<Option<Object>>,
    /// The exception of the last call, kept until its message is asked for.
    failure: Option<PyErr>,
    /// Whether the last call had a mutant on.
    ran_mutant: bool,
}

impl PythonCallee {
    pub fn new(loaded: &Object) -> PyResult<Self> {
        let parameters: Vec<(Object, usize, bool, Option<Object>)> =
            loaded.getattr("parameters")?.extract()?;
        let library: Option<PathBuf> = loaded.getattr("extension")?.extract()?;
        Ok(Self {
            loaded: loaded.clone(),
            function: loaded.getattr("function")?,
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
            endings: TypeCache::new(loaded.getattr("ending_of")?),
            recorder: Recorder::new(loaded.getattr("id_ranges")?),
            extension: library
                .as_deref()
                // SAFETY: the side's spec names only a library that the supervisor has built.
                .map(|library| unsafe { Instrumented::open(library) })
                .transpose()
                .map_err(PyImportError::new_err)?,
            arguments: Vec::new(),
            failure: None,
            ran_mutant: false,
        })
    }

    #[inline]
    fn build_arguments(&mut self, input: &[u8], call: &Call) -> PyResult<()> {
        let py = self.loaded.py();
        let address = self.loaded.as_ptr() as usize;
        if ACTIVE.get(py).replace(address) != address {
            self.loaded.call_method0(pyo3::intern!(py, "activate"))?;
        }
        // A memoised result would hide code from probes, or carry a mutant's mistake into this
        // call.
        let follows_mutant = std::mem::replace(&mut self.ran_mutant, call.mutant != 0);
        if follows_mutant || call.probe || call.trace {
            self.loaded
                .call_method0(pyo3::intern!(py, "clear_caches"))?;
        }
        self.recorder.prepare(call);
        let mut reader = Reader::new(input);
        for parameter in &self.parameters {
            self.arguments.push(if reader.peek() == Some(Tag::Absent) {
                reader.byte();
                None
            } else {
                Some(self.plan.build(parameter.step, &mut reader)?)
            });
        }
        Ok(())
    }

    #[inline]
    fn invoke(&self) -> PyResult<Object> {
        let py = self.function.py();
        let mut given = self.parameters.iter().zip(&self.arguments);
        if given.all(|(parameter, argument)| argument.is_some() && !parameter.keyword_only) {
            let argument =
                |at: usize| Ok(self.arguments[at].clone().unwrap_or_else(|| api::none(py)));
            let arguments = decode::tuple(py, self.arguments.len(), argument)?;
            return self.function.call1(arguments);
        }
        let (positional, keywords) = self.split_arguments()?;
        self.function
            .call(PyTuple::new(py, positional)?, Some(&keywords))
    }

    /// The arguments to pass by position, and those to pass by name. All that follow one that is
    /// left out go by name.
    fn split_arguments(&self) -> PyResult<(Vec<Object>, Bound<'static, PyDict>)> {
        let mut positional = Vec::new();
        let keywords = PyDict::new(self.loaded.py());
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

    /// Writes the outcome, or gives the exception that stands for it.
    #[inline]
    fn run(&mut self, call: &Call, outcome: &mut Vec<u8>) -> PyResult<()> {
        if call.inspect {
            return self.inspect(call, outcome);
        }
        let result = self.invoke()?;
        outcome.put_ending(Ending::Returned);
        if !call.facets {
            self.encoder.encode(&result, outcome)?;
            return self.put_watched(call.watch, outcome);
        }
        let facets = self.encoder.encode_with_facets(&result, outcome)?;
        self.put_watched(call.watch, outcome)?;
        facets.write(outcome);
        Ok(())
    }

    /// Writes the findings of `inspection/findings.py` in place of the result.
    #[cold]
    fn inspect(&mut self, call: &Call, outcome: &mut Vec<u8>) -> PyResult<()> {
        let (positional, keywords) = self.split_arguments()?;
        let arguments = (positional, keywords, &self.arguments, call.facets);
        let inspection = self.loaded.call_method1("inspect", arguments)?;
        outcome.put_ending(Ending::Returned);
        self.encoder.encode(&inspection, outcome)
    }

    /// Writes, as they are after the call, the arguments whose bits are set in `watch`.
    #[inline]
    fn put_watched(&mut self, watch: u64, outcome: &mut Vec<u8>) -> PyResult<()> {
        if watch == 0 {
            return Ok(());
        }
        for (_, argument) in Call::watched(watch, &self.arguments) {
            let none = api::none(self.loaded.py());
            self.encoder
                .encode(argument.as_ref().unwrap_or(&none), outcome)?;
        }
        Ok(())
    }

    /// Tells how an exception ends the call, and the fields that it has.
    fn classify(
        &mut self,
        error: &PyErr,
    ) -> PyResult<(Ending, Rc<ExceptionClass>, Option<Object>)> {
        let ending_numbered =
            |number| Ending::of(&[number]).ok_or_else(|| PyValueError::new_err("no such ending"));
        let read = |answer: Object| {
            let (ending, name, varies) = answer.extract()?;
            Ok(ExceptionClass {
                ending: ending_numbered(ending)?,
                name,
                varies,
            })
        };
        let py = self.loaded.py();
        let exception = error.value(py).as_any();
        let class = self.endings.of(exception, read)?;
        let has_only_text = || -> PyResult<bool> {
            let arguments = exception
                .getattr(pyo3::intern!(py, "args"))?
                .cast_into::<PyTuple>()?;
            Ok(arguments
                .iter()
                .all(|argument| argument.is_instance_of::<PyString>()))
        };
        let (ending, fields) = match class.ending {
            Ending::Memory if error.is_instance_of::<TooLarge>(py) => (Ending::TooLarge, None),
            Ending::Panic => (Ending::of_panic(&exception.to_string()), None),
            Ending::Error if class.varies || !has_only_text()? => {
                let (ending, fields) = self
                    .loaded
                    .call_method1("examine", (exception,))?
                    .extract()?;
                (ending_numbered(ending)?, fields)
            }
            other => (other, None),
        };
        Ok((ending, class, fields))
    }

    /// Writes the outcome of an exception, in place of what has been written since `start`.
    fn fail(&mut self, error: PyErr, watch: u64, start: usize, outcome: &mut Vec<u8>) {
        let classified = self.classify(&error);
        self.failure = Some(error);
        outcome.truncate(start);
        let Ok((ending, class, fields)) = classified else {
            outcome.put_ending(Ending::Crash);
            return outcome.put_blob(b"");
        };
        outcome.put_ending(ending);
        if ending.is_error() || ending == Ending::Crash {
            outcome.put_blob(class.name.as_bytes());
        }
        if ending.is_error() {
            let before_fields = outcome.len();
            let has_fields = match fields {
                Some(fields) => self.encoder.encode(&fields, outcome).is_ok(),
                None => false,
            };
            if !has_fields {
                outcome.truncate(before_fields);
                outcome.put_tag(Tag::Null);
            }
            if let Err(error) = self.put_watched(watch, outcome) {
                self.fail(error, 0, start, outcome);
            }
        }
    }

    /// Writes the outcome of an input whose arguments could not be built.
    #[cold]
    fn refuse(&mut self, error: PyErr, outcome: &mut Vec<u8>) {
        if self.plan.refused.take() {
            let name = error
                .get_type(self.loaded.py())
                .name()
                .map(|name| name.to_string())
                .unwrap_or_default();
            outcome.put_ending(Ending::Refused);
            outcome.put_blob(name.as_bytes());
            outcome.put_tag(Tag::Null);
        } else {
            outcome.put_ending(Ending::Unbuildable);
        }
        self.failure = Some(error);
    }

    /// Makes one whole call, and writes its outcome whatever happens.
    #[inline]
    fn attempt(&mut self, input: &[u8], call: &Call, track_rounding: bool, outcome: &mut Vec<u8>) {
        let start = outcome.len();
        self.failure = None;
        self.arguments.clear();
        if let Some(extension) = &mut self.extension {
            extension.begin(call);
        }
        let built = self.build_arguments(input, call);
        self.recorder.enter(call);
        let state = call_state(self.loaded.py());
        state.track_rounding.set(track_rounding);
        if let Err(error) = built {
            self.refuse(error, outcome);
        } else if let Err(error) = self.run(call, outcome) {
            self.fail(error, call.watch, start, outcome);
        }
        state.track_rounding.set(false);
        self.recorder.leave();
        if self.recorder.out_of_fuel()
            || self
                .extension
                .as_ref()
                .is_some_and(Instrumented::out_of_fuel)
        {
            outcome.truncate(start);
            outcome.put_ending(Ending::Timeout);
        }
    }
}

impl Callee for PythonCallee {
    fn describe(&mut self) -> Result<String, String> {
        self.loaded
            .getattr("description")
            .and_then(|text| text.extract())
            .map_err(|error| error.to_string())
    }

    fn call(&mut self, input: &[u8], call: &Call, outcome: &mut Vec<u8>) {
        self.attempt(input, call, false, outcome);
        if call.trace
            && let Some(extension) = &mut self.extension
        {
            self.recorder
                .operands()
                .extend_from_slice(extension.operands());
        }
    }

    fn message(&mut self) -> String {
        let explain = |error: &PyErr| {
            self.loaded
                .call_method1("explain", (error.value(self.loaded.py()),))?
                .extract()
        };
        self.failure
            .as_ref()
            .and_then(|error| explain(error).ok())
            .unwrap_or_default()
    }

    fn drain(&mut self, coverage: &mut Coverage) {
        self.recorder.drain(coverage);
        if let Some(extension) = &mut self.extension {
            extension.drain_from(FIRST_NATIVE_EDGE, coverage);
        }
    }

    fn operands(&mut self) -> &[u8] {
        self.recorder.operands()
    }

    fn fuel_spent(&mut self) -> u64 {
        self.recorder
            .fuel_spent()
            .max(self.extension.as_ref().map_or(0, Instrumented::fuel_spent))
    }

    fn has_rounded_tie(&mut self, input: &[u8], call: &Call, relative: f64, absolute: f64) -> bool {
        let Ok(ties) = self.loaded.call_method1("watch_ties", (relative, absolute)) else {
            return false;
        };
        // Only slow bodies pass their arithmetic through sites, and probing selects those.
        let call = Call {
            probe: true,
            trace: false,
            ..*call
        };
        self.attempt(input, &call, true, &mut Vec::new());
        ties.getattr("found")
            .and_then(|found| found.is_truthy())
            .unwrap_or(false)
    }
}
