//! Lets `cargo fuzz run` drive a pair. `twinfuzz init` copies this folder to `fuzz/twinfuzz/`.
//!
//! The installed twinfuzz binary builds the sides, makes the inputs and judges the outcomes.
//! libFuzzer's mutator hook asks it to search for a while, and hands over only an input that was
//! new or that differed.

mod connection;
mod message;
mod options;

use connection::Connection;
use libfuzzer_sys::Corpus;
use message::Message;
use options::{Mode, flag};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

/// Defines libFuzzer's entry points for the pair of that name in `harnesses/`.
macro_rules! fuzz_pair {
    ($pair:expr) => {
        libfuzzer_sys::fuzz_target!(
            init: crate::twinfuzz::open($pair),
            |input: &[u8]| -> libfuzzer_sys::Corpus { crate::twinfuzz::run(input) }
        );
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, _seed: u32| {
            crate::twinfuzz::mutate(data, size, max_size)
        });
    };
}
pub(crate) use fuzz_pair;

/// libFuzzer wants an input from every mutation. This one says that there was no news.
const NOTHING: &[u8] = b" ";
/// What libFuzzer starts from without a corpus. If that is rejected, it warns of missing
/// instrumentation.
const FIRST_SEED: &[u8] = b"\n";
/// twinfuzz's code for a fault in the set-up.
const EXIT_ERROR: i32 = 2;
/// libFuzzer's own code for a crash.
const EXIT_CRASH: i32 = 77;

// The parts of a verdict.
const INPUT: usize = 0;
const DESCRIPTION: usize = 1;
const FEATURES: usize = 2;

/// A verdict gives each feature as a `u16`, which is the index of its counter.
const COUNTER_COUNT: usize = 1 << u16::BITS;

/// The sides' coverage, which libFuzzer reads and clears as it does its own.
#[repr(align(64))]
struct Counters([AtomicU8; COUNTER_COUNT]);

// SAFETY: libFuzzer treats this section as plain bytes, and touches it only between calls of `run`.
#[unsafe(link_section = "__libfuzzer_extra_counters")]
#[used]
static COUNTERS: Counters = Counters([const { AtomicU8::new(0) }; COUNTER_COUNT]);

static CLIENT: OnceLock<Mutex<Client>> = OnceLock::new();

struct Client {
    engine: Connection,
    mode: Mode,
    /// The verdict on the input that the mutator last gave libFuzzer, so that `run` need not ask
    /// again.
    handed: Option<Message>,
    /// Whether the engine has no more inputs to give.
    spent: bool,
}

/// Builds the sides. libFuzzer starts its clocks after this.
pub fn open(pair: &str) {
    // cargo-fuzz then only wants an artifact's bytes printed.
    if std::env::var_os("RUST_LIBFUZZER_DEBUG_PATH").is_some() {
        return;
    }
    if options::is_set("fork") {
        fail(&format!(
            "`cargo fuzz run -j N` (libFuzzer's -fork) is not supported. It starts a new process \
             every few seconds, and each would load the sides and begin the search anew. Run \
             without -j, or search on N cores with `twinfuzz fuzz {pair} --jobs N`."
        ));
    }
    let engine = Connection::open(&[pair]).unwrap_or_else(|error| fail(&error));
    let mut client = Client {
        engine,
        mode: options::mode(),
        handed: None,
        spent: false,
    };
    if client.mode == Mode::Search {
        let [seed, runs, time] =
            ["seed", "runs", "max_total_time"].map(|name| flag(name).unwrap_or_default());
        let stored = client.ask(
            "start",
            &[seed.as_bytes(), runs.as_bytes(), time.as_bytes()],
        );
        if stored.word == "differ" {
            crash_outside_libfuzzer(&stored);
        }
    }
    CLIENT.get_or_init(|| Mutex::new(client));
}

