//! The Python type of sites, the objects that rewritten code holds as constants.
//!
//! `-site` counts a hit. `+site` counts one and tells whether to take the slow body, or the mutant.
//! They are operators because an operator on a constant costs a third of any call. Slow bodies also
//! pass values through a site's methods, which log them in a traced call.

use crate::api::{self, GilProtected, Object, Py, boolean, none};
use crate::call_state::{Site, SiteId, SiteKind, call_state};
use crate::cmplog;
use crate::hooks::hooks;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyCFunction, PyDict, PyFloat, PyInt, PyType};
use std::cell::{Cell, OnceCell};
use std::ffi::c_void;

// SAFETY: it holds only a Python object.
static TYPE: GilProtected<OnceCell<Object>> = unsafe { GilProtected::new(OnceCell::new()) };
/// The middle operand of a chain of comparisons, between two links.
// SAFETY: it holds only a Python object.
static HELD: GilProtected<Cell<Option<Object>>> = unsafe { GilProtected::new(Cell::new(None)) };

/// `site(unit, index, kind, label)` is the only way to make a site.
pub fn create(_: &Object, [unit, index, kind, label]: [&Object; 4]) -> PyResult<Object> {
    const KINDS: [SiteKind; 5] = [
        SiteKind::Edge,
        SiteKind::EdgeAndProbe,
        SiteKind::BlockProbe,
        SiteKind::Mutant,
        SiteKind::Boundary,
    ];
    let py = unit.py();
    let kind = *KINDS
        .get(kind.extract::<usize>()?)
        .ok_or_else(|| PyValueError::new_err("no such kind"))?;
    let id = SiteId {
        unit: unit.extract()?,
        index: index.extract()?,
    };
    let label = label.extract()?;
    let class = TYPE.get(py).get_or_init(|| define_type(py));
    // SAFETY: the type's instances have the size of a `Site`, and start zeroed, which is a valid
    // one. Nothing else refers to the new instance yet.
    unsafe {
        let object =
            Bound::from_owned_ptr_or_err(py, ffi::PyType_GenericAlloc(class.as_ptr().cast(), 0))?;
        // This reference is never released, so the site can be borrowed as `'static`.
        let site = object.clone().into_ptr().cast::<Site>();
        (*site).id = id;
        (*site).kind = kind;
        (*site).label = label;
        Ok(object)
    }
}

/// # Safety
///
/// The object must be an instance of [`TYPE`].
#[inline]
unsafe fn as_site(object: *mut ffi::PyObject) -> &'static Site {
    // SAFETY: every instance comes from `create`, which fills it in and leaks a reference to it.
    unsafe { &*object.cast() }
}

/// Gives the label of a method's receiver. Only traced calls need it, so they pay for the check.
fn label(object: &Object) -> u32 {
    let class = TYPE.get(object.py()).get().map(Bound::as_ptr);
    assert_eq!(class, Some(object.get_type_ptr().cast()));
    // SAFETY: its type has just been checked.
    unsafe { as_site(object.as_ptr()) }.label
}

fn define_type(py: Py) -> Object {
    let methods = api::methods![
        c"compare" => compare,
        c"held" => held,
        c"binary" => binary,
        c"operand" => operand,
        c"truth" => truth,
        c"callee" => callee,
        c"container" => container,
        c"subject" => subject,
        c"log" => log,
    ];
    let mut slots = [
        (ffi::Py_nb_negative, count as *mut c_void),
        (ffi::Py_nb_positive, choose as *mut c_void),
        (ffi::Py_tp_new, refuse_new as *mut c_void),
        (ffi::Py_tp_methods, methods.cast()),
        (0, std::ptr::null_mut()),
    ]
    .map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc });
    let mut spec = ffi::PyType_Spec {
        name: c"twinfuzz_native.Site".as_ptr(),
        basicsize: size_of::<Site>() as i32,
        itemsize: 0,
        flags: ffi::Py_TPFLAGS_DEFAULT as u32,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: each slot has the type that its number asks for, and the name and the methods are
    // never freed.
    unsafe { Bound::from_owned_ptr(py, ffi::PyType_FromSpec(&mut spec)) }
}

/// Keeps Python from making a site, which it could free while the call's state refers to it.
///
/// # Safety
///
/// Only the interpreter may call it.
unsafe extern "C" fn refuse_new(
    _class: *mut ffi::PyTypeObject,
    _arguments: *mut ffi::PyObject,
    _keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the interpreter is the caller.
    let py = unsafe { api::attached() };
    api::into_raw_result(py, Err(PyTypeError::new_err("only twinfuzz makes sites")))
}

#[cold]
fn raise_out_of_fuel(py: Py) -> *mut ffi::PyObject {
    api::into_raw_result(py, Err(PyErr::from_value(hooks(py).out_of_fuel.clone())))
}

/// Implements `-site`.
///
/// # Safety
///
/// Only the interpreter may call it, as a slot of [`TYPE`].
unsafe extern "C" fn count(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the interpreter is the caller, and passes a slot only an instance of its type.
    let (py, site) = unsafe { (api::attached(), as_site(object)) };
    if !call_state(py).hit(site) {
        return raise_out_of_fuel(py);
    }
    none(py).into_ptr()
}

