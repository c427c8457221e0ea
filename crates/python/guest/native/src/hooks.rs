//! The Python functions that this module calls back. `twinfuzz_host/hooks.py` explains each.

use crate::api::{Guarded, Object, none};
use pyo3::prelude::*;
use std::cell::OnceCell;

pub struct Hooks {
    pub out_of_fuel: Object,
    pub fields: Object,
    pub parse_number: Object,
    pub join_integer: Object,
    pub split_integer: Object,
    pub raw_text: Object,
    pub stand_ins: Object,
    pub watch_callee: Object,
    pub watch_mapping: Object,
    pub track_operation: Object,
    pub track_operand: Object,
    pub track_callee: Object,
}

static HOOKS: Guarded<OnceCell<Hooks>> = Guarded(OnceCell::new());

/// `install(hooks)` takes them from a module.
pub fn install([module]: [&Object; 1]) -> PyResult<Object> {
    let hooks = Hooks {
        out_of_fuel: module.getattr("OutOfFuel")?,
        fields: module.getattr("Fields")?,
        parse_number: module.getattr("parse_number")?,
        join_integer: module.getattr("join_integer")?,
        split_integer: module.getattr("split_integer")?,
        raw_text: module.getattr("raw_text")?,
        stand_ins: module.getattr("STAND_INS")?,
        watch_callee: module.getattr("watch_callee")?,
        watch_mapping: module.getattr("WatchedMapping")?,
        track_operation: module.getattr("track_operation")?,
        track_operand: module.getattr("track_operand")?,
        track_callee: module.getattr("track_callee")?,
    };
    HOOKS.0.get_or_init(|| hooks);
    Ok(none())
}

#[inline]
pub fn hooks() -> &'static Hooks {
    HOOKS.0.get().expect("the hooks are installed on import")
}
