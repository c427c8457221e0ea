//! The public library: a [`Pair`] that a test can compare inputs on. Each call is one request to
//! the twinfuzz binary.

mod encoder;
#[cfg(any(feature = "proptest", feature = "quickcheck"))]
mod inputs;
#[cfg(feature = "proptest")]
mod strategy;

#[cfg(any(feature = "proptest", feature = "quickcheck"))]
pub use inputs::Input;

use crate::connection::Connection;
use crate::message::Message;
use serde::Serialize;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// An upstream function and its port, built and ready to run. Clones share one twinfuzz process.
///
/// Open it once, as that takes far longer than a comparison:
///
/// ```
/// # use twinfuzz_client as twinfuzz;
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
/// use std::sync::LazyLock;
/// use twinfuzz::Pair;
///
/// static HALF: LazyLock<Pair> = LazyLock::new(|| Pair::open("half").unwrap());
/// HALF.assert_agrees(&4);
/// ```
#[derive(Clone)]
pub struct Pair {
    name: String,
    engine: Arc<Mutex<Connection>>,
}

/// How the sides compared on one input. It displays as the input and both outcomes.
///
/// ```
/// # use twinfuzz_client as twinfuzz;
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
/// let comparison = twinfuzz::Pair::open("half")?.compare(&-3)?;
/// assert_eq!(comparison.status, twinfuzz::Status::Differ);
/// assert!(comparison.to_string().contains("-2"));
/// # Ok::<(), twinfuzz::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The verdict on this input.
    pub status: Status,
    description: String,
}

/// The verdict on one input.
///
/// ```
/// # use twinfuzz_client as twinfuzz;
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
/// let pair = twinfuzz::Pair::open("half")?;
/// assert_eq!(pair.compare(&300)?.status, twinfuzz::Status::OutOfDomain);
/// # Ok::<(), twinfuzz::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The outcomes agree, within the manifest's tolerances.
    Agreed,
    /// They differ, or `ensure` is false, and so again in new processes.
    Differ,
    /// They differ as a deviation in the manifest allows, or only by rounding.
    Excused,
    /// The input is outside the domain, or fails `assume`. Nothing was compared.
    OutOfDomain,
    /// Upstream crashed or ran out of time or memory, so there was nothing to compare with.
    Exhausted,
    /// They differed, but not again in new processes.
    Flaky,
}

/// A fault in the set-up, or an input that does not have the form of the parameters. Never a
/// difference.
///
/// ```
/// # use twinfuzz_client as twinfuzz;
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
/// let error = twinfuzz::Pair::open("missing").unwrap_err();
/// assert!(error.to_string().contains("no pair"));
/// ```
#[derive(Clone)]
pub struct Error(String);

impl Pair {
    /// Builds the pair of that name under `harnesses/`, or in that folder.
    ///
    /// ```
    /// # use twinfuzz_client as twinfuzz;
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
    /// twinfuzz::Pair::open("half")?.assert_agrees(&8);
    /// # Ok::<(), twinfuzz::Error>(())
    /// ```
    pub fn open(name: &str) -> Result<Self, Error> {
        Self::of(&[name])
    }

    /// Builds a pair of two targets, with no manifest.
    ///
    /// ```
    /// # use twinfuzz_client as twinfuzz;
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
    /// let (upstream, port) = ("harnesses/half/half.py:half", "harnesses/half/half.rs:half");
    /// twinfuzz::Pair::between(upstream, port)?.assert_agrees(&8);
    /// # Ok::<(), twinfuzz::Error>(())
    /// ```
    pub fn between(upstream: &str, port: &str) -> Result<Self, Error> {
        Self::of(&[upstream, port])
    }

    fn of(words: &[&str]) -> Result<Self, Error> {
        Ok(Self {
            name: words.join(" "),
            engine: Arc::new(Mutex::new(Connection::open(words).map_err(Error)?)),
        })
    }

    /// Runs both sides on `input`: a tuple of the arguments, a struct or map of them by name, or
    /// the only one.
    ///
    /// ```
    /// # use twinfuzz_client as twinfuzz;
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
    /// #[derive(serde::Serialize)]
    /// struct Arguments {
    ///     x: i8,
    /// }
    ///
    /// let pair = twinfuzz::Pair::open("half")?;
    /// assert_eq!(pair.compare(&Arguments { x: 7 })?.status, twinfuzz::Status::Agreed);
    /// assert_eq!(pair.compare(&(-7,))?.status, twinfuzz::Status::Differ);
    /// # Ok::<(), twinfuzz::Error>(())
    /// ```
    pub fn compare<T: Serialize + ?Sized>(&self, input: &T) -> Result<Comparison, Error> {
        let reply = self.ask("compare", encoder::arguments(input)?.as_bytes())?;
        let status = match &*reply.word {
            "agreed" => Status::Agreed,
            "differ" => Status::Differ,
            "excused" => Status::Excused,
            "out-of-domain" => Status::OutOfDomain,
            "exhausted" => Status::Exhausted,
            "flaky" => Status::Flaky,
            _ => return Err(Error(reply.text(1))),
        };
        Ok(Comparison {
            status,
            description: reply.text(1),
        })
    }

    /// For use in any test, with any source of inputs. An input outside the domain passes.
    ///
    /// # Panics
    ///
    /// With both outcomes, if they differ, flaky or not; if upstream gave no answer; and on an
    /// [`Error`].
    ///
    /// ```should_panic
    /// # use twinfuzz_client as twinfuzz;
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
    /// # let Ok(pair) = twinfuzz::Pair::open("half") else { return };
    /// pair.assert_agrees(&-1);
    /// ```
    #[track_caller]
    pub fn assert_agrees<T: Serialize + ?Sized>(&self, input: &T) {
        match self.compare(input) {
            Ok(Comparison {
                status: Status::Agreed | Status::Excused | Status::OutOfDomain,
                ..
            }) => {}
            Ok(comparison) => panic!("{comparison}"),
            Err(error) => panic!(
                "twinfuzz could not compare the sides of {}: {error}",
                self.name
            ),
        }
    }

    fn ask(&self, word: &str, part: &[u8]) -> Result<Message, Error> {
        self.engine
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .ask(word, &[part])
            .map_err(Error)
    }
}

impl fmt::Debug for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pair").field(&self.name).finish()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// As `Display`, so that `unwrap` shows a compiler's message with its lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
