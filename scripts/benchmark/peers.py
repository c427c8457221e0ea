"""Compares twinfuzz with cargo-fuzz, Atheris and Hypothesis on a folder of planted mistakes."""

import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from running import copy_of, search

PEERS = ("libfuzzer", "atheris", "hypothesis")


def planted(cases: Path) -> list[Path]:
    return sorted(path for path in (cases / "planted").iterdir() if path.is_dir())


def mistakes(scratch: Path, cases: Path) -> Iterator[str]:
    for seed in (1, 2, 3):
        folders = (copy_of(case, scratch) for case in planted(cases))
        runs = [search(folder, "upstream.py:run", "broken.rs:run", 10, "--fail-fast", seed=seed) for folder in folders]
        found = [run.pair["seconds"] for run in runs if run.pair["verdict"] == "differ"]
        times = f"in {statistics.median(found):.3f} s at the median and {max(found):.2f} s at most"
        yield f"twinfuzz, seed {seed}: {len(found)} of {len(runs)} found, {times}"


def rates(scratch: Path, cases: Path) -> Iterator[str]:
    runs = (search(copy_of(case, scratch), "upstream.py:run", "port.rs:run", 5) for case in planted(cases))
    rate = statistics.median(run.per_cpu_second for run in runs)
    yield f"twinfuzz: {rate:,.0f} executions per CPU second at the median"


def measured(scratch: Path, peers: Path, variant: str, seconds: float) -> list[dict[str, Any]]:
    """For each case, each peer's result, from the peers' own runner."""
    out = scratch / f"{variant}.json"
    command = [peers / "venv/bin/python", peers / "measure.py", "--variant", variant, "--seconds", seconds]
    subprocess.run([*map(str, command), "--out", out], check=True, stdout=subprocess.DEVNULL)
    return list(json.loads(out.read_text())["planted"].values())


def peer_mistakes(scratch: Path, peers: Path) -> Iterator[str]:
    cases = measured(scratch, peers, "broken", 10)
    for peer in PEERS:
        yield f"{peer}: {sum(case[peer]['found'] for case in cases)} of {len(cases)} found"
    yield f"together: {sum(any(case[peer]['found'] for peer in PEERS) for case in cases)} of {len(cases)} found"


def peer_rates(scratch: Path, peers: Path) -> Iterator[str]:
    cases = measured(scratch, peers, "port", 5)
    for peer in PEERS:
        rate = statistics.median(case[peer]["execs_per_s"] for case in cases)
        yield f"{peer}: {rate:,.0f} executions per CPU second at the median"
