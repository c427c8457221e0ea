//! Loads a built Rust side. `rust/exports.rs` is the other end of each symbol.

use crate::callee::Callee;
use crate::coverage::{Counter, Coverage};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use std::error::Error;
use std::path::Path;
use twinfuzz_wire::Ending;
use twinfuzz_wire::call::Call;

/// Bytes that the side owns. They stay as they are until the next call into it.
#[repr(C)]
struct Region {
    start: *mut u8,
    length: usize,
}

impl Region {
    fn bytes<'a>(self) -> &'a mut [u8] {
        // SAFETY: a side makes every region from a live slice, and no caller keeps one across a call that changes it.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }

    fn text(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

type Getter = extern "C" fn() -> Region;

/// What the symbols of one function end with: its name, in characters that every linker takes.
pub fn symbol_suffix(function: &str) -> String {
    function.bytes().map(|byte| format!("{byte:02x}")).collect()
}

/// A library that stays loaded until the process ends.
struct Loaded(&'static Library);

impl Loaded {
    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: running the library's initialisers is the purpose; only workers get here.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        Ok(Self(Box::leak(Box::new(
            library.map_err(|error| explain(&error))?,
        ))))
    }

    /// `T` must be the type that the side gives to `twinfuzz_<name>`.
    fn function<T: Copy>(&self, name: &str) -> Result<T, String> {
        // SAFETY: the library was built against this version's `rust/exports.rs`, and is never unloaded.
        let symbol = unsafe { self.0.get::<T>(format!("twinfuzz_{name}").as_bytes()) };
        symbol
            .map(|symbol| *symbol)
            .map_err(|error| explain(&error))
    }
}

fn explain(error: &libloading::Error) -> String {
    format!(
        "cannot load the built Rust side: {}",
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
    edges: &'static mut [u8],
    probing: bool,
}

impl Instrumented {
    pub fn open(library: &Path) -> Result<Self, String> {
        let library = Loaded::open(library)?;
        Ok(Self {
            begin: library.function("begin")?,
            probes: library.function("probes")?,
            operands: library.function("operands")?,
            fuel_spent: library.function("fuel_spent")?,
            out_of_fuel: library.function("out_of_fuel")?,
            edges: library.function::<Getter>("edges")?().bytes(),
            probing: false,
        })
    }

    /// Comes before each call into the library.
    #[inline]
    pub fn begin(&mut self, call: &Call) {
        self.probing = call.probe;
        (self.begin)(call);
    }

    /// The edges are numbered from `first_edge`, to keep clear of the caller's own.
    #[inline]
    pub fn drain_from(&mut self, first_edge: u32, coverage: &mut Coverage) {
        coverage.drain(Counter::Edge, first_edge, self.edges);
        if self.probing {
            for &[hits, a, b, c] in (self.probes)().bytes().as_chunks().0 {
                coverage.hit(Counter::Probe, u32::from_le_bytes([a, b, c, 0]), hits);
            }
        }
    }

    pub fn operands(&mut self) -> &[u8] {
        (self.operands)().bytes()
    }

    pub fn fuel_spent(&self) -> u64 {
        (self.fuel_spent)()
    }

    /// Whether the last call was unwound for want of fuel, which makes it a timeout however it ended.
    pub fn out_of_fuel(&self) -> bool {
        (self.out_of_fuel)()
    }
}

struct Function {
    instrumented: Instrumented,
    describe: Getter,
    call: extern "C" fn(*const u8, usize, &Call) -> Region,
    message: Getter,
}

pub fn open(library: &Path, function: &str) -> Result<Option<Box<dyn Callee>>, String> {
    let instrumented = Instrumented::open(library)?;
    let (library, suffix) = (Loaded::open(library)?, symbol_suffix(function));
    let Ok(describe) = library.function(&format!("describe_{suffix}")) else {
        // A `cfg` has switched the function's module off.
        return Ok(None);
    };
    Ok(Some(Box::new(Function {
        instrumented,
        describe,
        call: library.function(&format!("call_{suffix}"))?,
        message: library.function("message")?,
    })))
}

impl Callee for Function {
    fn describe(&mut self) -> Result<String, String> {
        let description = (self.describe)().text();
        self.instrumented.edges.fill(0);
        Ok(description)
    }

    #[inline]
    fn call(&mut self, input: &[u8], call: &Call, outcome: &mut Vec<u8>) {
        self.instrumented.begin(call);
        let answer = (self.call)(input.as_ptr(), input.len(), call).bytes();
        outcome.extend_from_slice(if self.instrumented.out_of_fuel() {
            &[Ending::Timeout as u8]
        } else {
            answer
        });
    }

    fn message(&mut self) -> String {
        if self.instrumented.out_of_fuel() {
            String::new()
        } else {
            (self.message)().text()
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
