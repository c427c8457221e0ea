"""The rewriter's top layer: it gives mutants to tables and to the defaults of parameters.

These are computed on import, when no mutant is on. So each also becomes a function, which `runtime/recompute.py` calls
to compute it again inside a call:

    RATES = [5, 9]             def __twinfuzz_make(): return [5, 9]    # This function has the mutants.
    def rate(i):               def rate(i):
        return RATES[i]            return RECOMPUTER.read(RATES)[i]

Tables and defaults are rewritten after the rest, so the other sites have the same indices with and without mutants.
"""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from ..runtime.recompute import LIST_TABLE
from ..syntax.nodes import Definition, copy_with, dotted_name, is_literal, located, parsed
from . import sites, tables
from .expressions import NO_FUNCTION, Mode
from .operators import Mutation, MutationOperators
from .sites import SiteKind, recomputer_call
from .statements import Rewriter


class PendingDefault(NamedTuple):
    """A default whose lambda is in the tree already, and gets its body once the rest of the module is rewritten."""

    name: str
    holder: ast.Lambda
    value: ast.expr
    local_names: set[str]


class DataRewriter(Rewriter):
    def __init__(self, tree: ast.Module, text: str, unobserved: dict[int, ast.AST]) -> None:
        operators = MutationOperators(tree, text)
        super().__init__(operators, unobserved, operators)
        self.tables = list(tables.tables_of(tree))
        self.table_names = {table.path[-1] for table in self.tables}
        callees = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
        self.callees = {id(callee) for callee in callees if dotted_name(callee) not in self.table_names}
        self.defaults: list[PendingDefault] = []
        self.in_table = False

    def modules(self, tree: ast.Module) -> list[ast.Module]:
        return [self.rewrite(tree), self.rewrite_tables()]

    def rewrite(self, tree: ast.Module) -> ast.Module:
        result = super().rewrite(tree)
        for name, holder, value, local_names in self.defaults:
            self.local_names = local_names
            self.function, self.context = self.list_function(name, self.counter(value, "default")), value
            entry = sites.choose(value, SiteKind.EDGE_AND_PROBE, self.counter(value, "default"))
            fast = self.expression(value, Mode.FAST)
            holder.body = located(value, ast.IfExp(entry, self.expression(value, Mode.MUTABLE), fast))
        self.function, self.local_names = NO_FUNCTION, set()
        return result

    def rewrite_Name(self, node: ast.Name, mode: Mode) -> ast.expr:
        is_known = node.id in self.table_names or node.id in self.imported or "*" in self.imported
        return self.read(node, node, mode) if is_known and node.id not in self.local_names else node

    def rewrite_Attribute(self, node: ast.Attribute, mode: Mode) -> ast.expr:
        result = super().rewrite_Attribute(node, mode)
        is_imported = dotted_name(node).partition(".")[0] in self.imported
        may_be_table = node.attr in self.table_names or node.attr.isupper() or is_imported
        return self.read(node, result, mode) if may_be_table else result

    def read(self, node: ast.Name | ast.Attribute, rewritten: ast.expr, mode: Mode) -> ast.expr:
        """Passes a name that may hold a table through `RECOMPUTER.read`, which leaves any other value as it is."""
        is_read = mode == Mode.MUTABLE and isinstance(node.ctx, ast.Load) and id(node) not in self.callees
        return recomputer_call(node, "read", rewritten) if is_read else rewritten

    def definition(self, node: Definition) -> ast.stmt:
        """Also wraps each default that can have mutants, and unwraps it at the start of the function.

        `def f(step=3)` becomes `def f(step=RECOMPUTER.default(3, lambda: 3))`, and starts with `step =
        RECOMPUTER.given(step)`.
        """
        result: Any = super().definition(node)
        if result is node or not self.is_observed() or id(node) in self.unobserved:
            unchanged: ast.stmt = result
            return unchanged
        used = {
            inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name) and id(inner) not in self.unobserved
        }
        unwrapping: list[ast.stmt] = []

        def wrapped(parameter: ast.arg, value: Any, rewritten: Any) -> Any:
            if value is None or parameter.arg not in used or not tables.is_recomputable_default(value):
                return rewritten
            captured = ", ".join(f"{name}={name}" for name in sorted(tables.names_in(value)))
            holder = parsed(f"lambda {captured}: None", value).value
            name = f"{'.'.join(self.names)}({parameter.arg})"
            self.defaults.append(PendingDefault(name, holder, value, self.local_names))
            given = recomputer_call(value, "given", parsed(parameter.arg, value).value)
            unwrapping.append(copy_with(parsed(f"{parameter.arg} = None", value), value=given))
            return recomputer_call(value, "default", rewritten, holder)

        old, new = node.args, result.args
        last = [*old.posonlyargs, *old.args][len(old.posonlyargs) + len(old.args) - len(old.defaults) :]
        defaults = list(map(wrapped, last, old.defaults, new.defaults))
        kw_defaults = list(map(wrapped, old.kwonlyargs, old.kw_defaults, new.kw_defaults))
        arguments = copy_with(new, defaults=defaults, kw_defaults=kw_defaults)
        whole: ast.stmt = copy_with(result, args=arguments, body=[*result.body[:-1], *unwrapping, *result.body[-1:]])
        return whole

    def switch(self, where: ast.AST, mutation: Mutation, context: ast.AST) -> ast.expr:
        """Makes the id of a literal in a table from that literal alone, so an edit to one entry renames no other's
        mutants.
        """
        return super().switch(where, mutation, where if self.in_table and is_literal(where) else context)

    def body_mutations(self, node: Definition, body: list[ast.stmt]) -> list[Mutation]:
        return [] if self.in_table else super().body_mutations(node, body)

    def rewrite_tables(self) -> ast.Module:
        """Makes the code that registers the module's tables. It runs after the module has loaded."""
        self.in_table = True
        # Counters go by the identity of nodes, so these must all live at once.
        makers = [self.maker_of(table) for table in self.tables]
        return ast.Module([line for both in zip(self.tables, makers) for line in self.listing(*both)], [])

    def maker_of(self, table: tables.TableSource) -> ast.FunctionDef:
        """Makes a function that computes the table again.

        A table in a class first binds the class's names that it reads.
        """
        where, owner = table.value, table.path[:-1]
        maker: ast.FunctionDef = parsed(f"def __twinfuzz_make(): return {table.path[-1]}", where)
        captured = [parsed(f"{name} = {tables.reference_to([*owner, name])}", where) for name in table.class_names]
        if table.statements:
            maker.body = [*captured, *table.statements, *maker.body]
        else:
            maker.body = [*captured, located(where, ast.Return(where))]
        self.unobserved.update(id(node) for statement in captured for node in ast.walk(statement))
        return maker

    def listing(self, table: tables.TableSource, maker: ast.FunctionDef) -> list[ast.stmt]:
        """Makes the statements that define a table's maker and pass it to `Recomputer.list_tables`.

        Two probes come with it: one is hit when a call reads the table, and one when recomputing it fails. The table is
        a blind spot if the second is hit, or already the first where it can have no maker.
        """
        name, where = ".".join(table.path), table.value
        entering, giving_up = (self.counter(maker, role) for role in ("read", "changed"))
        obstacle = table.obstacle or ("LargeTable" if id(where) in self.skipped_pieces else None)
        reference = tables.reference_to(table.path)
        is_inert = not table.statements and tables.is_inert(where)
        call = parsed(f"{LIST_TABLE}(lambda: {reference}, None, lambda: None, lambda: None, {is_inert=})", where)
        for holder, probe in zip(call.value.args[2:], (entering, giving_up)):
            holder.body = sites.count(where, SiteKind.BLOCK_PROBE, probe)
        function = self.list_function(f"{name}=", entering if obstacle else giving_up)
        kind = obstacle or "ChangedTable"
        self.blind_spots.append({"function": function, "kind": kind, "name": name, "file": 0, "line": where.lineno})
        if obstacle:
            return [call]
        self.names = list(table.path)
        made = self.piece(where, lambda: Rewriter.definition(self, maker))
        self.functions[function + 1].update(probe=entering, is_table=True)
        call.value.args[1] = parsed(maker.name, where).value
        return [made, call]
