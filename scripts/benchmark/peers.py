"""Compares twinfuzz with cargo-fuzz, Atheris and Hypothesis on a folder of planted mistakes."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from running import copy_of, search


def planted(cases: Path) -> list[Path]:
    return sorted(path for path in (cases / "planted").iterdir() if path.is_dir())


def measured(peers: Path, variant: str, seconds: float) -> dict[str, list[dict[str, Any]]]:
    """Each peer's result on each case, from the peers' own runner."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "peers.json"
        command = [peers / "venv/bin/python", peers / "measure.py", "--variant", variant, "--seconds", seconds]
        subprocess.run([*map(str, command), "--out", out], check=True, stdout=subprocess.DEVNULL)
        cases = json.loads(out.read_text())["planted"].values()
    return {peer: [case[peer] for case in cases] for peer in ("libfuzzer", "atheris", "hypothesis")}


def mistakes(scratch: Path, cases: Path, peers: Path | None) -> Iterator[str]:
    for seed in (1, 2, 3):
        folders = (copy_of(case, scratch) for case in planted(cases))
        runs = [search(folder, "upstream.py:run", "broken.rs:run", 10, "--fail-fast", seed=seed) for folder in folders]
        found = [run.pair["seconds"] for run in runs if run.pair["verdict"] == "differ"]
        times = f"in {statistics.median(found):.3f} s at the median and {max(found):.2f} s at most"
        yield f"twinfuzz, seed {seed}: {len(found)} of {len(runs)} found, {times}"
    if peers:
        results = measured(peers, "broken", 10)
        for peer, own in results.items():
            yield f"{peer}: {sum(result['found'] for result in own)} of {len(own)} found"
        yield f"the peers together: {sum(any(it['found'] for it in case) for case in zip(*results.values()))} found"


def rates(scratch: Path, cases: Path, peers: Path | None) -> Iterator[str]:
    ours = [
        search(copy_of(case, scratch), "upstream.py:run", "port.rs:run", 5).per_cpu_second for case in planted(cases)
    ]
    yield f"twinfuzz: {statistics.median(ours):,.0f} executions per CPU second at the median"
    for peer, own in measured(peers, "port", 3).items() if peers else ():
        yield f"{peer}: {statistics.median(result['execs_per_s'] for result in own):,.0f}"
