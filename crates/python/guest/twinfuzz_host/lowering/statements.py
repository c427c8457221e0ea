"""The layer of the lowerer for statements. A method named `lower_` and a node's class handles that class."""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Sequence
from types import ModuleType

from ..origins import STANDARD_FOLDER, ModuleOrigin, location_of, origin_of
from ..syntax.nodes import dotted_name
from .builder import NOTHING, literal, refuse, static
from .expressions import OPERATORS, ExpressionLowerer
from .messages import ignores_text, raised_variables
from .models import sequences
from .sources import parameters_of
from .state import Target, Unmodelled, Value
from .types import NONE, OPAQUE, UNBOUND, Static, Tuple, is_named_tuple, short_name

KEYWORDS = {"ImportFrom": "import", "ClassDef": "class", "TryStar": "except*", "AsyncFunctionDef": "async def"}
TYPE_SYNTAX = (
    ast.Name,
    ast.Attribute,
    ast.Subscript,
    ast.Tuple,
    ast.List,
    ast.Constant,
    ast.BinOp,
    ast.BitOr,
    ast.Load,
)


def always_leaves(statements: Sequence[ast.stmt]) -> bool:
    return isinstance(statements[-1], (ast.Return, ast.Raise))


class StatementLowerer(ExpressionLowerer):
    def run_frame(self) -> Value:
        node = self.frame.definition.node
        if isinstance(node, ast.Lambda):
            return self.operand(node.body)
        if self.frame.is_model and not self.frame.consumer:
            return self.value_of(node.body)
        self.run(node.body[ast.get_docstring(node, clean=False) is not None :])
        return NOTHING

    def value_of(self, statements: Sequence[ast.stmt]) -> Value:
        """Lowers a model's body as an expression as far as it can, which keeps it small once it is inlined."""
        for position, node in enumerate(statements):
            if isinstance(node, ast.Return):
                return self.expression(node.value) if node.value else NOTHING
            if isinstance(node, ast.If) and always_leaves(node.body):
                arms = (node.body, [*node.orelse, *statements[position + 1 :]])
                then, otherwise = (functools.partial(self.value_of, arm) for arm in arms)
                return self.fork(self.condition(node.test), then, otherwise)
            self.statement(node)
        return NOTHING

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            self.statement(node)

    def statement(self, node: ast.stmt) -> None:
        self.program.spend()
        kind = type(node).__name__
        reason = f"`{KEYWORDS.get(kind, kind.lower())}`"
        lower = getattr(self, f"lower_{kind}", lambda _: refuse())
        with self.visiting(node):
            self.mark(node)
            if self.frame.is_model:
                lower(node)
            else:
                self.recover(lambda: lower(node), lambda inner: self.unknown_statement(node, inner or f"this {reason}"))

    def lower_Pass(self, node: ast.stmt) -> None:
        pass

    lower_Global = lower_Nonlocal = lower_Pass

    def lower_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        """Binds the names from a standard module that is loaded already, so that no code runs."""
        for alias in node.names:
            name = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            module = sys.modules.get(name)
            is_standard = origin_of(location_of(module) or STANDARD_FOLDER) is ModuleOrigin.STANDARD
            if type(module) is not ModuleType or not is_standard or "." in name or getattr(node, "level", None):
                raise Unmodelled
            found = Static(module, f"module {name}", name)
            value = self.static_attribute(found, alias.name) if isinstance(node, ast.ImportFrom) else static(found)
            self.assign_name(alias.asname or alias.name, value)

    lower_ImportFrom = lower_Import

    def lower_Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.expression(node.value)

    def lower_Return(self, node: ast.Return) -> None:
        self.leave_function(self.expression(node.value) if node.value else NOTHING)

    def lower_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Unmodelled("the decorator of an inner function")
        if not self.frame.definition.file.defers_annotations:
            annotations = [node.returns, *(it.annotation for it in parameters_of(node))]
            if not all(map(self.is_harmless, filter(None, annotations))):
                raise Unmodelled("an annotation that may fail")
        self.assign_name(node.name, self.lower_Lambda(node))

    def is_harmless(self, annotation: ast.expr) -> bool:
        """Whether an annotation only spells a type from globals, and can be evaluated."""
        for node in ast.walk(annotation):
            if not isinstance(node, TYPE_SYNTAX) or (isinstance(node, ast.Name) and self.variable(node.id)):
                return False
        try:
            eval(ast.unparse(annotation), self.frame.definition.function.__globals__)
        except Exception:
            return False
        return True

    def lower_If(self, node: ast.If) -> None:
        self.fork(self.condition(node.test), lambda: self.run(node.body), lambda: self.run(node.orelse), is_flat=False)

    def lower_Break(self, node: ast.stmt) -> None:
        assert self.frame.loops
        self.leave(self.frame.loops[isinstance(node, ast.Continue)])

    lower_Continue = lower_Break

    def lower_For(self, node: ast.For | ast.While) -> None:
        frame, end = self.frame, Target()

        def lower_round(item: Value | None = None) -> None:
            outer, frame.loops = frame.loops, (end, Target())
            try:
                if item and isinstance(node, ast.For):
                    self.assign(node.target, item)
                self.labeled(frame.loops[1], lambda: self.run(node.body))
            finally:
                frame.loops = outer

        def lower() -> None:
            if isinstance(node, ast.For):
                self.iterate(self.expression(node.iter), lower_round)
            else:
                self.loop_while(lambda: self.condition(node.test), lower_round)
            self.run(node.orelse)

        self.labeled(end, lower)

    lower_While = lower_For

    def lower_Assign(self, node: ast.Assign) -> None:
        targets, first = node.targets, node.targets[0]
        if len(targets) == 1 and isinstance(first, ast.Tuple) and isinstance(node.value, ast.Tuple):
            items = [*first.elts, *node.value.elts]
            if len(first.elts) == len(node.value.elts) and not any(isinstance(it, ast.Starred) for it in items):
                self.assign_all(first.elts, self.operands(node.value.elts))
                return
        is_message = len(targets) == 1 and isinstance(first, ast.Name) and self.is_message(first.id)
        value = self.message(node.value) if is_message else self.expression(node.value)
        if len(targets) == 1:
            variable = self.variable(first.id) if isinstance(first, ast.Name) and not self.frame.caller else None
            old = self.environment.get(variable) if variable else None
            self.assign(first, value)
            if variable and old:
                self.note_departure(variable, old)
        else:
            self.assign_all(targets, [self.read(self.hold(value, "shared"))] * len(targets))

    def is_message(self, name: str) -> bool:
        """Whether the variable only becomes the message of errors."""
        classes = raised_variables(self.frame.definition.node).get(name)
        return bool(classes) and all(ignores_text(self.program, self.loaded_object(it)) for it in classes or ())

    def loaded_object(self, node: ast.expr) -> object:
        """Gives what a global, or an attribute of one, always is. For anything else it gives `None`."""
        names = (dotted_name(node) or "").split(".")
        if not all(names) or self.variable(names[0]):
            return None
        before, jumps = self.environment, len(self.jumps)
        arm = self.arm(lambda: self.expression(node), before)
        self.environment = before
        del self.jumps[jumps:]
        return arm.value.type.value if arm.value and isinstance(arm.value.type, Static) else None

    def lower_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.expression(node.value))
        elif not isinstance(node.target, ast.Name):
            raise Unmodelled("the annotation of an item or an attribute")

    def lower_AugAssign(self, node: ast.AugAssign) -> None:
        target, name = node.target, OPERATORS[type(node.op)]

        def updated(old: Value) -> Value:
            left, right = self.in_order([lambda: old, lambda: self.expression(node.value)])
            return self.born(self.binary(name, left, right, in_place=True))

        if isinstance(target, ast.Name):
            self.assign(target, updated(self.lower_Name(target)))
        elif isinstance(target, ast.Attribute):
            owner = self.hold(self.expression(target.value), "owner")
            value = updated(self.attribute(self.read(owner), target.attr))
            self.set_attribute(self.read(owner), target.attr, value)
        else:
            owner, index = (
                self.hold(it, ("owner", at)) for at, it in enumerate(self.operands([target.value, target.slice]))
            )
            value = updated(self.subscript(self.read(owner), self.read(index)))
            self.change_item("__setitem__", self.read(owner), self.read(index), value)

    def lower_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Name):
                self.lower_Name(target)
                self.assign(target, static(UNBOUND))
            elif isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
                self.assign(target, self.make_tuple([]), is_deleted=True)
            elif isinstance(target, ast.Subscript):
                self.change_item("__delitem__", *self.operands([target.value, target.slice]))
            else:
                raise Unmodelled

    def change_item(self, method: str, container: Value, *arguments: Value) -> None:
        def one_case(it: Value) -> Value:
            reason = f"the change to an item of `{short_name(it.type)}`"
            return self.modelled(lambda: self.special(method, it, *arguments), reason, method, [it, *arguments], NONE)

        self.cases(container, one_case)

    def assign_name(self, name: str, value: Value) -> None:
        if variable := self.variable(name):
            self.bind(variable, value)
        else:
            reason = f"the assignment to the global or the cell `{name}`"
            self.unknown(reason, f"assign {self.frame.definition.label} {name}", [value], NONE)

    def assign_all(self, targets: Sequence[ast.expr], values: Sequence[Value]) -> None:
        held = [self.hold(value, (id(target), "assigned")) for target, value in zip(targets, values)]
        for target, variable in zip(targets, held):
            self.assign(target, self.read(variable))

    def assign(self, target: ast.expr, value: Value, is_deleted: bool = False) -> None:
        if isinstance(target, ast.Name):
            self.assign_name(target.id, value)
        elif isinstance(target, (ast.Tuple, ast.List)):
            parts = self.cases(value, lambda it: self.unpacked(it, target.elts))
            parts = self.with_place(parts) if parts.tokens else parts
            self.assign_all(
                [getattr(it, "value", it) if isinstance(it, ast.Starred) else it for it in target.elts],
                self.parts(parts),
            )
        elif isinstance(target, ast.Attribute):
            value, owner = self.in_order([lambda: value, lambda: self.expression(target.value)])
            self.set_attribute(owner, target.attr, value)
        elif isinstance(target, ast.Subscript):
            ends = target.slice
            nodes = [target.value, *((ends.lower, ends.upper) if isinstance(ends, ast.Slice) else [ends])]
            later = [functools.partial(self.expression, it) if it else lambda: NOTHING for it in nodes]
            value, *operands = self.in_order([lambda: value, *later])
            if not isinstance(ends, ast.Slice):
                self.change_item("__setitem__", *operands, value)
            elif ends.step:
                raise Unmodelled("the change to a slice with a step")
            else:
                code, given = "delete slice" if is_deleted else "set slice", [*operands, value]
                self.modelled(
                    lambda: self.call_model(sequences.set_slice, given), "the change to a slice", code, given, NONE
                )

    def unpacked(self, value: Value, targets: Sequence[ast.expr]) -> Value:
        """Gives a tuple with a part for each target."""
        count = len(targets)
        star = next((at for at, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        is_tuple = isinstance(value.type, Tuple) or is_named_tuple(value.type)
        if is_tuple and star is None:
            if len(value.type.inner()) != count:
                self.fail_with(ValueError)
            return value if value.type.cls is tuple else self.make_tuple(self.parts(value))

        def lower() -> Value:
            if star is None:
                items = self.atom(self.call_model(sequences.exactly, [value, literal(count)]))
                return self.make_tuple([self.primitive_at(items, literal(at)) for at in range(count)])
            items = self.atom(self.call_model(sequences.at_least, [value, literal(count - 1)]))
            end = self.binary("sub", self.primitive_length(items), literal(count - star - 1))
            after = [self.primitive_at(items, self.binary("add", end, literal(at))) for at in range(count - star - 1)]
            before = [self.primitive_at(items, literal(at)) for at in range(star)]
            return self.make_tuple([*before, self.born(self.primitive_cut(items, literal(star), end)), *after])

        reason = f"unpacking `{short_name(value.type)}`"
        return self.modelled(lower, reason, f"unpack {star}", [value], Tuple((OPAQUE,) * count))
