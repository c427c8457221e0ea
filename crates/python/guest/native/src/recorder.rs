//! Turns the hits of sites into one side's coverage.
//!
//! A call goes through `prepare`, `enter`, `leave` and `drain`, in that order. A site knows only
//! its index in its unit. The side's `IdRanges`, in `importing/id_ranges.py`, is asked once for
//! each unit where its ids start.

use crate::api::Object;
use crate::call_state::{CallState, Hits, SiteId, SiteKind, UNLIMITED_FUEL, call_state};
use pyo3::prelude::*;
use twinfuzz_executor::coverage::{Counter, Coverage};
use twinfuzz_wire::call::{Call, INFECTED_PROBE};

/// What one side makes of a unit, which the other side may share.
#[derive(Clone, Copy)]
struct Numbering {
    /// The id of its first site, or 0 if the side ignores it.
    first: u32,
    /// Whether the side's inventory lists its probes, and its mutants.
    probes: bool,
    mutants: bool,
}

pub struct Recorder {
    /// An `IdRanges`, or anything else with its `numbering` and `locate`.
    id_ranges: Object,
    /// The answers of `numbering` so far, by unit.
    units: Vec<Option<Numbering>>,
    /// The last mutant that a call asked for, and its switch.
    mutant: u32,
    switch: Option<SiteId>,
    /// What building the arguments hit. It guides the search, but counts for no probe, since the
    /// function had not been entered.
    before_entry: Hits,
    hits: Hits,
    probing: bool,
    infected: bool,
    fuel_granted: i64,
    fuel_left: i64,
    operands: Vec<u8>,
}

impl Recorder {
    pub fn new(id_ranges: Object) -> Self {
        Self {
            id_ranges,
            units: Vec::new(),
            mutant: 0,
            switch: None,
            before_entry: Hits::new(),
            hits: Hits::new(),
            probing: false,
            infected: false,
            fuel_granted: 0,
            fuel_left: 0,
            operands: Vec::new(),
        }
    }

    #[inline]
    fn state(&self) -> &'static CallState {
        call_state(self.id_ranges.py())
    }

    /// Call this before the arguments are built, so that their constructors are traced too.
    #[inline]
    pub fn prepare(&mut self, call: &Call) {
        if call.mutant != 0 && call.mutant != self.mutant {
            self.mutant = call.mutant;
            self.switch = self.locate(call.mutant);
        }
        let state = self.state();
        // Whatever ran between calls, such as an exception's `__str__`, belongs to no input.
        state.take_hits(&mut self.hits);
        if call.trace {
            state.log.borrow_mut().clear();
            state.trace.set(true);
            state.slow.set(true);
        }
    }

    fn locate(&self, mutant: u32) -> Option<SiteId> {
        let answer = self.id_ranges.call_method1("locate", (mutant,)).ok()?;
        let (unit, index) = answer.extract::<Option<(u32, u32)>>().ok()??;
        Some(SiteId { unit, index })
    }

    /// Grants the fuel and switches the mutant on, just before the function runs.
    #[inline]
    pub fn enter(&mut self, call: &Call) {
        let state = self.state();
        state.take_hits(&mut self.before_entry);
        self.probing = call.probe;
        self.fuel_granted = match i64::try_from(call.fuel) {
            Ok(0) | Err(_) => UNLIMITED_FUEL,
            Ok(fuel) => fuel,
        };
        state.fuel.set(self.fuel_granted);
        state.slow.set(call.trace || call.probe);
        let switch = if call.mutant == 0 { None } else { self.switch };
        state.mutant.set(switch);
    }

    /// Takes what the call recorded, and puts the shared state back to rest.
    #[inline]
    pub fn leave(&mut self) {
        let state = self.state();
        state.take_hits(&mut self.hits);
        self.fuel_left = state.fuel.replace(UNLIMITED_FUEL);
        self.infected = state.infected.take();
        state.slow.set(false);
        state.mutant.set(None);
        if state.trace.take() {
            state.log.borrow().bytes().clone_into(&mut self.operands);
        }
    }

    pub fn out_of_fuel(&self) -> bool {
        self.fuel_left < 0
    }

    pub fn fuel_spent(&self) -> u64 {
        self.fuel_granted.abs_diff(self.fuel_left)
    }

    pub fn operands(&mut self) -> &mut Vec<u8> {
        &mut self.operands
    }

    /// Moves the last call's hits to `coverage`, as edges and probes with the side's ids.
    #[inline]
    pub fn drain(&mut self, coverage: &mut Coverage) {
        for (hits, probing) in [
            (&mut self.before_entry, false),
            (&mut self.hits, self.probing),
        ] {
            for &(site, hits) in hits.iter() {
                let unit = match self.units.get(site.id.unit as usize) {
                    Some(&Some(known)) => known,
                    _ => ask_numbering(&self.id_ranges, &mut self.units, site.id.unit),
                };
                if unit.first == 0 {
                    continue;
                }
                let id = unit.first + site.id.index;
                let capped = u8::try_from(hits).unwrap_or(u8::MAX);
                coverage.work += u64::from(hits);
                if matches!(site.kind, SiteKind::Edge | SiteKind::EdgeAndProbe) {
                    coverage.hit(Counter::Edge, id, capped);
                }
                let is_listed = match site.kind {
                    SiteKind::Edge => false,
                    SiteKind::EdgeAndProbe | SiteKind::BlockProbe => unit.probes,
                    SiteKind::Mutant | SiteKind::Boundary => unit.mutants,
                };
                if probing && is_listed {
                    coverage.hit(Counter::Probe, id, capped);
                }
            }
            hits.clear();
        }
        if std::mem::take(&mut self.infected) {
            coverage.hit(Counter::Probe, INFECTED_PROBE, 1);
        }
    }
}

#[cold]
fn ask_numbering(id_ranges: &Object, units: &mut Vec<Option<Numbering>>, unit: u32) -> Numbering {
    let answer = id_ranges
        .call_method1("numbering", (unit,))
        .and_then(|answer| answer.extract());
    let Ok((first, probes, mutants)) = answer else {
        // Without ids, the unit's mutants would go untried unnoticed. A crash gets reported.
        std::process::abort()
    };
    units.resize(units.len().max(unit as usize + 1), None);
    *units[unit as usize].insert(Numbering {
        first,
        probes,
        mutants,
    })
}
