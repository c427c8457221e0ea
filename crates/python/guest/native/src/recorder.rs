//! The state of the running call, and how the hits of sites become one side's features.

use crate::api::{Guarded, Object};
use crate::site::{Kind, Site};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::cell::{Cell, RefCell};
use twinfuzz_executor::coverage::{Counter, Coverage};
use twinfuzz_wire::call::{Call, INFECTED_PROBE};
use twinfuzz_wire::operands::OperandLog;

/// A unit (a rewritten module) and a site's index in it.
pub type Place = (u32, u32);

pub struct Running {
    /// Whether functions run their slow bodies.
    pub slow: Cell<bool>,
    pub trace: Cell<bool>,
    /// Whether arithmetic keeps track of what it rounds.
    pub exact: Cell<bool>,
    pub mutant: Cell<Option<Place>>,
    pub infected: Cell<bool>,
    /// Each hit takes one; below zero the call must end.
    pub fuel: Cell<i64>,
    pub touched: RefCell<Vec<&'static Site>>,
    pub log: RefCell<OperandLog>,
}

static RUNNING: Guarded<Running> = Guarded(Running {
    slow: Cell::new(false),
    trace: Cell::new(false),
    exact: Cell::new(false),
    mutant: Cell::new(None),
    infected: Cell::new(false),
    fuel: Cell::new(i64::MAX),
    touched: RefCell::new(Vec::new()),
    log: RefCell::new(OperandLog::new()),
});

#[inline]
pub fn running() -> &'static Running {
    &RUNNING.0
}

/// What one side makes of a unit, which the other side may share.
#[derive(Clone, Copy, Default)]
struct Numbering {
    /// The number of its first site; 0 if the side ignores it.
    first: u32,
    probes: bool,
    mutants: bool,
}

pub struct Recorder {
    /// A `Ledger`, or anything else with its `numbering` and `locate`.
    ledger: Object,
    units: Vec<Option<Numbering>>,
    located: (u32, Option<Place>),
    /// What building the arguments hit. It guides the search, but the function has not been entered.
    before_entry: Vec<(&'static Site, u32)>,
    hits: Vec<(&'static Site, u32)>,
    probing: bool,
    infected: bool,
    granted: i64,
    left: i64,
    operands: Vec<u8>,
}

#[inline]
fn take_hits(into: &mut Vec<(&'static Site, u32)>) {
    into.clear();
    into.extend(
        running()
            .touched
            .borrow_mut()
            .drain(..)
            .map(|site| (site, site.hits.take())),
    );
}

/// `unobserved(function, arguments)` calls it as if no call were running.
pub fn unobserved([function, arguments]: [&Object; 2]) -> PyResult<Object> {
    let running = running();
    let (mut hits, mut discarded) = Default::default();
    take_hits(&mut hits);
    let modes = [&running.slow, &running.trace, &running.exact].map(|mode| (mode, mode.take()));
    let (mutant, fuel) = (running.mutant.take(), running.fuel.replace(i64::MAX));
    let result = arguments
        .cast::<PyTuple>()
        .map_err(PyErr::from)
        .and_then(|arguments| function.call1(arguments));
    take_hits(&mut discarded);
    for (site, count) in hits {
        site.hits.set(count);
        running.touched.borrow_mut().push(site);
    }
    modes.into_iter().for_each(|(mode, was)| mode.set(was));
    running.mutant.set(mutant);
    running.fuel.set(fuel);
    result
}

impl Recorder {
    pub fn new(ledger: Object) -> Self {
        let (units, located, before_entry, hits, operands) = Default::default();
        Self {
            ledger,
            units,
            located,
            before_entry,
            hits,
            operands,
            probing: false,
            infected: false,
            granted: 0,
            left: 0,
        }
    }

    /// Comes before the arguments are built.
    #[inline]
    pub fn prepare(&mut self, call: &Call) {
        if call.mutant != 0 && call.mutant != self.located.0 {
            let place = self
                .ledger
                .call_method1("locate", (call.mutant,))
                .and_then(|place| place.extract());
            self.located = (call.mutant, place.unwrap_or_default());
        }
        // Whatever ran between calls, such as an exception's `__str__`, belongs to no input.
        take_hits(&mut self.hits);
        if call.trace {
            running().log.borrow_mut().clear();
            running().trace.set(true);
            running().slow.set(true);
        }
    }

    #[inline]
    pub fn enter(&mut self, call: &Call) {
        take_hits(&mut self.before_entry);
        let running = running();
        self.probing = call.probe;
        self.granted = i64::try_from(call.fuel)
            .ok()
            .filter(|&fuel| fuel != 0)
            .unwrap_or(i64::MAX);
        running.fuel.set(self.granted);
        running.slow.set(call.trace || call.probe);
        running.mutant.set(if call.mutant == 0 {
            None
        } else {
            self.located.1
        });
    }

    #[inline]
    pub fn leave(&mut self) {
        take_hits(&mut self.hits);
        let running = running();
        self.left = running.fuel.replace(i64::MAX);
        self.infected = running.infected.take();
        running.slow.set(false);
        running.mutant.set(None);
        if running.trace.take() {
            running.log.borrow().bytes().clone_into(&mut self.operands);
        }
    }

    pub fn out_of_fuel(&self) -> bool {
        self.left < 0
    }

    pub fn fuel_spent(&self) -> u64 {
        self.granted.abs_diff(self.left)
    }

    pub fn operands(&mut self) -> &mut Vec<u8> {
        &mut self.operands
    }

    #[inline]
    pub fn drain(&mut self, coverage: &mut Coverage) {
        for (hits, probing) in [
            (&mut self.before_entry, false),
            (&mut self.hits, self.probing),
        ] {
            for (site, hits) in hits.drain(..) {
                let known = self.units.get(site.place.0 as usize).copied().flatten();
                let unit =
                    known.unwrap_or_else(|| learn(&self.ledger, &mut self.units, site.place.0));
                if unit.first == 0 {
                    continue;
                }
                let (number, capped) = (unit.first + site.place.1, hits.min(255) as u8);
                coverage.work += u64::from(hits);
                if matches!(site.kind, Kind::Branch | Kind::Block) {
                    coverage.hit(Counter::Edge, number, capped);
                }
                let listed = match site.kind {
                    Kind::Branch => false,
                    Kind::Block | Kind::Sequel => unit.probes,
                    Kind::Mutant | Kind::Boundary => unit.mutants,
                };
                if probing && listed {
                    coverage.hit(Counter::Probe, number, capped);
                }
            }
        }
        if std::mem::take(&mut self.infected) {
            coverage.hit(Counter::Probe, INFECTED_PROBE, 1);
        }
    }
}

#[cold]
fn learn(ledger: &Object, units: &mut Vec<Option<Numbering>>, unit: u32) -> Numbering {
    let answer = ledger
        .call_method1("numbering", (unit,))
        .and_then(|answer| answer.extract());
    let Ok((first, probes, mutants)) = answer else {
        // Without numbers, the unit's mutants would go untried unnoticed. Ending here is a crash that gets reported.
        std::process::abort()
    };
    units.resize(units.len().max(unit as usize + 1), None);
    *units[unit as usize].insert(Numbering {
        first,
        probes,
        mutants,
    })
}
