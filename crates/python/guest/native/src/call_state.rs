//! The state of the running call, which sites read and update: its modes, its fuel and its hits.
//!
//! There is one for the whole process, since a site may belong to a library that both sides share.
//! A side's `Recorder` sets it up before each call, and empties it afterwards.

use crate::api::{GilProtected, Object, Py};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::cell::{Cell, RefCell, UnsafeCell};
use twinfuzz_wire::operands::OperandLog;

pub const UNLIMITED_FUEL: i64 = i64::MAX;

/// Names a site within this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SiteId {
    /// The number of the rewritten module that holds it.
    pub unit: u32,
    pub index: u32,
}

/// What a hit on a site means. The order is that of `SiteKind` in `rewriting/sites.py`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum SiteKind {
    /// An edge, which guides the search.
    Edge,
    /// An edge that is also a probe, which shows that some listed code has been reached.
    EdgeAndProbe,
    /// A probe alone, for statements that follow a branch or a jump. Only slow bodies have these.
    BlockProbe,
    /// A mutant's switch. A hit while it is on infects the call.
    Mutant,
    /// The switch of a mutant that changes a comparison only where the operands are equal.
    Boundary,
}

/// A Python object among the constants of rewritten code. `site.rs` gives it its behaviour.
#[repr(C)]
pub struct Site {
    /// The interpreter changes the reference count while Rust holds the site.
    header: UnsafeCell<ffi::PyObject>,
    pub hits: Cell<u32>,
    pub id: SiteId,
    pub kind: SiteKind,
    /// Its name in the operand log.
    pub label: u32,
}

/// Sites, each with its number of hits.
pub type Hits = Vec<(&'static Site, u32)>;

pub struct CallState {
    /// Whether functions run their slow bodies.
    pub slow: Cell<bool>,
    /// Whether compared operands are logged.
    pub trace: Cell<bool>,
    /// Whether arithmetic keeps track of what it rounds.
    pub track_rounding: Cell<bool>,
    /// The switch that is on.
    pub mutant: Cell<Option<SiteId>>,
    /// Whether that mutant may have changed a value.
    pub infected: Cell<bool>,
    /// Each hit takes one unit. Below zero, the call must end.
    pub fuel: Cell<i64>,
    /// The sites whose `hits` are not zero, so that no call has to scan them all.
    touched: RefCell<Vec<&'static Site>>,
    pub log: RefCell<OperandLog>,
}

// SAFETY: it holds only cells of plain data, and sites, which are Python objects.
static CALL_STATE: GilProtected<CallState> = unsafe {
    GilProtected::new(CallState {
        slow: Cell::new(false),
        trace: Cell::new(false),
        track_rounding: Cell::new(false),
        mutant: Cell::new(None),
        infected: Cell::new(false),
        fuel: Cell::new(UNLIMITED_FUEL),
        touched: RefCell::new(Vec::new()),
        log: RefCell::new(OperandLog::new()),
    })
};

#[inline]
pub fn call_state(py: Py) -> &'static CallState {
    CALL_STATE.get(py)
}

impl CallState {
    /// Counts a hit, and gives false once the fuel is spent. Every later hit fails too, so no
    /// `except` can keep the call going.
    #[inline]
    pub fn hit(&self, site: &'static Site) -> bool {
        let hits = site.hits.get();
        if hits == 0 {
            self.touched.borrow_mut().push(site);
        }
        site.hits.set(hits.saturating_add(1));
        self.fuel.set(self.fuel.get() - 1);
        self.fuel.get() >= 0
    }

    /// Replaces the contents of `into` by the hits so far, and resets their sites.
    #[inline]
    pub fn take_hits(&self, into: &mut Hits) {
        let mut touched = self.touched.borrow_mut();
        into.clear();
        // Of the three times that each call comes here, two find nothing.
        if !touched.is_empty() {
            into.extend(touched.iter().map(|&site| (site, site.hits.take())));
            touched.clear();
        }
    }
}

/// `unobserved(function, arguments)` calls a function as if no call were running: without mutants,
/// fuel, logging or coverage.
pub fn unobserved(_: &Object, [function, arguments]: [&Object; 2]) -> PyResult<Object> {
    let arguments = arguments.cast::<PyTuple>()?;
    let state = call_state(function.py());
    let mut hits = Hits::new();
    state.take_hits(&mut hits);
    let modes = [&state.slow, &state.trace, &state.track_rounding].map(|mode| (mode, mode.take()));
    let mutant = state.mutant.take();
    let fuel = state.fuel.replace(UNLIMITED_FUEL);

    let result = function.call1(arguments);

    state.take_hits(&mut Hits::new());
    for (site, count) in hits {
        site.hits.set(count);
        state.touched.borrow_mut().push(site);
    }
    for (mode, was) in modes {
        mode.set(was);
    }
    state.mutant.set(mutant);
    state.fuel.set(fuel);
    result
}

/// `refuel(fuel)` sets the running call's fuel, and gives what it had left.
pub fn refuel(_: &Object, [fuel]: [&Object; 1]) -> PyResult<Object> {
    let py = fuel.py();
    let left = call_state(py).fuel.replace(fuel.extract()?);
    Ok(left.into_pyobject(py)?.into_any())
}
