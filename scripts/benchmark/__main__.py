"""Measures the figures of docs/benchmark.md. Run it on an idle machine."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import costs
import objects
import peers
import solver

# Each part, and the option that gives the folder which it needs.
NEEDS: dict[Callable[..., Iterator[str]], str] = {
    peers.mistakes: "cases",
    peers.rates: "cases",
    objects.objects: "cases",
    **dict.fromkeys((solver.decided, solver.unaided, solver.soundness), "cases"),
    peers.peer_mistakes: "peers",
    peers.peer_rates: "peers",
    **dict.fromkeys((costs.overhead, costs.jobs, costs.languages, costs.replay, costs.mutants, costs.memory), ""),
    costs.library: "",
    costs.install: "",
}
PARTS = {part.__name__.replace("_", "-"): part for part in NEEDS}

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all that can run")
parser.add_argument(
    "--cases", type=Path, help="a folder with planted/NAME/{upstream.py,port.rs,broken.rs} and scenarios/objects.toml"
)
parser.add_argument("--peers", type=Path, help="a folder with the peers' measure.py and venv")
options = vars(parser.parse_args())
runnable = [name for name, part in PARTS.items() if not NEEDS[part] or options[NEEDS[part]]]
for name in options["parts"]:
    if name not in runnable:
        parser.error(f"{name} needs --{NEEDS[PARTS[name]]}" if name in PARTS else f"there is no part named {name}")

for name in options["parts"] or runnable:
    need = NEEDS[PARTS[name]]
    with tempfile.TemporaryDirectory() as scratch:
        for line in PARTS[name](Path(scratch), *([options[need].resolve()] if need else [])):
            print(f"{name}: {line}", flush=True)
