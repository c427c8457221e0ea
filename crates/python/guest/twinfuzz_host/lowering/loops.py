"""The layer of the lowerer that iterates. A loop's body is lowered again until what holds at its start settles."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import ir
from .builder import Arm, Lower
from .classes import overrides
from .intrinsics import IntrinsicLowerer
from .ir import Expr, Local
from .state import (
    Binding,
    Environment,
    Lazy,
    Place,
    Problem,
    Step,
    Test,
    Tokens,
    Unreachable,
    Value,
    joined,
)
from .types import BOOL, INT, MAPS, NEVER, NONE, OPAQUE, RANGE, SETS, Collection, Static, Tuple, is_enum, short_name

Body = Callable[[Value], Any]
# A reference with this step is spoilt when its list gets another length, and not when an item is assigned.
LENGTH = Step(-1)


def aged(environment: Environment, serial: int) -> Environment:
    """Stops telling apart the objects that earlier rounds of a loop have made at one place."""

    def old(tokens: Tokens) -> Tokens:
        return frozenset(token._replace(serial=serial) if token.serial > serial else token for token in tokens)

    return {
        variable: it._replace(top=old(it.top), inner=old(it.inner)) if it.top or it.inner else it
        for variable, it in environment.items()
    }


def is_settled(before: Environment, after: Environment) -> bool:
    return len(before) == len(after) and all(
        it is before[key] or it.identity == before[key].identity for key, it in after.items()
    )


class LoopLowerer(IntrinsicLowerer):
    def repeat(self, lower_round: Callable[[Environment], Arm]) -> tuple[Arm, Environment]:
        """Gives the round of a loop, and what holds at the start of each."""
        start, serial, head = len(self.jumps), next(self.serials), self.environment
        while True:
            arm = lower_round(head)
            after = joined([head, None if arm.environment is None else aged(arm.environment, serial)]) or {}
            if is_settled(head, after):
                return arm, after
            head = after
            del self.jumps[start:]

    def loop_for(self, items: Expr, body: Callable[[Expr], Any]) -> None:
        local = Local("item", items.type.inner()[0], True)
        item = replace(ir.read(local), is_natural=items.op == "Range" and items.operands[0].is_natural)
        arm, self.environment = self.repeat(lambda head: self.arm(lambda: body(item), head))
        self.emit(Expr("For", NONE, [items, self.body_of(arm, NONE)], local))

    def loop_while(self, condition: Callable[[], Test], body: Lower) -> None:
        tests: list[tuple[list[Expr], Test]] = []

        def lower_round(head: Environment) -> Arm:
            self.environment = dict(head)
            with self.capture() as statements:
                try:
                    test = condition()
                except Unreachable:
                    test = Test(ir.impossible(), None, None)
            tests.append((statements, test))
            return self.arm(body, test.if_true)

        arm, _ = self.repeat(lower_round)
        statements, test = tests[-1]
        effects = [*statements, *([] if test.expr.is_pure else [test.expr])]
        if test.if_true is None:
            self.statements += effects
        elif test.if_false is None:
            endless = self.body_of(arm._replace(statements=effects + arm.statements), NONE)
            self.emit(Expr("While", NONE, [ir.literal(True), endless]))
        else:
            self.emit(Expr("While", NONE, [ir.block(statements, test.expr), self.body_of(arm, NONE)]))
        if test.if_false is None:
            raise Unreachable
        self.environment = test.if_false

    def iterate(self, value: Value, body: Body) -> None:
        """Lowers `body` for each item that iterating over the value gives."""
        self.cases(value, lambda it: self.iterate_one(it, body))

    def iterate_one(self, value: Value, body: Body) -> None:
        ty = value.type
        if isinstance(ty, Lazy):
            self.spend(ty)
            ty.each(body)
        elif isinstance(ty, Static) and is_enum(ty.value) and not overrides(type(ty.value), "__iter__"):
            self.iterate(self.make_collection(tuple, [self.constant(member) for member in ty.value]), body)
        elif ty == NONE or (ty.cls and overrides(ty.cls, "__iter__")):
            self.iterate(self.iterable(value), body)
        elif isinstance(ty, Collection) and ty.cls in MAPS:
            self.iterate_items(value, lambda entry: body(self.part(entry, Step(0))))
        elif ty.cls not in SETS and (
            isinstance(ty, (Collection, Tuple)) or (ty.cls and issubclass(ty.cls, tuple)) or ty.cls is str
        ):
            self.iterate_items(self.collection(value), body)
        else:
            self.iterate_unknown(value, body)

    def iterate_unknown(self, value: Value, body: Body) -> None:
        reason = "the order of a set" if value.type.cls in SETS else f"a loop over `{short_name(value.type)}`"
        iterator = self.unknown(reason, "iter", [value], in_model=value.type == OPAQUE)
        steps: list[Value] = []

        def advance() -> Test:
            steps.append(self.unknown(reason, "next", [iterator], Tuple((BOOL, OPAQUE)), in_model=True))
            return self.test(self.part(steps[-1], Step(0)).expr)

        self.loop_while(advance, lambda: body(self.part(steps[-1], Step(1))))

    def iterate_items(self, collection: Value, body: Body) -> None:
        """Iterates over a collection as it is stored."""
        if collection.type.inner()[0] == NEVER:
            return
        held = self.hidden("items")
        if collection.place and self.facts.by_reference and held.key not in self.facts.copied:
            self.bind(held, collection)
            self.iterate_in_place(held, body)
            return
        self.bind(held, collection._replace(place=None))
        items = self.read(held)._replace(place=None)

        def lower_round(item: Expr) -> None:
            body(self.part(items, Step(0, item), item))
            # This fails if the body has changed the collection.
            self.read(held)

        self.loop_for(items.expr, lower_round)

    def iterate_in_place(self, held: Any, body: Body) -> None:
        """Iterates by index over a collection that the body may change."""
        collection, guard = self.read(held), self.hidden("length")
        place = collection.place
        assert place

        def length() -> Expr:
            return ir.apply("Length", INT, self.read(held).expr)

        def lower_round(index: Expr) -> None:
            body(self.part(self.read(held), Step(0, index)))
            if self.environment[guard].problem:
                if collection.type.cls is not list:
                    problem = Problem(
                        "escaped", collection.top, reason="a collection that changes in a loop over it", at=self.at
                    )
                    self.resolve(problem, held)
                self.resolve(Problem("moved"), guard)

        if guard.key not in self.facts.copied:
            self.environment[guard] = Binding(NONE, NONE, place=Place(place.root, (*place.steps, LENGTH)))
            self.loop_for(ir.apply("Range", RANGE, ir.literal(0), length()), lower_round)
            return
        position = Local("position", INT, True)

        def lower_step() -> None:
            index = self.temporary(ir.read(position))
            self.emit(ir.assign(position, ir.apply("Add", INT, index, ir.literal(1))))
            body(self.part(self.read(held), Step(0, index)))

        self.emit(ir.assign(position, ir.literal(0)))
        self.loop_while(lambda: self.test(ir.apply("Less", BOOL, ir.read(position), length())), lower_step)
