"""Runs one peer on one case, within a budget of CPU time."""

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from building import HARNESS, PYTHON
from running import children_cpu

LIBFUZZER_FLAGS = ("-timeout=2", "-print_final_stats=1", "-exact_artifact_path=input")


@dataclass
class Trial:
    found: bool
    cpu_seconds: float  # without start-up
    executions: int
    folder: Path  # has `log`, and `input` if the peer could save its find


@dataclass
class Peer:
    name: str
    products: Path
    scratch: Path

    def start(self, case: Path, variant: str, argument: object) -> tuple[subprocess.Popen[bytes], Path]:
        if self.name == "libfuzzer":
            command: list[object] = [self.products / variant]
        else:
            command = [PYTHON, HARNESS / "python_peers.py", self.name, case, variant]
        environment = {
            **os.environ,
            "CASE": case.name,
            "PYTHONPATH": os.pathsep.join(map(str, (case, self.products, HARNESS, HARNESS.parent))),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "RUST_BACKTRACE": "0",
        }
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        with open(folder / "log", "wb") as log:
            words = [*map(str, command), *LIBFUZZER_FLAGS, str(argument)]
            return subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log), folder

    def search(self, case: Path, variant: str, seconds: float, seed: int) -> Trial:
        before = children_cpu()
        process, folder = self.start(case, variant, f"-seed={seed}")
        started, spent = folder / "started", False
        with process:
            while not spent and process.poll() is None:
                time.sleep(0.05)
                spent = started.exists() and cpu_of(process.pid) - float(started.read_text()) >= seconds
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                # libFuzzer prints its totals in a signal handler, which can deadlock.
                process.kill()
        log = (folder / "log").read_text(errors="replace")
        if not started.exists():
            raise SystemExit(f"{self.name} could not start on {case.name}:\n{log}")
        executions = re.search(r"stat::number_of_executed_units: (\d+)", log)
        cpu_seconds = children_cpu() - before - float(started.read_text())
        return Trial(
            not spent and process.returncode != 0, cpu_seconds, int(executions[1]) if executions else 0, folder
        )

    def separates(self, case: Path, variant: str, saved: Path) -> bool:
        process, _ = self.start(case, variant, saved)
        return process.wait() != 0

    def shows_mistake(self, case: Path, saved: Path) -> bool:
        return self.separates(case, "broken", saved) and not self.separates(case, "port", saved)


def cpu_of(process_id: int) -> float:
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    user, system = fields[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
