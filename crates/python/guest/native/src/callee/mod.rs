//! Calls one Python function, or the members of one class, on each input that the executor hands
//! over.
//!
//! A call activates the side's import namespace, builds the arguments, runs the function under the
//! [`Recorder`], and writes its result or its exception as an outcome.

mod routine;
mod sequence;

use crate::api::{GilProtected, Object};
use crate::call_state::call_state;
use crate::encode::TooLarge;
use crate::recorder::Recorder;
use crate::type_cache::TypeCache;
use pyo3::exceptions::{PyImportError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use routine::{Routine, Unbuilt};
use std::cell::Cell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use twinfuzz_executor::callee::Callee;
use twinfuzz_executor::coverage::Coverage;
use twinfuzz_executor::native::Instrumented;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::sequence::{put_message, steps};
use twinfuzz_wire::{Ending, Put, Tag};

/// An extension module's edges are numbered clear of the Python code's.
const FIRST_NATIVE_EDGE: u32 = 1 << 20;

/// The address of the `LoadedFunction` whose import namespace is active.
// SAFETY: it holds only a number.
static ACTIVE: GilProtected<Cell<usize>> = unsafe { GilProtected::new(Cell::new(0)) };

/// The index of the routine that calls the target as a function.
const FUNCTION: usize = 0;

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
    /// The function's, and for a class then that of each member.
    routines: Vec<Routine>,
    /// For each member, what gives its function for a receiver.
    binders: Vec<Object>,
    endings: TypeCache<ExceptionClass>,
    recorder: Recorder,
    /// The side's pyo3 module, which has coverage and mutants of its own.
    extension: Option<Instrumented>,
    /// The exceptions of the last input, kept until their messages are asked for. Only a sequence
    /// has several.
    failures: Vec<PyErr>,
    /// While a sequence is inspected, what the trials of its remaining steps found.
    tried: VecDeque<Object>,
    ran_sequence: bool,
    /// Whether the last call had a mutant on.
    ran_mutant: bool,
}

impl PythonCallee {
    pub fn new(loaded: &Object) -> PyResult<Self> {
        let members: Vec<Object> = loaded.getattr("members")?.extract()?;
        let routines = [loaded].into_iter().chain(&members).map(Routine::new);
        let binders = members.iter().map(|member| member.getattr("bind"));
        let library: Option<PathBuf> = loaded.getattr("extension")?.extract()?;
        Ok(Self {
            loaded: loaded.clone(),
            function: loaded.getattr("function")?,
            routines: routines.collect::<PyResult<_>>()?,
            binders: binders.collect::<PyResult<_>>()?,
            endings: TypeCache::new(loaded.getattr("ending_of")?),
            recorder: Recorder::new(loaded.getattr("id_ranges")?),
            extension: library
                .as_deref()
                // SAFETY: the side's spec names only a library that the supervisor has built.
                .map(|library| unsafe { Instrumented::open(library) })
                .transpose()
                .map_err(PyImportError::new_err)?,
            failures: Vec::new(),
            tried: VecDeque::new(),
            ran_sequence: false,
            ran_mutant: false,
        })
    }

    #[inline]
    fn activate(&mut self, call: &Call) -> PyResult<()> {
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
        Ok(())
    }

    /// Writes the outcome, or gives the exception that stands for it.
    #[inline]
    fn run(&mut self, call: &Call, outcome: &mut Vec<u8>) -> PyResult<()> {
        if call.inspect {
            return self.inspect(call, outcome);
        }
        let routine = &mut self.routines[FUNCTION];
        let result = routine.invoke(&self.function)?;
        routine.put_result(&result, call, outcome)
    }

    /// Writes the findings of `inspection/findings.py` in place of the result.
    #[cold]
    fn inspect(&mut self, call: &Call, outcome: &mut Vec<u8>) -> PyResult<()> {
        let routine = &mut self.routines[FUNCTION];
        let (positional, keywords) = routine.split_arguments(self.loaded.py())?;
        let arguments = (positional, keywords, &routine.arguments, call.facets);
        let inspection = self.loaded.call_method1("inspect", arguments)?;
        outcome.put_ending(Ending::Returned);
        routine.encoder.encode(&inspection, outcome)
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
                // Before Python 3.12, only a handler gives an exception its traceback.
                let exception = error.clone_ref(py).into_value(py);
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
    fn fail(
        &mut self,
        error: PyErr,
        routine: usize,
        watch: u64,
        start: usize,
        outcome: &mut Vec<u8>,
    ) {
        let classified = self.classify(&error);
        self.failures.push(error);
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
                Some(fields) => self.routines[routine]
                    .encoder
                    .encode(&fields, outcome)
                    .is_ok(),
                None => false,
            };
            if !has_fields {
                outcome.truncate(before_fields);
                outcome.put_tag(Tag::Null);
            }
            if let Err(error) = self.routines[routine].put_watched(watch, outcome) {
                self.failures.pop();
                self.fail(error, routine, 0, start, outcome);
            }
        }
    }

    /// Writes the outcome of an input whose arguments could not be built.
    #[cold]
    fn refuse(&mut self, Unbuilt { error, is_refusal }: Unbuilt, outcome: &mut Vec<u8>) {
        if is_refusal {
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
        self.failures.push(error);
    }

    /// Makes one whole call, and writes its outcome whatever happens.
    #[inline]
    fn attempt(&mut self, input: &[u8], call: &Call, track_rounding: bool, outcome: &mut Vec<u8>) {
        let start = outcome.len();
        self.failures.clear();
        self.routines[FUNCTION].arguments.clear();
        if let Some(extension) = &mut self.extension {
            extension.begin(call);
        }
        let activated = self.activate(call);
        self.recorder.prepare(call);
        let built = match (activated, steps(input)) {
            (Err(error), _) => Err(Unbuilt {
                error,
                is_refusal: false,
            }),
            (Ok(()), Some(steps)) => Ok(Some(self.prepare_steps(steps))),
            (Ok(()), None) => self.routines[FUNCTION]
                .build_arguments(input)
                .map(|()| None),
        };
        self.ran_sequence = matches!(built, Ok(Some(_)));
        self.recorder.enter(call);
        let state = call_state(self.loaded.py());
        state.track_rounding.set(track_rounding);
        match built {
            Err(unbuilt) => self.refuse(unbuilt, outcome),
            Ok(Some(steps)) => self.run_steps(steps, call, outcome),
            Ok(None) => {
                if let Err(error) = self.run(call, outcome) {
                    self.fail(error, FUNCTION, call.watch, start, outcome);
                }
            }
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
        let mut messages = self.failures.iter().map(|error| {
            let exception = error.value(self.loaded.py());
            let explained = self.loaded.call_method1("explain", (exception,));
            let text: PyResult<String> = explained.and_then(|text| text.extract());
            text.unwrap_or_default()
        });
        if !self.ran_sequence {
            return messages.next().unwrap_or_default();
        }
        let mut all = String::new();
        messages.for_each(|message| put_message(&message, &mut all));
        all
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