/// The fuzz target. It aborts on a difference, which libFuzzer then saves as a crash.
pub fn run(input: &[u8]) -> Corpus {
    if input.trim_ascii().is_empty() {
        return if input == FIRST_SEED {
            Corpus::Keep
        } else {
            Corpus::Reject
        };
    }
    let mut client = client();
    let handed = client
        .handed
        .take()
        .filter(|verdict| verdict.part(INPUT) == input);
    let verdict = handed.unwrap_or_else(|| client.ask("compare", &[input]));
    match (&*verdict.word, client.mode) {
        ("differ", _) => {
            eprintln!("\n{}", verdict.text(DESCRIPTION));
            std::process::abort()
        }
        ("unreadable", Mode::Reproduce) => fail(&verdict.text(DESCRIPTION)),
        ("unreadable", _) => return Corpus::Reject,
        (_, Mode::Reproduce) => eprintln!("{}", verdict.text(DESCRIPTION)),
        _ => {}
    }
    for index in verdict.part(FEATURES).chunks_exact(2) {
        COUNTERS.0[usize::from(u16::from_le_bytes([index[0], index[1]]))]
            .store(1, Ordering::Relaxed);
    }
    Corpus::Keep
}

/// libFuzzer's custom mutator. It replaces `data` with the engine's next input, and gives its
/// length.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize) -> usize {
    let mut client = client();
    client.handed = client.next_input(&data[..size]);
    let input = match &client.handed {
        Some(verdict) if verdict.part(INPUT).len() <= max_size => verdict.part(INPUT),
        Some(verdict) if verdict.word == "differ" && client.mode == Mode::Search => {
            crash_outside_libfuzzer(verdict)
        }
        _ => NOTHING,
    };
    data[..input.len()].copy_from_slice(input);
    input.len()
}

impl Client {
    fn ask(&mut self, word: &str, parts: &[&[u8]]) -> Message {
        self.engine
            .ask(word, parts)
            .unwrap_or_else(|error| fail(&error))
    }

    /// Asks for the next input: a new one in a search, and otherwise one simpler than `current`.
    fn next_input(&mut self, current: &[u8]) -> Option<Message> {
        if self.spent {
            return None;
        }
        let reply = if self.mode == Mode::Search {
            self.ask("next", &[])
        } else {
            self.ask("shrink", &[current])
        };
        if reply.word == "exhaustive" {
            eprintln!("{}", reply.text(DESCRIPTION));
            leave(0);
        }
        self.spent = reply.word == "spent" || self.mode != Mode::Search;
        if reply.part(INPUT).is_empty() {
            return None;
        }
        Some(reply)
    }
}

fn client() -> MutexGuard<'static, Client> {
    CLIENT
        .get()
        .and_then(|client| client.lock().ok())
        .unwrap_or_else(|| fail("the pair is not open"))
}

/// Writes the artifact and exits as libFuzzer would, for a difference that libFuzzer cannot run:
/// one among the stored inputs, or one longer than `-max_len`.
fn crash_outside_libfuzzer(difference: &Message) -> ! {
    let mut hasher = DefaultHasher::new();
    difference.part(INPUT).hash(&mut hasher);
    let named = || {
        format!(
            "{}crash-{:016x}",
            flag("artifact_prefix").unwrap_or_default(),
            hasher.finish()
        )
    };
    let path = flag("exact_artifact_path").unwrap_or_else(named);
    eprintln!("\n{}", difference.text(DESCRIPTION));
    match std::fs::write(&path, difference.part(INPUT)) {
        Ok(()) => eprintln!("Test unit written to {path}"),
        Err(error) => eprintln!("cannot write {path}: {error}"),
    }
    leave(EXIT_CRASH)
}

fn fail(message: &str) -> ! {
    eprintln!("twinfuzz: error: {message}\nThis is a fault in the set-up, not a finding.");
    leave(EXIT_ERROR)
}

/// libFuzzer takes an ordinary exit for a crash, and would write an artifact.
fn leave(code: i32) -> ! {
    // SAFETY: this is the signature of `_exit` in every C library, and it has no preconditions.
    unsafe extern "C" {
        safe fn _exit(code: i32) -> !;
    }
    _exit(code)
}
