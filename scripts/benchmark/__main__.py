"""Measures the figures of docs/benchmark.md. Run it on an idle machine."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import costs
import objects
import peers
import sanitized
import solver
import typescript

# Each part, and what it needs: the folder of `--cases`, a selection of cases and peers, or nothing.
NEEDS: dict[Callable[..., Iterator[str]], str] = {
    peers.mistakes: "selection",
    peers.rates: "selection",
    objects.objects: "cases",
    **dict.fromkeys((solver.decided, solver.unaided, solver.soundness), "cases"),
    peers.peer_mistakes: "selection",
    peers.peer_rates: "selection",
    peers.witnesses: "selection",
    **dict.fromkeys((costs.overhead, costs.jobs, costs.languages, costs.replay, costs.mutants, costs.memory), ""),
    sanitized.c: "",
    typescript.typescript: "",
    costs.library: "",
    costs.install: "",
}
PARTS = {part.__name__.replace("_", "-"): part for part in NEEDS}

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all that can run")
parser.add_argument(
    "--cases", type=Path, help="a folder with planted/NAME/{upstream.py,port.rs,broken.rs} and scenarios/objects.toml"
)
group = parser.add_argument_group(
    "mistakes, rates, peer-mistakes, peer-rates and witnesses", "Without --cases, they use scripts/benchmark/cases."
)
group.add_argument("--case", action="append", metavar="NAME", help="only this case (repeatable)")
group.add_argument("--peer", action="append", choices=peers.PEERS, help="only this peer (repeatable)")
group.add_argument("--seed", action="append", type=int, help="only this seed (repeatable); by default 1, 2 and 3")
group.add_argument("--seconds", type=float, help="the budget for a case; by default 10 for mistakes and 5 for rates")
options = parser.parse_args()
folder = options.cases and options.cases.resolve()
runnable = [name for name, part in PARTS.items() if NEEDS[part] != "cases" or folder]
for name in options.parts:
    if name not in runnable:
        parser.error(f"{name} needs --cases" if name in PARTS else f"there is no part named {name}")
if min(options.seed or peers.SEEDS) < 1:
    parser.error("--seed must be 1 or more, because libFuzzer takes 0 as a random seed")
if options.seconds is not None and options.seconds <= 0:
    parser.error("--seconds must be above 0")


def selection() -> peers.Selection:
    try:
        cases = {case.name: case for case in peers.planted(folder)}
        chosen = [cases[name] for name in sorted(set(options.case or cases))]
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    except KeyError as error:
        parser.error(f"there is no case named {error.args[0]}")
    if not chosen:
        parser.error("the folder has no cases")
    return peers.Selection(chosen, options.peer or peers.PEERS, options.seed or peers.SEEDS, options.seconds)


for name in options.parts or runnable:
    need = NEEDS[PARTS[name]]
    arguments = [selection()] if need == "selection" else [folder] if need else []
    with tempfile.TemporaryDirectory() as scratch:
        for line in PARTS[name](Path(scratch), *arguments):
            print(f"{name}: {line}", flush=True)
