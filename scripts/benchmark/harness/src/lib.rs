//! The extension module through which Atheris and Hypothesis compare a port with its upstream.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use twin::{agree, Object, Twin};

type Case = fn(&Object<'_>, &Bound<'_, PyTuple>) -> PyResult<bool>;

macro_rules! case {
    ($port:path) => {
        |upstream, arguments| crate::compare(upstream, arguments, $port)
    };
}

#[macro_use]
mod twin;
mod broken;
mod port;

fn compare<A: Twin, R: Twin>(
    upstream: &Object<'_>,
    arguments: &Bound<'_, PyTuple>,
    port: fn(A) -> Option<R>,
) -> PyResult<bool> {
    // The port goes first, because the upstream may change its arguments.
    let actual = port(A::from_python(arguments)?);
    Ok(agree(upstream.call1(arguments), actual))
}

#[pyclass]
struct Port(Case);

#[pymethods]
impl Port {
    #[new]
    fn new(case: &str, variant: &str) -> Self {
        Port(if variant == "port" {
            port::named(case)
        } else {
            broken::named(case)
        })
    }

    /// A panic of the port is raised as an exception.
    fn agrees(&self, upstream: &Object<'_>, arguments: &Bound<'_, PyTuple>) -> PyResult<bool> {
        self.0(upstream, arguments)
    }
}

#[pymodule]
fn ports(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Port>()
}
