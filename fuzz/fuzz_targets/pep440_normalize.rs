//! Searches the pair `pep440/normalize` under libFuzzer. It needs the `twinfuzz` binary on PATH.
#![no_main]

#[path = "../twinfuzz/mod.rs"]
mod twinfuzz;

twinfuzz::fuzz_pair!("pep440/normalize");
