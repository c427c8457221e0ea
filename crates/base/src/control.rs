//! How a front end watches long work, confines it and stops it.

use crate::error::{Error, Result};
use crate::linux::Sandbox;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// What a run tells its front end while it works.
#[derive(Clone, Debug)]
pub enum Progress {
    /// The work that follows is for this pair. The members of a module take turns.
    Pair {
        name: String,
    },
    /// A step of unknown length has begun, such as "building port.rs".
    Step(String),
    Search {
        executions: u64,
        seconds: f64,
        corpus: usize,
        differences: usize,
    },
    Mutants {
        tried: usize,
        total: usize,
    },
    /// Finding out why each survivor survived.
    Explaining {
        done: usize,
        total: usize,
    },
}

/// A flag that cancels a run, and a callback for its progress. Clones share both.
#[derive(Clone)]
pub struct Control {
    pub cancelled: Arc<AtomicBool>,
    pub observer: Arc<dyn Fn(Progress) + Send + Sync>,
    /// If it is set, each process that runs the user's code starts in it.
    pub sandbox: Option<Arc<Sandbox>>,
}

impl Default for Control {
    fn default() -> Self {
        Self {
            cancelled: Arc::default(),
            observer: Arc::new(|_| {}),
            sandbox: None,
        }
    }
}

impl Control {
    pub fn report(&self, progress: Progress) {
        (self.observer)(progress);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Fails with [`Error::Interrupted`] once the run is cancelled. Every loop that waits calls it.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }
}
