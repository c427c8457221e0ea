"""Gives each unit of a side a range of ids for its sites, which is the same in every worker however late it is loaded.

Sites are numbered from 0 within a unit, and a site's id is that index plus the start of the unit's range. The ranges
are kept in a file, in the order in which they were claimed. `src/inventory.rs` reads it to put the side's inventory
together.
"""

from __future__ import annotations

import fcntl
import json
from typing import Any

from ..errors import printable
from ..rewriting.units import UNITS, Unit, unit_number, write_atomically
from .namespace import ImportNamespace


class IdRanges:
    """One process's view of the file."""

    def __init__(self, path: str, namespace: ImportNamespace, spec: dict[str, Any]) -> None:
        self.path, self.namespace = path, namespace
        self.probes = spec["instrumentation"] != "plain"
        self.first_free: int = spec["first_id"]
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
        """Appends a range for each unit that has none. A lock keeps two workers from claiming the same ids."""
        with open(f"{self.path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.entries = self.read()
            known = len(self.entries)
            for unit in units:
                if not self.find(unit):
                    self.entries.append(self.entry_for(unit))
            if len(self.entries) > known or not known:
                write_atomically(self.path, json.dumps(self.entries).encode())

    def entry_for(self, unit: Unit) -> dict[str, Any]:
        mutants = self.namespace.mutates(unit.module, unit.path)
        rewritten = unit.rewritten(mutants)
        first = self.entries[-1]["end"] if self.entries else self.first_free
        listed = self.probes and self.namespace.scope.includes(unit.module, unit.path)
        return {
            "module": unit.module,
            "path": unit.path,
            "digest": unit.digest,
            "library": self.namespace.scope.library_of(unit.module, unit.path),
            "first": first,
            "end": first + rewritten.counters + rewritten.mutants,
            "mutants": mutants,
            "withdrawals": [(printable(subject), reason) for subject, reason in rewritten.withdrawals],
            "inventory": f"{unit.cached_at(mutants)}.json" if listed else None,
        }

    def numbering(self, number: int) -> tuple[int, bool, bool]:
        """Gives the id of a unit's first site, and whether its probes and its mutants count."""
        unit = UNITS[number]
        if not self.find(unit):
            self.claim([unit])
        entry = self.find(unit)
        assert entry
        return entry["first"], entry["inventory"] is not None, entry["mutants"]

    def locate(self, mutant: int) -> tuple[int, int] | None:
        """Gives the unit that holds a mutant, and the mutant's index there."""
        if not self.entries or mutant >= self.entries[-1]["end"]:
            self.entries = self.read()
        for entry in self.entries:
            if entry["first"] <= mutant < entry["end"]:
                return unit_number(entry["path"], entry["digest"]), mutant - entry["first"]
        return None
