//! Loads a side that was compiled to a shared library, as Rust and C sides are.
//!
//! The library exports symbols that start with `twinfuzz_`; the `guest` folder of its language
//! defines them. Loading one trusts it as linking it would, so only a worker does so, and only with
//! a library that twinfuzz built.

use crate::callee::Callee;
use crate::coverage::{Counter, Coverage};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use std::error::Error;
use std::path::Path;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Ending, Put, sequence};

/// Bytes that the library owns.
#[derive(Clone, Copy)]
#[repr(C)]
struct Region {
    start: *mut u8,
    length: usize,
}

impl Region {
    /// # Safety
    ///
    /// The library must have just returned the region, and the slice must be gone before it begins
    /// another call or returns the same region again. Either may overwrite or free the bytes.
    #[inline]
    unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: the library made the region from a live slice, and the caller vouches that it is
        // still that.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }

    /// # Safety
    ///
    /// The region must be the library's edge counters, and the slice must be gone before any code
    /// of the library runs.
    #[inline]
    unsafe fn counters(&mut self) -> &mut [u8] {
        // SAFETY: the counters are writable and last as long as the library, which is never
        // unloaded. The caller vouches that nothing else uses them.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

type Getter = extern "C" fn() -> Region;

/// Copies the text that a getter gives.
fn text_of(getter: Getter) -> String {
    let region = getter();
    // SAFETY: the bytes are copied at once.
    String::from_utf8_lossy(unsafe { region.bytes() }).into_owned()
}

/// What the symbols of one function end with: its name, in characters that every linker takes.
pub fn symbol_suffix(function: &str) -> String {
    function.bytes().map(|byte| format!("{byte:02x}")).collect()
}

/// The name under which a library exports the member of a type that has this index.
pub fn member_name(class: &str, index: usize) -> String {
    format!("{class}#{index}")
}

/// A library that stays loaded until the process ends.
struct Loaded(&'static Library);

impl Loaded {
    /// # Safety
    ///
    /// The library's initialisers run, and must be sound.
    unsafe fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: the caller vouches for the initialisers.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        let library = library.map_err(|error| explain(&error))?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// Looks up `twinfuzz_<name>`.
    ///
    /// # Safety
    ///
    /// `T` must be the type that the library gives to that symbol.
    unsafe fn function<T: Copy>(&self, name: &str) -> Result<T, String> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        match unsafe { self.0.get::<T>(format!("twinfuzz_{name}").as_bytes()) } {
            Ok(symbol) => Ok(*symbol),
            Err(error) => Err(explain(&error)),
        }
    }
}

fn explain(error: &libloading::Error) -> String {
    format!(
        "cannot load the built side: {}",
        error.source().unwrap_or(error)
    )
}

/// The counters, operand log and mutant switch of a library, whoever calls its functions.
pub struct Instrumented {
    begin: extern "C" fn(&Call),
    probes: Getter,
    operands: Getter,
    fuel_spent: extern "C" fn() -> u64,
    out_of_fuel: extern "C" fn() -> bool,
    /// LLVM's inline 8-bit counters. The library writes them, so no reference to them is kept.
    edges: Region,
    /// Whether the last call asked for probes.
    probing: bool,
    /// A copy of the library's operand log, which the next call into it overwrites.
    operand_log: Vec<u8>,
}

impl Instrumented {
    /// Loads a side's library.
    ///
    /// # Safety
    ///
    /// This version of twinfuzz must have built it, so that its exports have the expected types.
    pub unsafe fn open(library: &Path) -> Result<Self, String> {
        // SAFETY: the caller vouches for the library.
        Self::of(&unsafe { Loaded::open(library) }?)
    }

    fn of(library: &Loaded) -> Result<Self, String> {
        // SAFETY: each field has the type with which the Rust guest exports that symbol.
        unsafe {
            Ok(Self {
                begin: library.function("begin")?,
                probes: library.function("probes")?,
                operands: library.function("operands")?,
                fuel_spent: library.function("fuel_spent")?,
                out_of_fuel: library.function("out_of_fuel")?,
                edges: library.function::<Getter>("edges")?(),
                probing: false,
                operand_log: Vec::new(),
            })
        }
    }

    /// Sets the mutant, the fuel and what to record. It must come before each call into the
    /// library.
    #[inline]
    pub fn begin(&mut self, call: &Call) {
        self.probing = call.probe;
        (self.begin)(call);
    }

    /// Moves the last call's counters to `coverage`. The edges are numbered from `first_edge`, to
    /// keep clear of the caller's own.
    #[inline]
    pub fn drain_from(&mut self, first_edge: u32, coverage: &mut Coverage) {
        // SAFETY: the call has returned, and `drain` does not enter the library.
        coverage.drain(Counter::Edge, first_edge, unsafe { self.edges.counters() });
        if self.probing {
            let probes = (self.probes)();
            // SAFETY: the loop does not enter the library.
            let (entries, _) = unsafe { probes.bytes() }.as_chunks();
            // An entry is the number of hits, and then the probe's number in three bytes.
            for &[hits, a, b, c] in entries {
                coverage.hit(Counter::Probe, u32::from_le_bytes([a, b, c, 0]), hits);
            }
        }
    }

    /// The operand log of the last call, which was traced.
    pub fn operands(&mut self) -> &[u8] {
        let log = (self.operands)();
        // SAFETY: the bytes are copied at once.
        unsafe { log.bytes() }.clone_into(&mut self.operand_log);
        &self.operand_log
    }

    pub fn fuel_spent(&self) -> u64 {
        (self.fuel_spent)()
    }

    /// Whether the last call was unwound for want of fuel, which makes it a timeout however it
    /// ended.
    pub fn out_of_fuel(&self) -> bool {
        (self.out_of_fuel)()
    }
}

/// The code of one member of a type. Only its library calls it.
type MemberCode = *const ();

/// One function or type of a library.
struct Function {
    instrumented: Instrumented,
    describe: Getter,
    /// It is `None` for a member of a type, which is only described.
    call: Option<unsafe extern "C" fn(*const u8, usize, &Call) -> Region>,
    run_sequence: unsafe extern "C" fn(*const u8, usize, &Call, *const MemberCode, usize) -> Region,
    /// A type's members. One that the compiler refused is null.
    members: Vec<MemberCode>,
    message: Getter,
}

fn members_of(library: &Loaded, class: &str) -> Vec<MemberCode> {
    let count = format!("members_{}", symbol_suffix(class));
    // SAFETY: the Rust guest exports that symbol with this type, as it does the next.
    let count = unsafe { library.function::<extern "C" fn() -> usize>(&count) };
    let member = |index| {
        let name = format!("member_{}", symbol_suffix(&member_name(class, index)));
        // SAFETY: as above.
        let getter = unsafe { library.function::<extern "C" fn() -> MemberCode>(&name) };
        getter.map_or(std::ptr::null(), |getter| getter())
    };
    (0..count.map_or(0, |count| count())).map(member).collect()
}

/// Loads a function. Gives `None` if the library lacks it, as when a `cfg` has switched its module
/// off.
///
/// # Safety
///
/// As for [`Instrumented::open`].
pub(crate) unsafe fn open(
    library: &Path,
    function: &str,
) -> Result<Option<Box<dyn Callee>>, String> {
    // SAFETY: the caller vouches for the library.
    let library = unsafe { Loaded::open(library) }?;
    let instrumented = Instrumented::of(&library)?;
    let suffix = symbol_suffix(function);
    // SAFETY: each field has the type with which the Rust guest exports that symbol.
    let function = unsafe {
        let Ok(describe) = library.function(&format!("describe_{suffix}")) else {
            return Ok(None);
        };
        Function {
            instrumented,
            describe,
            call: library.function(&format!("call_{suffix}")).ok(),
            run_sequence: library.function("sequence")?,
            members: members_of(&library, function),
            message: library.function("message")?,
        }
    };
    Ok(Some(Box::new(function)))
}

impl Callee for Function {
    fn describe(&mut self) -> Result<String, String> {
        let description = text_of(self.describe);
        // Describing runs instrumented code, whose edges belong to no input.
        // SAFETY: the library has returned.
        unsafe { self.instrumented.edges.counters() }.fill(0);
        Ok(description)
    }

    #[inline]
    fn call(&mut self, input: &[u8], call: &Call, outcome: &mut Vec<u8>) {
        self.instrumented.begin(call);
        let (start, length, members) = (input.as_ptr(), input.len(), &self.members);
        // SAFETY: each pointer and its length are those of a slice that outlives the call, and the
        // members are this library's.
        let answer = unsafe {
            match self.call {
                Some(function) if sequence::steps(input).is_none() => function(start, length, call),
                _ => (self.run_sequence)(start, length, call, members.as_ptr(), members.len()),
            }
        };
        if self.instrumented.out_of_fuel() {
            outcome.put_ending(Ending::Timeout);
        } else {
            // SAFETY: the bytes are copied before the next call.
            outcome.extend_from_slice(unsafe { answer.bytes() });
        }
    }

    fn message(&mut self) -> String {
        if self.instrumented.out_of_fuel() {
            String::new()
        } else {
            text_of(self.message)
        }
    }

    #[inline]
    fn drain(&mut self, coverage: &mut Coverage) {
        self.instrumented.drain_from(0, coverage);
    }

    fn operands(&mut self) -> &[u8] {
        self.instrumented.operands()
    }

    fn fuel_spent(&mut self) -> u64 {
        self.instrumented.fuel_spent()
    }
}
