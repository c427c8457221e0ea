//! The cargo-fuzz peer. `CASE` names the case, and Python's path has its `upstream.py`.

use std::sync::OnceLock;

use arbitrary::{Arbitrary, Unstructured};
use libfuzzer_sys::{fuzz_target, Corpus};
use pyo3::prelude::*;

use crate::twin::{agree, Bytes, Twin};

pub type Case = fn(Python<'_>, &Upstream, &[u8]) -> Corpus;

macro_rules! case {
    ($port:path) => {
        |py, upstream, data| crate::target::compare(py, upstream, data, $port)
    };
}

/// Reads the arguments as a typed `fuzz_target!` does.
pub fn compare<A, R>(
    py: Python<'_>,
    upstream: &Upstream,
    data: &[u8],
    port: fn(A) -> Option<R>,
) -> Corpus
where
    A: Twin + for<'a> Arbitrary<'a>,
    R: Twin,
{
    if data.len() < A::size_hint(0).0 {
        return Corpus::Reject;
    }
    let Ok(arguments) = A::arbitrary_take_rest(Unstructured::new(data)) else {
        return Corpus::Reject;
    };
    let in_python = arguments.to_python(upstream.module.bind(py)).unwrap();
    let expected = upstream
        .run
        .bind(py)
        .call1(in_python.cast::<pyo3::types::PyTuple>().unwrap());
    assert!(agree(expected, port(arguments)), "the sides differ");
    Corpus::Keep
}

impl<'a> Arbitrary<'a> for Bytes {
    fn arbitrary(data: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        <&[u8]>::arbitrary(data).map(|bytes| Bytes(bytes.to_vec()))
    }

    fn arbitrary_take_rest(data: Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Bytes(data.take_rest().to_vec()))
    }
}

pub struct Upstream {
    module: Py<PyAny>,
    run: Py<PyAny>,
}

static CHOSEN: OnceLock<(Case, Upstream)> = OnceLock::new();

fn start(py: Python<'_>) -> PyResult<(Case, Upstream)> {
    let module = py.import("upstream")?.into_any();
    let run = module.getattr("run")?.unbind();
    let case = crate::cases::named(&std::env::var("CASE").unwrap());
    py.import("clock")?.call_method0("start")?;
    Ok((
        case,
        Upstream {
            module: module.unbind(),
            run,
        },
    ))
}

fuzz_target!(
    init: {
        Python::initialize();
        CHOSEN.get_or_init(|| Python::attach(start).unwrap());
        // This thread keeps the GIL, so that an input does not pay for taking it.
        // SAFETY: The interpreter was initialized above.
        unsafe { pyo3::ffi::PyGILState_Ensure() };
    },
    |data: &[u8]| -> Corpus {
        let (case, upstream) = CHOSEN.get().unwrap();
        Python::attach(|py| case(py, upstream, data))
    }
);
