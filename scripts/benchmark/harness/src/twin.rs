//! Converts values between Rust and Python, and says when two outcomes agree.
#![allow(dead_code, unused_macros)]

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use pyo3::IntoPyObjectExt;

pub type Object<'py> = Bound<'py, PyAny>;

pub trait Twin: Sized {
    const IS_BYTE: bool = false;
    fn from_python(object: &Object<'_>) -> PyResult<Self>;
    /// The upstream's module has the classes of structs and enums.
    fn to_python<'py>(&self, module: &Object<'py>) -> PyResult<Object<'py>>;
    fn same(&self, other: &Self) -> bool;
}

/// An exception agrees with `Err`, which arrives here as `None`.
pub fn agree<R: Twin>(upstream: PyResult<Object<'_>>, port: Option<R>) -> bool {
    match (upstream, port) {
        (Ok(expected), Some(actual)) => {
            R::from_python(&expected).is_ok_and(|expected| expected.same(&actual))
        }
        (Err(_), None) => true,
        _ => false,
    }
}

macro_rules! scalars {
    ($($name:ty),* => $same:expr, $is_byte:expr) => {$(
        impl Twin for $name {
            const IS_BYTE: bool = $is_byte;
            fn from_python(object: &Object<'_>) -> PyResult<Self> {
                object.extract()
            }
            fn to_python<'py>(&self, module: &Object<'py>) -> PyResult<Object<'py>> {
                self.into_bound_py_any(module.py())
            }
            fn same(&self, other: &Self) -> bool {
                $same(self, other)
            }
        }
    )*};
}
scalars!(u8 => PartialEq::eq, true);
scalars!(u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool, char, String => PartialEq::eq, false);
scalars!(f64 => |a: &f64, b: &f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan(), false);

/// A parameter of bytes. `arbitrary` would spend two bytes on each item of a `Vec<u8>`.
pub struct Bytes(pub Vec<u8>);

impl Twin for Bytes {
    fn from_python(object: &Object<'_>) -> PyResult<Self> {
        Ok(Bytes(object.cast::<PyBytes>()?.as_bytes().to_vec()))
    }
    fn to_python<'py>(&self, module: &Object<'py>) -> PyResult<Object<'py>> {
        Ok(PyBytes::new(module.py(), &self.0).into_any())
    }
    fn same(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Twin> Twin for Vec<T> {
    fn from_python(object: &Object<'_>) -> PyResult<Self> {
        object
            .try_iter()?
            .map(|item| T::from_python(&item?))
            .collect()
    }
    fn to_python<'py>(&self, module: &Object<'py>) -> PyResult<Object<'py>> {
        let list = PyList::empty(module.py());
        for item in self {
            list.append(item.to_python(module)?)?;
        }
        if T::IS_BYTE {
            return module.py().get_type::<PyBytes>().call1((list,));
        }
        Ok(list.into_any())
    }
    fn same(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.same(b))
    }
}

impl<T: Twin> Twin for Option<T> {
    fn from_python(object: &Object<'_>) -> PyResult<Self> {
        (!object.is_none())
            .then(|| T::from_python(object))
            .transpose()
    }
    fn to_python<'py>(&self, module: &Object<'py>) -> PyResult<Object<'py>> {
        match self {
            Some(value) => value.to_python(module),
            None => Ok(module.py().None().into_bound(module.py())),
        }
    }
    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(a), Some(b)) => a.same(b),
            _ => self.is_none() && other.is_none(),
        }
    }
}

macro_rules! maps {
    ($($name:ident),*) => {$(
        impl<K: Twin + Ord + Hash, V: Twin> Twin for $name<K, V> {
            fn from_python(object: &Object<'_>) -> PyResult<Self> {
                let entries = object.cast::<PyDict>()?.iter();
                entries.map(|(key, value)| Ok((K::from_python(&key)?, V::from_python(&value)?))).collect()
            }
            fn to_python<'py>(&self, module: &Object<'py>) -> PyResult<Object<'py>> {
                let dict = PyDict::new(module.py());
                for (key, value) in self {
                    dict.set_item(key.to_python(module)?, value.to_python(module)?)?;
                }
                Ok(dict.into_any())
            }
            fn same(&self, other: &Self) -> bool {
                self.len() == other.len() && self.iter().all(|(key, a)| other.get(key).is_some_and(|b| a.same(b)))
            }
        }
    )*};
}
maps!(BTreeMap, HashMap);

macro_rules! tuple {
    ($($item:ident $at:tt),*) => {
        impl<$($item: Twin),*> Twin for ($($item,)*) {
            fn from_python(object: &Object<'_>) -> PyResult<Self> {
                if object.len()? != [$($at),*].len() {
                    return Err(PyValueError::new_err("the tuple has another length"));
                }
                Ok(($($item::from_python(&object.get_item($at)?)?,)*))
            }
            fn to_python<'py>(&self, module: &Object<'py>) -> PyResult<Object<'py>> {
                Ok(PyTuple::new(module.py(), [$(self.$at.to_python(module)?),*])?.into_any())
            }
            fn same(&self, other: &Self) -> bool {
                $(self.$at.same(&other.$at))&&*
            }
        }
    };
}
tuple!(A 0);
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);

/// Pairs a struct with the upstream's dataclass of the same name and fields.
macro_rules! twin_struct {
    ($name:ident: $($field:ident),*) => {
        impl crate::twin::Twin for $name {
            fn from_python(object: &crate::twin::Object<'_>) -> pyo3::PyResult<Self> {
                use pyo3::prelude::*;
                Ok(Self {$(
                    $field: crate::twin::Twin::from_python(&object.getattr(pyo3::intern!(object.py(), stringify!($field)))?)?
                ),*})
            }
            fn to_python<'py>(&self, module: &crate::twin::Object<'py>) -> pyo3::PyResult<crate::twin::Object<'py>> {
                use pyo3::prelude::*;
                let class = module.getattr(pyo3::intern!(module.py(), stringify!($name)))?;
                class.call1(($(self.$field.to_python(module)?,)*))
            }
            fn same(&self, other: &Self) -> bool {
                $(self.$field.same(&other.$field))&&*
            }
        }
    };
}

/// Pairs a unit enum with the upstream's `Enum` of the same name and members.
macro_rules! twin_enum {
    ($name:ident: $($variant:ident),*) => {
        impl crate::twin::Twin for $name {
            fn from_python(object: &crate::twin::Object<'_>) -> pyo3::PyResult<Self> {
                use pyo3::prelude::*;
                match object.getattr(pyo3::intern!(object.py(), "_name_"))?.extract::<&str>()? {
                    $(stringify!($variant) => Ok(Self::$variant),)*
                    other => Err(pyo3::exceptions::PyValueError::new_err(other.to_owned())),
                }
            }
            fn to_python<'py>(&self, module: &crate::twin::Object<'py>) -> pyo3::PyResult<crate::twin::Object<'py>> {
                use pyo3::prelude::*;
                let class = module.getattr(pyo3::intern!(module.py(), stringify!($name)))?;
                class.getattr(match self {
                    $(Self::$variant => pyo3::intern!(module.py(), stringify!($variant)),)*
                })
            }
            fn same(&self, other: &Self) -> bool {
                std::mem::discriminant(self) == std::mem::discriminant(other)
            }
        }
    };
}
