//! The objects that a sequence has made, which are kept without their type until it ends.

use std::panic::catch_unwind;

pub(crate) struct Object {
    /// It is null once a call has taken the object over.
    pub(crate) pointer: *mut (),
    pub(crate) type_name: &'static str,
    pub(crate) drop: unsafe fn(*mut ()),
}

/// The objects of the sequence that is running, which are known by their indices.
pub(crate) struct Objects {
    pub(crate) all: Vec<Object>,
    /// The receiver and the operands of the step that is running.
    pub(crate) given: Vec<usize>,
    /// What that step returned.
    pub(crate) result: Option<usize>,
}

impl Objects {
    pub(crate) const fn new() -> Self {
        Self {
            all: Vec::new(),
            given: Vec::new(),
            result: None,
        }
    }

    /// Drops them, the newest first.
    pub(crate) fn clear(&mut self) {
        while let Some(Object { pointer, drop, .. }) = self.all.pop() {
            if !pointer.is_null() {
                // SAFETY: the pointer is a box of the type that `drop` is for, and nothing that
                // borrows from it is left.
                catch_unwind(|| unsafe { drop(pointer) }).ok();
            }
        }
    }
}

/// # Safety
/// `pointer` came from a `Box<T>`, and is not used again.
pub(crate) unsafe fn drop_boxed<T>(pointer: *mut ()) {
    // SAFETY: the caller vouches for it.
    drop(unsafe { Box::from_raw(pointer.cast::<T>()) });
}
