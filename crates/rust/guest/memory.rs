//! Memory that the side keeps between calls, or shows to the worker.

use std::cell::UnsafeCell;

/// Bytes that the side owns, as a pointer that only the worker reads through. They stay as they are
/// until its next call into the side.
#[repr(C)]
pub struct Region {
    start: *const u8,
    length: usize,
}

impl Region {
    pub(crate) fn of(bytes: *const [u8]) -> Self {
        Self {
            start: bytes.cast(),
            length: bytes.len(),
        }
    }

    pub(crate) fn leak(text: String) -> Self {
        Self::of(text.leak().as_bytes())
    }
}

/// State that one thread uses at a time. A worker makes one call at a time.
pub(crate) struct Solitary<T>(UnsafeCell<T>);

// SAFETY: `get` gives only a raw pointer. Whoever reads through it vouches that nobody else uses
// the content.
unsafe impl<T> Sync for Solitary<T> {}

impl<T> Solitary<T> {
    pub(crate) const fn new(content: T) -> Self {
        Self(UnsafeCell::new(content))
    }

    pub(crate) fn get(&self) -> *mut T {
        self.0.get()
    }
}
