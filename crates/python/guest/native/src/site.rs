//! Sites: the objects that rewritten code holds as constants. `-site` counts a hit, and `+site` counts one and
//! tells whether to take the slow body or the mutant. An operator on a constant costs a third of any call.

use crate::api;
use crate::api::{Guarded, Object, boolean, none, py};
use crate::hooks::hooks;
use crate::recorder::{Place, running};
use crate::trace;
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyCFunction, PyDict, PyFloat, PyInt, PyType};
use std::cell::{Cell, OnceCell};
use std::ffi::c_void;

/// In the order of `Kind` in `twinfuzz_host/sites.py`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An edge.
    Branch,
    /// An edge and a probe.
    Block,
    /// A probe alone, for statements that follow a jump.
    Sequel,
    Mutant,
    /// A mutant that changes the value only where the operands are equal.
    Boundary,
}

#[repr(C)]
pub struct Site {
    header: ffi::PyObject,
    pub hits: Cell<u32>,
    pub place: Place,
    pub kind: Kind,
    /// Its name in the log of operands.
    label: u32,
}

static TYPE: Guarded<OnceCell<Object>> = Guarded(OnceCell::new());
/// The middle operand of a chain of comparisons, between two links.
static HELD: Guarded<Cell<Option<Object>>> = Guarded(Cell::new(None));

/// `site(unit, index, kind, label)`.
pub fn create([unit, index, kind, label]: [&Object; 4]) -> PyResult<Object> {
    let kinds = [
        Kind::Branch,
        Kind::Block,
        Kind::Sequel,
        Kind::Mutant,
        Kind::Boundary,
    ];
    let kind = *kinds
        .get(kind.extract::<usize>()?)
        .ok_or_else(|| PyValueError::new_err("no such kind"))?;
    let (place, label) = ((unit.extract()?, index.extract()?), label.extract()?);
    let class = TYPE.0.get_or_init(define_type);
    // SAFETY: the type's instances have the size of a `Site`, and start zeroed, which is a valid one.
    unsafe {
        let object =
            Bound::from_owned_ptr_or_err(py(), ffi::PyType_GenericAlloc(class.as_ptr().cast(), 0))?;
        let site = object.clone().into_ptr().cast::<Site>();
        ((*site).place, (*site).kind, (*site).label) = (place, kind, label);
        Ok(object)
    }
}

#[inline]
fn site(object: *mut ffi::PyObject) -> &'static Site {
    // SAFETY: the interpreter passes slots and methods only their own type, and `create` leaks a reference.
    unsafe { &*object.cast() }
}

fn label(object: &Object) -> u32 {
    site(object.as_ptr()).label
}