/// Implements `+site`.
///
/// # Safety
///
/// Only the interpreter may call it, as a slot of [`TYPE`].
unsafe extern "C" fn choose(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the interpreter is the caller, and passes a slot only an instance of its type.
    let (py, site) = unsafe { (api::attached(), as_site(object)) };
    let state = call_state(py);
    if !state.hit(site) {
        return raise_out_of_fuel(py);
    }
    if !matches!(site.kind, SiteKind::Mutant | SiteKind::Boundary) {
        return boolean(py, state.slow.get()).into_ptr();
    }
    let is_on = state.mutant.get() == Some(site.id);
    // For a boundary mutant, `compare` decides whether it infects the call.
    if is_on && site.kind == SiteKind::Mutant {
        state.infected.set(true);
    }
    boolean(py, is_on).into_ptr()
}

/// Reads one of the small integers that the rewriter passes as constants.
fn read_code(number: &Object) -> i64 {
    number.cast().ok().and_then(api::to_i64).unwrap_or_default()
}

/// Does one comparison. `code` is an index in `COMPARISONS` of `rewriting/sites.py`, with the flags
/// that follow it there. The first six indices are CPython's own codes for `<` to `>=`.
fn compare(site: &Object, [left, right, code]: [&Object; 3]) -> PyResult<Object> {
    const IN: i64 = 6;
    const NOT_IN: i64 = 7;
    const IS: i64 = 8;
    const OPERATOR_MASK: i64 = 15;
    const HOLD: i64 = 16;
    const BOUNDARY: i64 = 32;
    let py = site.py();
    let state = call_state(py);
    let code = read_code(code);
    let operator = code & OPERATOR_MASK;
    let result = if let Some(operator) = CompareOp::from_raw(operator as i32) {
        if state.trace.get() {
            cmplog::log_comparison(label(site), left, right);
        }
        if code & BOUNDARY != 0 && cmplog::may_be_equal(left, right) {
            state.infected.set(true);
        }
        left.rich_compare(right, operator)?
    } else if matches!(operator, IN | NOT_IN) {
        if state.trace.get() {
            cmplog::log_membership(label(site), left, right);
        }
        boolean(py, right.contains(left)? == (operator == IN))
    } else {
        boolean(py, left.is(right) == (operator == IS))
    };
    if code & HOLD != 0 {
        HELD.get(py).set(Some(right.clone()));
    }
    Ok(result)
}

/// Gives the operand that the last link of a chain held, so that it is evaluated only once.
fn held(site: &Object, []: [&Object; 0]) -> PyResult<Object> {
    let py = site.py();
    Ok(HELD.get(py).take().unwrap_or_else(|| none(py)))
}

/// Does arithmetic that may round. `code` is an index in `ARITHMETIC` of `rewriting/sites.py`.
fn binary(site: &Object, [left, right, code]: [&Object; 3]) -> PyResult<Object> {
    const ADD: i64 = 0;
    const SUBTRACT: i64 = 1;
    const MULTIPLY: i64 = 2;
    const DIVIDE: i64 = 3;
    let py = site.py();
    if call_state(py).track_rounding.get() {
        return hooks(py).track_operation.call1((left, right, code));
    }
    match read_code(code) {
        ADD => left.add(right),
        SUBTRACT => left.sub(right),
        MULTIPLY => left.mul(right),
        DIVIDE => left.div(right),
        _ => left.pow(right, none(py)),
    }
}

/// Passes on the right side of an augmented assignment, wrapped if rounding is being tracked.
fn operand(site: &Object, [value]: [&Object; 1]) -> PyResult<Object> {
    let py = site.py();
    if call_state(py).track_rounding.get() {
        hooks(py).track_operand.call1((value,))
    } else {
        Ok(value.clone())
    }
}

/// Passes on a value that is about to be tested for truth. A number is logged against zero.
fn truth(site: &Object, [value]: [&Object; 1]) -> PyResult<Object> {
    let py = site.py();
    if call_state(py).trace.get()
        && (value.is_exact_instance_of::<PyInt>() || value.is_exact_instance_of::<PyFloat>())
    {
        cmplog::log_comparison(label(site), value, &api::int(py, 0));
    }
    Ok(value.clone())
}

/// Passes on a function that is about to be called, or a wrapper that watches its arguments.
fn callee(site: &Object, [function]: [&Object; 1]) -> PyResult<Object> {
    let py = site.py();
    let state = call_state(py);
    let is_built_in =
        || function.is_instance_of::<PyCFunction>() || function.is_instance_of::<PyType>();
    if state.trace.get() {
        hooks(py).watch_callee.call1((site, function))
    } else if state.track_rounding.get() && is_built_in() {
        hooks(py).track_callee.call1((function,))
    } else {
        Ok(function.clone())
    }
}

/// Passes on an object that is about to be subscripted, or a wrapper that logs the key.
fn container(site: &Object, [value]: [&Object; 1]) -> PyResult<Object> {
    let py = site.py();
    if call_state(py).trace.get() && value.is_instance_of::<PyDict>() {
        hooks(py).watch_mapping.call1((site, value))
    } else {
        Ok(value.clone())
    }
}

/// Passes on the subject of a `match`, and logs it against the literals of the patterns.
fn subject(site: &Object, [value, literals]: [&Object; 2]) -> PyResult<Object> {
    if call_state(site.py()).trace.get() {
        cmplog::log_match(label(site), value, literals);
    }
    Ok(value.clone())
}

/// `log(left, right, relation)` is for the wrappers of `runtime/cmplog.py`.
fn log(site: &Object, [left, right, relation]: [&Object; 3]) -> PyResult<Object> {
    cmplog::log_related(label(site), left, right, read_code(relation));
    Ok(none(site.py()))
}
