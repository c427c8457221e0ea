//! `twinfuzz_native`, the extension module that turns the user's interpreter into a worker.
//!
//! It holds what runs on every call, and the package `twinfuzz_host` holds the rest. The shared
//! fork server hands each input to [`callee`], which builds the arguments ([`decode`]), calls the
//! function and writes the outcome ([`encode`]). Meanwhile the rewritten code hits its [`site`]s,
//! and the [`recorder`] turns those hits into coverage.
//!
//! It is built once on the user's machine, against the stable ABI of CPython 3.9.

mod api;
mod call_state;
mod callee;
mod cmplog;
mod decode;
mod encode;
mod facets;
mod hooks;
mod predicates;
mod recorder;
mod site;
mod type_cache;

use api::Object;
use pyo3::ffi;
use pyo3::prelude::*;
use std::ptr::null_mut;
use twinfuzz_executor::callee::{Callee, Expressions, Host};

/// The fork server's view of the interpreter. It holds the module `twinfuzz_host.worker`.
struct Interpreter(Object);

impl Interpreter {
    fn open(&self, method: &str, spec: &str) -> Result<Object, String> {
        self.0
            .call_method1(method, (spec,))
            .map_err(|error| error.value(self.0.py()).to_string())
    }
}

impl Host for Interpreter {
    fn open_function(&mut self, spec: &str) -> Result<Box<dyn Callee>, String> {
        let loaded = self.open("open_function", spec)?;
        Ok(Box::new(
            callee::PythonCallee::new(&loaded).map_err(|error| error.to_string())?,
        ))
    }

    fn open_expressions(&mut self, spec: &str) -> Result<Box<dyn Expressions>, String> {
        let loaded = self.open("open_expressions", spec)?;
        Ok(Box::new(
            predicates::PythonPredicates::new(&loaded).map_err(|error| error.to_string())?,
        ))
    }

    fn fork(&mut self) -> i32 {
        self.0
            .call_method0("fork")
            .and_then(|child| child.extract())
            .unwrap_or(-1)
    }
}

/// `serve(worker)` runs the fork server until the supervisor has gone, and gives the exit status.
fn serve(_: &Object, [worker]: [&Object; 1]) -> PyResult<Object> {
    // pyo3 defers the release of an exception unless it has itself counted the thread as attached.
    let status =
        Python::attach(|_| twinfuzz_executor::fork_server::serve(&mut Interpreter(worker.clone())));
    Ok(api::int(worker.py(), status.into()))
}

/// # Safety
///
/// Only the interpreter may call it, as it imports the module.
#[unsafe(export_name = "PyInit_twinfuzz_native")]
unsafe extern "C" fn initialise() -> *mut ffi::PyObject {
    let methods = api::methods![
        c"serve" => serve,
        c"site" => site::create,
        c"refuel" => call_state::refuel,
        c"unobserved" => call_state::unobserved,
        c"install" => hooks::install,
    ];
    let definition = Box::leak(Box::new(ffi::PyModuleDef {
        m_base: ffi::PyModuleDef_HEAD_INIT,
        m_name: c"twinfuzz_native".as_ptr(),
        m_doc: std::ptr::null(),
        m_size: -1,
        m_methods: methods,
        m_slots: null_mut(),
        m_traverse: None,
        m_clear: None,
        m_free: None,
    }));
    // SAFETY: the GIL is held, and the definition and its methods are never freed.
    unsafe { ffi::PyModule_Create(definition) }
}
