"""Measures time and memory on the pairs beside this file."""

import json
import os
import random
import re
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from running import PAIRS, REPOSITORY, copy_of, search, twinfuzz

FARE = ("fare.py:fare", "fare.rs:fare")


def overhead(scratch: Path) -> Iterator[str]:
    folder = copy_of(PAIRS, scratch)
    rate = search(folder, *FARE, 5, "--save").per_cpu_second
    lines = [line for file in folder.glob("corpora/fare/*.jsonl") for line in file.read_text().split("\n") if line]
    inputs = [tuple(json.loads(line).values()) for line in lines] * (2_000_000 // len(lines))
    function = runpy.run_path(str(folder / "fare.py"))["fare"]
    start = time.process_time()
    for arguments in inputs:
        function(*arguments)
    bare = len(inputs) / (time.process_time() - start)
    yield f"Python against Rust: {rate:,.0f} per CPU second, {rate / bare:.0%} of the bare Python call's {bare:,.0f}"
    yield f"Rust against Rust: {search(folder, FARE[1], FARE[1], 5).per_cpu_second:,.0f} per CPU second"


def jobs(scratch: Path) -> Iterator[str]:
    folder = copy_of(PAIRS, scratch)
    # Each search drifts to inputs of its own cost, so one seed would say little.
    rates = [[search(folder, *FARE, 5, jobs=count, seed=seed).per_second for count in (1, 2)] for seed in range(1, 6)]
    one, two = map(statistics.median, zip(*rates))
    yield f"one job: {one:,.0f} a second; two jobs: {two:,.0f}, {two / one:.2f} times as many"


def languages(scratch: Path) -> Iterator[str]:
    folder = copy_of(PAIRS, scratch)
    for name, file in (("F#", "mean.fsx"), ("Lean", "Mean.lean")):
        yield f"{name} against Rust: {search(folder, f'{file}:mean', 'mean.rs:mean', 5).per_second:,.0f} calls a second"


def memory(scratch: Path) -> Iterator[str]:
    # Text of any length fills the corpus, and known differences keep coming.
    folder = copy_of(PAIRS.parents[2] / "harnesses/shlex", scratch)
    manifest = (folder / "pair.toml").read_text()
    upstream, port = (re.findall(rf'^{side} = .*?"(.+?)"', manifest, re.M)[0] for side in ("upstream", "port"))
    run = search(folder, upstream, port, 600)
    yield f"ten minutes of shlex: the supervisor's peak was {run.peak_mb:.0f} MB ({run.pair['executions']:,} runs)"


def replay(scratch: Path) -> Iterator[str]:
    folder, dice = copy_of(PAIRS, scratch), random.Random(1)
    (folder / "corpora/fare").mkdir(parents=True)
    twinfuzz(folder, "fuzz", *FARE, "--runs", 1)
    for count in (100_000, 1_000_000):
        with (folder / "corpora/fare/inputs.jsonl").open("w") as file:
            for _ in range(count):
                numbers = {"metres": 50_000, "minutes": 200, "hour": 24, "riders": 8}
                print(
                    json.dumps({name: dice.randrange(end) for name, end in numbers.items()} | {"code": ""}), file=file
                )
        run = twinfuzz(folder, "replay", *FARE)
        yield f"replaying {run.pair['executions']:,} stored inputs: {run.wall_seconds:.2f} s, {run.peak_mb:.0f} MB"


def mutants(scratch: Path) -> Iterator[str]:
    """On the semver crate. Both tools start from an empty build folder, and cargo-mutants runs the crate's tests."""
    folder = copy_of(PAIRS.parents[2] / "harnesses/semver", scratch)
    metadata = subprocess.check_output(
        ["cargo", "metadata", "--format-version", "1"], cwd=next(folder.rglob("Cargo.toml")).parent
    )
    crate = next(package for package in json.loads(metadata)["packages"] if package["name"] == "semver")
    theirs = copy_of(Path(crate["manifest_path"]).parent, scratch)
    start = time.monotonic()
    subprocess.run(
        ["cargo", "mutants", "--shard", "0/4", "--sharding", "round-robin"],
        cwd=theirs,
        capture_output=True,
        check=False,
    )
    seconds, count = (
        time.monotonic() - start,
        json.loads((theirs / "mutants.out/outcomes.json").read_text())["total_mutants"],
    )
    yield f"cargo-mutants: {count} mutants (every fourth) in {seconds:.1f} s, {1000 * seconds / count:.0f} ms each"

    repository, usual_cache = PAIRS.parents[2], os.environ.get("TWINFUZZ_CACHE")
    os.environ["TWINFUZZ_CACHE"] = str(scratch / "cache")
    python = repository / ".tools/venv/bin/python"
    # What is built once for a machine, and not for each pair.
    twinfuzz(copy_of(PAIRS, scratch), "fuzz", *FARE, "--runs", 1, "--python", python)
    run = twinfuzz(
        repository, "mutate", "semver", "--runs", 0, "--jobs", 1, "--python", python, "--out", scratch / "out"
    )
    os.environ["TWINFUZZ_CACHE"] = usual_cache or ""
    total = run.pair["mutants"]["total"]
    each = run.wall_seconds / total
    share = f"1/{seconds / count / each:.0f} of that"
    yield f"twinfuzz: {total} mutants in {run.wall_seconds:.1f} s, {1000 * each:.0f} ms each, {share}"


def library(scratch: Path) -> Iterator[str]:
    """Times a full check of packaging against pep440_rs, after one that warms the builds."""
    flags = ("--jobs", 1, "--python", REPOSITORY / ".tools/venv/bin/python", "--out", scratch)
    twinfuzz(REPOSITORY, "check", "pep440", "--runs", 0, *flags)
    run = twinfuzz(REPOSITORY, "check", "pep440", "--seed", 1, *flags)
    total = sum(pair["mutants"]["total"] for pair in run.pairs)
    verdicts = ", ".join(pair["verdict"] for pair in run.pairs)
    yield f"pep440 ({verdicts}): {total:,} mutants, {run.wall_seconds:.0f} s"


def install(scratch: Path) -> Iterator[str]:
    """Times the first command after `pip install`, with an empty cache and no cargo, in five new venvs."""
    subprocess.run([REPOSITORY / "scripts/wheel", scratch], check=True, capture_output=True)
    folder = copy_of(PAIRS, scratch)
    (folder / "port.py").write_text((folder / "fare.py").read_text().replace("hour < 19", "hour <= 19"))
    times = []
    for seed in range(1, 6):
        venv = scratch / f"venv{seed}"
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", *scratch.glob("*.whl")], check=True, capture_output=True)
        environment = {"PATH": str(venv / "bin"), "TWINFUZZ_CACHE": str(venv / "cache")}
        command = ["twinfuzz", "fuzz", "fare.py:fare", "port.py:fare", "--fail-fast", "--seed", str(seed)]
        start = time.monotonic()
        ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        times.append(time.monotonic() - start)
        if ended.returncode != 1:
            raise SystemExit(ended.stdout + ended.stderr)
    yield f"from the install to a shrunk difference: {statistics.median(times):.1f} s, at most {max(times):.1f} s"
