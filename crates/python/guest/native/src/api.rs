//! A thin layer over CPython's C interface, for the few places where pyo3's safe one is too slow or
//! needs its macros, which are slow to build.
//!
//! # The GIL
//!
//! This module's code runs only when the interpreter calls it, and so always holds the GIL. Each
//! entry point makes a [`Py`] token with [`attached`]. All other code takes its token from an
//! object that it has, which costs nothing, and needs one to reach a [`GilProtected`] static.

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};
use std::ffi::{CStr, c_char, c_int};

/// Proof that this thread holds the GIL. It cannot be sent to another thread.
pub type Py = Python<'static>;

pub type Object = Bound<'static, PyAny>;

/// It is in the stable ABI by name from 3.10, and has the same value in 3.9.
const METH_FASTCALL: c_int = 0x80;

unsafe extern "C" {
    /// It too is in the stable ABI from 3.10, and is the same in 3.9.
    fn PyUnicode_AsUTF8AndSize(
        text: *mut ffi::PyObject,
        size: *mut ffi::Py_ssize_t,
    ) -> *const c_char;
}

/// # Safety
///
/// The interpreter must have called the current function. The token and the objects made with it
/// may outlive that call, so no code in this crate may release the GIL (`Python::detach`) or keep
/// them in a thread-local, whose destructor would run without it.
#[inline]
pub unsafe fn attached() -> Py {
    // SAFETY: the caller's conditions make the GIL held wherever the token can be used.
    unsafe { Python::assume_attached() }
}

/// A static that only the holder of the GIL can reach. The user's threads run rewritten code too.
pub struct GilProtected<T>(T);

// SAFETY: `get` needs the GIL, which one thread holds at a time, and `new` has the condition on
// `T`. The stable ABI does not load in an interpreter without a GIL.
unsafe impl<T> Sync for GilProtected<T> {}

impl<T> GilProtected<T> {
    /// # Safety
    ///
    /// Any thread must be able to use the value while it holds the GIL. That is so for cells, plain
    /// data and Python objects.
    pub const unsafe fn new(value: T) -> Self {
        Self(value)
    }

    #[inline]
    pub fn get<'py>(&'py self, _: Python<'py>) -> &'py T {
        &self.0
    }
}

#[inline]
pub fn none(py: Py) -> Object {
    py.None().into_bound(py)
}

#[inline]
pub fn boolean(py: Py, value: bool) -> Object {
    PyBool::new(py, value).to_owned().into_any()
}

#[inline]
pub fn int(py: Py, value: i64) -> Object {
    PyInt::new(py, value).into_any()
}

/// Borrows a string's UTF-8. A string with a lone surrogate has none.
#[inline]
pub fn utf8<'a>(text: &'a Bound<'_, PyString>) -> Option<&'a [u8]> {
    let mut size = 0;
    // SAFETY: the string owns the bytes, and never changes them.
    unsafe {
        let start = PyUnicode_AsUTF8AndSize(text.as_ptr(), &mut size);
        if start.is_null() {
            ffi::PyErr_Clear();
            return None;
        }
        Some(std::slice::from_raw_parts(start.cast(), size as usize))
    }
}

/// Reads an integer that fits in `i64`, without running any method of a subclass.
#[inline]
pub fn to_i64(number: &Bound<'_, PyInt>) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: the object is an integer, so this cannot fail.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(number.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value)
}

pub const MOST_DIRECT_ARGUMENTS: usize = 6;

/// Calls `function` with the first `MOST_DIRECT_ARGUMENTS` of `arguments`, and makes no tuple.
#[inline]
pub fn call_directly<'a>(
    function: &Object,
    arguments: impl Iterator<Item = &'a Object>,
) -> PyResult<Object> {
    let end = std::ptr::null_mut::<ffi::PyObject>();
    let mut pointers = [end; MOST_DIRECT_ARGUMENTS];
    for (pointer, argument) in pointers.iter_mut().zip(arguments) {
        *pointer = argument.as_ptr();
    }
    let [a, b, c, d, e, f] = pointers;
    // SAFETY: the list of arguments ends at its first null, and those before it are live objects.
    unsafe {
        let result = ffi::PyObject_CallFunctionObjArgs(function.as_ptr(), a, b, c, d, e, f, end);
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// A function with the calling convention `METH_FASTCALL`.
pub type Method = unsafe extern "C" fn(
    *mut ffi::PyObject,
    *const *mut ffi::PyObject,
    ffi::Py_ssize_t,
) -> *mut ffi::PyObject;

pub fn method(name: &'static CStr, function: Method) -> ffi::PyMethodDef {
    // SAFETY: the flag tells the interpreter the function's real type.
    let function = unsafe { std::mem::transmute::<Method, ffi::PyCFunction>(function) };
    ffi::PyMethodDef {
        ml_name: name.as_ptr(),
        ml_meth: ffi::PyMethodDefPointer {
            PyCFunction: function,
        },
        ml_flags: METH_FASTCALL,
        ml_doc: std::ptr::null(),
    }
}

/// Hands a result to the interpreter: a new reference, or null with the exception set.
#[inline]
pub fn into_raw_result(py: Py, result: PyResult<Object>) -> *mut ffi::PyObject {
    match result {
        Ok(object) => object.into_ptr(),
        Err(error) => {
            error.restore(py);
            std::ptr::null_mut()
        }
    }
}

/// Runs the body of a [`Method`] that takes `N` arguments.
///
/// # Safety
///
/// The first three parameters must be those with which the interpreter has called the method.
#[inline]
pub unsafe fn dispatch<const N: usize>(
    receiver: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    count: ffi::Py_ssize_t,
    body: impl FnOnce(&Object, [&Object; N]) -> PyResult<Object>,
) -> *mut ffi::PyObject {
    // SAFETY: the interpreter has called the method.
    let py = unsafe { attached() };
    if count as usize != N {
        return into_raw_result(py, Err(PyTypeError::new_err("wrong number of arguments")));
    }
    // SAFETY: the interpreter keeps the receiver and the arguments alive until the method returns.
    let borrow = |pointer| unsafe { Borrowed::<'_, 'static, PyAny>::from_ptr(py, pointer) };
    // SAFETY: the index is below `count`.
    let arguments: [_; N] = std::array::from_fn(|at| borrow(unsafe { *arguments.add(at) }));
    let arguments = arguments.each_ref().map(|argument| &**argument);
    into_raw_result(py, body(&borrow(receiver), arguments))
}

/// Makes a table of methods that is never freed. Each body is a function of the receiver and an
/// array of arguments.
macro_rules! methods {
    ($($name:literal => $body:path),* $(,)?) => {
        Box::leak(Box::new([
            $({
                unsafe extern "C" fn entry(
                    receiver: *mut pyo3::ffi::PyObject,
                    arguments: *const *mut pyo3::ffi::PyObject,
                    count: pyo3::ffi::Py_ssize_t,
                ) -> *mut pyo3::ffi::PyObject {
                    // SAFETY: only the interpreter calls this, through the table.
                    unsafe { $crate::api::dispatch(receiver, arguments, count, $body) }
                }
                $crate::api::method($name, entry)
            },)*
            pyo3::ffi::PyMethodDef::zeroed(),
        ]))
        .as_mut_ptr()
    };
}
pub(super) use methods;
