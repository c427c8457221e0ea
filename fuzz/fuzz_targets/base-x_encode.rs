//! Searches the pair `base-x/encode` under libFuzzer. It needs the `twinfuzz` binary on PATH.
#![no_main]

#[path = "../twinfuzz/mod.rs"]
mod twinfuzz;

twinfuzz::fuzz_pair!("base-x/encode");
