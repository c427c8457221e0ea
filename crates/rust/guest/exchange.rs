//! One call, from its encoded input to its encoded outcome.

use crate::call::Call;
use crate::data::Loan;
use crate::memory::Solitary;
use crate::objects::Objects;
use crate::unwinding::{Abandoned, PANIC, abandon};
use crate::wire::{Ending, MAX_BYTES};
use crate::{Data, Decoder, Encoder, Region, hooks, probes};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::PoisonError;

/// Up to this many counters, wiping those that decoding hit costs less than reporting them.
const FEW_EDGES: usize = 2048;

pub struct Exchange {
    pub(crate) input: Decoder,
    pub(crate) output: Encoder,
    call: Call,
    /// The bit of `Call::watch` for the next argument.
    argument: u64,
    loans: Vec<Loan>,
    message: String,
    /// Holds the last call's error, which is put into words only if somebody asks.
    explain: Option<Box<dyn Fn() -> String>>,
    /// Whether counters were hit by dropping what the last call left.
    stale: bool,
    pub(crate) objects: Objects,
}

pub(crate) static EXCHANGE: Solitary<Exchange> = Solitary::new(Exchange {
    input: Decoder::new(),
    output: Encoder::new(),
    call: Call {
        watch: 0,
        fuel: 0,
        mutant: 0,
        trace: false,
        probe: false,
        facets: false,
        inspect: false,
    },
    argument: 0,
    loans: Vec::new(),
    message: String::new(),
    explain: None,
    stale: false,
    objects: Objects::new(),
});

/// Runs `body`, which takes its arguments from the exchange and gives it the result.
/// `twinfuzz_begin` comes first.
///
/// # Safety
/// `input` points to `length` bytes, and no other call is under way. No reference among the
/// arguments is used once `body` has returned, except by the error that it gives to the exchange.
pub unsafe fn answer(
    input: *const u8,
    length: usize,
    call: &Call,
    body: fn(&mut Exchange),
) -> Region {
    // SAFETY: the caller vouches for both.
    let (exchange, input) = unsafe {
        (
            &mut *EXCHANGE.get(),
            std::slice::from_raw_parts(input, length),
        )
    };
    let ended = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: the caller of the last `answer` vouched that its arguments are out of use.
        unsafe { exchange.start(input, call) };
        body(exchange);
        // SAFETY: `body` has returned, so this caller vouches for the same.
        unsafe { exchange.finish() };
    }));
    if let Err(payload) = ended {
        exchange.unwound(&*payload);
    }
    Region::of(exchange.output.bytes.as_slice())
}

/// Returns the message of the last call's failure, and leaves the counters as they were.
///
/// # Safety
/// No call is under way.
pub(crate) unsafe fn message() -> *const [u8] {
    // SAFETY: between calls, nothing else uses the exchange or the counters.
    let (exchange, counters) = unsafe { (&mut *EXCHANGE.get(), (*hooks::edges()).to_vec()) };
    if let Some(explain) = &exchange.explain {
        exchange.message = catch_unwind(AssertUnwindSafe(explain)).unwrap_or_default();
    }
    // SAFETY: likewise.
    unsafe { &mut *hooks::edges() }.copy_from_slice(&counters);
    exchange.message.as_bytes()
}

impl Exchange {
    /// # Safety
    /// The arguments of the last call are out of use, except by its error.
    pub(crate) unsafe fn start(&mut self, input: &[u8], call: &Call) {
        // Decoding is not the user's code, though it may call a key's `Ord` or `Hash`.
        self.leave();
        self.loans.clear();
        let had_error = self.explain.take().is_some();
        // SAFETY: the error, which was the last user of the old arguments, has just been dropped.
        unsafe {
            self.stale = had_error | self.input.release();
            self.input.load(input);
        }
        self.message.clear();
        self.call = *call;
        self.argument = 1;
    }

    pub(crate) fn argument<T: Data>(&mut self) -> T {
        let mut argument = T::decode(&mut self.input);
        if self.is_watched() && T::MUTABLE {
            // SAFETY: `finish` calls the loans after the function has returned, and before it
            // releases their targets.
            self.loans.extend(unsafe { argument.lend() });
        }
        argument
    }