fn define_type() -> Object {
    let methods = api::methods![
        c"compare" => compare,
        c"held" => |_, []| Ok(HELD.0.take().unwrap_or_else(none)),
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
    // SAFETY: each slot has the type that its number asks for, and the name and methods are never freed.
    unsafe { Bound::from_owned_ptr(py(), ffi::PyType_FromSpec(&mut spec)) }
}

/// False once the fuel is spent. Every later hit fails too, so no `except` can keep the call going.
#[inline]
fn hit(site: &'static Site) -> bool {
    let (running, hits) = (running(), site.hits.get());
    if hits == 0 {
        running.touched.borrow_mut().push(site);
    }
    site.hits.set(hits.saturating_add(1));
    running.fuel.set(running.fuel.get() - 1);
    running.fuel.get() >= 0
}

#[cold]
fn stop() -> *mut ffi::PyObject {
    api::give(Err(PyErr::from_value(hooks().out_of_fuel.clone())))
}

extern "C" fn count(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    if hit(site(object)) {
        none().into_ptr()
    } else {
        stop()
    }
}

extern "C" fn choose(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    let (site, running) = (site(object), running());
    if !hit(site) {
        return stop();
    }
    if !matches!(site.kind, Kind::Mutant | Kind::Boundary) {
        return boolean(running.slow.get()).into_ptr();
    }
    let on = running.mutant.get() == Some(site.place);
    if on && site.kind == Kind::Mutant {
        running.infected.set(true);
    }
    boolean(on).into_ptr()
}

fn code(number: &Object) -> i64 {
    number.cast().ok().and_then(api::small).unwrap_or_default()
}

/// `how` is an index in `COMPARISONS` of `twinfuzz_host/sites.py`, with the flags that follow it there.
fn compare(site: &Object, [left, right, how]: [&Object; 3]) -> PyResult<Object> {
    const OPERATOR: i64 = 15;
    const HOLD: i64 = 16;
    const BOUNDARY: i64 = 32;
    let (how, trace) = (code(how), running().trace.get());
    let result = match (how & OPERATOR, CompareOp::from_raw((how & OPERATOR) as i32)) {
        (_, Some(operator)) => {
            if trace {
                trace::compared(label(site), left, right);
            }
            if how & BOUNDARY != 0 && trace::may_be_equal(left, right) {
                running().infected.set(true);
            }
            left.rich_compare(right, operator)?
        }
        (operator @ (6 | 7), _) => {
            if trace {
                trace::sought(label(site), left, right);
            }
            boolean(right.contains(left)? == (operator == 6))
        }
        (operator, _) => boolean(left.is(right) == (operator == 8)),
    };
    if how & HOLD != 0 {
        HELD.0.set(Some(right.clone()));
    }
    Ok(result)
}

/// `how` is an index in `ARITHMETIC` of `twinfuzz_host/sites.py`.
fn binary(_: &Object, [left, right, how]: [&Object; 3]) -> PyResult<Object> {
    if running().exact.get() {
        return hooks().track_operation.call1((left, right, how));
    }
    match code(how) {
        0 => left.add(right),
        1 => left.sub(right),
        2 => left.mul(right),
        3 => left.div(right),
        _ => left.pow(right, none()),
    }
}

/// The right side of an augmented assignment.
fn operand(_: &Object, [value]: [&Object; 1]) -> PyResult<Object> {
    if running().exact.get() {
        hooks().track_operand.call1((value,))
    } else {
        Ok(value.clone())
    }
}

/// A value that is about to be tested for truth.
fn truth(site: &Object, [value]: [&Object; 1]) -> PyResult<Object> {
    if running().trace.get()
        && (value.is_exact_instance_of::<PyInt>() || value.is_exact_instance_of::<PyFloat>())
    {
        trace::compared(label(site), value, &api::int(0));
    }
    Ok(value.clone())
}

/// A function that is about to be called, or one that stands in for it.
fn callee(site: &Object, [function]: [&Object; 1]) -> PyResult<Object> {
    let built_in =
        || function.is_instance_of::<PyCFunction>() || function.is_instance_of::<PyType>();
    if running().trace.get() {
        hooks().watch_callee.call1((site, function))
    } else if running().exact.get() && built_in() {
        hooks().track_callee.call1((function,))
    } else {
        Ok(function.clone())
    }
}

/// An object that is about to be subscripted, or one that stands in for it.
fn container(site: &Object, [value]: [&Object; 1]) -> PyResult<Object> {
    let watched = running().trace.get() && value.is_instance_of::<PyDict>();
    if watched {
        hooks().watch_mapping.call1((site, value))
    } else {
        Ok(value.clone())
    }
}

/// The subject of a `match`, with the literals of its patterns.
fn subject(site: &Object, [value, literals]: [&Object; 2]) -> PyResult<Object> {
    if running().trace.get() {
        trace::matched(label(site), value, literals);
    }
    Ok(value.clone())
}

/// `log(left, right, relation)`, for the stand-ins.
fn log(site: &Object, [left, right, relation]: [&Object; 3]) -> PyResult<Object> {
    trace::related(label(site), left, right, code(relation));
    Ok(none())
}
