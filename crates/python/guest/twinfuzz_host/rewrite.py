"""Gives every function two bodies: `if +site: <slow body> else: <fast body>`. See `Mode` for what each does."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import sites, survey, tables
from .impossible import impossible_nodes
from .mutants import Change
from .rewrite_expressions import ExpressionRewriter, Mode, may_round
from .sites import Kind, at, changed, invoke
from .survey import DEFINITIONS, Definition

# No outcome shows what these return.
UNOBSERVED_METHODS = {"__hash__", "__repr__", "__del__"}
JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class Rewriter(ExpressionRewriter):
    # The pieces that must stay as the user wrote them, by the ids of their nodes. See `piece`.
    left_alone: frozenset[int] = frozenset()
    unfinished_piece: int | None = None

    def modules(self, tree: ast.Module) -> list[ast.Module]:
        """All that must be compiled for `tree`. The first stands in for it."""
        return [self.rewrite(tree)]

    def rewrite(self, tree: ast.Module) -> ast.Module:
        self.functions: list[dict[str, Any]] = []
        self.definitions: dict[int, Any] = {}
        self.names: list[str] = []
        self.namesakes: Counter[str] = Counter()
        self.first_bindings: set[int] = set()
        self.pieces: dict[int, ast.AST] = {}
        self.imported = tables.imported_names(tree)
        self.asserted = survey.asserted(tree)
        self.impossible = set(map(id, impossible_nodes(tree)))
        result: ast.Module = self.visit(tree, Mode.OUTSIDE)
        return result

    def part(self, node: Any, mode: Mode) -> Any:
        if mode == Mode.OUTSIDE and isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            return self.call_on_import(node, node.value)
        if not isinstance(node, (*DEFINITIONS, ast.ClassDef)):
            return node if type(node).__name__ == "TypeAlias" else super().part(node, mode)
        # A nested definition is the same in both bodies: a closure made in one call may run in another.
        if id(node) not in self.definitions:
            self.names.append(node.name)
            if isinstance(node, ast.ClassDef):
                self.definitions[id(node)] = self.visit(node, Mode.OUTSIDE)
            else:
                self.definitions[id(node)] = self.piece(node, lambda: self.definition(node))
            self.names.pop()
        return self.definitions[id(node)]

    def call_on_import(self, node: ast.Expr, call: ast.Call) -> ast.stmt:
        def is_imported(part: ast.expr) -> bool:
            return survey.dotted(part).partition(".")[0] in self.imported

        result: ast.stmt = self.visit(node, Mode.OUTSIDE)
        if not is_imported(call.func):
            return result
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        return sites.watched(result, [call.func, *filter(is_imported, arguments)])

    def piece(self, node: ast.AST, rewrite: Callable[[], Any]) -> Any:
        """Rewrites a function, lambda or table. One that is in no other can be compiled, or given up, by itself."""
        if id(node) in self.left_alone:
            return node
        if self.unfinished_piece is not None:
            return rewrite()
        self.unfinished_piece = id(node)
        self.pieces[id(node)] = rewrite()
        self.unfinished_piece = None
        return self.pieces[id(node)]

    @contextmanager
    def entering(self, node: Definition | ast.Lambda) -> Iterator[Mode]:
        """Lists a function, and gives the mode of its slow body."""
        outer = self.function, self.local_names
        if not isinstance(node, ast.Lambda) or self.function < 0:
            name = ".".join([*self.names, *["<lambda>"] * isinstance(node, ast.Lambda)])
            self.namesakes[name] += 1
            name += f"#{self.namesakes[name]}" * (self.namesakes[name] > 1)
            self.function = len(self.functions)
            self.functions.append({"name": name, "file": 0, "probe": self.counter(node, "entry")})
        if self.operators:
            self.note_bindings(node)
        yield self.mode_for(node, Mode.MUTABLE if self.operators and self.is_observed() else Mode.TRACED)
        self.function, self.local_names = outer

    def is_observed(self) -> bool:
        return not any(name in UNOBSERVED_METHODS or name.endswith(survey.FAILURE_SUFFIXES) for name in self.names)

    def body_changes(self, node: Definition, body: list[ast.stmt]) -> list[Change]:
        return list(self.operators.of_body(node, body)) if self.operators else []

    def note_bindings(self, function: ast.AST) -> None:
        nodes: list[Any] = list(survey.within(function))
        bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
        bound.update(name for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names)
        stores = [node for node in nodes if isinstance(node, ast.Name) and not survey.is_load(node)]
        for store in sorted(stores, key=lambda node: (node.lineno, node.col_offset)):
            if store.id not in bound:
                bound.add(store.id)
                self.first_bindings.add(id(store))
        self.local_names = self.local_names | bound

    def lambda_(self, node: ast.Lambda) -> ast.expr:
        if id(node) not in self.definitions:
            self.definitions[id(node)] = self.piece(node, lambda: self.both_bodies_of_lambda(node))
        result: ast.expr = self.definitions[id(node)]
        return result

    def both_bodies_of_lambda(self, node: ast.Lambda) -> ast.expr:
        arguments = self.visit(node.args, Mode.OUTSIDE)
        if self.function >= 0:
            self.list_operand(self.counter(node, "entry"), node.body, node.body)
        with self.entering(node) as mode:
            entry = sites.choose(node, Kind.BLOCK, self.counter(node, "entry"))
            fast = self.expression(node.body, Mode.FAST)
            body = at(node.body, ast.IfExp(entry, self.expression(node.body, mode), fast))
        return changed(node, args=arguments, body=body)

    def definition(self, node: Definition) -> ast.stmt:
        if survey.is_compiled(node):
            return node
        header: Definition = self.visit(changed(node, body=[]), Mode.OUTSIDE)
        documented = ast.get_docstring(node, clean=False) is not None
        docstring, body = node.body[:documented], node.body[documented:]
        if not body:
            return changed(header, body=docstring)
        declarations = [inner for inner in survey.within(node) if isinstance(inner, (ast.Global, ast.Nonlocal))]
        with self.entering(node) as mode:
            entry = self.counter(node, "entry")
            fast = self.statements(body, Mode.FAST, entry, ast.Return)
            slow = self.statements(body, mode, entry, ast.Return)
            if mode == Mode.MUTABLE:
                for change in self.body_changes(node, body):
                    slow.insert(0, at(body[0], ast.If(self.switch(body[0], change, change.node), [change.node], [])))
            for callback in survey.callbacks(node, self.messages):
                self.list_callback(callback)
        both = at(body[0], ast.If(sites.choose(body[0], Kind.BLOCK, entry), slow, fast))
        return changed(header, body=[*docstring, *declarations, both])

    def list_callback(self, node: Definition) -> None:
        """Makes it a gap of the function around it, if the code that it is handed to never calls it."""
        # One without a body has no probe.
        if (id(node), "entry") in self.counters:
            line = changed(node, end_lineno=node.lineno, end_col_offset=None)
            self.list_operand(self.counter(node, "entry"), line, line)

    def block(self, body: list[ast.stmt], mode: Mode, ending: type | None) -> list[ast.stmt]:
        """Statements that a branch leads to."""
        number = self.counter(body[0], "block")
        return [counted(body[0], Kind.BLOCK, number), *self.statements(body, mode, number, ending)]

    def statements(self, body: list[ast.stmt], mode: Mode, probe: int | None, ending: type | None) -> list[ast.stmt]:
        """`probe` has just been hit. `ending` is the jump that would be needless at the end of these statements."""
        result: list[ast.stmt] = []
        first_line = body[0].lineno
        is_impossible = self.is_impossible(body)
        for position, node in enumerate(body):
            if mode >= Mode.TRACED:
                if probe is None:
                    probe, first_line = self.counter(node, "sequel"), node.lineno
                    result.append(counted(node, Kind.SEQUEL, probe))
                    is_impossible = is_impossible or self.is_impossible(body[position:])
                is_compound = hasattr(node, "body") or hasattr(node, "cases")
                if not is_impossible:
                    self.list_block(probe, first_line, end_of_head(node) if is_compound else node.end_lineno)
                if is_compound or isinstance(node, JUMPS):
                    probe = None
            result.append(self.statement(node, self.mode_for(node, mode), ending if node is body[-1] else None))
        return result

    def is_impossible(self, body: list[ast.stmt]) -> bool:
        """Whether all that these statements do is to say that they cannot be reached."""
        for node in body:
            if id(node) in self.impossible:
                return True
            if id(node) not in self.messages:
                break
        return False

    def statement(self, node: Any, mode: Mode, ending: type | None) -> ast.stmt:
        self.context = node
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            return at(node, ast.Pass())
        if isinstance(node, ast.If):
            return self.conditional(node, mode, ending)
        if isinstance(node, (ast.While, ast.For, ast.AsyncFor)):
            if isinstance(node, ast.While):
                head = {"test": self.condition(node.test, mode)}
            else:
                head = {"iter": self.expression(node.iter, mode)}
            body = self.block(node.body, mode, ast.Continue)
            return changed(node, **head, body=body, orelse=node.orelse and self.block(node.orelse, mode, ending))
        if isinstance(node, (ast.With, ast.AsyncWith)):
            items = [self.visit(item, mode) for item in node.items]
            return changed(node, items=items, body=self.statements(node.body, mode, None, ending))
        result: ast.stmt
        if hasattr(node, "handlers"):
            result = changed(
                node,
                body=self.statements(node.body, mode, None, None if node.orelse else ending),
                handlers=[changed(handler, body=self.block(handler.body, mode, ending)) for handler in node.handlers],
                orelse=node.orelse and self.block(node.orelse, mode, ending),
                finalbody=node.finalbody and self.statements(node.finalbody, mode, None, None),
            )
        elif hasattr(node, "cases"):
            result = self.match(node, mode, ending)
        elif isinstance(node, ast.Assert):
            # One that holds is not meant to be caught failing.
            result = changed(node, test=self.condition(node.test, min(mode, Mode.TRACED)))
        else:
            result = self.simple(node, mode, ending)
        return result

    def simple(self, node: ast.stmt, mode: Mode, ending: type | None) -> ast.stmt:
        result: ast.stmt = self.part(node, mode)
        if isinstance(result, ast.AugAssign) and mode >= Mode.TRACED and may_round(result.op, result.value):
            result = changed(result, value=invoke(node, "operand", result.value))
        if mode == Mode.MUTABLE and self.operators:
            # Without a name's first binding the code is not wrong but broken, and a last `return` is the whole body.
            binds = isinstance(node, ast.Assign) and any(id(inner) in self.first_bindings for inner in ast.walk(node))
            for change in self.operators.of_statement(node, binds or type(node) is ending):
                mutated = self.simple(change.node, Mode.TRACED, None)
                result = at(node, ast.If(self.switch(node, change, node), [mutated], [result]))
        return result

    def conditional(self, node: ast.If, mode: Mode, ending: type | None) -> ast.stmt:
        test, body = self.condition(node.test, mode), self.block(node.body, mode, ending)
        if not node.orelse:
            orelse = [counted(node, Kind.BRANCH, self.counter(node, "else"))]
        elif isinstance(node.orelse[0], ast.If):
            orelse = self.statements(node.orelse, mode, None, ending)
        else:
            orelse = self.block(node.orelse, mode, ending)
        return changed(node, test=test, body=body, orelse=orelse)

    def match(self, node: Any, mode: Mode, ending: type | None) -> Any:
        subject = self.expression(node.subject, mode)
        if mode >= Mode.TRACED:
            patterns = (inner for case in node.cases for inner in ast.walk(case.pattern))
            literals = tuple(inner.value for inner in patterns if isinstance(inner, ast.Constant))
            constant: Any = literals
            subject = invoke(node.subject, "subject", subject, at(node.subject, ast.Constant(constant)))
        cases = []
        for case in node.cases:
            guard = case.guard and self.branch(case.guard, self.condition(case.guard, mode), mode)
            is_idle = all(map(survey.has_no_effect, case.body)) or self.is_impossible(case.body)
            does_nothing = case is node.cases[-1] and is_idle
            # Forcing a guard false disables its arm already.
            if mode == Mode.MUTABLE and self.operators and not guard and not does_nothing:
                on = self.switch(case.pattern, self.operators.of_arm(case.pattern), case.pattern)
                guard = at(case.pattern, ast.UnaryOp(ast.Not(), on))
            if mode == Mode.MUTABLE and self.operators and not does_nothing:
                for _, change in tables.copies(self.operators, case.pattern):
                    on = self.switch(case.pattern, change, case.pattern)
                    mutated = conjunction(on, case.guard and self.condition(case.guard, Mode.TRACED))
                    body = self.block(case.body, Mode.TRACED, ending)
                    cases.append(changed(case, pattern=change.node, guard=mutated, body=body))
                    guard = conjunction(at(on, ast.UnaryOp(ast.Not(), on)), guard)
            cases.append(changed(case, guard=guard, body=self.block(case.body, mode, ending)))
        return changed(node, subject=subject, cases=cases)


def conjunction(first: ast.expr, second: ast.expr | None) -> ast.expr:
    return at(first, ast.BoolOp(ast.And(), [first, second])) if second else first


def end_of_head(node: Any) -> int:
    first = node.cases[0].pattern if hasattr(node, "cases") else node.body[0]
    return int(max(node.lineno, first.lineno - 1))


def counted(where: ast.AST, kind: Kind, number: int) -> ast.stmt:
    return at(where, ast.Expr(sites.count(where, kind, number)))
