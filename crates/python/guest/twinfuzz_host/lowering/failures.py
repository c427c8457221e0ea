"""The layer of the lowerer that raises and catches. An error has the fields that `outcomes/failures.py` would find."""

from __future__ import annotations

import ast
import functools
import json
import sys
from typing import Any

from ..outcomes.failures import ERROR, MAX_DATA_DEPTH, ending_of
from . import ir
from .builder import refuse, static
from .ir import Expr, Failure, Local
from .objects import class_label
from .sources import mentioned_names, own_nodes
from .state import Caught, Target, Unmodelled, Value, joined
from .statements import StatementLowerer
from .types import (
    NEVER,
    NONE,
    SETS,
    Instance,
    Members,
    Static,
    Tuple,
    Type,
    Written,
    decoded,
    enum_ir,
    fields_ir,
    is_named_tuple,
    members_of,
)


def is_data(ty: Type, depth: int = MAX_DATA_DEPTH) -> bool:
    """Whether an error keeps such a value as a field. It must be the same for all values of the type."""
    verdicts = set()
    for member in members_of(decoded(ty)):
        if member.cls is None or is_named_tuple(member):
            raise Unmodelled("an error that holds an object")
        if member.cls in (list, tuple, *SETS):
            items = [it for part in member.inner() for it in members_of(decoded(part))]
            if depth == 0 or not all(it.cls is str or is_data(it, depth - 1) for it in items) or member == Tuple(()):
                raise Unmodelled("an error that holds objects")
        verdicts.add(member.cls in (bool, int, float, type(None), list, tuple, *SETS) or isinstance(member, Members))
    if len(verdicts) > 1:
        raise Unmodelled("an error that holds either a text or a value")
    return True in verdicts


