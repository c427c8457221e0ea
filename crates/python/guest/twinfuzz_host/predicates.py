"""Compiles a manifest's `assume`, `ensure` and `when` expressions, which `native/src/predicates.rs` evaluates.

They are rewritten like a side's code, so the search gets coverage and compared operands from them, and can learn to
satisfy an assumption.
"""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .errors import SetupError, message_of, printable
from .rewriting import sites
from .rewriting.statements import Rewriter
from .rewriting.units import unit_number
from .runtime.hooks import Fields
from .syntax.nodes import negation

MAX_SHOWN_INPUT = 300
# Each expression's operand labels are salted with its end in the numbering, shifted by this much.
SALT_SHIFT = 12


class Failure(NamedTuple):
    """An expression sees this as `upstream.failed` or `port.failed`."""

    kind: str
    type: str | None
    message: str
    value: object


class Outcome(NamedTuple):
    """An expression sees this as `upstream` or `port`."""

    returned: object
    failed: Failure | None


class Expressions:
    """Holds the compiled expressions of one pair. It also numbers their sites, as `IdRanges` does for a side."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.titles: dict[object, str] = {}
        # Each expression is a unit. This has the id of its first site.
        self.firsts: dict[int, int] = {}
        self.first_free = 1
        outcomes = "input, upstream, port"
        self.assume = spec["assume"] and self.compile("assume", spec["assume"], "input")
        self.ensure = spec["ensure"] and self.compile("ensure", spec["ensure"], outcomes)
        self.deviations = [self.compile("when", text, outcomes) for text in spec["deviations"]]

    def compile(self, key: str, text: str, parameters: str) -> Callable[..., object]:
        """Makes a function of `parameters` from the text of one expression."""
        title = f"`{key} = {text.strip()}`"
        try:
            # The brackets let it span lines.
            body = ast.parse(f"({text}\n)", mode="eval").body
            tree: Any = ast.parse(f"test = lambda {parameters}: None")
            # `not not` makes the rewriter treat the whole expression as a test, and log a number that it gives.
            tree.body[0].value.body = negation(negation(body))
            rewriter = Rewriter(None, ())
            code = compile(rewriter.rewrite(tree), f"<{key}>", "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            raise SetupError(f"{title} is not a Python expression: {getattr(error, 'msg', error)}") from None
        unit = unit_number(f"<{key}>", str(len(self.titles)))
        self.firsts[unit] = self.first_free
        self.first_free += len(rewriter.counters)
        names: dict[str, Any] = {"re": re, "math": math}
        exec(sites.bind(code, unit, 0, self.first_free << SALT_SHIFT), names)
        test: Callable[..., object] = names.pop("test")
        self.titles[test] = title
        return test

    def numbering(self, unit: int) -> tuple[int, bool, bool]:
        return self.firsts.get(unit, 0), False, False

    @staticmethod
    def returned(value: object) -> Outcome:
        return Outcome(value, None)

    @staticmethod
    def failed(kind: str, name: str | None, message: str, value: object) -> Outcome:
        return Outcome(None, Failure(kind, name, message, value))

    def explain(self, test: object, error: BaseException, given: Fields) -> str:
        shown = repr(given)
        shown = shown if len(shown) <= MAX_SHOWN_INPUT else shown[:MAX_SHOWN_INPUT] + "…"
        return printable(
            f"{self.titles[test]} raised {type(error).__name__}: {message_of(error)}\non the input {shown}"
        )
