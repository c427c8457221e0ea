//! The options of one call into a side: which mutant is on, and what to record while it runs.

/// The probe that a side hits when the mutant that is switched on computed another value than the
/// real code. Sides number their other probes from 1.
pub const INFECTED_PROBE: u32 = 0;

/// The options of one call. The layout is C's because a worker passes it to a Rust side, which
/// another compiler may have built.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Call {
    /// Bit n is set if the outcome must carry the side's argument n as the call left it.
    pub watch: u64,
    /// How many probes the call may pass before it ends as a timeout; 0 is no limit.
    pub fuel: u64,
    /// The mutant to switch on; 0 is the real code.
    pub mutant: u32,
    /// Whether to log compared operands (cmplog).
    pub trace: bool,
    /// Whether probes are wanted. It is set whenever `mutant` is.
    pub probe: bool,
    /// Whether a result must carry its facets: what only a caller in the same language sees, such
    /// as its type.
    pub facets: bool,
    /// Whether to return, in place of the result, what the call changed. Only a language with the
    /// quirk `can_inspect` is asked to. A side whose signature `takes_two_nulls` is asked too, but
    /// gives its usual outcome, for the null that it does not usually pass.
    pub inspect: bool,
}

impl Call {
    /// Those of `parameters` whose bit is set in `watch`, with their positions.
    pub fn watched<T>(watch: u64, parameters: &[T]) -> impl Iterator<Item = (usize, &T)> {
        parameters
            .iter()
            .enumerate()
            .take(u64::BITS as usize)
            .filter(move |(position, _)| watch >> position & 1 == 1)
    }
}
