"""The lowest layer of the lowerer: it emits statements, joins the paths of branches, and converts between types."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn, TypeVar

from . import ir
from .ir import Expr, Failure, Local, Location
from .state import (
    NO_TOKENS,
    Environment,
    Facts,
    Frame,
    Jump,
    Step,
    Target,
    Test,
    Token,
    Tokens,
    Unmodelled,
    Unreachable,
    Value,
    gathered,
    joined,
)
from .types import (
    BYTE,
    INT,
    LETTER,
    NEVER,
    NONE,
    STR,
    Case,
    Collection,
    Deferred,
    Encoded,
    Instance,
    Tuple,
    Type,
    Union,
    join_all,
    members_of,
    merged,
)

Result = TypeVar("Result")
Lower = Callable[[], Any]
NOTHING = Value(ir.unit(), NONE)


class Arm(NamedTuple):
    """One path of a branch. It has no value if no path reaches its end."""

    statements: list[Expr]
    value: Value | None
    environment: Environment | None


def refuse() -> NoReturn:
    """Says, inside an expression, that the code is not modelled."""
    raise Unmodelled


def plain(expr: Expr) -> Value:
    """Makes a value that cannot be changed."""
    return Value(expr, expr.type)


def static(ty: Type) -> Value:
    return Value(ir.unit(ty), ty)


def literal(value: object) -> Value:
    return plain(ir.literal(value))


class Builder:
    def __init__(self, frame: Frame, facts: Facts) -> None:
        self.frame, self.facts = frame, facts
        self.statements: list[Expr] = []
        self.environment: Environment = {}
        # The jumps and failures whose targets are still open.
        self.jumps: list[Jump] = []
        self.serials = itertools.count(1)
        # The node that is being lowered. The location and the site are those of the user's code, also inside a model.
        self.node: ast.AST = frame.definition.node
        self.at: Location | None = None
        self.site: object = ()

    def constant(self, value: object, label: str = "", name: str = "") -> Value:
        raise NotImplementedError

    def emit(self, statement: Expr) -> None:
        self.statements.append(statement.located(self.at))
        if statement.type == NEVER:
            raise Unreachable

    def temporary(self, expr: Expr, ty: Type | None = None) -> Expr:
        """Evaluates an expression now, and gives what reads its value."""
        ty = ty or expr.type
        if ty.is_static or ty == NEVER:
            self.emit(expr)
            return ir.unit(ty)
        local = Local("value", ty, True)
        self.emit(ir.assign(local, expr.located(self.at)))
        return replace(ir.read(local), known=expr.known, is_natural=expr.is_natural)

    def atom(self, value: Value) -> Value:
        """Makes a value cheap to use twice."""
        return value if value.expr.is_atom else value._replace(expr=self.temporary(value.expr, value.type))

    @contextmanager
    def capture(self, statements: list[Expr] | None = None) -> Iterator[list[Expr]]:
        """Diverts what is emitted into a list."""
        outer, self.statements = self.statements, [] if statements is None else statements
        try:
            yield self.statements
        finally:
            self.statements = outer

    @contextmanager
    def visiting(self, node: ast.AST, frame: Frame | None = None) -> Iterator[None]:
        outer = self.node, self.frame, self.at, self.site
        self.node, self.frame = node, frame or self.frame
        if not self.frame.is_model:
            self.at, self.site = self.frame.definition.file.location(node), (self.frame.site, id(node))
        try:
            yield
        finally:
            self.node, self.frame, self.at, self.site = outer

    def mark(self, node: ast.AST) -> None:
        """Shows that the code is reached, whatever little it is lowered to."""
        file = self.frame.definition.file
        if at := file.location(node):
            if isinstance(node, ast.stmt) and (hasattr(node, "body") or hasattr(node, "cases")):
                # The head of a compound statement is a piece of code by itself.
                head = getattr(node, "test", None) or getattr(node, "iter", None) or getattr(node, "subject", None)
                at = at._replace(end=file.source.span(head)[1] if head else at.start + 1)
            self.emit(Expr("Mark", NONE, at=at))

    def recover(self, lower: Callable[[], Result], fallback: Callable[[str], Result]) -> Result:
        """Runs `lower`. If that meets what is not modelled, undoes it and runs `fallback` with the reason."""
        environment, statements, jumps = dict(self.environment), len(self.statements), len(self.jumps)
        try:
            return lower()
        except Unmodelled as problem:
            reason = problem.reason
        self.environment = environment
        del self.statements[statements:], self.jumps[jumps:]
        return fallback(reason)

    def arm(self, lower: Lower, environment: Environment | None) -> Arm:
        """Lowers one path. What gives no value has the value `None`."""
        if environment is None:
            return Arm([], None, None)
        self.environment = dict(environment)
        with self.capture() as statements:
            try:
                return Arm(statements, lower() or NOTHING, self.environment)
            except Unreachable:
                return Arm(statements, None, None)

    def follow(self, arm: Arm) -> Value:
        """Goes on with the only path that there is."""
        self.statements += arm.statements
        if arm.value is None or arm.environment is None:
            raise Unreachable
        self.environment = arm.environment
        return arm.value

    def body_of(self, arm: Arm, ty: Type) -> Expr:
        if arm.value is None:
            return ir.dead_end(arm.statements)
        if ty.is_static:
            return ir.block(arm.statements)
        with self.capture(arm.statements):
            return ir.block(arm.statements, self.convert(arm.value, ty))

    def merge(self, arms: Sequence[Arm], build: Callable[[list[Expr], Type], Expr]) -> Value:
        """Joins the arms, whose bodies `build` puts into one expression."""
        values = [arm.value for arm in arms if arm.value]
        self.environment = joined(arm.environment for arm in arms) or {}
        if len(values) == 1 and values[0].place:
            self.emit(build([self.body_of(arm, NONE) for arm in arms], NONE))
            return values[0]
        ty = join_all(value.type for value in values)
        return self.result_of(build([self.body_of(arm, ty) for arm in arms], ty), ty, values)

    def result_of(self, expr: Expr, ty: Type, values: Sequence[Value]) -> Value:
        """Gives the value of an expression that chooses one of `values`."""
        expr = replace(expr, is_natural=all(value.expr.is_natural for value in values))
        if not expr.is_pure or ty == NEVER:
            expr = self.temporary(expr, ty)
        top, inner = NO_TOKENS.union(*(it.top for it in values)), NO_TOKENS.union(*(it.inner for it in values))
        return Value(ir.unit(ty) if ty.is_static else expr, ty, None, top, inner)

    def test(self, expr: Expr) -> Test:
        can_be = [expr.kind != "Literal" or expr.detail is outcome for outcome in (True, False)]
        return Test(expr, *(dict(self.environment) if it else None for it in can_be))  # type: ignore[arg-type]

    def fork(self, test: Test | Expr, then: Lower, otherwise: Lower = lambda: None, is_flat: bool = True) -> Value:
        """Lowers an `if`. With `is_flat`, an arm whose other one never ends comes after it instead."""
        test = test if isinstance(test, Test) else self.test(test)
        condition = test.expr
        arms = [self.arm(then, test.if_true), self.arm(otherwise, test.if_false)]
        if test.if_true is None or test.if_false is None:
            self.statements += [] if condition.is_pure else [condition]
            return self.follow(arms[test.if_true is None])
        live = [arm for arm in arms if arm.value]
        if is_flat and len(live) == 1:
            condition, dead = (ir.negation(condition), arms[1]) if arms[0].value else (condition, arms[0])
            self.emit(ir.choice(condition, ir.dead_end(dead.statements), ir.unit(), NONE))
            return self.follow(live[0])
        return self.merge(arms, lambda bodies, ty: ir.choice(condition, bodies[0], bodies[1], ty))

    def leave(self, target: Target, value: Value = NOTHING) -> None:
        pending: list[Expr] = []
        self.jumps.append(Jump(target, dict(self.environment), value, pending))
        self.emit(Expr("Block", NEVER, pending))

    def take_jumps(self, start: int, wanted: Callable[[Any], bool]) -> list[Jump]:
        later = self.jumps[start:]
        self.jumps[start:] = [jump for jump in later if not wanted(jump.to)]
        return [jump for jump in later if wanted(jump.to)]

    def land(self, arm: Arm, jumps: list[Jump], kind: str) -> tuple[Expr, Type, list[Value]]:
        """Completes the exits or returns that leave an arm. Gives its body, its type and its possible values."""
        values = [it.value for it in (*jumps, arm) if it.value]  # type: ignore[attr-defined]
        ty = join_all(value.type for value in values)
        for jump in jumps:
            with self.capture(jump.pending) as pending:
                pending.append(Expr(kind, NEVER, [self.convert(jump.value or NOTHING, ty)], jump.to))
        return self.body_of(arm, ty), ty, values

    def labeled(self, target: Target, lower: Lower) -> Value:
        start = len(self.jumps)
        arm = self.arm(lower, self.environment)
        exits = self.take_jumps(start, lambda to: to is target)
        if not exits:
            return self.follow(arm)
        body, ty, values = self.land(arm, exits, "Exit")
        self.environment = joined([arm.environment, *(jump.environment for jump in exits)]) or {}
        return self.result_of(Expr("Labeled", ty, [body], target), ty, values)

    def may_fail(self, failure: Failure | None) -> None:
        frame: Frame | None = self.frame
        while failure and issubclass(failure.cls, StopIteration) and frame:
            if frame.consumer or isinstance(frame.definition.node, ast.GeneratorExp):
                raise Unmodelled("a `StopIteration` inside a generator")
            frame = frame.caller
        self.jumps.append(Jump(failure, dict(self.environment)))

    def fail(self, failure: Failure, fields: Sequence[Expr] = ()) -> NoReturn:
        self.may_fail(failure)
        self.statements.append(Expr("Raise", NEVER, fields, failure, self.at))
        raise Unreachable

    def fail_with(self, cls: type) -> NoReturn:
        """Raises an exception as the interpreter does, which no `raise` statement has made."""
        self.fail(Failure(cls, cls in (TypeError, AttributeError)))

    def new_tokens(self, detail: object = None) -> Tokens:
        return frozenset([Token(self.site, (id(self.node), detail), next(self.serials))])

    def made(self, expr: Expr, inner: Tokens = NO_TOKENS) -> Value:
        """Gives a new object that holds `inner`."""
        top = self.new_tokens() if expr.type.is_mutable else NO_TOKENS
        return Value(expr, expr.type, None, top, inner if expr.type.holds_mutable else NO_TOKENS)

    def make(self, ty: Type, parts: Sequence[Value]) -> Value:
        """Makes a tuple, an instance or a collection."""
        if any(isinstance(inner, Deferred) for inner in ty.walk()):
            raise Unmodelled("a function or an iterator inside a container")
        types = [ty.item] * len(parts) if isinstance(ty, Collection) else ty.inner()
        expr = Expr("Make", ty, [self.convert(part, wanted) for part, wanted in zip(parts, types)])
        return self.made(expr, gathered(part.tokens for part in parts))

    def make_tuple(self, parts: Sequence[Value]) -> Value:
        return self.make(Tuple(tuple(part.type for part in parts)), parts)

    def make_collection(self, cls: type, items: Sequence[Value]) -> Value:
        return self.make(Collection(cls, join_all(item.type for item in items)), items)

    def stored_part(self, whole: Value, step: Step, expr: Expr | None = None) -> Value:
        """Gives a part as it is stored. `expr` reads it, if the caller has it at hand."""
        ty = whole.type.inner()[step.position]
        if expr is None and step.is_member:
            members, build = self.variants_of(whole)
            bodies = [it.expr if it.type == ty else ir.impossible() for it in members]
            expr = ir.unit(ty) if ty.is_static else build(bodies, ty)
        elif expr is None:
            expr = ir.apply("Index", ty, whole.expr, step.item) if step.item else ir.part(whole.expr, step.position, ty)
        if not ty.reaches_mutable:
            return Value(expr, ty)
        top = whole.top if step.is_member else whole.inner
        place = whole.place and whole.place._replace(steps=(*whole.place.steps, step))
        return Value(
            expr, ty, place, top if ty.is_mutable else NO_TOKENS, whole.inner if ty.holds_mutable else NO_TOKENS
        )

    def part(self, whole: Value, step: Step, expr: Expr | None = None) -> Value:
        return self.decode(self.stored_part(whole, step, expr))

    def parts(self, whole: Value) -> list[Value]:
        """Gives the parts of a tuple or an instance."""
        whole = whole if whole.expr.kind == "Make" else self.atom(whole)
        return [self.part(whole, Step(position)) for position in range(len(whole.type.inner()))]

    def decode(self, value: Value) -> Value:
        ty = value.type
        if ty == NEVER:
            self.emit(ir.impossible())
        if ty == BYTE:
            return plain(replace(ir.apply("Cast", INT, value.expr), is_natural=True))
        if not isinstance(ty, Encoded):
            return value
        arms = [(index, [Local("content", it, True) for it in case.fields]) for index, case in enumerate(ty.cases)]
        bodies = []
        for case, (_, bindings) in zip(ty.cases, arms):
            with self.capture() as statements:
                bodies.append(ir.block(statements, self.convert(self.case_value(case, bindings), ty.decoded)))
        expr = Expr("Match", ty.decoded, [value.expr, *bodies], arms)
        return self.result_of(expr, ty.decoded, [value])

    def case_value(self, case: Case, bindings: list[Local]) -> Value:
        fields = [plain(ir.read(local)) for local in bindings]
        if not fields and not isinstance(case.type, Instance):
            return self.constant(case.constant)
        if case.is_payload:
            return fields[0]
        return self.make(case.type, fields)

    def variants_of(self, value: Value) -> tuple[list[Value], Callable[[list[Expr], Type], Expr]]:
        """Gives a union's value as each of its members, and what makes the `Match` of a body for each."""
        union = value.type
        assert isinstance(union, Union)
        content = union.content
        others = members_of(content or union)
        bound = {member: Local("content", member, True) for member in others}
        whole = Local("content", content, True) if isinstance(content, Union) else None

        def build(bodies: list[Expr], ty: Type) -> Expr:
            body_of = dict(zip(union.members, bodies))
            if content and not whole:
                return Expr(
                    "Match", ty, [value.expr, body_of[NONE], body_of[content]], [(0, []), (1, [bound[content]])]
                )
            arms = [(index, [] if member.is_static else [bound[member]]) for index, member in enumerate(others)]
            inner = Expr(
                "Match", ty, [ir.read(whole) if whole else value.expr, *map(body_of.__getitem__, others)], arms
            )
            return Expr("Match", ty, [value.expr, body_of[NONE], inner], [(0, []), (1, [whole])]) if whole else inner

        members = [
            self.stored_part(value, Step(position, None, True), ir.unit(it) if it.is_static else ir.read(bound[it]))
            for position, it in enumerate(union.members)
        ]
        return members, build

    def cases(self, value: Value, lower: Callable[[Value], Any]) -> Value:
        """Lowers code once for each type that the value can have."""
        if not isinstance(value.type, Union):
            result: Value = lower(value) or NOTHING
            return result
        members, build = self.variants_of(value)
        before = self.environment
        return self.merge([self.arm(lambda it=member: lower(it), before) for member in members], build)  # type: ignore[misc]

    def all_cases(self, values: Sequence[Value], lower: Callable[..., Any], done: Sequence[Value] = ()) -> Value:
        if not values:
            result: Value = lower(*done) or NOTHING
            return result
        return self.cases(values[0], lambda first: self.all_cases(values[1:], lower, [*done, first]))

    def narrowed(self, value: Value, view: Type) -> Value:
        """Gives a union's value as the members that it is known to be among."""
        if value.type == view or not isinstance(value.type, Union):
            return value
        if view in value.type.members:
            return self.stored_part(value, Step(value.type.members.index(view), None, True))
        return value if view.reaches_mutable and value.place else self.converted(value, view)

    def converted(self, value: Value, ty: Type) -> Value:
        return value if value.type == ty else value._replace(expr=self.convert(value, ty), type=ty, place=None)

    def convert(self, value: Value, ty: Type) -> Expr:
        """Gives the same value in a wider type. A member of a union that has no place there must be impossible."""
        source = value.type
        if source == ty or source == NEVER:
            return value.expr
        if isinstance(source, Encoded) or source == BYTE:
            return self.convert(self.decode(value), ty)
        if isinstance(source, Union):
            members, build = self.variants_of(value)
            bodies = []
            for member in members:
                with self.capture() as statements:
                    bodies.append(ir.block(statements, self.convert(member, ty)))
            return self.result_of(build(bodies, ty), ty, [value]).expr
        if isinstance(ty, Union):
            return self.as_member(value, ty)
        if (source, ty) in ((LETTER, STR), (INT, BYTE)):
            return Expr("Make", STR, [value.expr]) if ty == STR else ir.apply("Cast", BYTE, value.expr)
        if merged(source, ty) != ty:
            return ir.impossible()
        if not isinstance(source, Collection):
            return self.make(ty, self.parts(value)).expr
        assert isinstance(ty, Collection)
        return self.mapped(value, lambda item: plain(self.convert(item, ty.item)), ty).expr

    def as_member(self, value: Value, union: Union) -> Expr:
        if union.content and value.type == NONE:
            return Expr("Variant", union, [], 0)
        if union.content:
            return Expr("Variant", union, [self.convert(value, union.content)], 1)
        for index, member in enumerate(union.members):
            if merged(member, value.type) == member:
                return Expr("Variant", union, [] if member.is_static else [self.convert(value, member)], index)
        return ir.impossible()

    def mapped(self, items: Value, change: Callable[[Value], Value], ty: Collection | None = None) -> Value:
        """Converts each item of a collection."""
        source = items.type
        assert isinstance(source, Collection)
        if source.item == NEVER:
            return plain(Expr("Make", ty or source))
        if ty and items.expr.kind == "Make":
            return plain(Expr("Make", ty, [change(Value(it, source.item)).expr for it in items.expr.operands]))
        item = Local("item", source.item, True)
        with self.capture() as body:
            changed = change(plain(ir.read(item)))
        ty = ty or replace(source, item=changed.type)
        result = Local("converted", ty, True)
        body.append(ir.assign(result, ir.apply("Concat", ty, ir.read(result), Expr("Make", ty, [changed.expr]))))
        self.emit(ir.assign(result, Expr("Make", ty)))
        self.emit(Expr("For", NONE, [items.expr, ir.block(body)], item))
        return plain(ir.read(result))
