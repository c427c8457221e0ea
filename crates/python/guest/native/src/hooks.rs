//! The Python functions that this module calls back. `twinfuzz_host/runtime/hooks.py` lists them.

use crate::api::{GilProtected, Object, Py, none};
use pyo3::prelude::*;
use std::cell::OnceCell;

pub struct Hooks {
    pub out_of_fuel: Object,
    pub fields: Object,
    pub parse_number: Object,
    pub join_integer: Object,
    pub split_integer: Object,
    pub raw_text: Object,
    pub loggable_forms: Object,
    pub watch_callee: Object,
    pub watch_mapping: Object,
    pub track_operation: Object,
    pub track_operand: Object,
    pub track_callee: Object,
}

// SAFETY: it holds only Python objects.
static HOOKS: GilProtected<OnceCell<Hooks>> = unsafe { GilProtected::new(OnceCell::new()) };

/// `install(hooks)` takes the hooks from a module.
pub fn install(_: &Object, [module]: [&Object; 1]) -> PyResult<Object> {
    let hooks = Hooks {
        out_of_fuel: module.getattr("OutOfFuel")?,
        fields: module.getattr("Fields")?,
        parse_number: module.getattr("parse_number")?,
        join_integer: module.getattr("join_integer")?,
        split_integer: module.getattr("split_integer")?,
        raw_text: module.getattr("raw_text")?,
        loggable_forms: module.getattr("LOGGABLE_FORMS")?,
        watch_callee: module.getattr("watch_callee")?,
        watch_mapping: module.getattr("WatchedMapping")?,
        track_operation: module.getattr("track_operation")?,
        track_operand: module.getattr("track_operand")?,
        track_callee: module.getattr("track_callee")?,
    };
    HOOKS.get(module.py()).get_or_init(|| hooks);
    Ok(none(module.py()))
}

#[inline]
pub fn hooks(py: Py) -> &'static Hooks {
    HOOKS
        .get(py)
        .get()
        .expect("the hooks are installed on import")
}
