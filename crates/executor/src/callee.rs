//! What the executor needs from the code that it runs, whatever the language.

use crate::coverage::Coverage;
use twinfuzz_wire::call::Call;

/// One function of one side, loaded into a worker.
pub trait Callee {
    /// JSON that holds at least the signature, in the form that `value::description` reads.
    fn describe(&mut self) -> Result<String, String>;

    /// Runs the function on the encoded arguments and appends the outcome (see `wire::Ending`).
    fn call(&mut self, input: &[u8], call: &Call, outcome: &mut Vec<u8>);

    /// The message of the last call's failure. It is asked for rarely, so it may be costly.
    fn message(&mut self) -> String;

    /// Moves the last call's counters to `coverage` and leaves them zero.
    fn drain(&mut self, coverage: &mut Coverage);

    /// The `OperandLog` of the last call, which was traced.
    fn operands(&mut self) -> &[u8];

    /// How many probes the last call passed.
    fn fuel_spent(&mut self) -> u64;

    /// Whether, on this input, some comparison had operands within the tolerance of which one had been rounded.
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

/// A manifest's expressions. `input` is a `Tag::Record` that describes itself (no `Tag::Choice`). An `Err` says
/// which expression raised what. Without a port, `outcomes[1]` is upstream's too.
pub trait Expressions {
    /// True if there is no `assume`.
    fn assume(&mut self, input: &[u8], trace: bool) -> Result<bool, String>;

    fn ensure(
        &mut self,
        input: &[u8],
        outcomes: [RawOutcome<'_>; 2],
        trace: bool,
    ) -> Result<bool, String>;

    /// The first deviation whose `when` holds.
    fn deviation(
        &mut self,
        input: &[u8],
        outcomes: [RawOutcome<'_>; 2],
    ) -> Result<Option<u32>, String>;

    /// As for a [`Callee`], after each `assume` and `ensure`.
    fn drain(&mut self, coverage: &mut Coverage);

    fn operands(&mut self) -> &[u8];
}

/// The program that a worker runs in: the twinfuzz binary, or a Python interpreter.
pub trait Host {
    /// `spec` is what `worker::Hosted::Interpreted` holds. An `Err` is a message for the user.
    fn open_function(&mut self, spec: &str) -> Result<Box<dyn Callee>, String>;

    /// `spec` is JSON: `{"assume": text or null, "ensure": text or null, "deviations": [text]}`.
    fn open_expressions(&mut self, spec: &str) -> Result<Box<dyn Expressions>, String>;

    /// `fork(2)`, with whatever the host must do around it.
    fn fork(&mut self) -> i32;
}
