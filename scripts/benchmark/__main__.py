"""Measures the figures of docs/benchmark.md. Run it on an idle machine."""

import argparse
import tempfile
from pathlib import Path

import costs
import peers

OWN = {
    part.__name__: part
    for part in (costs.overhead, costs.jobs, costs.languages, costs.replay, costs.mutants, costs.memory)
}
COMPARED = {part.__name__: part for part in (peers.mistakes, peers.rates)}

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join([*COMPARED, *OWN])}; by default all that can run")
parser.add_argument("--cases", type=Path, help="a folder with planted/NAME/{upstream.py,port.rs,broken.rs}")
parser.add_argument("--peers", type=Path, help="a folder with the peers' measure.py and venv")
options = parser.parse_args()
runnable = [*(COMPARED if options.cases else ()), *OWN]
if unknown := set(options.parts) - set(runnable):
    parser.error(f"{', '.join(sorted(unknown))}: no such part, or it needs --cases")

for name in options.parts or runnable:
    with tempfile.TemporaryDirectory() as scratch:
        if name in COMPARED:
            lines = COMPARED[name](Path(scratch), options.cases.resolve(), options.peers and options.peers.resolve())
        else:
            lines = OWN[name](Path(scratch))
        for line in lines:
            print(f"{name}: {line}", flush=True)