class FailureLowerer(StatementLowerer):
    def lower_Raise(self, node: ast.Raise) -> None:
        frame, raised = self.frame, node.exc
        if raised is None:
            self.fail(*(frame.caught or refuse()))
        assert raised
        if frame.is_model:
            cls = self.expression(raised).type
            assert isinstance(cls, Static)
            self.fail_with(cls.value)
        with self.visiting(raised):
            error = self.lower_Call(raised, is_raised=True) if isinstance(raised, ast.Call) else self.expression(raised)
        if node.cause:
            error, cause = self.in_order([lambda: error, functools.partial(self.expression, node.cause)])
            if cause.type != NONE and not isinstance(cause.type, Caught):
                raise Unmodelled("the cause of an error")
        self.cases(error, self.throw)

    def throw(self, error: Value) -> None:
        def lower() -> None:
            is_class = isinstance(error.type, Static) and isinstance(error.type.value, type)
            made = self.call(error, []) if is_class else error
            ty = made.type
            if not isinstance(ty, Instance) or not issubclass(ty.cls, Exception) or ending_of(ty.cls)[0] != ERROR:
                raise Unmodelled
            parts = dict(zip(ty.names, self.parts(made)))
            given = parts.pop("args")
            public = {name: value for name, value in parts.items() if not name.startswith("_")}
            fields: dict[Any, Value] = {name: value for name, value in public.items() if is_data(value.type)}
            values = list(fields.values()) if public else [it for it in self.parts(given) if is_data(it.type)]
            if not self.program.is_only_error_named(ty.cls):
                raise Unmodelled(f"two errors that are called `{ty.name}`")
            failure = Failure(ty.cls, False, tuple(fields) or (None,) * len(values), tuple(it.type for it in values))
            self.fail(failure, [value.expr for value in values])

        self.modelled(lower, "this `raise`", "raise", [error], NEVER)

    def lower_Assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            arguments = []
            if node.msg:
                self.mark(node.msg)
                arguments.append(self.message(node.msg))
            self.throw(self.call(static(class_label(AssertionError)), arguments))

        if not sys.flags.optimize:
            self.fork(self.condition(node.test), lambda: None, fail)

    def lower_Try(self, node: ast.Try) -> None:
        if node.finalbody or any(isinstance(it, (ast.Yield, ast.YieldFrom)) for it in own_nodes(node)):
            raise Unmodelled("`finally`" if node.finalbody else "a `yield` inside a `try`")
        end, passed = Target(), Target()

        def lower() -> None:
            self.labeled(passed, lambda: self.attempt(node, passed, end))
            self.run(node.orelse)

        self.labeled(end, lower)

    def attempt(self, node: ast.Try, passed: Target, end: Target) -> None:
        """Lowers the body, which leaves to `passed`, and the handlers, which leave to `end`."""

        def lower_body() -> None:
            self.run(node.body)
            self.leave(passed)

        before, start = dict(self.environment), len(self.jumps)
        body = self.arm(lower_body, before)
        if any(jump.to is None for jump in self.jumps[start:]):
            unknowns = (it for statement in body.statements for it in statement.walk() if it.kind == "Unknown")
            place = "" if self.frame.is_model else ", inside a `try`"
            raise Unmodelled(next((it.detail["reason"] + place for it in unknowns), ""))
        self.environment = dict(before)
        # Python reads a handler's classes only once the body has failed.
        names = mentioned_names(*(handler.type for handler in node.handlers if handler.type))
        for variable in filter(None, map(self.variable, names)):
            if any(jump.environment.get(variable) != before.get(variable) for jump in self.jumps[start:]):
                raise Unmodelled("a handler whose class the `try` assigns")
        caught = [self.caught_by(handler) for handler in node.handlers]

        def handler_of(failure: Any) -> ast.ExceptHandler | None:
            pairs = zip(node.handlers, caught) if isinstance(failure, Failure) else ()
            return next((handler for handler, classes in pairs if issubclass(failure.cls, classes)), None)

        if any(
            issubclass(cls, classes)
            for cls in (RecursionError, MemoryError)
            for classes in caught
            if Exception not in classes and BaseException not in classes
        ):
            raise Unmodelled("a handler for the limits of the interpreter")
        jumps = self.take_jumps(start, lambda to: handler_of(to) is not None)
        failures: list[Any] = list(dict.fromkeys(jump.to for jump in jumps))
        if not failures:
            self.follow(body)
        arms, bodies = [], []
        for index, failure in enumerate(failures):
            fields = [Local("field", ty, True) for ty in failure.types]
            environment = joined([before, *(jump.environment for jump in jumps if jump.to == failure)])
            handle = functools.partial(self.handle, handler_of(failure), failure, fields, end)
            arms.append((index, fields))
            bodies.append(self.body_of(self.arm(handle, environment), NEVER))
        variants = [(f"{it.cls.__name__}{at or ''}", fields_ir(it.names, it.types)) for at, it in enumerate(failures)]
        error = Local("error", Written(json.dumps(enum_ir("Caught", variants))), True)
        result = Written(json.dumps({"Result": [NONE.ir(), error.type.ir()]}))
        attempt = Expr("Attempt", result, [self.body_of(body, NEVER)], failures)
        handlers = Expr("Match", NEVER, [ir.read(error), *bodies], arms)
        self.emit(Expr("Match", NEVER, [attempt, ir.impossible(), handlers], [(0, [None]), (1, [error])]))

    def caught_by(self, handler: ast.ExceptHandler) -> tuple[type, ...]:
        if handler.type is None:
            return (BaseException,)
        with self.capture() as effects:
            written = self.expression(handler.type).type
        classes = self.classes_in(written)
        # `isinstance` takes `A | B` and tuples of tuples, and a handler does not.
        is_flat = all(isinstance(it, Static) and isinstance(it.value, type) for it in written.inner() or [written])
        if effects or not is_flat or not all(issubclass(cls, BaseException) and type(cls) is type for cls in classes):
            raise Unmodelled("this handler")
        return classes

    def handle(self, handler: Any, failure: Failure, fields: list[Local], end: Target) -> None:
        frame = self.frame
        outer, frame.caught = frame.caught, (failure, [ir.read(field) for field in fields])
        start = len(self.jumps)
        try:
            if handler.name:
                self.assign_name(handler.name, static(Caught(failure)))
            self.run(handler.body)
        finally:
            frame.caught = outer
            # The name is gone, however the handler is left.
            if handler.name and (variable := self.variable(handler.name)):
                for environment in (self.environment, *(jump.environment for jump in self.jumps[start:])):
                    environment.pop(variable, None)
        self.leave(end)
