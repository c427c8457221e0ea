"""The rewriter's middle layer: it rewrites functions and statements.

Every function gets two bodies, as `if +entry: <slow body> else: <fast body>`. The fast one is in `Mode.FAST`. The slow
one is in `Mode.MUTABLE` if the side has mutants, and otherwise in `Mode.TRACED`.

A piece is a function, lambda or table that is inside no other. It is the smallest part of a module that `withdrawal.py`
can compile by itself, or leave as the user wrote it.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..syntax import survey
from ..syntax.impossible import impossible_nodes
from ..syntax.nodes import DEFINITIONS, Definition, copy_with, dotted_name, is_load, located, negation, walk_scope
from ..syntax.source import Source
from . import sites, tables
from .expressions import NO_FUNCTION, ExpressionRewriter, Mode, may_round
from .operators import Mutation, MutationOperators
from .sites import SiteKind, site_call

# No outcome shows what these return.
UNOBSERVED_METHODS = {"__hash__", "__repr__", "__del__"}
JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class Rewriter(ExpressionRewriter):
    """Rewrites one module, once. With `operators` it adds mutants to the functions."""

    def __init__(
        self, operators: MutationOperators | None, unobserved: Iterable[int], source: Source | None = None
    ) -> None:
        super().__init__(operators, unobserved, source)
        # The inventory's entries for functions, and for tables that can have no mutants.
        self.functions: list[dict[str, Any]] = []
        self.blind_spots: list[dict[str, Any]] = []
        # Each rewritten function, class and lambda, by the id of the original node.
        self.definitions: dict[int, Any] = {}
        # The names of the enclosing classes and functions, and how often each qualified name has been listed.
        self.names: list[str] = []
        self.namesakes: Counter[str] = Counter()
        # The ids of the nodes that first bind a local name.
        self.first_bindings: set[int] = set()
        self.imported: set[str] = set()
        # Each of these goes by the id of a piece's original node: its rewritten node, its name for the log, whether
        # it must stay as the user wrote it, and whether it is the one that is being rewritten.
        self.pieces: dict[int, ast.AST] = {}
        self.piece_names: dict[int, str] = {}
        self.skipped_pieces: frozenset[int] = frozenset()
        self.unfinished_piece: int | None = None

    def modules(self, tree: ast.Module) -> list[ast.Module]:
        """Gives all the trees that must be compiled for `tree`. The first runs in its place."""
        return [self.rewrite(tree)]

    def rewrite(self, tree: ast.Module) -> ast.Module:
        self.imported = tables.imported_names(tree)
        self.asserted = survey.asserted(tree)
        self.impossible = set(map(id, impossible_nodes(tree)))
        result: ast.Module = self.visit(tree, Mode.IMPORT_TIME)
        return result

    def part(self, node: Any, mode: Mode) -> Any:
        if mode == Mode.IMPORT_TIME and isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            return self.call_on_import(node, node.value)
        if not isinstance(node, (*DEFINITIONS, ast.ClassDef)):
            return node if type(node).__name__ == "TypeAlias" else super().part(node, mode)
        # A nested definition is the same in both bodies: a closure made in one call may run in another.
        if id(node) not in self.definitions:
            self.names.append(node.name)
            if isinstance(node, ast.ClassDef):
                self.definitions[id(node)] = self.visit(node, Mode.IMPORT_TIME)
            else:
                self.definitions[id(node)] = self.piece(node, lambda: self.definition(node))
            self.names.pop()
        return self.definitions[id(node)]

    def call_on_import(self, node: ast.Expr, call: ast.Call) -> ast.stmt:
        """Has `import_calls.py` watch a top-level call of an imported function, which may configure a library."""

        def is_imported(part: ast.expr) -> bool:
            return dotted_name(part).partition(".")[0] in self.imported

        result: ast.stmt = self.visit(node, Mode.IMPORT_TIME)
        if not is_imported(call.func):
            return result
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        return sites.watched(result, [call.func, *filter(is_imported, arguments)])

    def piece(self, node: ast.stmt | ast.expr, rewrite: Callable[[], Any]) -> Any:
        """Runs `rewrite` for a function, lambda or table unless it is skipped, and remembers each piece's result."""
        if id(node) in self.skipped_pieces:
            return node
        if self.unfinished_piece is not None:
            return rewrite()
        self.unfinished_piece = id(node)
        self.piece_names[id(node)] = f"`{'.'.join(self.names) or '<lambda>'}` on line {node.lineno}"
        self.pieces[id(node)] = rewrite()
        self.unfinished_piece = None
        return self.pieces[id(node)]

    @contextmanager
    def entering(self, node: Definition | ast.Lambda) -> Iterator[Mode]:
        """Lists a function, and gives the mode of its slow body."""
        outer = self.function, self.local_names
        is_lambda = isinstance(node, ast.Lambda)
        # A lambda inside a function counts as a part of that function.
        if not is_lambda or self.function == NO_FUNCTION:
            name = ".".join([*self.names, "<lambda>"] if is_lambda else self.names)
            self.namesakes[name] += 1
            if self.namesakes[name] > 1:
                name += f"#{self.namesakes[name]}"
            is_method = self.function == NO_FUNCTION and not is_lambda and len(self.names) > 1
            self.function = self.list_function(name, self.counter(node, "entry"))
            self.functions[-1]["is_public_method"] = is_method and not self.names[-1].startswith("_")
        if self.operators:
            self.note_bindings(node)
        yield self.mode_for(node, Mode.MUTABLE if self.operators and self.is_observed() else Mode.TRACED)
        self.function, self.local_names = outer

    def list_function(self, name: str, probe: int) -> int:
        """Adds a function to the inventory, and gives its index there."""
        self.functions.append({"name": name, "file": 0, "probe": probe})
        return len(self.functions) - 1

    def is_observed(self) -> bool:
        return not any(name in UNOBSERVED_METHODS or name.endswith(survey.FAILURE_SUFFIXES) for name in self.names)

    def body_mutations(self, node: Definition, body: list[ast.stmt]) -> list[Mutation]:
        return list(self.operators.of_body(node, body)) if self.operators else []

    def note_bindings(self, function: ast.AST) -> None:
        """Notes a function's local names, and which node binds each of them first."""
        nodes: list[Any] = list(walk_scope(function))
        bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
        bound.update(name for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names)
        stores = [node for node in nodes if isinstance(node, ast.Name) and not is_load(node)]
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
        arguments = self.visit(node.args, Mode.IMPORT_TIME)
        if self.function != NO_FUNCTION:
            self.list_operand(self.counter(node, "entry"), node.body, node.body)
        with self.entering(node) as mode:
            entry = sites.choose(node, SiteKind.EDGE_AND_PROBE, self.counter(node, "entry"))
            fast = self.expression(node.body, Mode.FAST)
            body = located(node.body, ast.IfExp(entry, self.expression(node.body, mode), fast))
        return copy_with(node, args=arguments, body=body)

    def definition(self, node: Definition) -> ast.stmt:
        """Gives a function its two bodies."""
        if survey.is_compiled(node):
            return node
        header: Definition = self.visit(copy_with(node, body=[]), Mode.IMPORT_TIME)
        start = 0 if ast.get_docstring(node, clean=False) is None else 1
        docstring, body = node.body[:start], node.body[start:]
        if not body:
            return copy_with(header, body=docstring)
        # `global` and `nonlocal` must come before any use of their names, so they move out of the two bodies.
        declarations = [inner for inner in walk_scope(node) if isinstance(inner, (ast.Global, ast.Nonlocal))]
        with self.entering(node) as mode:
            entry = self.counter(node, "entry")
            fast = self.statements(body, Mode.FAST, entry, ast.Return)
            slow = self.statements(body, mode, entry, ast.Return)
            if mode == Mode.MUTABLE:
                for mutation in self.body_mutations(node, body):
                    slow.insert(
                        0, located(body[0], ast.If(self.switch(body[0], mutation, mutation.node), [mutation.node], []))
                    )
            for callback in survey.callbacks(node, self.unobserved):
                self.list_callback(callback)
        both = located(body[0], ast.If(sites.choose(body[0], SiteKind.EDGE_AND_PROBE, entry), slow, fast))
        return copy_with(header, body=[*docstring, *declarations, both])

    def list_callback(self, node: Definition) -> None:
        """Lists an inner function as a part of the outer one, so that it is a gap if nothing ever calls it back."""
        # One without a body has no probe.
        if (id(node), "entry") in self.counters:
            line = copy_with(node, end_lineno=node.lineno, end_col_offset=None)
            self.list_operand(self.counter(node, "entry"), line, line)

    def block(self, body: list[ast.stmt], mode: Mode, needless_jump: type | None) -> list[ast.stmt]:
        """Rewrites the statements that a branch leads to, and counts the edge into them."""
        number = self.counter(body[0], "block")
        return [
            count_statement(body[0], SiteKind.EDGE_AND_PROBE, number),
            *self.statements(body, mode, number, needless_jump),
        ]

    def statements(
        self, body: list[ast.stmt], mode: Mode, probe: int | None, needless_jump: type | None
    ) -> list[ast.stmt]:
        """Rewrites a run of statements.

        `probe` is the one that has just been hit, if any. It stands for the statements up to the next that may jump,
        and the statement after that gets a new block probe. `needless_jump` is the jump that would happen anyway at the
        end of the run, such as `continue` in a loop, so disabling it there makes no mutant.
        """
        result: list[ast.stmt] = []
        first_line = body[0].lineno
        is_impossible = self.is_impossible(body)
        for position, node in enumerate(body):
            if mode >= Mode.TRACED:
                if probe is None:
                    probe, first_line = self.counter(node, "block probe"), node.lineno
                    result.append(count_statement(node, SiteKind.BLOCK_PROBE, probe))
                    is_impossible = is_impossible or self.is_impossible(body[position:])
                is_compound = hasattr(node, "body") or hasattr(node, "cases")
                if not is_impossible:
                    self.list_block(probe, first_line, end_of_head(node) if is_compound else node.end_lineno)
                if is_compound or isinstance(node, JUMPS):
                    probe = None
            result.append(self.statement(node, self.mode_for(node, mode), needless_jump if node is body[-1] else None))
        return result

    def is_impossible(self, body: list[ast.stmt]) -> bool:
        """Whether all that these statements do is to say that they cannot be reached."""
        for node in body:
            if id(node) in self.impossible:
                return True
            if id(node) not in self.unobserved:
                break
        return False

    def statement(self, node: Any, mode: Mode, needless_jump: type | None) -> ast.stmt:
        self.context = node
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            return located(node, ast.Pass())
        if isinstance(node, ast.If):
            return self.conditional(node, mode, needless_jump)
        if isinstance(node, (ast.While, ast.For, ast.AsyncFor)):
            if isinstance(node, ast.While):
                head = {"test": self.condition(node.test, mode)}
            else:
                head = {"iter": self.expression(node.iter, mode)}
            body = self.block(node.body, mode, ast.Continue)
            return copy_with(
                node, **head, body=body, orelse=node.orelse and self.block(node.orelse, mode, needless_jump)
            )
        if isinstance(node, (ast.With, ast.AsyncWith)):
            items = [self.visit(item, mode) for item in node.items]
            return copy_with(node, items=items, body=self.statements(node.body, mode, None, needless_jump))
        result: ast.stmt
        if hasattr(node, "handlers"):
            result = copy_with(
                node,
                body=self.statements(node.body, mode, None, None if node.orelse else needless_jump),
                handlers=[
                    copy_with(handler, body=self.block(handler.body, mode, needless_jump)) for handler in node.handlers
                ],
                orelse=node.orelse and self.block(node.orelse, mode, needless_jump),
                finalbody=node.finalbody and self.statements(node.finalbody, mode, None, None),
            )
        elif hasattr(node, "cases"):
            result = self.match(node, mode, needless_jump)
        elif isinstance(node, ast.Assert):
            # An assertion is meant never to fail, so no input could catch its mutants.
            result = copy_with(node, test=self.condition(node.test, min(mode, Mode.TRACED)))
        else:
            result = self.simple(node, mode, needless_jump)
        return result

    def simple(self, node: ast.stmt, mode: Mode, needless_jump: type | None) -> ast.stmt:
        """Rewrites a statement that has no statements inside, and puts each of its mutants in an `if +switch:`."""
        result: ast.stmt = self.part(node, mode)
        if isinstance(result, ast.AugAssign) and mode >= Mode.TRACED and may_round(result.op, result.value):
            result = copy_with(result, value=site_call(node, "operand", result.value))
        if mode == Mode.MUTABLE and self.operators:
            # Disabling a name's first binding would only raise `NameError`.
            binds = isinstance(node, ast.Assign) and any(id(inner) in self.first_bindings for inner in ast.walk(node))
            may_disable = not binds and type(node) is not needless_jump
            for mutation in self.operators.of_statement(node, may_disable):
                mutated = self.simple(mutation.node, Mode.TRACED, None)
                result = located(node, ast.If(self.switch(node, mutation, node), [mutated], [result]))
        return result

    def conditional(self, node: ast.If, mode: Mode, needless_jump: type | None) -> ast.stmt:
        test, body = self.condition(node.test, mode), self.block(node.body, mode, needless_jump)
        if not node.orelse:
            orelse = [count_statement(node, SiteKind.EDGE, self.counter(node, "else"))]
        elif isinstance(node.orelse[0], ast.If):
            orelse = self.statements(node.orelse, mode, None, needless_jump)
        else:
            orelse = self.block(node.orelse, mode, needless_jump)
        return copy_with(node, test=test, body=body, orelse=orelse)

    def match(self, node: Any, mode: Mode, needless_jump: type | None) -> Any:
        """Rewrites a `match`. A pattern cannot hold a switch, so each mutant of one is a guarded copy of its `case`."""
        subject = self.expression(node.subject, mode)
        if mode >= Mode.TRACED:
            patterns = (inner for case in node.cases for inner in ast.walk(case.pattern))
            literals = tuple(inner.value for inner in patterns if isinstance(inner, ast.Constant))
            constant: Any = literals
            subject = site_call(node.subject, "subject", subject, located(node.subject, ast.Constant(constant)))
        cases = []
        for case in node.cases:
            guard = case.guard and self.branch(case.guard, self.condition(case.guard, mode), mode)
            is_idle = all(map(survey.has_no_effect, case.body)) or self.is_impossible(case.body)
            does_nothing = case is node.cases[-1] and is_idle
            # Forcing a guard false disables its arm already.
            if mode == Mode.MUTABLE and self.operators and not guard and not does_nothing:
                on = self.switch(case.pattern, self.operators.of_arm(case.pattern), case.pattern)
                guard = negation(on)
            if mode == Mode.MUTABLE and self.operators and not does_nothing:
                for _, mutation in tables.mutated_copies(self.operators, case.pattern):
                    on = self.switch(case.pattern, mutation, case.pattern)
                    mutated = conjunction(on, case.guard and self.condition(case.guard, Mode.TRACED))
                    body = self.block(case.body, Mode.TRACED, needless_jump)
                    cases.append(copy_with(case, pattern=mutation.node, guard=mutated, body=body))
                    guard = conjunction(negation(on), guard)
            cases.append(copy_with(case, guard=guard, body=self.block(case.body, mode, needless_jump)))
        return copy_with(node, subject=subject, cases=cases)


def conjunction(first: ast.expr, second: ast.expr | None) -> ast.expr:
    return located(first, ast.BoolOp(ast.And(), [first, second])) if second else first


def end_of_head(node: Any) -> int:
    """Gives the last line of a compound statement that comes before its body."""
    first = node.cases[0].pattern if hasattr(node, "cases") else node.body[0]
    return int(max(node.lineno, first.lineno - 1))


def count_statement(where: ast.AST, kind: SiteKind, number: int) -> ast.stmt:
    return located(where, ast.Expr(sites.count(where, kind, number)))
