//! What the executor needs from the code that it runs, whatever the language.

use crate::coverage::Coverage;
use twinfuzz_wire::call::Call;

/// One function of one side, loaded into a worker.
pub trait Callee {
    /// Gives JSON that holds at least the signature, for
    /// `twinfuzz_value::Signature::from_description`.
    fn describe(&mut self) -> Result<String, String>;

    /// Runs the function on the encoded arguments and appends the outcome (see
    /// [`twinfuzz_wire::Ending`]).
    fn call(&mut self, input: &[u8], call: &Call, outcome: &mut Vec<u8>);

    /// The message of the last call's failure. It is asked for rarely, so it may be costly.
    fn message(&mut self) -> String;

    /// Moves the last call's counters to `coverage` and leaves them zero.
    fn drain(&mut self, coverage: &mut Coverage);

    /// The `OperandLog` of the last call, which was traced.
    fn operands(&mut self) -> &[u8];

    /// How many probes the last call passed.
    fn fuel_spent(&mut self) -> u64;

    /// Runs the function again to look for a rounded tie: a comparison whose operands are within
    /// the tolerance of each other, and of which one had been rounded. Rounding alone may have
    /// decided such a comparison.
    fn has_rounded_tie(
        &mut self,
        _input: &[u8],
        _call: &Call,
        _relative: f64,
        _absolute: f64,
    ) -> bool {
        false
    }
}

/// An encoded outcome with its message.
#[derive(Clone, Copy)]
pub struct RawOutcome<'a> {
    pub outcome: &'a [u8],
    pub message: &'a str,
}

/// A manifest's expressions. `input` is a `Tag::Record` that describes itself (no `Tag::Choice`).
/// An `Err` says which expression raised what. Without a port, `outcomes[1]` is upstream's too.
pub trait Expressions {
    /// Whether the input is in the domain. It is true if the manifest has no `assume`.
    fn assume(&mut self, input: &[u8], trace: bool) -> Result<bool, String>;

    /// Whether the manifest's `ensure` holds of these outcomes.
    fn ensure(
        &mut self,
        input: &[u8],
        outcomes: [RawOutcome<'_>; 2],
        trace: bool,
    ) -> Result<bool, String>;

    /// The index of the first deviation whose `when` holds.
    fn deviation(
        &mut self,
        input: &[u8],
        outcomes: [RawOutcome<'_>; 2],
    ) -> Result<Option<u32>, String>;

    /// Moves the last expression's counters to `coverage` and leaves them zero.
    fn drain(&mut self, coverage: &mut Coverage);

    /// The `OperandLog` of the last expression, which was traced.
    fn operands(&mut self) -> &[u8];
}

/// The program that a worker runs in: the twinfuzz binary, or a Python interpreter.
pub trait Host {
    /// Loads a function. `spec` is what the language put in
    /// `twinfuzz_side::worker::Hosted::Interpreted`. An `Err` is a message for the user.
    fn open_function(&mut self, spec: &str) -> Result<Box<dyn Callee>, String>;

    /// Compiles a manifest's expressions. `spec` is JSON: `{"assume": text or null, "ensure": text
    /// or null, "deviations": [text]}`.
    fn open_expressions(&mut self, spec: &str) -> Result<Box<dyn Expressions>, String>;

    /// Calls `fork(2)`, with whatever the host must do around it. The fork server calls this only
    /// while the process has one thread.
    fn fork(&mut self) -> i32;
}
