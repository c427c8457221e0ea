"""Measures what the solver settles on a folder of planted mistakes, and tests that it is sound there."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from peers import planted
from running import copy_of, twinfuzz

UPSTREAM = "upstream.py:run"
SEARCH = ("--seed", 1, "--jobs", 1)
ASKED = re.compile(r"Caught mutants with a model: (\d+)\. Undecided: (\d+)\.")


def decided(scratch: Path, cases: Path) -> Iterator[str]:
    for port in ("port.rs", "broken.rs"):
        folders = (copy_of(case, scratch) for case in planted(cases))
        runs = (twinfuzz(folder, "prove", UPSTREAM, f"{port}:run", "--time", 20, *SEARCH) for folder in folders)
        yield f"{port}: {dict(Counter(run.pair['proof']['status'] for run in runs))}"


def unaided(scratch: Path, cases: Path) -> Iterator[str]:
    folders = (copy_of(case, scratch) for case in planted(cases))
    pairs = [twinfuzz(folder, "check", UPSTREAM, "port.rs:run", "--time", 10, *SEARCH).pair for folder in folders]
    caught, equivalent, total = (
        sum(pair["mutants"][key] for pair in pairs) for key in ("caught", "equivalent", "total")
    )
    clean = sum(not pair["survivors"] for pair in pairs)
    yield f"{clean} of {len(pairs)} have no survivor"
    yield f"{caught} caught, {equivalent} equivalent, {total - caught} survive"


def soundness(scratch: Path, cases: Path) -> Iterator[str]:
    """Asks the solver about each mutant that an input catches. A note names those that it proves equivalent."""
    totals: Counter[str] = Counter()
    for case in planted(cases):
        with patch.dict(os.environ, TWINFUZZ_ASK_ABOUT_CAUGHT="1"):
            run = twinfuzz(copy_of(case, scratch), "check", UPSTREAM, "port.rs:run", "--time", 3, *SEARCH)
        notes = run.pair["notes"]
        modelled, undecided = next(found.groups() for note in notes if (found := ASKED.fullmatch(note)))
        faults = [note for note in notes if "solver" in note.lower()]
        counts = {
            "caught": run.pair["mutants"]["caught"],
            "with a model": int(modelled),
            "undecided": int(undecided),
            "faults": len(faults),
            "uncaught and equivalent": run.pair["mutants"]["equivalent"],
        }
        totals.update(counts)
        yield f"{case.name}: {counts}, {run.cpu_seconds:.0f} CPU s"
        yield from faults
    yield f"in all: {dict(totals)}"
