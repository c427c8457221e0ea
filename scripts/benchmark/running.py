"""Runs the release binary, and measures what it costs."""

import json
import resource
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
PAIRS = Path(__file__).resolve().parent / "pairs"
BINARY = REPOSITORY / "target/release/twinfuzz"


@dataclass
class Run:
    pairs: list[dict[str, Any]]
    wall_seconds: float
    cpu_seconds: float  # workers included
    peak_mb: float  # of the supervisor alone

    @property
    def pair(self) -> dict[str, Any]:
        return self.pairs[0]

    @property
    def per_cpu_second(self) -> float:
        return float(self.pair["executions"] / self.cpu_seconds)

    @property
    def per_second(self) -> float:
        return float(self.pair["executions"] / self.pair["seconds"])


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_mb(process_id: int) -> float:
    lines = Path(f"/proc/{process_id}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM:")), default=0.0)


def twinfuzz(folder: Path, *arguments: object) -> Run:
    """A pair that could not run ends the benchmark."""
    cpu, start, peak = children_cpu(), time.monotonic(), 0.0
    with tempfile.TemporaryFile() as report:
        with subprocess.Popen([BINARY, *map(str, arguments), "--json"], cwd=folder, stdout=report) as process:
            while process.poll() is None:
                peak = max(peak, peak_mb(process.pid))
                time.sleep(0.02)
        report.seek(0)
        pairs = json.load(report)["pairs"]
    for pair in pairs:
        if pair["verdict"] == "error":
            raise SystemExit(pair["message"])
    return Run(pairs, time.monotonic() - start, children_cpu() - cpu, peak)


def search(folder: Path, upstream: str, port: str, seconds: float, *flags: object, jobs: int = 1, seed: int = 1) -> Run:
    """A search whose builds are already cached."""
    twinfuzz(folder, "fuzz", upstream, port, "--runs", 1)
    return twinfuzz(folder, "fuzz", upstream, port, "--time", seconds, "--seed", seed, "--jobs", jobs, *flags)


def copy_of(source: Path, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
    return folder
