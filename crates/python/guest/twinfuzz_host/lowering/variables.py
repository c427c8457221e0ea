"""The layer of the lowerer that binds and reads variables, and follows which of them share an object.

`state.py` explains how.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NoReturn

from . import ir
from .builder import Builder, static
from .ir import Expr, Local
from .state import (
    NO_TOKENS,
    TANGLED,
    Binding,
    Facts,
    Frame,
    GiveUp,
    Place,
    Problem,
    Retry,
    Step,
    Token,
    Tokens,
    Unmodelled,
    Value,
    Variable,
    argument_tokens,
    gathered,
)
from .types import (
    BYTE,
    INT,
    NONE,
    RANGE,
    UNBOUND,
    Collection,
    Deferred,
    Type,
    Union,
    join,
    members_of,
    merged,
    union_of,
)

# A type that is nested deeper is taken to grow without end.
DEEPEST_TYPE = 12
SHARING = "an object that is changed while two names share it"


def path_of(steps: Iterable[Step]) -> list[int]:
    return [step.position for step in steps if not step.is_member]


class VariableLowerer(Builder):
    def __init__(self, frame: Frame, facts: Facts) -> None:
        super().__init__(frame, facts)
        # For the function's summary: what it changes of its arguments, and what each comes to hold.
        self.changes: set[Token] = set()
        self.gains: dict[int, Tokens] = {}

    def variable(self, name: str, frame: Frame | None = None) -> Variable | None:
        """Finds the variable that a name means, unless that is a global or in a loaded function's closure."""
        frame = frame or self.frame
        if name not in frame.scope.bindings:
            return self.variable(name, frame.parent) if frame.parent and name not in frame.scope.globals else None
        return frame.variables.setdefault(name, Variable(name, (frame.site, name), frame.is_model))

    def hidden(self, name: str, role: object = None) -> Variable:
        """Makes a variable that the source lacks."""
        return Variable(name, (self.frame.site, id(self.node), name, role), True)

    def hold(self, value: Value, role: object = None) -> Variable:
        """Keeps a value, as a reference if it can, while other code runs."""
        variable = self.hidden("value", role)
        self.bind(variable, value, by_reference=True)
        return variable

    def with_place(self, value: Value) -> Value:
        return value if value.place else self.read(self.hold(value, "changed"))

    def in_order(self, operands: Sequence[Callable[[], Value]]) -> list[Value]:
        """Evaluates operands, so that none of them is spoilt by what the later ones do."""
        values, ends, held = [], [], {}
        for position, operand in enumerate(operands):
            values.append(operand())
            if values[-1].tokens and position + 1 < len(operands):
                held[position] = self.hold(values[-1], position)
            ends.append(len(self.statements))
        for position in reversed(range(len(values))):
            value, later = values[position], self.statements[ends[position] :]
            read = value.expr.reads() if later and position not in held else set()
            if read and any(read & statement.writes() for statement in later):
                with self.capture() as saving:
                    values[position] = value._replace(expr=self.temporary(value.expr, value.type))
                self.statements[ends[position] : ends[position]] = saving
        return [self.read(held[position]) if position in held else value for position, value in enumerate(values)]

    def bind(self, variable: Variable, value: Value, by_reference: bool = False) -> None:
        place, old = value.place, self.environment.get(variable)
        if place and old and not old.problem and place.identity == (old.place or Place(variable)).identity:
            return
        self.move_references(variable, [], is_strict=False)
        wants_reference = (by_reference or self.facts.by_reference) and variable.key not in self.facts.copied
        if place and wants_reference and place.root is not variable:
            steps = tuple(self.pinned(variable, position, step) for position, step in enumerate(place.steps))
            self.environment[variable] = Binding(value.type, value.type, place=Place(place.root, steps))
            return
        ty = self.facts.storage(variable.key, value.type)
        view, local, known = ty, None, None
        if isinstance(ty, Union):
            view = union_of(it for it in ty.members if any(merged(it, given) for given in members_of(value.type)))
        if not ty.is_static:
            local = variable.locals.setdefault(ty, Local(variable.name, ty, variable.is_temporary))
            expr = self.convert(value, ty)
            if expr.op == "Range" and ty == RANGE:
                # A loop over it, or a test whether it holds a number, then needs no list.
                ends = [it if it.kind == "Literal" else self.temporary(it) for it in expr.operands]
                expr = known = replace(expr, operands=ends)
            elif variable.is_temporary and expr.kind in ("Literal", "Constant") and not ty.reaches_mutable:
                known = expr
            if expr.kind != "Local" or expr.detail is not local:
                self.emit(ir.assign(local, expr))
        self.environment[variable] = Binding(
            ty, view, local, None, value.top, value.inner, known, value.expr.is_natural
        )

    def note_departure(self, variable: Variable, old: Binding) -> None:
        """Renames the object that a variable no longer is, everywhere. No value may be in use meanwhile.

        Where paths join, the variable's object on one path is then not taken for what a list got from it on another.
        """
        new = self.environment[variable]
        left = {it for it in old.top - new.top - new.inner - {TANGLED} if not isinstance(it.site, int)}

        def renamed(tokens: Tokens) -> Tokens:
            return frozenset(it._replace(detail=("left", variable.key)) if it in left else it for it in tokens)

        for other, binding in self.environment.items():
            if left & (binding.top | binding.inner):
                self.environment[other] = binding._replace(top=renamed(binding.top), inner=renamed(binding.inner))

    def pinned(self, variable: Variable, position: int, step: Step) -> Step:
        """Saves the index of a reference's step, whose expression may come to mean another."""
        if not step.item or step.item.kind == "Literal":
            return step
        local = variable.indices.setdefault(position, Local(f"{variable.name}_index", INT, True))
        self.emit(ir.assign(local, step.item))
        return step._replace(item=ir.read(local))

    def read(self, variable: Variable) -> Value:
        """Gives what a variable holds. That may be `UNBOUND`, or still encoded."""
        binding = self.environment.get(variable)
        if binding is None:
            self.learn(self.facts.optional, variable.key, f"`{variable.name}`, which may have no value")
        if binding.problem:
            self.resolve(binding.problem, variable)
        if binding.view.is_static:
            return static(binding.view)
        if not binding.place:
            return self.narrowed(self.stored(variable), binding.view)
        if binding.place.root not in self.environment:
            self.resolve(Problem("moved"), variable)
        value = self.stored(binding.place.root)
        for step in binding.place.steps:
            value = self.stored_part(value, step)
        return self.narrowed(value, binding.view)

    def stored(self, variable: Variable) -> Value:
        binding = self.environment[variable]
        if binding.problem:
            self.resolve(binding.problem, variable)
        assert binding.local
        expr = binding.literal or replace(ir.read(binding.local), is_natural=binding.is_natural and binding.type == INT)
        place = Place(variable) if binding.type.reaches_mutable else None
        return Value(expr, binding.type, place, binding.top, binding.inner)

    def start(self, frame: Frame) -> None:
        """Marks the variables of a new frame that may be read before they have a value."""
        for name in frame.scope.bindings:
            variable = self.variable(name, frame)
            if variable and variable.key in self.facts.optional and variable not in self.environment:
                self.bind(variable, static(UNBOUND))

    def learn(self, facts: set[object], key: object, reason: str) -> NoReturn:
        if key in facts:
            self.give_up(reason)
        facts.add(key)
        raise Retry

    def give_up(self, reason: str) -> NoReturn:
        raise Unmodelled if self.frame.is_model else GiveUp(reason)

    def resolve(self, problem: Problem, variable: Variable) -> NoReturn:
        """Learns how to lower the function so that the variable can be read."""
        if problem.kind == "moved":
            self.learn(self.facts.copied, variable.key, SHARING)
        if problem.kind == "mixed":
            self.widen_variable(variable, problem.types)
        if problem.kind == "stale" and not self.facts.by_reference:
            self.facts.by_reference = True
            raise Retry
        sites = {token.site for token in problem.tokens - {TANGLED}} - self.facts.shared.keys()
        if not sites:
            self.give_up(problem.reason)
        self.facts.shared.update(dict.fromkeys(sites, (problem.reason, problem.at)))
        raise Retry

    def widen_variable(self, variable: Variable, types: frozenset[Type]) -> NoReturn:
        is_storable = all(
            ty.depth <= DEEPEST_TYPE and not any(isinstance(inner, Deferred) for inner in ty.walk()) for ty in types
        )
        if not is_storable or not self.facts.widen(variable.key, sorted(types, key=str)):
            self.give_up(f"the many types of `{variable.name}`")
        raise Retry

    def widen(self, place: Place, ty: Type) -> NoReturn:
        """Learns that the place must be able to hold this type."""

        def widened(whole: Type, steps: Sequence[Step]) -> Type:
            if not steps:
                return join(whole, ty)
            inner = list(whole.inner())
            inner[steps[0].position] = widened(inner[steps[0].position], steps[1:])
            return whole.with_inner(inner)

        whole = self.environment[place.root].type
        self.widen_variable(place.root, frozenset([whole, widened(whole, place.steps)]))

    def place_expr(self, place: Place) -> Expr:
        binding = self.environment[place.root]
        ty, steps = binding.type, []
        for step in place.steps:
            inner = ty.inner()[step.position]
            if isinstance(ty, Union):
                content = ty.content or ty
                steps += [{"Payload": [1, 0]}] if ty.content else []
                steps += [{"Payload": [content.members.index(inner), 0]}] if isinstance(content, Union) else []
            else:
                steps.append({} if isinstance(ty, Collection) else {"Part": step.position})  # type: ignore[dict-item]
            ty = inner
        return Expr("Place", ty, [step.item for step in place.steps if step.item], (binding.local, steps))

    def move_references(self, root: Variable, path: list[int], is_strict: bool) -> None:
        """Spoils the references that go through a path. With `is_strict`, those that end there stay."""
        for variable, binding in self.environment.items():
            if binding.place and binding.place.root is root and not binding.problem:
                own = path_of(binding.place.steps)
                if own[: len(path)] == path and len(own) >= len(path) + is_strict:
                    self.environment[variable] = binding._replace(problem=Problem("moved"))

    def spoil(self, kind: str, tokens: Tokens, reason: str, spared: Variable | None = None) -> None:
        """Marks the variables whose copies of these objects no longer count."""
        tokens -= {TANGLED}
        for variable, binding in self.environment.items() if tokens else ():
            common = tokens & (binding.top | binding.inner)
            if common and variable is not spared and not binding.problem:
                problem = Problem(kind, common, reason=reason, at=self.at)
                if variable.argument is not None:
                    self.resolve(problem, variable)
                self.environment[variable] = binding._replace(problem=problem)

    def note_change(self, value: Value, slot: Step | None = None, is_deep: bool = False) -> None:
        """Notes that an object is changed through its place: one slot of it, or any, or also what it holds."""
        place = value.place
        assert place
        path = path_of(place.steps)
        tokens = value.tokens if is_deep else value.top
        if (path or is_deep) and TANGLED in tokens:
            self.resolve(Problem("escaped", tokens, reason=SHARING, at=self.at), place.root)
        self.spoil("stale", tokens, SHARING, place.root)
        self.move_references(place.root, [*path, slot.position] if slot else path, is_strict=not slot)
        if place.root.argument is not None:
            top, inner = argument_tokens(place.root.argument)
            self.changes.update([inner] if path else [top, inner] if is_deep else [top])

    def note_gain(self, place: Place, tokens: Tokens, replaces_all: bool = False) -> None:
        """Notes that the object at a place has come to hold these."""
        binding = self.environment[place.root]
        kept = NO_TOKENS if replaces_all and not path_of(place.steps) else binding.inner
        if place.root.argument is not None:
            self.gains[place.root.argument] = self.gains.get(place.root.argument, NO_TOKENS) | gathered([kept, tokens])
            kept |= {argument_tokens(place.root.argument)[1]} - tokens if binding.type.holds_mutable else set()
        self.environment[place.root] = binding._replace(inner=gathered([kept, tokens]))

    def store(self, whole: Value, step: Step, value: Value, *further: Step) -> None:
        """Assigns to an item or an attribute, or with `further` steps to a part of the tuple there."""
        whole = self.with_place(whole)
        assert whole.place
        place = whole.place._replace(steps=(*whole.place.steps, step, *further))
        ty = self.place_expr(place).type
        if value.place and value.place.identity == place.identity:
            return
        self.make(Collection(tuple, value.type), [])
        if (ty, value.type) != (BYTE, INT) and join(ty, value.type) != ty:
            self.widen(place, value.type)
        expr = self.convert(value, ty)
        self.note_change(whole, step)
        self.emit(Expr("Assign", NONE, [expr, self.place_expr(place)]))
        self.note_gain(place, value.tokens)

    def refill(self, whole: Value, expr: Expr, gained: Tokens, replaces_all: bool = False) -> None:
        """Gives a collection other items."""
        assert whole.place
        self.note_change(whole)
        self.emit(Expr("Assign", NONE, [expr, self.place_expr(whole.place)]))
        self.note_gain(whole.place, gained, replaces_all)
