"""Compiles a manifest's expressions, rewritten like a side's code so that the search can learn them."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from . import sites
from .errors import Refusal, message_of, printable
from .hooks import Fields
from .rewrite import Rewriter
from .units import number_of

MAX_SHOWN_INPUT = 300


class Failure(NamedTuple):
    kind: str
    type: str | None
    message: str
    value: object


class Outcome(NamedTuple):
    returned: object
    failed: Failure | None


class Expressions:
    def __init__(self, spec: dict[str, Any]) -> None:
        self.titles: dict[object, str] = {}
        # For each expression's unit, the number of its first site.
        self.firsts: dict[int, int] = {}
        self.first_free = 1
        outcomes = "input, upstream, port"
        self.assume = spec["assume"] and self.compile("assume", spec["assume"], "input")
        self.ensure = spec["ensure"] and self.compile("ensure", spec["ensure"], outcomes)
        self.deviations = [self.compile("when", text, outcomes) for text in spec["deviations"]]

    def compile(self, key: str, text: str, parameters: str) -> Callable[..., object]:
        title = f"`{key} = {text.strip()}`"
        try:
            # The brackets let it span lines.
            body = ast.parse(f"({text}\n)", mode="eval").body
            tree: Any = ast.parse(f"test = lambda {parameters}: None")
            tree.body[0].value.body = sites.at(
                body, ast.UnaryOp(ast.Not(), sites.at(body, ast.UnaryOp(ast.Not(), body)))
            )
            rewriter = Rewriter(None, ())
            code = compile(rewriter.rewrite(tree), f"<{key}>", "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            raise Refusal(f"{title} is not a Python expression: {getattr(error, 'msg', error)}") from None
        unit = number_of(f"<{key}>", str(len(self.titles)))
        self.firsts[unit] = self.first_free
        self.first_free += len(rewriter.counters)
        names: dict[str, Any] = {"re": re, "math": math}
        exec(sites.bind(code, unit, 0, self.first_free << 12), names)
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
