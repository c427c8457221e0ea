"""Finds the binary, runs it, and reads its report."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from decimal import Decimal
from importlib import metadata
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .report import Error, Pair, Report


def binary() -> str:
    """Gives the binary that was installed with this package, even if its venv is not active. Else it is PATH's."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("twinfuzz") or ():
            if file.name == "twinfuzz" and os.path.isfile(path := str(file.locate())):
                return path
    if found := shutil.which("twinfuzz"):
        return found
    raise Error("the twinfuzz binary is missing: install the wheel again, or put the binary on PATH")


def run(command: str, words: Sequence[str], flags: Sequence[str], folder: Path | None = None) -> Report:
    """Runs a command in `folder`. The sides import what this interpreter can, unless a flag names another."""
    named = {flag.partition("=")[0] for flag in flags}
    environment = dict(os.environ)
    # Annotations would point a pull request at a failure that the caller may expect.
    environment.pop("GITHUB_ACTIONS", None)
    with tempfile.TemporaryDirectory(prefix="twinfuzz-") as scratch:
        # The JUnit report has each pair's text, which the JSON report lacks.
        junit = Path(scratch, "junit.xml")
        own_flags = ["--json", f"--junit={junit}"]
        if "--out" not in named:
            # Tests that run side by side must not share their findings' files.
            own_flags.append(f"--out={scratch}")
        if "--python" not in named:
            own_flags.append(f"--python={sys.executable}")
            environment["PYTHONPATH"] = import_path()
        arguments = [binary(), command, *own_flags, *flags, "--", *words]
        ended = subprocess.run(arguments, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if not ended.stdout.startswith(b"{"):
            output = (ended.stdout + ended.stderr).decode(errors="replace")
            raise Error(f"twinfuzz ended with {ended.returncode} and no report:\n{output}")
        # `int` refuses a text of more than 4,300 digits, and takes such a `Decimal`.
        report = json.loads(ended.stdout, parse_int=lambda digits: int(Decimal(digits)))
        if report.get("interrupted"):
            raise Error("twinfuzz was interrupted")
        return Report(report["verdict"], [Pair.from_json(it) for it in report["pairs"]], text(report, junit), report)


def import_path() -> str:
    """Joins the entries of `sys.path` that are not the interpreter's own, such as those that pytest adds."""
    own = (Path(sys.base_prefix, sys.platlibdir), Path(sys.prefix, sys.platlibdir), Path(sys.prefix, "lib"))
    paths = (Path(entry).absolute() for entry in sys.path)
    return os.pathsep.join(str(path) for path in paths if not any(map(path.is_relative_to, own)))


def text(report: dict[str, Any], junit: Path) -> str:
    if not report["pairs"]:
        return f"error: {report['message']}"
    cases = ElementTree.parse(junit).iterfind(".//testcase/*")
    failures = [it for it in cases if it.tag in ("failure", "error")]
    heading = "; ".join(dict.fromkeys(it.get("message", "") for it in failures)) or report["verdict"]
    return "\n\n".join(
        [f"{heading} (seed {report['pairs'][0]['seed']})", *((it.text or "").strip() for it in failures)]
    )
