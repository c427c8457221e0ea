//! Remembers what a Python function says of each class, so that it is not called for each instance.

use crate::api::Object;
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Code that makes a class on each call must not fill the memory.
const MAX_TYPES: usize = 1024;

pub struct TypeCache<T> {
    ask: Object,
    /// The answers by the address of their class. Holding the class keeps another from taking it.
    known: BTreeMap<usize, (Object, Rc<T>)>,
}

impl<T> TypeCache<T> {
    pub fn new(ask: Object) -> Self {
        Self {
            ask,
            known: BTreeMap::new(),
        }
    }

    /// Gives the answer for the class of `object`. `read` converts a new one from Python.
    #[inline]
    pub fn of(
        &mut self,
        object: &Object,
        read: impl FnOnce(Object) -> PyResult<T>,
    ) -> PyResult<Rc<T>> {
        let address = object.get_type_ptr() as usize;
        if let Some((_, answer)) = self.known.get(&address) {
            return Ok(answer.clone());
        }
        if self.known.len() >= MAX_TYPES {
            self.known.clear();
        }
        let answer = Rc::new(read(self.ask.call1((object.get_type(),))?)?);
        self.known
            .insert(address, (object.get_type().into_any(), answer.clone()));
        Ok(answer)
    }
}
