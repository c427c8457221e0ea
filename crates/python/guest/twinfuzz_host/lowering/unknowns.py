"""The layer of the lowerer that makes `Unknown`s, each as small as it can be.

An unknown's code and arguments must determine what it does. So the code has the types of its operands, as Python tells
them apart, and the syntax tree of any code that it stands for.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any, NoReturn

from ..errors import printable
from ..syntax.nodes import DEFINITIONS
from . import ir
from .builder import Lower
from .ir import Expr, Location
from .sources import FUNCTIONS, bound_names, mentioned_names, own_nodes, scope_of
from .state import Caught, Closure, Frame, GiveUp, Lazy, Step, Unmodelled, Value, Variable
from .types import BOOL, INT, NEVER, OPAQUE, UNBOUND, Deferred, Tuple, Type, members_of
from .variables import VariableLowerer

# How a statement that is not modelled can end, other than by going on.
JUMPS = (ast.Return, ast.Break, ast.Continue)


def jumps_out(node: ast.AST, kind: type) -> bool:
    """Whether a statement holds a jump of this kind that leaves it."""
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return False
    is_loop = isinstance(node, (ast.For, ast.AsyncFor, ast.While)) and kind is not ast.Return
    children = getattr(node, "orelse", []) if is_loop else ast.iter_child_nodes(node)
    return isinstance(node, kind) or any(jumps_out(child, kind) for child in children)


class UnknownLowerer(VariableLowerer):
    # Whether the unknown that is being made is a built-in that keeps no closure or generator that it gets.
    is_brief = False

    def leave_function(self, value: Value) -> None:
        self.leave(self.frame.exit, value)

    def unknown(
        self,
        reason: str,
        code: str,
        operands: Sequence[Value],
        ty: Type = OPAQUE,
        is_pure: bool = False,
        in_model: bool = False,
        at: Location | None = None,
    ) -> Value:
        """Emits an unknown. Inside a model, the whole call becomes one instead, unless `in_model` is set."""
        if self.frame.is_model and not in_model:
            raise Unmodelled
        operands = [self.without_code(operand, reason) for operand in operands]
        arguments = [operand.expr for operand in operands if not operand.type.is_static]
        for operand in () if is_pure else operands:
            self.spoil("escaped", operand.tokens, reason)
        code = f"{code}({'; '.join(str(operand.type) for operand in operands)})"
        if not is_pure:
            self.may_fail(None)
        detail = {"reason": printable(reason), "code": printable(code), "effect": "Pure" if is_pure else "Any"}
        return self.made(self.temporary(Expr("Unknown", ty, arguments, detail, at)))

    def modelled(self, lower: Lower, reason: str, code: str, operands: Sequence[Value], ty: Type = OPAQUE) -> Value:
        """Runs `lower`, and makes an unknown of the operands if it meets what is not modelled."""
        value: Value = self.recover(lower, lambda inner: self.unknown(inner or reason, code, operands, ty))
        return value

    def opaque(self, value: Value, reason: str, at: Location | None = None) -> Value:
        return value if value.type == OPAQUE else self.unknown(reason, "object", [value], at=at)

    def born(self, value: Value) -> Value:
        """Makes a new object opaque, if an earlier attempt could not follow it."""
        if self.site in self.facts.shared and not self.frame.is_model:
            if any(token.site == self.site for token in value.tokens):
                return self.opaque(value, *self.facts.shared[self.site])
        return value

    def without_code(self, value: Value, reason: str) -> Value:
        """Turns a closure or an iterator into an opaque object."""
        ty = value.type
        if not any(isinstance(member, Deferred) for member in members_of(ty)):
            return value
        if isinstance(ty, Caught):
            raise Unmodelled("the use of a caught exception")
        if isinstance(ty, Closure):
            return self.opaque_closure(ty, list(ty.defaults.values()), "closure", reason)
        if not isinstance(ty, Lazy):
            return (
                self.cases(value, lambda it: self.without_code(it, reason)) if members_of(ty)[1:] else self.lose(reason)
            )
        self.spend(ty)
        held = [self.read(variable) for variable in ty.held]
        if ty.closure:
            return self.opaque_closure(ty.closure, held, ty.code, reason)
        return self.unknown(reason, ty.code, held)

    def lose(self, reason: str) -> NoReturn:
        raise GiveUp(reason)

    def spend(self, lazy: Lazy) -> None:
        unspent = self.environment.pop(lazy.unspent, None)
        if unspent is None:
            self.give_up("an iterator that is used twice")
        if unspent.problem and unspent.problem.kind == "stale":
            self.give_up("an iterator whose collection has changed since it was made")

    def opaque_closure(self, closure: Closure, held: list[Value], code: str, reason: str) -> Value:
        frame = closure.frame
        code, operands = f"{code} {frame.definition.label} {ast.dump(closure.node)}", list(held)
        for name in mentioned_names(closure.node):
            variable = self.variable(name, frame)
            if variable and name not in scope_of(closure.node).bindings:
                self.require_fixed(variable, frame, closure.node, reason)
                value = self.read(variable)
                is_itself = isinstance(value.type, Closure) and value.type.node is closure.node
                operands += [] if is_itself else [value]
        return self.unknown(reason, code, operands, at=frame.definition.file.location(closure.node))

    def require_fixed(self, variable: Variable, frame: Frame, closure: ast.AST, reason: str) -> None:
        """Gives up unless a variable that unknown code keeps hold of will never get another value."""
        owner: Frame | None = frame
        while owner and variable.name not in owner.scope.bindings:
            owner = owner.parent
        is_fixed = owner and owner.scope.bindings[variable.name] == 1 and variable in self.environment
        if not is_fixed and not (self.is_brief and not any(isinstance(it, ast.Nonlocal) for it in ast.walk(closure))):
            raise GiveUp(reason)

    def unknown_statement(self, node: Any, reason: str) -> None:
        """Makes one unknown of a statement. It gives how the statement ends, its result, and what it assigns."""
        frame = self.frame
        if frame.is_model or any(isinstance(inner, (ast.Yield, ast.YieldFrom)) for inner in own_nodes(node)):
            raise Unmodelled(reason)
        assigned = [it for name in sorted(set(bound_names(node))) if (it := self.variable(name))]
        read = self.variables_read_by(node, reason)
        jumps = [kind for kind in JUMPS if jumps_out(node, kind)]
        ty = NEVER if isinstance(node, ast.Raise) else Tuple((INT, OPAQUE, *[OPAQUE] * len(assigned)))
        code = f"{frame.definition.label} {[it.name for it in read]} {ast.dump(node)}"
        outcome = self.unknown(reason, code, [self.read(variable) for variable in read], ty)
        for position, variable in enumerate(assigned, 2):
            self.bind(variable, self.part(outcome, Step(position)))
        for kind in jumps:

            def jump(kind: type = kind) -> None:
                if kind is ast.Return:
                    self.leave_function(self.part(outcome, Step(1)))
                assert frame.loops
                self.leave(frame.loops[kind is ast.Continue])

            ending = ir.apply("Equal", BOOL, self.part(outcome, Step(0)).expr, ir.literal(1 + JUMPS.index(kind)))
            self.fork(ir.literal(True) if isinstance(node, kind) else ending, jump)

    def variables_read_by(self, node: Any, reason: str) -> list[Variable]:
        """Gives the variables that may have a value before a statement that mentions them."""
        frame = self.frame
        names = set(mentioned_names(node))
        if "super" in names:
            names.update(list(frame.scope.bindings)[:1])
        variables = [it for name in sorted(names) if (it := self.variable(name))]
        for inner in own_nodes(node):
            if isinstance(inner, (*FUNCTIONS, ast.ClassDef, ast.GeneratorExp)):
                own = set() if isinstance(inner, ast.ClassDef) else scope_of(inner).bindings.keys()
                for variable in variables:
                    is_itself = isinstance(inner, DEFINITIONS) and frame.scope.bindings[variable.name] == 1
                    if variable.name in mentioned_names(inner) and variable.name not in own:
                        if not (is_itself and variable.name == getattr(inner, "name", None)):
                            self.require_fixed(variable, frame, inner, reason)
        here = list(bound_names(node))
        is_new = [frame.scope.bindings[it.name] == here.count(it.name) > 0 for it in variables]
        return [it for it, new in zip(variables, is_new) if it in self.environment or not new]

    def load(self, variable: Variable) -> Value:
        """Reads a variable as the code does."""
        value = self.read(variable)
        if UNBOUND not in members_of(value.type):
            return self.decode(value)
        reason = f"`{variable.name}`, which may have no value"
        return self.cases(value, lambda it: self.unknown(reason, "unbound", [], NEVER) if it.type == UNBOUND else it)
