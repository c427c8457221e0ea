//! Inputs from a pair's domain, for property tests.

use super::{Error, Pair};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use std::fmt;

/// An input of a pair's domain. It displays and serializes as the JSON that `twinfuzz replay`
/// reads.
///
/// ```
/// # use twinfuzz_client as twinfuzz;
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
/// # #[cfg(feature = "quickcheck")] {
/// let input = twinfuzz::Pair::open("half")?.arbitrary(&mut quickcheck::Gen::new(10));
/// assert!(input.to_string().starts_with(r#"{"x":"#));
/// # }
/// # Ok::<(), twinfuzz::Error>(())
/// ```
#[derive(Clone)]
pub struct Input(Box<RawValue>);

impl Pair {
    pub(super) fn generated(&self, seed: u64) -> Result<Input, Error> {
        let mut inputs = self.inputs("generate", seed.to_string().as_bytes())?;
        inputs
            .pop()
            .ok_or_else(|| Error("twinfuzz made no input".into()))
    }

    /// The simpler forms of `input`, simplest first. An error only ends the shrinking, so that the
    /// failure itself is still reported.
    pub(super) fn simpler(&self, input: &Input) -> Vec<Input> {
        self.inputs("simpler", input.0.get().as_bytes())
            .unwrap_or_default()
    }

    fn inputs(&self, word: &str, part: &[u8]) -> Result<Vec<Input>, Error> {
        let reply = self.ask(word, part)?;
        let input = |at| {
            RawValue::from_string(reply.text(at))
                .map(Input)
                .map_err(|error| Error(error.to_string()))
        };
        (0..reply.parts.len()).map(input).collect()
    }
}

#[cfg(feature = "quickcheck")]
impl Pair {
    /// For a quickcheck `Arbitrary` of your own, with [`Pair::shrink`].
    ///
    /// # Panics
    ///
    /// On an [`Error`].
    ///
    /// ```
    /// # use twinfuzz_client as twinfuzz;
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
    /// use quickcheck::{Arbitrary, Gen, QuickCheck};
    /// use std::sync::LazyLock;
    /// use twinfuzz::{Input, Pair, Status};
    ///
    /// static HALF: LazyLock<Pair> = LazyLock::new(|| Pair::open("half").unwrap());
    ///
    /// #[derive(Clone, Debug)]
    /// struct Case(Input);
    ///
    /// impl Arbitrary for Case {
    ///     fn arbitrary(g: &mut Gen) -> Self {
    ///         Case(HALF.arbitrary(g))
    ///     }
    ///
    ///     fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
    ///         Box::new(HALF.shrink(&self.0).map(Case))
    ///     }
    /// }
    ///
    /// fn agrees(case: Case) -> bool {
    ///     HALF.compare(&case.0).unwrap().status == Status::Agreed
    /// }
    ///
    /// assert!(QuickCheck::new().tests(1000).quicktest(agrees as fn(Case) -> bool).is_err());
    /// ```
    pub fn arbitrary(&self, source: &mut quickcheck::Gen) -> Input {
        // quickcheck favours the extremes of a u64, so one alone would repeat inputs.
        let seed = (0..8).fold(0, |seed, _| {
            seed << 8 | u64::from(<u8 as quickcheck::Arbitrary>::arbitrary(source))
        });
        self.generated(seed)
            .unwrap_or_else(|error| panic!("twinfuzz could not make an input: {error}"))
    }

    /// Inputs of the domain that are simpler than `input`, the simplest first.
    ///
    /// ```
    /// # use twinfuzz_client as twinfuzz;
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
    /// let pair = twinfuzz::Pair::open("half")?;
    /// let mut input = pair.arbitrary(&mut quickcheck::Gen::new(10));
    /// while let Some(simpler) = pair.shrink(&input).next() {
    ///     input = simpler;
    /// }
    /// assert_eq!(input.to_string(), r#"{"x":0}"#);
    /// # Ok::<(), twinfuzz::Error>(())
    /// ```
    pub fn shrink(&self, input: &Input) -> impl Iterator<Item = Input> + use<> {
        self.simpler(input).into_iter()
    }
}

impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.get())
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.get())
    }
}
