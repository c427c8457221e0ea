//! The stages of a run and its verdict.

mod evidence;
mod gaps;
mod given;
mod known;
mod outlet;
mod record;
mod report;
mod request;
mod run;
mod session;
mod share;
mod stages;

pub use crate::mutation::waivers::Waiver;
pub use crate::mutation::{Gap, Listing, MutantCounts, Survivor};
pub use crate::oracle::Place;
pub use crate::pair::Unpaired;
pub use evidence::{Difference, Ending, Replayed, Shown, Status};
pub use record::{Recorded, Recording};
pub use report::{DeviationHits, Moment, PairReport, Report, Scope, Verdict};
pub use request::{Command, Given, Request, Shard};
pub use run::{run, workshop};
pub use session::{Judged, News, Session};
