"""Compares twinfuzz with cargo-fuzz, Atheris and Hypothesis on a folder of planted mistakes."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from building import built
from running import copy_of, search, twinfuzz
from trials import Peer

OWN_CASES = Path(__file__).resolve().parent / "cases"
PEERS = ("libfuzzer", "atheris", "hypothesis")
SEEDS = (1, 2, 3)
SEARCH_SECONDS = 10
RATE_SECONDS = 5
UPSTREAM = "upstream.py:run"


@dataclass
class Selection:
    """What the command line asks to compare."""

    cases: list[Path]
    peers: Sequence[str]
    seeds: Sequence[int]
    seconds: float | None

    def built_peers(self, scratch: Path) -> list[Peer]:
        products = built(self.cases)
        return [Peer(name, products, scratch) for name in self.peers]


def planted(cases: Path | None) -> list[Path]:
    """The cases of an outside folder, or else our own."""
    return sorted(path for path in (cases / "planted" if cases else OWN_CASES).iterdir() if path.is_dir())


def outcome(found: bool, confirmed: bool, seconds: float) -> str:
    if confirmed:
        return f"found after {seconds:.3f} s"
    return "not found (the reported input does not show the mistake)" if found else "not found"


def summary(seconds: list[float], total: int) -> str:
    times = f", in {statistics.median(seconds):.3f} s at the median and {max(seconds):.2f} s at most" if seconds else ""
    return f"{len(seconds)} of {total} found{times}"


def shows_mistake(folder: Path, arguments: object) -> bool:
    """Whether the input separates the upstream from broken.rs, and not from port.rs."""
    (folder / "found.jsonl").write_text(json.dumps(arguments) + "\n")
    runs = (twinfuzz(folder, "replay", UPSTREAM, f"{it}.rs:run", "--input", "found.jsonl") for it in ("broken", "port"))
    return [run.pair["replayed"][0]["status"] for run in runs] == ["confirmed", "agreed"]


def mistakes(scratch: Path, chosen: Selection) -> Iterator[str]:
    budget = chosen.seconds or SEARCH_SECONDS
    for seed in chosen.seeds:
        times = []
        for case in chosen.cases:
            folder = copy_of(case, scratch)
            run = search(folder, UPSTREAM, "broken.rs:run", budget, "--fail-fast", seed=seed)
            differences, seconds = run.pair["differences"], run.pair["seconds"]
            confirmed = any(shows_mistake(folder, difference["input"]) for difference in differences)
            if confirmed:
                times.append(seconds)
            cost = f"the command took {run.cpu_seconds:.1f} CPU s"
            yield f"twinfuzz, seed {seed}, {case.name}: {outcome(bool(differences), confirmed, seconds)}; {cost}"
        yield f"twinfuzz, seed {seed}: {summary(times, len(chosen.cases))}"


def peer_mistakes(scratch: Path, chosen: Selection) -> Iterator[str]:
    budget = chosen.seconds or SEARCH_SECONDS
    peers = chosen.built_peers(scratch)
    for seed in chosen.seeds:
        together: set[Path] = set()
        for peer in peers:
            times = []
            for case in chosen.cases:
                trial = peer.search(case, "broken", budget, seed)
                if not trial.found:
                    confirmed = False
                elif (trial.folder / "input").exists():
                    confirmed = peer.shows_mistake(case, trial.folder / "input")
                else:
                    # libFuzzer cannot save an input that overflows the stack.
                    confirmed = not peer.search(case, "port", budget, seed).found
                if confirmed:
                    times.append(trial.cpu_seconds)
                    together.add(case)
                yield f"{peer.name}, seed {seed}, {case.name}: {outcome(trial.found, confirmed, trial.cpu_seconds)}"
            yield f"{peer.name}, seed {seed}: {summary(times, len(chosen.cases))}"
        if len(peers) > 1:
            yield f"together, seed {seed}: {len(together)} of {len(chosen.cases)} found"


def rates(scratch: Path, chosen: Selection) -> Iterator[str]:
    budget, seed = chosen.seconds or RATE_SECONDS, chosen.seeds[0]
    runs = (search(copy_of(case, scratch), UPSTREAM, "port.rs:run", budget, seed=seed) for case in chosen.cases)
    rate = statistics.median(run.per_cpu_second for run in runs)
    yield f"twinfuzz: {rate:,.0f} executions per CPU second at the median"


def peer_rates(scratch: Path, chosen: Selection) -> Iterator[str]:
    for peer in chosen.built_peers(scratch):
        measured = []
        for case in chosen.cases:
            trial = peer.search(case, "port", chosen.seconds or RATE_SECONDS, chosen.seeds[0])
            if trial.found:
                log = (trial.folder / "log").read_text(errors="replace")
                raise SystemExit(f"{peer.name} found a difference in {case / 'port.rs'}:\n{log[-2000:]}")
            if trial.executions:
                measured.append(trial.executions / trial.cpu_seconds)
        yield f"{peer.name}: {statistics.median(measured):,.0f} executions per CPU second at the median"


def witnesses(scratch: Path, chosen: Selection) -> Iterator[str]:
    """Checks, without twinfuzz, that the witness in each case.json shows its mistake."""
    judge = Peer("witness", built(chosen.cases), scratch)
    wrong = [case.name for case in chosen.cases if not judge.shows_mistake(case, case / "case.json")]
    if wrong:
        raise SystemExit(f"the witness does not separate broken.rs alone in {', '.join(wrong)}")
    yield f"all {len(chosen.cases)} separate the upstream from broken.rs, and none from port.rs"
