"""Unit tests of the guest's pure logic. `guest.rs` runs them."""

from __future__ import annotations

import ast
import dataclasses
import sys
import unittest
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

sys.path.insert(0, str(Path(__file__).parents[1] / "guest"))

from twinfuzz_host import patterns, recording  # noqa: E402
from twinfuzz_host.isolation.settings import settings_changed_by  # noqa: E402
from twinfuzz_host.isolation.snapshot import Snapshot  # noqa: E402
from twinfuzz_host.reachability import Reachability  # noqa: E402
from twinfuzz_host.runtime import rounding  # noqa: E402
from twinfuzz_host.signatures import formats  # noqa: E402
from twinfuzz_host.signatures.annotations import Hint, TypeEnvironment  # noqa: E402
from twinfuzz_host.signatures.shapes import ShapeReader  # noqa: E402


@dataclasses.dataclass
class Chain:
    rest: Chain | None

    def used(self) -> None: ...

    def unused(self) -> None: ...


def read(reader: ShapeReader, annotation: object) -> dict[str, Any]:
    return reader.read(Hint(annotation, TypeEnvironment(globals(), {}, {}))).shape


class Signatures(unittest.TestCase):
    def test_a_collection_is_built_in_steps(self) -> None:
        reader = ShapeReader()
        self.assertEqual(read(reader, frozenset[int]), {"kind": "set", "item": {"kind": "int"}})
        self.assertEqual(reader.steps[2:], [("set", [0], None), ("convert", [2], frozenset)])

    def test_a_recursive_class_refers_to_its_own_name(self) -> None:
        reader = ShapeReader()
        shape = read(reader, Chain)
        self.assertEqual(reader.named[shape["name"]]["fields"], [("rest", {"kind": "option", "item": shape})])

    def test_the_tightest_bounds_count(self) -> None:
        bounded = Annotated[int, type("Bounds", (), {"gt": 0.5, "ge": -3, "lt": 10})]
        self.assertEqual(read(ShapeReader(), bounded), {"kind": "int", "min": "1", "max": "9"})

    def test_a_duration_comes_back_as_the_same_text(self) -> None:
        for text in ("PT0S", "P2D", "-P1DT0.5S", "PT0.000001S"):
            self.assertEqual(formats.show_duration(formats.parse_duration(timedelta, text)), text)


class Patterns(unittest.TestCase):
    def test_what_the_regex_crate_lacks_is_dropped_or_repeated(self) -> None:
        self.assertEqual(patterns.translate(r"(?P<n>\d+)\b-").source, r"(?:(?:[\d]){1,})\x{2d}")
        found = patterns.translate(r"(?i)(ab)(?=cd)\1")
        self.assertEqual((found.source, found.pieces), ("(?i)(?:ab)(?:ab)", ["ab", "cd"]))
        self.assertIsNone(patterns.translate("("))


class Rounding(unittest.TestCase):
    def test_only_a_rounded_number_makes_a_tie(self) -> None:
        for number, is_tie in ((0.7, True), (0.5, False)):
            ties = rounding.watch_ties(1e-9, 0.0)
            tripled = rounding.track_operation(number, 3, rounding.MULTIPLY)
            self.assertTrue(rounding.track_operation(tripled, 3, rounding.DIVIDE) <= number)
            self.assertEqual(ties.found, is_tie)


class Isolation(unittest.TestCase):
    def test_only_changes_to_what_is_imported_are_settings(self) -> None:
        source = "import math, os, sys\nmath.tau = 6\nos.environ['A'] = 'b'\nsys.path.append('.')\nown.x = math.pi"
        self.assertEqual(settings_changed_by(ast.parse(source)), ["math.tau", "os.environ os.environb"])

    def test_a_snapshot_undoes_a_change_deep_in_a_closure(self) -> None:
        state = SimpleNamespace(rows=[[1]])

        def change() -> None:
            state.rows[0].append(2)

        snapshot = Snapshot([change])
        change()
        self.assertTrue(snapshot.restore())
        self.assertEqual(state.rows, [[1]])
        self.assertFalse(snapshot.restore())

    def test_a_method_is_reached_only_if_its_name_is_used(self) -> None:
        reached = Reachability([lambda: Chain(None).used()], lambda module, _: module == __name__).functions
        self.assertIn(Chain.used, reached)
        self.assertNotIn(Chain.unused, reached)


class Recording(unittest.TestCase):
    def test_a_call_sets_its_defaults_apart_and_refuses_an_iterator(self) -> None:
        common = {"shape": recording.ANY, "has_default": True, "default": "1"}
        function = {"types": {}, "parameters": [{"name": name, "local": name, **common} for name in "ab"]}
        self.assertEqual(recording.line_for(function, {"a": {2}, "b": 1}), '[{"a": [2]}, {"b": 1}]\n')
        self.assertEqual(recording.line_for(function, {"a": iter([]), "b": 1}), "null\n")


if __name__ == "__main__":
    unittest.main()
