"""The top layer of the lowerer: it lowers one whole function, as often as it takes to learn its `Facts`."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from . import ir
from .builder import Lower, static
from .calls import is_reflective
from .ir import Local
from .matching import MatchLowerer
from .program import Function, Program
from .sources import parameters_of
from .state import (
    NO_TOKENS,
    TANGLED,
    Binding,
    Building,
    Definition,
    Facts,
    Frame,
    GiveUp,
    Retry,
    Summary,
    Target,
    Token,
    Tokens,
    Unmodelled,
    Value,
    Variable,
    argument_tokens,
)
from .types import NONE, OPAQUE, Type
from .variables import DEEPEST_TYPE

MOST_ATTEMPTS = 200


class FunctionLowerer(MatchLowerer):
    def __init__(self, program: Program, definition: Definition, facts: Facts) -> None:
        super().__init__(program, Frame(definition, ()), facts)
        self.root = self.frame
        self.parameters: list[Local] = []
        # In a constructor, the new object.
        self.building: Building | None = None

    def take_argument(self, position: int, name: str, ty: Type) -> Value:
        """Adds a parameter, and gives its value. An object that can be changed gets a variable of its own."""
        argument = Variable(name, ("argument", position), False, position)
        if ty.reaches_mutable:
            ty = OPAQUE if position in self.facts.shared else self.facts.storage(argument.key, ty)
        self.parameters.append(Local(name, ty, False))
        if not ty.reaches_mutable:
            return static(ty) if ty.is_static else Value(ir.read(self.parameters[-1]), ty)
        top, inner = (frozenset([token]) for token in argument_tokens(position))
        tokens = top if ty.is_mutable else NO_TOKENS, inner if ty.holds_mutable else NO_TOKENS
        self.environment[argument] = Binding(ty, ty, self.parameters[-1], None, *tokens)
        return self.read(argument)

    def lower_body(self, types: Sequence[Type], constructs: type | None, reason: str | None) -> Value:
        """Lowers the function. With a reason, all of it is one unknown."""
        node, _, _, label = self.root.definition
        names = [parameter.arg for parameter in parameters_of(node)]
        values = [self.take_argument(position, *both) for position, both in enumerate(zip(names, types))]
        if reason:
            return self.unknown(reason, f"{label} {constructs} {ast.dump(node)}", values)
        if is_reflective(node) or self.root.scope.is_generator:
            raise GiveUp(
                "a generator" if self.root.scope.is_generator else "a function that runs apart or reads its frame"
            )
        if constructs:
            self.building = Building(constructs, {})
            if values[0].type != NONE:
                self.bind(self.building.attributes.setdefault("args", self.hidden("args")), values[0])
            values[0] = static(self.building)
        for name, value, local in zip(names, values, self.parameters):
            variable = self.variable(name)
            assert variable
            if not value.place:
                variable.locals[local.type] = local
            self.bind(variable, value if value.place else self.decode(value), by_reference=True)
        self.start(self.root)
        return self.result(self.run_frame())

    def result(self, value: Value) -> Value:
        """Gives what the function hands to its caller when it returns the value."""
        if self.building and value.type != NONE:
            raise GiveUp("a constructor that returns a value")
        if self.building:
            attributes = {name: self.load(variable) for name, variable in self.building.attributes.items()}
            return self.make_instance(self.building.made, attributes)
        if value.type.depth > DEEPEST_TYPE:
            raise GiveUp("a result whose type holds itself")
        return self.without_code(value, "a function or an iterator that is returned")

    def leave_function(self, value: Value) -> None:
        self.leave(self.frame.exit, self.result(value) if self.frame is self.root else value)

    def function(self, name: str, lower: Lower) -> tuple[Function, Summary]:
        definition = self.root.definition
        with self.visiting(definition.node):
            arm = self.arm(lower, {})
            body, ty, values = self.land(arm, self.take_jumps(0, lambda to: to is self.root.exit), "Return")
        top, inner = NO_TOKENS.union(*(it.top for it in values)), NO_TOKENS.union(*(it.inner for it in values))

        def for_caller(tokens: Tokens) -> Tokens:
            """Renames the objects that the function has made: the result, and all the others."""
            is_kept = [token for token in tokens if token == TANGLED or isinstance(token.site, int)]
            return frozenset(is_kept) | {Token(None, "top" if it in top else "inner") for it in tokens - set(is_kept)}

        positions = range(len(self.parameters))
        summary = Summary(
            name,
            tuple(local.type for local in self.parameters),
            ty,
            frozenset(self.changes),
            for_caller(top),
            for_caller(inner),
            tuple(for_caller(self.gains.get(at, NO_TOKENS) - set(argument_tokens(at))) for at in positions),
            tuple(dict.fromkeys(jump.to for jump in self.jumps if not isinstance(jump.to, Target))),
            {site: why for site, why in self.facts.shared.items() if isinstance(site, int)},
        )
        changed = {token.site for token in self.changes}
        parameters = [(local, at in changed) for at, local in enumerate(self.parameters) if not local.type.is_static]
        return Function(name, definition.file, definition.file.location(definition.node), parameters, ty, body), summary


def lower_function(
    program: Program, name: str, definition: Definition, types: Sequence[Type], constructs: type | None
) -> tuple[Function, Summary]:
    facts, reason = Facts(), None
    for attempt in range(2 * MOST_ATTEMPTS):
        if attempt == MOST_ATTEMPTS:
            facts, reason = Facts(), "a function whose types do not settle"
        lowerer = FunctionLowerer(program, definition, facts)
        try:
            return lowerer.function(name, lambda: lowerer.lower_body(types, constructs, reason))  # noqa: B023
        except Retry:
            continue
        except (GiveUp, Unmodelled) as problem:
            if definition.file.shown is None or reason:
                break
            facts, reason = Facts(), problem.reason or "this function"
    raise Unmodelled
