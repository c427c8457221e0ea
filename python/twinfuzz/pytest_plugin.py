"""Collects each manifest under `harnesses/` as one test, which runs `twinfuzz check`.

It does so only when asked, since a gate can take minutes and `twinfuzz record` itself runs pytest.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path

import pytest

from .process import run

MANIFEST = "pair.toml"
DEFAULT_FLAGS = "--runs 20000 --seed 1 --jobs 1"


def pytest_addoption(parser: pytest.Parser) -> None:
    collects = "collect the pairs under harnesses/, even where that folder is not named"
    flags = f"the flags of `twinfuzz check`, in place of {DEFAULT_FLAGS}"
    group = parser.getgroup("twinfuzz")
    group.addoption("--twinfuzz", action="store_true", help=collects)
    group.addoption("--twinfuzz-args", metavar="FLAGS", help=flags)
    parser.addini("twinfuzz", collects, type="bool", default=False)
    parser.addini("twinfuzz_args", flags, default=DEFAULT_FLAGS)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "twinfuzz: the gate of a pair under harnesses/")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    harnesses = harnesses_around(file_path)
    if harnesses is None:
        return None
    config = parent.config
    is_named = any(
        parent.session.isinitpath(it) for it in (file_path, *file_path.parents) if it.is_relative_to(harnesses)
    )
    if is_named or config.getoption("twinfuzz") or config.getini("twinfuzz"):
        return Manifest.from_parent(parent, path=file_path)
    return None


def harnesses_around(file: Path) -> Path | None:
    """Gives the `harnesses` folder of a manifest. A file of that name inside a pair's folder is none."""
    if file.name == MANIFEST:
        for folder in file.parent.parents:
            if folder.name == "harnesses":
                return folder
            if (folder / MANIFEST).exists():
                break
    return None


class Manifest(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Gate.from_parent(self, name=self.path.parent.name)


class Gate(pytest.Item):
    """The members of a module share their mutants, so they are one test."""

    def __init__(self, *, name: str, parent: pytest.Collector) -> None:
        super().__init__(name, parent)
        self.add_marker("twinfuzz")

    def runtest(self) -> None:
        harnesses = harnesses_around(self.path)
        assert harnesses is not None
        flags = self.config.getoption("twinfuzz_args")
        flags = shlex.split(self.config.getini("twinfuzz_args") if flags is None else flags)
        report = run("check", [str(self.path.parent.relative_to(harnesses))], flags, harnesses.parent)
        if not report:
            pytest.fail(report.text, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"twinfuzz check {self.name}"
