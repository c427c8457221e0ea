"""Gives each unit of a side a range of numbers, which is the same in every worker however late it is loaded."""

from __future__ import annotations

import fcntl
import json
from typing import Any

from .units import UNITS, Unit, number_of, write_whole
from .world import World


class Ledger:
    """The file lists ranges in the order in which they were claimed. `side::python` reads it for the inventory."""

    def __init__(self, path: str, world: World, spec: dict[str, Any]) -> None:
        self.path, self.world = path, world
        self.probes = spec["instrumentation"] != "plain"
        self.first_free: int = spec["first_number"]
        self.entries = self.read()

    def read(self) -> list[dict[str, Any]]:
        try:
            with open(self.path, "rb") as file:
                return list(json.load(file))
        except FileNotFoundError:
            return []

    def find(self, unit: Unit) -> dict[str, Any] | None:
        return next((e for e in self.entries if (e["path"], e["digest"]) == (unit.path, unit.digest)), None)

    def claim(self, units: list[Unit]) -> None:
        with open(f"{self.path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.entries = self.read()
            known = len(self.entries)
            for unit in units:
                if not self.find(unit):
                    self.entries.append(self.entry_for(unit))
            if len(self.entries) > known or not known:
                write_whole(self.path, json.dumps(self.entries).encode())

    def entry_for(self, unit: Unit) -> dict[str, Any]:
        mutants = self.world.mutates(unit.module, unit.path)
        form = unit.form(mutants)
        first = self.entries[-1]["end"] if self.entries else self.first_free
        listed = self.probes and self.world.scope.includes(unit.module, unit.path)
        return {
            "module": unit.module,
            "path": unit.path,
            "digest": unit.digest,
            "library": self.world.scope.library_of(unit.module, unit.path),
            "first": first,
            "end": first + form.counters + form.mutants,
            "mutants": mutants,
            "inventory": f"{unit.cached_at(mutants)}.json" if listed else None,
        }

    def numbering(self, number: int) -> tuple[int, bool, bool]:
        """The number of a unit's first site, and whether its probes and its mutants count."""
        unit = UNITS[number]
        if not self.find(unit):
            self.claim([unit])
        entry = self.find(unit)
        assert entry
        return entry["first"], entry["inventory"] is not None, entry["mutants"]

    def locate(self, mutant: int) -> tuple[int, int] | None:
        """The unit of a mutant, and its index there."""
        if not self.entries or mutant >= self.entries[-1]["end"]:
            self.entries = self.read()
        for entry in self.entries:
            if entry["first"] <= mutant < entry["end"]:
                return number_of(entry["path"], entry["digest"]), mutant - entry["first"]
        return None
