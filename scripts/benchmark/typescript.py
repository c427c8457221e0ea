"""Measures TypeScript against Rust on a small function, with coverage on and every process counted."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from running import PAIRS, copy_of, search

SEEDS = (1, 2, 3)
SECONDS = 10


def typescript(scratch: Path) -> Iterator[str]:
    folder = copy_of(PAIRS, scratch)
    runs = [search(folder, "fare.ts:fare", "fare.rs:fare", SECONDS, seed=seed) for seed in SEEDS]
    for run in runs:
        if run.pair["verdict"] != "pass":
            raise SystemExit(f"the faithful port got the verdict {run.pair['verdict']}")
    rate = statistics.median(run.per_cpu_second for run in runs)
    yield f"a small function against Rust: {rate:,.0f} inputs per CPU second"
