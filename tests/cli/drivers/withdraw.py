"""Rewrites a module with an operator that makes invalid mutants, and prints what was withdrawn.

No real operator is known to make one. Real code fails only by its depth, at a limit that differs between interpreters.
"""

from __future__ import annotations

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[3] / "crates/python/guest"))
# Only running rewritten code needs the native module.
sys.modules["twinfuzz_native"] = ModuleType("twinfuzz_native")

from twinfuzz_host import mutants, sites, units  # noqa: E402

SOURCE = f"""
TABLE = [7, 20]
def some(x): return x * 3 if x > 7 else 0
def many(x): return [{"7, " * 100}]
def last(x): return x + 1
"""
valid_changes = mutants.Operators.of_literal


def with_await(operators: mutants.Operators, node: ast.expr, value: Any) -> Iterator[mutants.Change]:
    """The mutants of 7 have an `await` outside a coroutine."""
    for change in valid_changes(operators, node, value):
        yield change._replace(node=sites.at(node, ast.Await(change.node))) if value == 7 else change


mutants.Operators.of_literal = with_await
_, inventory = units.Unit("module", "module.py", SOURCE.encode(), "").compile(with_mutants=True)
unviable = [mutant["replacement"] for mutant in inventory["mutants"] if mutant["switch"] is None]
print(json.dumps({"unviable": unviable, "rewritten": [function["name"] for function in inventory["functions"]]}))
