"""Compares C against Rust in twinfuzz with a cargo-fuzz target for the same pair, under the same sanitizers."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from running import children_cpu, copy_of, search

SECONDS = 10
# twinfuzz does not optimise C, so the peer is measured with and without that advantage.
OPTIMISATIONS = ("-O0", "-O2")
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")

MANIFEST = """[package]
name = "{name}"
version = "0.0.0"
edition = "2021"
"""
FUZZ_MANIFEST = """
[package.metadata]
cargo-fuzz = true

[dependencies]
libfuzzer-sys = "0.4"

[[bin]]
name = "varint"
path = "target.rs"

[workspace]
"""
TARGET = """#![no_main]
#[path = "../varint.rs"]
mod port;

extern "C" {
    fn sum(data: *const u8, len: usize, out: *mut u64) -> i32;
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut total = 0;
    let status = unsafe { sum(data.as_ptr(), data.len(), &mut total) };
    assert_eq!((status == 0).then_some(total), port::sum(data).ok());
});
"""


def peer_rate(folder: Path, optimisation: str) -> float:
    """Executions per CPU second. As in twinfuzz, only the C code is sanitized."""
    object_file = folder / f"varint{optimisation}.o"
    coverage = "-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp"
    compiling = ["clang", "-c", "-fPIC", optimisation, *SANITIZERS, coverage, "varint.c", "-o", str(object_file)]
    subprocess.run(compiling, cwd=folder, check=True)
    links = [str(object_file), *SANITIZERS, "-lpthread", "-lrt", "-lm", "-ldl", "-lc"]
    flags = " ".join(["-Clinker=clang", *(f"-Clink-arg={word}" for word in links)])
    building = ["cargo", "fuzz", "build", "--sanitizer", "none", "varint"]
    subprocess.run(building, cwd=folder, env={**os.environ, "RUSTFLAGS": flags}, check=True)
    (binary,) = folder.glob("fuzz/target/*/release/varint")
    before = children_cpu()
    running = [str(binary), f"-max_total_time={SECONDS}", "-seed=1", "-print_final_stats=1", "-detect_leaks=0"]
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    log = subprocess.run(running, cwd=folder, env=environment, check=True, capture_output=True, text=True).stderr
    (executions,) = re.findall(r"number_of_executed_units: (\d+)", log)
    return int(executions) / (children_cpu() - before)


def c(scratch: Path) -> Iterator[str]:
    folder = copy_of(Path(__file__).with_name("pairs"), scratch)
    rate = search(folder, "varint.c:sum", "varint.rs:sum", SECONDS).per_cpu_second
    yield f"twinfuzz: {rate:,.0f} executions per CPU second"

    (folder / "fuzz").mkdir()
    (folder / "Cargo.toml").write_text(MANIFEST.format(name="port") + '\n[lib]\npath = "varint.rs"\n')
    (folder / "fuzz/Cargo.toml").write_text(MANIFEST.format(name="port-fuzz") + FUZZ_MANIFEST)
    (folder / "fuzz/target.rs").write_text(TARGET)
    for optimisation in OPTIMISATIONS:
        peer = peer_rate(folder, optimisation)
        share = f"twinfuzz has {rate / peer:.2f} of that"
        yield f"cargo-fuzz, C at {optimisation}: {peer:,.0f} executions per CPU second; {share}"
