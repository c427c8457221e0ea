//! `twinfuzz_native`, the module through which the user's interpreter becomes a worker. It holds what runs on
//! every call; the package `twinfuzz_host` holds the rest.

mod api;
mod decode;
mod encode;
mod expressions;
mod facets;
mod function;
mod hooks;
mod recorder;
mod site;
mod trace;

use api::{Object, py};
use pyo3::ffi;
use pyo3::prelude::*;
use std::ptr::null_mut;
use twinfuzz_executor::callee::{Callee, Expressions, Host};

/// Holds `twinfuzz_host.worker`.
struct Interpreter(Object);

impl Interpreter {
    fn open(&self, method: &str, spec: &str) -> Result<Object, String> {
        self.0
            .call_method1(method, (spec,))
            .map_err(|error| error.value(py()).to_string())
    }
}

impl Host for Interpreter {
    fn open_function(&mut self, spec: &str) -> Result<Box<dyn Callee>, String> {
        let opened = self.open("open_function", spec)?;
        Ok(Box::new(
            function::Function::new(&opened).map_err(|error| error.to_string())?,
        ))
    }

    fn open_expressions(&mut self, spec: &str) -> Result<Box<dyn Expressions>, String> {
        let opened = self.open("open_expressions", spec)?;
        Ok(Box::new(
            expressions::Compiled::new(&opened).map_err(|error| error.to_string())?,
        ))
    }

    fn fork(&mut self) -> i32 {
        self.0
            .call_method0("fork")
            .and_then(|child| child.extract())
            .unwrap_or(-1)
    }
}

/// `serve(worker)` lives a worker's life and gives its exit status.
fn serve([worker]: [&Object; 1]) -> PyResult<Object> {
    let status =
        Python::attach(|_| twinfuzz_executor::fork_server::serve(&mut Interpreter(worker.clone())));
    Ok(api::int(status.into()))
}

#[unsafe(export_name = "PyInit_twinfuzz_native")]
extern "C" fn initialise() -> *mut ffi::PyObject {
    let methods = api::methods![
        c"serve" => |_, arguments| serve(arguments),
        c"site" => |_, arguments| site::create(arguments),
        c"unobserved" => |_, arguments| recorder::unobserved(arguments),
        c"install" => |_, arguments| hooks::install(arguments),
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
    // SAFETY: the definition and its methods are never freed.
    unsafe { ffi::PyModule_Create(definition) }
}
