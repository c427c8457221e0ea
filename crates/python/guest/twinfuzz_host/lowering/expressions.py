"""The layer of the lowerer for expressions. A method named `lower_` and a node's class handles that class."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..syntax.nodes import dotted_name
from . import ir
from .builder import NOTHING, literal, plain, refuse, static
from .calls import NO_KEYWORDS, Keywords
from .classes import class_attribute, is_printable
from .formatting import FormatLowerer
from .messages import ignores_text, only_logs
from .sources import parameters_of
from .state import Building, Closure, Environment, Frame, Test, Unmodelled, Unreachable, Value, Variable, joined
from .types import BOOL, NONE, OPAQUE, Collection, Deferred, Instance, Static, Tuple, Type, Union, members_of, union_of

OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and"},
    **{ast.BitOr: "or", ast.BitXor: "xor", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
    **{ast.Is: "is", ast.IsNot: "is", ast.In: "in", ast.NotIn: "in"},
}


class ExpressionLowerer(FormatLowerer):
    def assign(self, target: ast.expr, value: Value) -> None:
        raise NotImplementedError

    def expression(self, node: ast.expr) -> Value:
        with self.visiting(node):
            lower = getattr(self, f"lower_{type(node).__name__}", None)
            if lower is None:
                raise Unmodelled(f"the expression `{ast.unparse(node)}`")
            value = self.born(lower(node))
            return value._replace(expr=value.expr.located(self.at))

    def operand(self, node: ast.expr) -> Value:
        """Lowers an expression that can be skipped."""
        self.mark(node)
        return self.expression(node)

    def operands(self, nodes: Sequence[ast.expr | None]) -> list[Value]:
        return self.in_order([functools.partial(self.expression, it) if it else lambda: NOTHING for it in nodes])

    def lower_Constant(self, node: ast.Constant) -> Value:
        return self.constant(node.value, repr(node.value))

    def lower_Name(self, node: ast.Name) -> Value:
        if node.id.startswith("__") and not node.id.endswith("__"):
            raise Unmodelled(f"the private name `{node.id}`")
        variable = self.variable(node.id)
        return self.load(variable) if variable else self.free_name(node.id)

    def lower_NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, self.expression(node.value))
        return self.lower_Name(node.target)

    def lower_Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.expression(node.value), node.attr)

    def lower_Subscript(self, node: ast.Subscript) -> Value:
        if isinstance(node.slice, ast.Slice):
            container, *ends = self.operands([node.value, node.slice.lower, node.slice.upper, node.slice.step])
            return self.slice(container, ends)
        return self.subscript(*self.operands([node.value, node.slice]))

    def lower_BinOp(self, node: ast.BinOp) -> Value:
        left, right = self.operands([node.left, node.right])
        return self.binary(OPERATORS[type(node.op)], left, right)

    def lower_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.fork(self.condition(node), lambda: literal(True), lambda: literal(False))
        return self.unary(OPERATORS[type(node.op)], self.expression(node.operand))

    def lower_IfExp(self, node: ast.IfExp) -> Value:
        return self.fork(self.condition(node.test), lambda: self.operand(node.body), lambda: self.operand(node.orelse))

    def lower_BoolOp(self, node: ast.BoolOp, start: int = 0) -> Value:
        first, is_and = node.values[start], isinstance(node.op, ast.And)
        if start:
            self.mark(first)
        if start + 1 == len(node.values):
            return self.expression(first)
        test = self.condition(first, keeps_value=True)

        def stop() -> Value:
            if test.value is None:
                return literal(not is_and)
            possible = [member for member in members_of(test.value.type) if is_and or member != NONE]
            return self.narrowed(test.value, union_of(possible))

        go_on = functools.partial(self.lower_BoolOp, node, start + 1)
        return self.fork(test, go_on, stop) if is_and else self.fork(test, stop, go_on)

    def lower_Compare(self, node: ast.Compare) -> Value:
        def links(left: Value, position: int) -> Value:
            op, right_node = node.ops[position], node.comparators[position]
            if position:
                self.mark(right_node)
            is_last = position + 1 == len(node.ops)
            # A search in a tuple needs no loop.
            is_choice = is_last and isinstance(op, (ast.In, ast.NotIn)) and isinstance(right_node, ast.List)
            lower = self.lower_Tuple if is_choice else self.expression
            left, right = self.in_order([lambda: left, functools.partial(lower, right_node)])  # type: ignore[arg-type]
            right = right if is_last else self.atom(right)
            result = self.compare(OPERATORS[type(op)], left, right)
            if isinstance(op, (ast.IsNot, ast.NotIn)):
                result = plain(ir.negation(result.expr))
            if is_last:
                return result
            failed = literal(False) if result.type == BOOL else self.atom(result)
            test = result.expr if result.type == BOOL else self.truth(failed)
            return self.fork(test, lambda: links(right, position + 1), lambda: failed)

        return links(self.expression(node.left), 0)

    def condition(self, node: ast.expr, keeps_value: bool = False) -> Test:
        """Lowers a test, and narrows the types of the variables that it looks at."""
        with self.visiting(node):
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
                test = self.condition(node.operand)
                return Test(ir.negation(test.expr), test.if_false, test.if_true)
            if isinstance(node, ast.BoolOp) and not keeps_value:
                test = self.condition(node.values[0])
                for later in node.values[1:]:
                    test = self.chained(
                        test, isinstance(node.op, ast.And), functools.partial(self.later_condition, later)
                    )
                return test
            value = self.expression(node)
            value = self.atom(value) if keeps_value and value.type != BOOL else value
            test = self.test(self.truth(value).located(self.at))._replace(value=None if value.type == BOOL else value)
            return self.narrow_by(node, test)

    def later_condition(self, node: ast.expr) -> Test:
        self.mark(node)
        return self.condition(node)

    def chained(self, first: Test, is_and: bool, lower: Callable[[], Test]) -> Test:
        """Lowers `first and second`, or `first or second`."""
        go_on, stop = (first.if_true, first.if_false) if is_and else (first.if_false, first.if_true)
        if go_on is None:
            return first._replace(value=None)
        self.environment = dict(go_on)
        with self.capture() as statements:
            try:
                second = lower()
                body = ir.block(statements, second.expr)
            except Unreachable:
                second, body = Test(ir.impossible(), None, None), ir.dead_end(statements)
        if stop is None:
            self.statements += [*([] if first.expr.is_pure else [first.expr]), *statements]
            if second.if_true is None and second.if_false is None:
                raise Unreachable
            return second._replace(value=None)
        passed, stopped = (second.if_true, second.if_false) if is_and else (second.if_false, second.if_true)
        if passed is not None:
            # The intermediate language does not see that this outcome means that the second operand has run.
            passed = {
                it: new if new.local is stop[it].local and not new.place else new.joined(stop[it])
                for it, new in passed.items()
                if it in stop
            }
        stopped = joined([stop, stopped])
        if is_and:
            return Test(ir.choice(first.expr, body, ir.literal(False), BOOL), passed, stopped)
        return Test(ir.choice(first.expr, ir.literal(True), body, BOOL), stopped, passed)

    def narrow_by(self, node: ast.expr, test: Test) -> Test:
        subject: Any = node
        outcome: Callable[[Type], bool | None] = lambda ty: False if ty == NONE else None  # noqa: E731
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            other, is_positive = node.comparators[0], isinstance(node.ops[0], ast.Is)
            if isinstance(other, ast.Constant) and other.value is None:
                subject, outcome = node.left, lambda ty: None if ty == OPAQUE else (ty == NONE) == is_positive
        elif isinstance(node, ast.Call) and dotted_name(node.func) == "isinstance" and len(node.args) == 2:
            if classes := self.tested_classes(node):
                subject, outcome = node.args[0], lambda ty: self.belongs(ty, classes)
        subject = subject.target if isinstance(subject, ast.NamedExpr) else subject
        variable = self.variable(subject.id) if isinstance(subject, ast.Name) else None
        return self.narrow(test, variable, outcome) if variable else test

    def tested_classes(self, call: ast.Call) -> tuple[type, ...]:
        """Gives the classes that a call of the real `isinstance` names, if looking them up again does nothing."""
        kinds = (ast.Name, ast.Attribute, ast.Tuple, ast.BinOp, ast.BitOr, ast.Constant, ast.Load)
        if not all(isinstance(it, kinds) for it in ast.walk(call.args[1])):
            return ()
        found: list[Value] = []
        before, jumps = self.environment, len(self.jumps)
        arm = self.arm(lambda: found.extend(self.operands([call.func, call.args[1]])), before)
        self.environment = before
        del self.jumps[jumps:]
        if arm.statements or not isinstance(found[0].type, Static) or found[0].type.value is not isinstance:
            return ()
        classes: tuple[type, ...] = self.recover(lambda: self.classes_in(found[1].type), lambda _: ())
        return classes

    def narrow(self, test: Test, variable: Variable, outcome: Callable[[Type], bool | None]) -> Test:
        """Narrows a variable by what the test gives for each of its types, where that is known."""

        def after(environment: Environment | None, result: bool) -> Environment | None:
            binding = environment.get(variable) if environment else None
            if not environment or not binding or not isinstance(binding.view, Union):
                return environment
            possible = [member for member in binding.view.members if outcome(member) in (result, None)]
            return {**environment, variable: binding._replace(view=union_of(possible))} if possible else None

        return test._replace(if_true=after(test.if_true, True), if_false=after(test.if_false, False))

    def spread(self, nodes: Sequence[ast.expr], values: Sequence[Value]) -> list[Value]:
        """Puts the parts of each starred tuple in its place."""
        spread = []
        for node, value in zip(nodes, values):
            if isinstance(node, ast.Starred) and not isinstance(self.as_tuple(value).type, Tuple):
                raise Unmodelled("`*` before what has no fixed length")
            spread += self.parts(value) if isinstance(node, ast.Starred) else [value]
        return spread

    def lower_Starred(self, node: ast.Starred) -> Value:
        return self.expression(node.value)

    def display(self, cls: type, items: list[Value]) -> Value:
        def lower() -> Value:
            return self.make_tuple(items) if cls is tuple else self.make_collection(cls, items)

        return self.modelled(lower, f"this {cls.__name__}", cls.__name__, items)

    def lower_Tuple(self, node: ast.Tuple) -> Value:
        return self.display(tuple, self.spread(node.elts, self.operands(node.elts)))

    def lower_List(self, node: ast.List) -> Value:
        if not any(isinstance(item, ast.Starred) for item in node.elts):
            return self.display(list, self.operands(node.elts))
        return self.filled(list, [("extend" if isinstance(it, ast.Starred) else "append", [it]) for it in node.elts])

    def lower_Set(self, node: ast.Set) -> Value:
        if distinct_literals(node.elts):
            return self.display(set, self.operands(node.elts))
        return self.filled(set, [("update" if isinstance(it, ast.Starred) else "add", [it]) for it in node.elts])

    def lower_Dict(self, node: ast.Dict) -> Value:
        if distinct_literals(node.keys):
            values = self.operands([it for entry in zip(node.keys, node.values) for it in entry])
            return self.make_collection(dict, [self.make_tuple(entry) for entry in zip(values[::2], values[1::2])])
        entries = zip(node.keys, node.values)
        return self.filled(dict, [("__setitem__", [key, it]) if key else ("update", [it]) for key, it in entries])

    def filled(self, cls: type, steps: list[tuple[str, list[ast.expr]]]) -> Value:
        """Makes a collection by calling these methods of an empty one."""
        result = self.new_collection(cls)
        for method, nodes in steps:
            arguments = self.operands(nodes)
            if cls is dict and method == "update" and arguments[0].type.cls is not dict:
                raise Unmodelled("`**` before what is no dict")
            self.method(self.read(result), method, arguments)
        return self.read(result)._replace(place=None)

    def new_collection(self, cls: type) -> Variable:
        return self.hold(self.born(self.make_collection(cls, [])), "collection")

    def comprehend(self, node: Any, source: Variable, frame: Frame, body: Callable[[], Any]) -> None:
        """Lowers the clauses of a comprehension around `body`."""

        def clauses(position: int) -> None:
            if position == len(node.generators):
                body()
                return
            clause = node.generators[position]
            if clause.is_async:
                raise Unmodelled("`async for`")

            def conditions(tests: list[ast.expr]) -> None:
                if tests:
                    self.fork(self.later_condition(tests[0]), lambda: conditions(tests[1:]), is_flat=False)
                else:
                    clauses(position + 1)

            def lower_round(item: Value) -> None:
                self.assign(clause.target, item)
                conditions(clause.ifs)

            with self.visiting(clause.iter):
                self.iterate(self.operand(clause.iter) if position else self.read(source), lower_round)

        with self.visiting(node, frame):
            clauses(0)

    def comprehension_frame(self, node: Any) -> tuple[Variable, Frame]:
        items = self.expression(node.generators[0].iter)
        if isinstance(node, ast.GeneratorExp) and not all(map(is_collection, members_of(items.type))):
            items = self.cases(items, self.iterable)
        source = self.hold(items, "source")
        return source, Frame(
            self.frame.definition._replace(node=node), (self.frame.site, id(node)), self.frame, self.frame
        )

    def collect(self, node: Any, cls: type, method: str, *parts: ast.expr) -> Value:
        source, frame = self.comprehension_frame(node)
        result = self.new_collection(cls)

        def add() -> None:
            arguments = self.in_order([functools.partial(self.operand, part) for part in parts])
            self.method(self.read(result), method, arguments)

        self.comprehend(node, source, frame, add)
        return self.read(result)._replace(place=None)

    def lower_ListComp(self, node: ast.ListComp) -> Value:
        return self.collect(node, list, "append", node.elt)

    def lower_SetComp(self, node: ast.SetComp) -> Value:
        return self.collect(node, set, "add", node.elt)

    def lower_DictComp(self, node: ast.DictComp) -> Value:
        return self.collect(node, dict, "__setitem__", node.key, node.value)

    def lower_GeneratorExp(self, node: ast.GeneratorExp) -> Value:
        source, frame = self.comprehension_frame(node)

        def each(consumer: Callable[[Value], None]) -> None:
            outer = self.node, self.frame

            def give() -> None:
                item = self.operand(node.elt)
                with self.visiting(*outer):
                    consumer(item)

            self.comprehend(node, source, frame, give)

        return self.lazy(each, "generator", [source], Closure(node, self.frame, {}), True)

    def lower_Yield(self, node: ast.Yield) -> Value:
        (self.frame.consumer or refuse())(self.expression(node.value) if node.value else NOTHING)
        return NOTHING

    def lower_YieldFrom(self, node: ast.YieldFrom) -> Value:
        self.iterate(self.expression(node.value), self.frame.consumer or refuse())
        # What the other generator returns is not kept.
        return static(Deferred())

    def lower_Lambda(self, node: Any) -> Value:
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        pairs = [
            *zip(positional[len(positional) - len(given.defaults) :], given.defaults),
            *zip(given.kwonlyargs, given.kw_defaults),
        ]
        defaults = {}
        for parameter, default in pairs:
            if default:
                value = self.expression(default)
                if value.type.reaches_mutable:
                    raise Unmodelled("a default that can be changed")
                defaults[parameter.arg] = (
                    value if value.type.is_static else plain(self.temporary(value.expr, value.type))
                )
        return static(Closure(node, self.frame, defaults))

    def lower_Call(self, node: ast.Call, is_raised: bool = False) -> Value:
        function = node.func
        if any(isinstance(it, ast.Name) and it.id == "super" for it in ast.walk(function)):
            return self.call_super(node)
        first = self.expression(function.value if isinstance(function, ast.Attribute) else function)
        if isinstance(first.type, Static) and only_logs(self.program, first.type.value, getattr(function, "attr", "")):
            logged: Value = self.recover(lambda: self.log(node, first), lambda _: self.call_of(node, first, is_raised))
            return logged
        return self.call_of(node, first, is_raised)

    def log(self, node: ast.Call, logger: Value) -> Value:
        """Keeps of a call that logs only what its arguments do."""
        _, arguments, keywords = self.call_arguments(node, logger, self.message)
        is_plain = arguments and not keywords and all(is_printable(it.type) for it in arguments)
        return NOTHING if is_plain else refuse()

    def call_of(self, node: ast.Call, first: Value, is_raised: bool) -> Value:
        """Lowers a call whose function, or whose method's object, is `first`."""
        function = node.func
        is_method = isinstance(function, ast.Attribute)
        if isinstance(function, ast.Attribute):
            is_static = isinstance(first.type, Static) and not self.has_methods(first.type, function.attr)
            if is_static or any(is_data_attribute(member, function.attr) for member in members_of(first.type)):
                first, is_method = self.attribute(first, function.attr), False
            else:
                first = self.looked_up(first, function.attr, node)
        callee = first.type.value if isinstance(first.type, Static) and not is_method else None
        is_error = is_raised and ignores_text(self.program, callee)
        # A number with too many digits for this message raises the very same error.
        is_alike = callee is ValueError and len(node.args) == 1
        lower = functools.partial(self.message, counts_digits=not is_alike) if is_error else self.expression
        first, arguments, keywords = self.call_arguments(node, first, lower)
        if is_method:
            return self.method(first, function.attr, arguments, keywords)  # type: ignore[attr-defined]
        return self.call(first, arguments, keywords)

    @staticmethod
    def has_methods(owner: Static, name: str) -> bool:
        """Whether calling the attribute passes the object itself."""
        if isinstance(owner.value, type):
            return type(class_attribute(owner.value, name)) is classmethod
        return not isinstance(owner.value, type(ast))

    def looked_up(self, receiver: Value, name: str, call: ast.Call) -> Value:
        """Does what can fail when a method is looked up, which is before its arguments are evaluated."""
        if all(isinstance(it, (ast.Name, ast.Constant)) for it in (*call.args, *(it.value for it in call.keywords))):
            return receiver

        def one_case(it: Value) -> Value:
            if it.type == OPAQUE or isinstance(it.type, Static) and not isinstance(it.type.value, type):
                self.unknown(f"the call of `{ast.unparse(call.func)}`", f"attribute {name}", [it])
            elif it.type.cls and name not in getattr(it.type, "names", ()) and not hasattr(it.type.cls, name):
                self.attribute(it, name)
            return it

        return self.cases(receiver, one_case)

    def call_arguments(self, node: ast.Call, first: Value, lower: Any) -> tuple[Value, list[Value], Keywords]:
        nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
        first, *values = self.in_order([lambda: first, *(functools.partial(lower, it) for it in nodes)])
        keywords = {}
        for keyword, value in zip(node.keywords, values[len(node.args) :]):
            if keyword.arg:
                keywords[keyword.arg] = value
            elif value.type != NO_KEYWORDS:
                raise Unmodelled("`**` in a call")
        return first, self.spread(node.args, values), keywords

    def call_super(self, node: ast.Call) -> Value:
        """Lowers `super().method(…)`."""
        function, definition = node.func, self.frame.definition
        is_plain = (
            isinstance(function, ast.Attribute) and ast.unparse(function.value) == "super()" and not self.frame.parent
        )
        if not is_plain or self.variable("super") or "__class__" not in definition.function.__code__.co_freevars:
            raise Unmodelled("`super`")
        assert isinstance(function, ast.Attribute)
        real, own = self.free_name("super").type, self.free_name("__class__").type
        receiver = self.lower_Name(ast.Name(parameters_of(definition.node)[0].arg))
        ty = receiver.type
        cls = ty.made if isinstance(ty, Building) else ty.cls
        if real != Static(super, "", "") or not isinstance(own, Static) or not cls or own.value not in cls.__mro__:
            raise Unmodelled("`super`")
        base = next((it for it in cls.__mro__[cls.__mro__.index(own.value) + 1 :] if function.attr in vars(it)), object)
        found = self.class_member(base, function.attr)
        is_error = isinstance(ty, Building) and issubclass(cls, Exception)
        is_final = hasattr(found.value, "__objclass__") and not self.program.stability.reads_attribute("args")
        is_message = is_error and function.attr == "__init__" and (is_final or ignores_text(self.program, cls))
        receiver, arguments, keywords = self.call_arguments(
            node, receiver, self.message if is_message else self.expression
        )
        if (
            isinstance(ty, Building)
            and function.attr == "__init__"
            and hasattr(found.value, "__objclass__")
            and not keywords
        ):
            if is_error:
                self.bind(ty.attributes["args"], self.make_tuple(arguments))
            return NOTHING if is_error or not arguments else refuse()
        if type(found.value) is not type(distinct_literals):
            raise Unmodelled("`super`")
        return self.call(static(found), [receiver, *arguments], keywords)


def is_data_attribute(ty: Type, name: str) -> bool:
    """Whether it is a field or a property. The arguments of a call could change what that gives."""
    if isinstance(ty, Building):
        return name in ty.attributes or type(class_attribute(ty.made, name)) is property
    return isinstance(ty, Instance) and (name in ty.names or type(class_attribute(ty.cls, name)) is property)


def is_collection(ty: Type) -> bool:
    return isinstance(ty, (Collection, Tuple))


def distinct_literals(nodes: Sequence[ast.expr | None]) -> bool:
    values = [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) in (int, str)]
    return len(set(values)) == len(nodes)
