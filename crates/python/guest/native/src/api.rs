//! The few places where pyo3's safe interface is too slow or needs its macros, which are slow to build.

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};
use std::ffi::{CStr, c_char, c_int};

pub type Object = Bound<'static, PyAny>;

/// In the stable ABI by name from 3.10, and the same in 3.9.
const METH_FASTCALL: c_int = 0x80;

unsafe extern "C" {
    /// Likewise.
    fn PyUnicode_AsUTF8AndSize(
        text: *mut ffi::PyObject,
        size: *mut ffi::Py_ssize_t,
    ) -> *const c_char;
}

#[inline]
pub fn py() -> Python<'static> {
    // SAFETY: this module runs only when the interpreter calls it, and never lets go of the GIL.
    unsafe { Python::assume_attached() }
}

/// State that only the holder of the GIL touches.
pub struct Guarded<T>(pub T);

// SAFETY: see `py`.
unsafe impl<T> Sync for Guarded<T> {}

#[inline]
pub fn none() -> Object {
    py().None().into_bound(py())
}

#[inline]
pub fn boolean(value: bool) -> Object {
    PyBool::new(py(), value).to_owned().into_any()
}

#[inline]
pub fn int(value: i64) -> Object {
    PyInt::new(py(), value).into_any()
}

/// `None` if it holds a lone surrogate.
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

/// `None` outside `i64`. It runs no method of a subclass.
#[inline]
pub fn small(number: &Bound<'_, PyInt>) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: the object is an integer, so this cannot fail.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(number.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value)
}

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

/// Hands a result to the interpreter.
#[inline]
pub fn give(result: PyResult<Object>) -> *mut ffi::PyObject {
    result.map_or_else(
        |error| {
            error.restore(py());
            std::ptr::null_mut()
        },
        Bound::into_ptr,
    )
}

/// # Safety
/// The first three parameters are those with which the interpreter called a [`Method`].
#[inline]
pub unsafe fn dispatch<const N: usize>(
    receiver: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    count: ffi::Py_ssize_t,
    body: impl FnOnce(&Object, [&Object; N]) -> PyResult<Object>,
) -> *mut ffi::PyObject {
    if count as usize != N {
        return give(Err(PyTypeError::new_err("wrong number of arguments")));
    }
    // SAFETY: the interpreter keeps the receiver and `count` arguments alive until the method returns.
    let borrow = |pointer| unsafe { Borrowed::<'_, 'static, PyAny>::from_ptr(py(), pointer) };
    // SAFETY: the index is below `count`.
    let arguments: [_; N] = std::array::from_fn(|at| borrow(unsafe { *arguments.add(at) }));
    give(body(
        &borrow(receiver),
        arguments.each_ref().map(|argument| &**argument),
    ))
}

/// A table of methods that is never freed, from closures over the receiver and an array of arguments.
macro_rules! methods {
    ($($name:literal => $body:expr),* $(,)?) => {
        Box::leak(Box::new([
            $({
                unsafe extern "C" fn entry(
                    receiver: *mut pyo3::ffi::PyObject,
                    arguments: *const *mut pyo3::ffi::PyObject,
                    count: pyo3::ffi::Py_ssize_t,
                ) -> *mut pyo3::ffi::PyObject {
                    // SAFETY: only the interpreter calls this.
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
