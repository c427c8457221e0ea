//! Evaluates a manifest's `assume`, `ensure` and `when`.

use crate::api;
use crate::api::{Object, py};
use crate::decode;
use crate::recorder::Recorder;
use pyo3::prelude::*;
use twinfuzz_executor::callee::{Expressions, RawOutcome};
use twinfuzz_executor::coverage::Coverage;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Ending, Reader};

pub struct Compiled {
    /// `Expressions` in `twinfuzz_host/expressions.py`.
    opened: Object,
    assume: Option<Object>,
    ensure: Option<Object>,
    deviations: Vec<Object>,
    recorder: Recorder,
}

impl Compiled {
    pub fn new(opened: &Object) -> PyResult<Self> {
        Ok(Self {
            opened: opened.clone(),
            assume: opened.getattr("assume")?.extract()?,
            ensure: opened.getattr("ensure")?.extract()?,
            deviations: opened.getattr("deviations")?.extract()?,
            recorder: Recorder::new(opened.clone()),
        })
    }

    fn outcome(&self, told: RawOutcome<'_>) -> PyResult<Object> {
        let mut reader = Reader::new(told.outcome.get(1..).unwrap_or_default());
        let kind = match Ending::of(told.outcome) {
            Some(Ending::Returned) => {
                return self.opened.call_method1(
                    pyo3::intern!(py(), "returned"),
                    (decode::plain(&mut reader, false)?,),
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
            .map(decode::text)
            .transpose()?;
        let fields = if reader.rest.is_empty() {
            api::none()
        } else {
            decode::plain(&mut reader, false)?
        };
        self.opened.call_method1(
            pyo3::intern!(py(), "failed"),
            (kind, name, told.message, fields),
        )
    }

    fn holds(
        &mut self,
        test: &Object,
        input: &[u8],
        told: Option<[RawOutcome<'_>; 2]>,
        trace: bool,
    ) -> Result<bool, String> {
        let read_input = || decode::plain(&mut Reader::new(input), false);
        let call = Call {
            trace,
            ..Call::default()
        };
        self.recorder.prepare(&call);
        self.recorder.enter(&call);
        let result = read_input().and_then(|input| match told {
            Some([upstream, port]) => test
                .call1((input, self.outcome(upstream)?, self.outcome(port)?))?
                .is_truthy(),
            None => test.call1((input,))?.is_truthy(),
        });
        self.recorder.leave();
        result.map_err(|error| {
            let explain = |input| {
                self.opened
                    .call_method1("explain", (test, error.value(py()), input))?
                    .extract()
            };
            read_input()
                .and_then(explain)
                .unwrap_or_else(|_| error.to_string())
        })
    }
}

impl Expressions for Compiled {
    fn assume(&mut self, input: &[u8], trace: bool) -> Result<bool, String> {
        self.recorder.operands().clear();
        self.assume
            .clone()
            .map_or(Ok(true), |test| self.holds(&test, input, None, trace))
    }

    fn ensure(
        &mut self,
        input: &[u8],
        outcomes: [RawOutcome<'_>; 2],
        trace: bool,
    ) -> Result<bool, String> {
        self.recorder.operands().clear();
        self.ensure.clone().map_or(Ok(true), |test| {
            self.holds(&test, input, Some(outcomes), trace)
        })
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
