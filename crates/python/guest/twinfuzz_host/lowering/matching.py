"""The layer of the lowerer for `match`. A pattern is lowered twice: as a test, and then for what it captures."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

from . import ir
from .builder import literal, plain
from .failures import FailureLowerer
from .ir import Expr
from .sources import bound_names
from .state import Target, Unmodelled, Value
from .types import BINARY, NONE, Instance, Static, Type, members_of, union_of

# `int(x)` in a pattern captures the subject itself.
SELF_MATCHING = (bool, int, float, str, bytes, bytearray, list, tuple, dict, set, frozenset)


def kind_of(pattern: ast.AST) -> str:
    """Names a pattern's class, which Python 3.9 lacks."""
    return type(pattern).__name__.removeprefix("Match")


def is_irrefutable(pattern: Any) -> bool:
    return kind_of(pattern) == "As" and (pattern.pattern is None or is_irrefutable(pattern.pattern))


class MatchLowerer(FailureLowerer):
    def lower_Match(self, node: Any) -> None:
        subject, end = self.hold(self.expression(node.subject), "subject"), Target()
        # What a pattern shows about the subject also holds for its variable, as long as that keeps its value.
        subjects = [subject]
        if isinstance(node.subject, ast.Name) and node.subject.id not in bound_names(node):
            has_guards = any(case.guard for case in node.cases)
            if not has_guards or self.program.stability.keeps_cell(self.frame.definition.file, node.subject.id):
                subjects += filter(None, [self.variable(node.subject.id)])

        def lower_cases(cases: Sequence[Any]) -> None:
            if not cases:
                return
            case = cases[0]

            def finish() -> None:
                self.run(case.body)
                self.leave(end)

            def matched() -> None:
                self.capture_names(case.pattern, self.read(subject))
                if case.guard:
                    self.fork(self.later_condition(case.guard), finish, is_flat=False)
                else:
                    self.run(case.body)

            with self.visiting(case.pattern):
                self.mark(case.pattern)
                test = self.test(self.matches(case.pattern, self.read(subject)))
                for variable in subjects:
                    test = self.narrow(test, variable, functools.partial(self.outcome, case.pattern))
            self.fork(test, matched, lambda: None if case.guard else lower_cases(cases[1:]), is_flat=False)
            if case.guard:
                lower_cases(cases[1:])

        self.labeled(end, lambda: lower_cases(node.cases))

    def class_of(self, pattern: Any) -> type:
        written = self.expression(pattern.cls).type
        if not isinstance(written, Static) or not isinstance(written.value, type):
            raise Unmodelled
        (cls,) = self.classes_in(written)
        return cls

    def outcome(self, pattern: Any, ty: Type) -> bool | None:
        """Tells whether the values of a type match, if they all do the same."""
        kind = kind_of(pattern)
        if kind == "As":
            return True if pattern.pattern is None else self.outcome(pattern.pattern, ty)
        if kind == "Or":
            outcomes = {self.outcome(it, ty) for it in pattern.patterns}
            return True if True in outcomes else None if None in outcomes else False
        if ty.cls is None or kind == "Value":
            return None
        if kind == "Singleton":
            return (ty == NONE) if pattern.value is None else None
        if kind == "Class":
            is_total = all(map(is_irrefutable, [*pattern.patterns, *pattern.kwd_patterns]))
            return issubclass(ty.cls, self.class_of(pattern)) and (is_total or None)
        return None if kind != "Sequence" or is_sequence(ty) else False

    def matches(self, pattern: Any, value: Value) -> Expr:
        kind = kind_of(pattern)
        if kind == "As":
            return ir.literal(True) if pattern.pattern is None else self.matches(pattern.pattern, value)
        if kind == "Value":
            return self.truth(self.compare("eq", value, self.expression(pattern.value)))
        if kind == "Singleton":
            return self.compare("is", value, self.constant(pattern.value)).expr
        value = self.atom(value)
        if kind == "Or":
            return self.any_or_all(False, [functools.partial(self.matches, it, value) for it in pattern.patterns])
        return self.cases(value, lambda it: self.matches_parts(pattern, it)).expr

    def any_or_all(self, is_all: bool, tests: Sequence[Callable[[], Expr]]) -> Expr:
        if len(tests) <= 1:
            return tests[0]() if tests else ir.literal(is_all)
        arms = [lambda: plain(self.any_or_all(is_all, tests[1:])), lambda: literal(not is_all)]
        return self.fork(tests[0](), *(arms if is_all else arms[::-1])).expr  # type: ignore[arg-type]

    def matches_parts(self, pattern: Any, value: Value) -> Value:
        if value.type.cls is None or kind_of(pattern) not in ("Class", "Sequence"):
            raise Unmodelled("this pattern")
        if self.outcome(pattern, value.type) is False:
            return literal(False)
        fits = ir.literal(True)
        if kind_of(pattern) == "Sequence":
            stars = sum(kind_of(it) == "Star" for it in pattern.patterns)
            fits = self.compare(
                "ge" if stars else "eq", self.primitive_length(value), literal(len(pattern.patterns) - stars)
            ).expr

        def parts_match() -> Expr:
            pairs = [(it, part) for it, part in self.subpatterns(pattern, value) if kind_of(it) != "Star"]
            return self.any_or_all(True, [functools.partial(self.matches, it, part) for it, part in pairs])

        return plain(self.any_or_all(True, [lambda: fits, parts_match]))

    def subpatterns(self, pattern: Any, value: Value) -> list[tuple[Any, Value]]:
        """Pairs the patterns inside one with the parts of a value of the right class and length."""
        if kind_of(pattern) == "Sequence":
            targets = [ast.Starred(it) if kind_of(it) == "Star" else it for it in pattern.patterns]
            return list(zip(pattern.patterns, self.parts(self.unpacked(value, targets))))
        cls, ty = self.class_of(pattern), value.type
        if cls in SELF_MATCHING and len(pattern.patterns) <= 1 and not pattern.kwd_attrs:
            return [(it, value) for it in pattern.patterns]
        names = [*getattr(cls, "__match_args__", ())[: len(pattern.patterns)], *pattern.kwd_attrs]
        patterns = [*pattern.patterns, *pattern.kwd_patterns]
        if len(set(names)) != len(patterns) or not set(names) <= set(ty.names if isinstance(ty, Instance) else ()):
            raise Unmodelled("this pattern")
        return [(it, self.attribute(value, name)) for it, name in zip(patterns, names)]

    def capture_names(self, pattern: Any, value: Value) -> None:
        """Binds the names of a pattern that has matched."""
        if not any(bound_names(pattern)):
            return
        kind = kind_of(pattern)
        possible = [it for it in members_of(value.type) if self.outcome(pattern, it) is not False]
        held = self.hold(self.narrowed(value, union_of(possible)), id(pattern))
        if kind in ("As", "Star"):
            if getattr(pattern, "pattern", None):
                self.capture_names(pattern.pattern, self.read(held))
            self.assign_name(pattern.name, self.read(held))
            return
        if kind == "Or":
            raise Unmodelled("a name that is captured on both sides of `|`")

        def one_case(it: Value) -> None:
            if it.type not in possible:
                self.emit(ir.impossible())
            for inner, part in self.subpatterns(pattern, it):
                self.capture_names(inner, part)

        self.cases(self.read(held), one_case)


def is_sequence(ty: Type) -> bool:
    return ty.cls is not None and issubclass(ty.cls, Sequence) and not issubclass(ty.cls, (str, *BINARY))
