//! Searches the pair `icppi` under libFuzzer. It needs the `twinfuzz` binary on PATH.
#![no_main]

#[path = "../twinfuzz/mod.rs"]
mod twinfuzz;

twinfuzz::fuzz_pair!("icppi");
