"""Measures pairs of two classes: the rate of calls, and the time to find a mistake, beside Hypothesis."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import tomllib
from running import PAIRS, REPOSITORY, copy_of, twinfuzz

SEEDS = (1, 2, 3)
SECONDS = 20
CACHE = ("cache.py:Cache", "cache.rs:Cache")
# The cases that `machines.py` has a state machine for.
MACHINES = {"get-forgets-recency": "cache", "failed-call-leaves-state": "stock", "ring-grows-wrongly": "jobs"}


def objects(scratch: Path, cases: Path) -> Iterator[str]:
    yield rate(scratch)
    for name, case in tomllib.loads((cases / "scenarios/objects.toml").read_text()).items():
        if case["exit"] != 1:
            continue
        folder = scratch / name
        for path, text in case["files"].items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        yield f"{name}, twinfuzz: {with_twinfuzz(folder, case['run'])}"
        if name in MACHINES:
            yield f"{name}, Hypothesis: {with_hypothesis(folder, MACHINES[name])}"


def rate(scratch: Path) -> str:
    folder = copy_of(PAIRS, scratch)
    counter = folder / "calls"
    os.environ["CALL_COUNT"] = str(counter)
    counter.write_bytes(bytes(8))
    twinfuzz(folder, "fuzz", *CACHE, "--runs", 1)
    rates = []
    for seed in SEEDS:
        counter.write_bytes(bytes(8))
        run = twinfuzz(folder, "fuzz", *CACHE, "--time", 5, "--seed", seed, "--jobs", 1)
        if run.pair["verdict"] != "pass":
            raise SystemExit(f"the faithful cache got the verdict {run.pair['verdict']}")
        rates.append((int.from_bytes(counter.read_bytes(), sys.byteorder) / run.cpu_seconds, run.per_cpu_second))
    calls, sequences = map(statistics.median, zip(*rates))
    return f"a small cache: {calls:,.0f} calls on each side per CPU second, in {sequences:,.0f} sequences"


def with_twinfuzz(folder: Path, command: str) -> str:
    """The time is that of the whole command, whose builds are cached."""
    pair = [word for word in command.split()[1:] if not word.startswith("--")]
    twinfuzz(folder, "fuzz", *pair, "--runs", 0)
    flags = ("--time", SECONDS, "--jobs", 1, "--fail-fast")
    runs = [twinfuzz(folder, "fuzz", *pair, *flags, "--seed", seed) for seed in SEEDS]
    found = [run for run in runs if run.pair["verdict"] == "differ"]
    calls = [len(run.pair["differences"][0]["input"]["calls"]) for run in found]
    seconds = listed([run.cpu_seconds for run in found])
    return f"{len(found)} of {len(runs)} found; shrunk after {seconds}, to {calls} calls"


def with_hypothesis(folder: Path, name: str) -> str:
    here = Path(__file__).parent
    shutil.copyfile(here / "bindings" / f"{name}.rs", folder / "binding.rs")
    build = "rustc --edition 2021 -O -C overflow-checks -A warnings --crate-type cdylib binding.rs"
    subprocess.run(build.split(), cwd=folder, check=True)
    command = [str(REPOSITORY / ".tools/venv/bin/python"), "-B", str(here / "machines.py"), name, str(SECONDS)]
    outputs = [subprocess.check_output([*command, str(seed)], cwd=folder) for seed in SEEDS]
    found = [float(output) for output in outputs if output]
    return f"{len(found)} of {len(outputs)} found, after {listed(found)}"


def listed(seconds: list[float]) -> str:
    return f"[{', '.join(f'{it:.2f}' for it in seconds)}] CPU s"
