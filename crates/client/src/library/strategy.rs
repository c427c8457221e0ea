//! The proptest strategy. proptest picks a seed, and twinfuzz makes the input and its simpler
//! forms.

use super::{Input, Pair};
use proptest::prelude::any;
use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

impl Pair {
    /// Inputs from the pair's domain, which shrink inside it.
    ///
    /// ```
    /// # use twinfuzz_client as twinfuzz;
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc-examples/setup.rs.in"));
    /// use proptest::test_runner::{TestError, TestRunner};
    ///
    /// let pair = twinfuzz::Pair::open("half")?;
    /// let test = |input| Ok(pair.assert_agrees(&input));
    /// let result = TestRunner::deterministic().run(&pair.strategy(), test);
    /// let Err(TestError::Fail(_, input)) = result else { panic!("the sides differ") };
    /// assert_eq!(input.to_string(), r#"{"x":-1}"#);
    /// # Ok::<(), twinfuzz::Error>(())
    /// ```
    pub fn strategy(&self) -> impl Strategy<Value = Input> + Clone + use<> {
        Inputs(self.clone())
    }
}

#[derive(Clone, Debug)]
struct Inputs(Pair);

/// Shrinks greedily. proptest calls `simplify` when the test failed on `current`, and `complicate`
/// when it passed.
struct Shrinking {
    pair: Pair,
    /// The simplest input so far on which the test failed.
    failing: Input,
    current: Input,
    /// The simpler forms of `failing` that have yet to be tried.
    untried: std::vec::IntoIter<Input>,
}

impl Strategy for Inputs {
    type Tree = Shrinking;
    type Value = Input;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let seed = any::<u64>().new_tree(runner)?.current();
        let current = self.0.generated(seed).map_err(|error| error.to_string())?;
        Ok(Shrinking {
            pair: self.0.clone(),
            failing: current.clone(),
            current,
            untried: Vec::new().into_iter(),
        })
    }
}

impl ValueTree for Shrinking {
    type Value = Input;

    fn current(&self) -> Input {
        self.current.clone()
    }

    fn simplify(&mut self) -> bool {
        self.failing = self.current.clone();
        self.untried = self.pair.simpler(&self.failing).into_iter();
        self.complicate()
    }

    fn complicate(&mut self) -> bool {
        let next = self.untried.next();
        self.current = next.clone().unwrap_or_else(|| self.failing.clone());
        next.is_some()
    }
}
