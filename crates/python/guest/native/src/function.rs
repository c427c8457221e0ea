//! Calls one Python function.

use crate::api;
use crate::api::{Guarded, Object, py};
use crate::decode;
use crate::decode::Plan;
use crate::encode::{Encoder, PerType, TooLarge};
use crate::recorder::{Recorder, running};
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

/// The address of the `Opened` whose modules are in `sys.modules`.
static ACTIVE: Guarded<Cell<usize>> = Guarded(Cell::new(0));

struct Parameter {
    name: Object,
    step: usize,
    keyword_only: bool,
    /// For one that can only be passed by position, its default in a tuple.
    filler: Option<Object>,
}

/// What `ending_of` in `twinfuzz_host/failures.py` says of a class of exceptions.
struct ExceptionClass {
    ending: Ending,
    name: String,
    /// Whether its instances may have fields or end otherwise, so that Python must look at each.
    varies: bool,
}

pub struct Function {
    /// `Opened` in `twinfuzz_host/worker.py`.
    opened: Object,
    function: Object,
    parameters: Vec<Parameter>,
    plan: Plan,
    encoder: Encoder,
    endings: PerType<ExceptionClass>,
    recorder: Recorder,
    extension: Option<Instrumented>,
    arguments: Vec<Option<Object>>,
    failure: Option<PyErr>,
    ran_mutant: bool,
}

impl Function {
    pub fn new(opened: &Object) -> PyResult<Self> {
        let parameters: Vec<(Object, usize, bool, Option<Object>)> =
            opened.getattr("parameters")?.extract()?;
        let library: Option<PathBuf> = opened.getattr("extension")?.extract()?;
        Ok(Self {
            opened: opened.clone(),
            function: opened.getattr("function")?,
            parameters: parameters
                .into_iter()
                .map(|(name, step, keyword_only, filler)| Parameter {
                    name,
                    step,
                    keyword_only,
                    filler,
                })
                .collect(),
            plan: Plan::new(&opened.getattr("steps")?)?,
            encoder: Encoder::new(opened.getattr("layout_of")?),
            endings: PerType::new(opened.getattr("ending_of")?),
            recorder: Recorder::new(opened.getattr("ledger")?),
            extension: library
                .as_deref()
                .map(Instrumented::open)
                .transpose()
                .map_err(PyImportError::new_err)?,
            arguments: Vec::new(),
            failure: None,
            ran_mutant: false,
        })
    }

    #[inline]
    fn build_arguments(&mut self, input: &[u8], call: &Call) -> PyResult<()> {
        if ACTIVE.0.replace(self.opened.as_ptr() as usize) != self.opened.as_ptr() as usize {
            self.opened.call_method0(pyo3::intern!(py(), "activate"))?;
        }
        // A remembered result would hide the code from probes, or carry a mutant's mistake into a later call.
        if std::mem::replace(&mut self.ran_mutant, call.mutant != 0) || call.probe || call.trace {
            self.opened.call_method0(pyo3::intern!(py(), "forget"))?;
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
        let given = || self.parameters.iter().zip(&self.arguments);
        if given().all(|(parameter, argument)| argument.is_some() && !parameter.keyword_only) {
            let argument = |at: usize| Ok(self.arguments[at].clone().unwrap_or_else(api::none));
            return self
                .function
                .call1(decode::tuple(self.arguments.len(), argument)?);
        }
        let (positional, keywords) = self.split_arguments()?;
        self.function
            .call(PyTuple::new(py(), positional)?, Some(&keywords))
    }

    /// The arguments to pass by position, and those to pass by name. All that follow one that is
    /// left out go by name.
    fn split_arguments(&self) -> PyResult<(Vec<Object>, Bound<'static, PyDict>)> {
        let mut positional = Vec::new();
        let keywords = PyDict::new(py());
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

    #[cold]
    fn inspect(&mut self, call: &Call, outcome: &mut Vec<u8>) -> PyResult<()> {
        let (positional, keywords) = self.split_arguments()?;
        let arguments = (positional, keywords, &self.arguments, call.facets);
        let inspection = self.opened.call_method1("inspect", arguments)?;
        outcome.put_ending(Ending::Returned);
        self.encoder.encode(&inspection, outcome)
    }

    #[inline]
    fn put_watched(&mut self, watch: u64, outcome: &mut Vec<u8>) -> PyResult<()> {
        if watch == 0 {
            return Ok(());
        }
        for (_, argument) in Call::watched(watch, &self.arguments) {
            self.encoder
                .encode(argument.as_ref().unwrap_or(&api::none()), outcome)?;
        }
        Ok(())
    }

    /// How an exception ends the call, and the fields that it has.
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
        let exception = error.value(py()).as_any();
        let class = self.endings.of(exception, read)?;
        let has_only_text = || -> PyResult<bool> {
            let arguments = exception
                .getattr(pyo3::intern!(py(), "args"))?
                .cast_into::<PyTuple>()?;
            Ok(arguments
                .iter()
                .all(|argument| argument.is_instance_of::<PyString>()))
        };
        let (ending, fields) = match class.ending {
            Ending::Memory if error.is_instance_of::<TooLarge>(py()) => (Ending::TooLarge, None),
            Ending::Panic => (Ending::of_panic(&exception.to_string()), None),
            Ending::Error if class.varies || !has_only_text()? => {
                let (ending, fields) = self
                    .opened
                    .call_method1("examine", (exception,))?
                    .extract()?;
                (ending_numbered(ending)?, fields)
            }
            other => (other, None),
        };
        Ok((ending, class, fields))
    }

    /// Replaces what has been written since `start`.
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
            if fields.is_none_or(|fields| self.encoder.encode(&fields, outcome).is_err()) {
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
                .get_type(py())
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

    #[inline]
    fn attempt(&mut self, input: &[u8], call: &Call, exact: bool, outcome: &mut Vec<u8>) {
        let start = outcome.len();
        self.failure = None;
        self.arguments.clear();
        if let Some(extension) = &mut self.extension {
            extension.begin(call);
        }
        let built = self.build_arguments(input, call);
        self.recorder.enter(call);
        running().exact.set(exact);
        if let Err(error) = built {
            self.refuse(error, outcome);
        } else if let Err(error) = self.run(call, outcome) {
            self.fail(error, call.watch, start, outcome);
        }
        running().exact.set(false);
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

impl Callee for Function {
    fn describe(&mut self) -> Result<String, String> {
        self.opened
            .getattr("description")
            .and_then(|text| text.extract())
            .map_err(|error| error.to_string())
    }

    fn call(&mut self, input: &[u8], call: &Call, outcome: &mut Vec<u8>) {
        self.attempt(input, call, false, outcome);
        if let Some(extension) = self.extension.as_mut().filter(|_| call.trace) {
            self.recorder
                .operands()
                .extend_from_slice(extension.operands());
        }
    }

    fn message(&mut self) -> String {
        let explain = |error: &PyErr| {
            self.opened
                .call_method1("explain", (error.value(py()),))?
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
        let Ok(ties) = self.opened.call_method1("watch_ties", (relative, absolute)) else {
            return false;
        };
        self.attempt(
            input,
            &Call {
                probe: true,
                trace: false,
                ..*call
            },
            true,
            &mut Vec::new(),
        );
        ties.getattr("found")
            .and_then(|found| found.is_truthy())
            .unwrap_or(false)
    }
}
