//! Evaluates a manifest's `assume`, `ensure` and `when`, which `twinfuzz_host/predicates.py` has
//! compiled. They have a recorder of their own, so the search gets coverage from them too.

use crate::api::{self, Object};
use crate::decode;
use crate::recorder::Recorder;
use pyo3::prelude::*;
use twinfuzz_executor::callee::{Expressions, RawOutcome};
use twinfuzz_executor::coverage::Coverage;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Ending, Reader};

pub struct PythonPredicates {
    /// An `Expressions` of the Python package.
    loaded: Object,
    assume: Option<Object>,
    ensure: Option<Object>,
    deviations: Vec<Object>,
    recorder: Recorder,
}

impl PythonPredicates {
    pub fn new(loaded: &Object) -> PyResult<Self> {
        Ok(Self {
            loaded: loaded.clone(),
            assume: loaded.getattr("assume")?.extract()?,
            ensure: loaded.getattr("ensure")?.extract()?,
            deviations: loaded.getattr("deviations")?.extract()?,
            recorder: Recorder::new(loaded.clone()),
        })
    }

    /// Decodes an outcome into what an expression sees as `upstream` or `port`.
    fn outcome(&self, raw: RawOutcome<'_>) -> PyResult<Object> {
        let py = self.loaded.py();
        // The first byte is the ending.
        let mut reader = Reader::new(raw.outcome.get(1..).unwrap_or_default());
        let kind = match Ending::of(raw.outcome) {
            Some(Ending::Returned) => {
                return self.loaded.call_method1(
                    pyo3::intern!(py, "returned"),
                    (decode::plain(py, &mut reader, false)?,),
                );
            }
            Some(ending) if ending.is_error() => "error",
            Some(Ending::Panic | Ending::OverflowPanic) => "panic",
            Some(Ending::Timeout) => "timeout",
            Some(Ending::Memory | Ending::TooLarge) => "memory",
            _ => "crash",
        };
        let name = reader
            .blob()
            .filter(|name| !name.is_empty())
            .map(|name| decode::text(py, name))
            .transpose()?;
        let fields = if reader.rest.is_empty() {
            api::none(py)
        } else {
            decode::plain(py, &mut reader, false)?
        };
        self.loaded.call_method1(
            pyo3::intern!(py, "failed"),
            (kind, name, raw.message, fields),
        )
    }

    /// Runs one expression. An `Err` is a message for the user about what it raised.
    fn holds(
        &mut self,
        test: &Object,
        input: &[u8],
        outcomes: Option<[RawOutcome<'_>; 2]>,
        trace: bool,
    ) -> Result<bool, String> {
        let py = test.py();
        let read_input = || decode::plain(py, &mut Reader::new(input), false);
        let call = Call {
            trace,
            ..Call::default()
        };
        self.recorder.prepare(&call);
        self.recorder.enter(&call);
        let result = read_input().and_then(|input| match outcomes {
            Some([upstream, port]) => test
                .call1((input, self.outcome(upstream)?, self.outcome(port)?))?
                .is_truthy(),
            None => test.call1((input,))?.is_truthy(),
        });
        self.recorder.leave();
        result.map_err(|error| {
            let explain = |input| {
                self.loaded
                    .call_method1("explain", (test, error.value(py), input))?
                    .extract()
            };
            read_input()
                .and_then(explain)
                .unwrap_or_else(|_| error.to_string())
        })
    }
}

impl Expressions for PythonPredicates {
    fn assume(&mut self, input: &[u8], trace: bool) -> Result<bool, String> {
        self.recorder.operands().clear();
        match self.assume.clone() {
            Some(test) => self.holds(&test, input, None, trace),
            None => Ok(true),
        }
    }

    fn ensure(
        &mut self,
        input: &[u8],
        outcomes: [RawOutcome<'_>; 2],
        trace: bool,
    ) -> Result<bool, String> {
        self.recorder.operands().clear();
        match self.ensure.clone() {
            Some(test) => self.holds(&test, input, Some(outcomes), trace),
            None => Ok(true),
        }
    }

    fn deviation(
        &mut self,
        input: &[u8],
        outcomes: [RawOutcome<'_>; 2],
    ) -> Result<Option<u32>, String> {
        for (index, test) in (0..).zip(self.deviations.clone()) {
            if self.holds(&test, input, Some(outcomes), false)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn drain(&mut self, coverage: &mut Coverage) {
        self.recorder.drain(coverage);
    }

    fn operands(&mut self) -> &[u8] {
        self.recorder.operands()
    }
}