    /// Whether the next argument is to be encoded again after the call.
    #[inline(never)]
    pub(crate) fn is_watched(&mut self) -> bool {
        let watched = self.call.watch & self.argument != 0;
        self.argument <<= 1;
        watched
    }

    /// Starts coverage and probes, as the user's code is next.
    #[inline(never)]
    pub fn enter(&mut self) {
        if self.stale || self.input.hashed || hooks::edges().len() <= FEW_EDGES {
            // SAFETY: the counters are plain bytes, and no instrumented code runs meanwhile.
            unsafe { &mut *hooks::edges() }.fill(0);
        }
        probes::begin(self.call.mutant, self.call.fuel, self.call.probe);
        hooks::trace(self.call.trace);
    }

    /// As [`Self::enter`], for a step of a sequence.
    #[inline(never)]
    pub fn resume(&mut self) {
        probes::resume(self.call.mutant, self.call.fuel, self.call.probe);
        hooks::trace(self.call.trace);
    }

    /// Runs one step of a sequence, and gives its message. Its outcome is left in `output`.
    ///
    /// # Safety
    /// `arguments` stays as it is until the sequence has ended.
    pub(crate) unsafe fn run_step(
        &mut self,
        body: fn(&mut Self),
        arguments: &[u8],
        watch: u64,
    ) -> String {
        // SAFETY: the caller vouches for the bytes.
        unsafe { self.input.read_from(arguments) };
        self.call.watch = watch;
        self.argument = 1;
        let ended = catch_unwind(AssertUnwindSafe(|| {
            body(self);
            self.encode_loans();
        }));
        self.loans.clear();
        if let Err(payload) = ended {
            self.unwound(&*payload);
        }
        // The error may borrow from an object, which the next step changes.
        if let Some(explain) = self.explain.take() {
            self.message = catch_unwind(AssertUnwindSafe(explain)).unwrap_or_default();
        }
        std::mem::take(&mut self.message)
    }

    /// Stops them, as the user's code has ended.
    #[inline(never)]
    pub(crate) fn leave(&mut self) {
        hooks::trace(false);
        probes::end();
    }

    #[inline(never)]
    pub(crate) fn tell(&mut self, message: String) {
        self.message = message;
    }

    #[inline(never)]
    pub(crate) fn explain_later(&mut self, explain: Box<dyn Fn() -> String + '_>) {
        // SAFETY: an error borrows only from arguments, and `start` drops it before it releases
        // those.
        self.explain = Some(unsafe {
            std::mem::transmute::<Box<dyn Fn() -> String + '_>, Box<dyn Fn() -> _>>(explain)
        });
    }

    fn encode_loans(&mut self) {
        for encode in &self.loans {
            encode(&mut self.output);
        }
        if self.output.bytes.len() > MAX_BYTES {
            abandon(Ending::TooLarge);
        }
    }

    /// # Safety
    /// The arguments of this call are out of use, except by its error.
    pub(crate) unsafe fn finish(&mut self) {
        self.encode_loans();
        if self.explain.is_none() {
            // SAFETY: there is no error that could still borrow from the arguments.
            unsafe { self.input.release() };
        }
    }

    #[cold]
    fn unwound(&mut self, payload: &(dyn Any + Send)) {
        self.leave();
        let ending = payload
            .downcast_ref::<Abandoned>()
            .map_or(Ending::Panic, |abandoned| abandoned.0);
        self.output.restart(ending);
        self.explain = None;
        let told = std::mem::take(&mut self.message);
        match ending {
            Ending::Unsupported => self.message = told,
            Ending::Panic => {
                std::mem::swap(
                    &mut self.message,
                    &mut PANIC.lock().unwrap_or_else(PoisonError::into_inner),
                );
                self.output.restart(Ending::of_panic(&self.message));
            }
            Ending::TooLarge => self
                .message
                .push_str("the outcome is larger than 16 MiB, or nested deeper than 128"),
            Ending::Unbuildable => self
                .message
                .push_str("an argument's type cannot hold this input"),
            _ => {}
        }
    }
}
