//! No text makes the reader of solver output panic, hang, or give an input outside the domain.
#![no_main]

use num_bigint::BigInt;
use twinfuzz_fuzz::{DOMAIN, check_input};
use twinfuzz_solver::{Reader, Reading};

libfuzzer_sys::fuzz_target!(|output: &[u8]| {
    // A quarter of the outputs are scaled. The length chooses, so that an artifact is plain text.
    let scale = BigInt::from(1000);
    let is_scaled = output.len().is_multiple_of(4);
    let reader = Reader {
        domain: &DOMAIN,
        scale: is_scaled.then_some(&scale),
        variables: &[],
    };
    for entry in reader.read("output", output).unwrap_or_default() {
        if let Reading::Input(candidate) = entry.reading {
            check_input(&candidate.input);
            candidate.neighbours.iter().for_each(check_input);
        }
    }
});
