//! The stages of a run and its verdict. Front ends call `run(&Request, &Control) -> Report`, which never fails:
//! errors are in the report.

mod evidence;
mod report;
mod request;

pub use crate::oracle::Place;
pub use evidence::{Difference, Ending, Replayed, Shown, Status};
pub use report::{
    DeviationHits, Gap, Line, LineMutant, Listing, Moment, MutantCounts, PairReport, Report, Scope, Stored, Survivor,
    Unpaired, Verdict, Waiver,
};
pub use request::{Command, Given, Request, Shard};
