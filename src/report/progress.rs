//! Progress in words.

use super::text::{count, grouped};
use crate::control::Progress;

pub fn describe(progress: &Progress) -> String {
    match *progress {
        Progress::Pair { ref name } => format!("starting {name}"),
        Progress::Step(ref step) => step.clone(),
        Progress::Search { executions, seconds, corpus, differences } => {
            let (ran, found) = (count(executions, "input"), count(differences, "difference"));
            format!("searching for {seconds:.0} s: {ran}, {} kept, {found}", grouped(corpus))
        }
        Progress::Mutants { tried, total } => format!("trying mutants: {tried} of {total}"),
    }
}
