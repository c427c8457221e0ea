"""Gives mutants to tables and defaults. `remade.py` runs what is made here.

It all comes after the module's own rewriting, so that the sites there have the same places with and without mutants.
"""

from __future__ import annotations

import ast
from typing import Any

from . import sites, survey, tables
from .mutants import Change, Operators
from .remade import LIST_TABLE
from .rewrite import Rewriter
from .rewrite_expressions import Mode
from .sites import Kind, at, changed, remaker
from .survey import Definition


def parsed(code: str, where: ast.AST) -> Any:
    statement = ast.parse(code).body[0]
    for node in ast.walk(statement):
        if "lineno" in node._attributes:
            at(where, node)
    return statement


class DataRewriter(Rewriter):
    def __init__(self, tree: ast.Module, text: str, messages: dict[int, ast.AST]) -> None:
        operators = Operators(tree, text)
        super().__init__(operators, messages, operators)
        self.tables = list(tables.tables_of(tree))
        self.table_names = {table.path[-1] for table in self.tables}
        callees = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
        self.callees = {id(callee) for callee in callees if survey.dotted(callee) not in self.table_names}
        self.blind_spots: list[dict[str, Any]] = []
        # The name, the lambda to fill, the value and the local names of each.
        self.defaults: list[tuple[str, ast.Lambda, ast.expr, set[str]]] = []
        self.in_table = False

    def modules(self, tree: ast.Module) -> list[ast.Module]:
        return [self.rewrite(tree), self.rewrite_tables()]

    def rewrite(self, tree: ast.Module) -> ast.Module:
        result = super().rewrite(tree)
        for name, holder, value, local_names in self.defaults:
            self.local_names = local_names
            self.function, self.context = self.list_function(name, self.counter(value, "default")), value
            entry = sites.choose(value, Kind.BLOCK, self.counter(value, "default"))
            fast = self.expression(value, Mode.FAST)
            holder.body = at(value, ast.IfExp(entry, self.expression(value, Mode.MUTABLE), fast))
        self.function, self.local_names = -1, set()
        return result

    def list_function(self, name: str, probe: int) -> int:
        self.functions.append({"name": name, "file": 0, "probe": probe})
        return len(self.functions) - 1

    def rewrite_Name(self, node: ast.Name, mode: Mode) -> ast.expr:
        is_known = node.id in self.table_names or node.id in self.imported or "*" in self.imported
        return self.read(node, node, mode) if is_known and node.id not in self.local_names else node

    def rewrite_Attribute(self, node: ast.Attribute, mode: Mode) -> ast.expr:
        result = super().rewrite_Attribute(node, mode)
        is_imported = survey.dotted(node).partition(".")[0] in self.imported
        return (
            self.read(node, result, mode)
            if node.attr in self.table_names or node.attr.isupper() or is_imported
            else result
        )

    def read(self, node: ast.Name | ast.Attribute, rewritten: ast.expr, mode: Mode) -> ast.expr:
        is_read = mode == Mode.MUTABLE and isinstance(node.ctx, ast.Load) and id(node) not in self.callees
        return remaker(node, "read", rewritten) if is_read else rewritten

    def definition(self, node: Definition) -> ast.stmt:
        result: Any = super().definition(node)
        if result is node or not self.is_observed() or id(node) in self.messages:
            unchanged: ast.stmt = result
            return unchanged
        used = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name) and id(inner) not in self.messages}
        unwrapping: list[ast.stmt] = []

        def wrapped(parameter: ast.arg, value: Any, rewritten: Any) -> Any:
            if value is None or parameter.arg not in used or not tables.is_remade_default(value):
                return rewritten
            captured = ", ".join(f"{name}={name}" for name in sorted(tables.names_in(value)))
            holder = parsed(f"lambda {captured}: None", value).value
            self.defaults.append((f"{'.'.join(self.names)}({parameter.arg})", holder, value, self.local_names))
            given = remaker(value, "given", parsed(parameter.arg, value).value)
            unwrapping.append(changed(parsed(f"{parameter.arg} = None", value), value=given))
            return remaker(value, "default", rewritten, holder)

        old, new = node.args, result.args
        last = [*old.posonlyargs, *old.args][len(old.posonlyargs) + len(old.args) - len(old.defaults) :]
        defaults = list(map(wrapped, last, old.defaults, new.defaults))
        kw_defaults = list(map(wrapped, old.kwonlyargs, old.kw_defaults, new.kw_defaults))
        arguments = changed(new, defaults=defaults, kw_defaults=kw_defaults)
        whole: ast.stmt = changed(result, args=arguments, body=[*result.body[:-1], *unwrapping, *result.body[-1:]])
        return whole

    def switch(self, where: ast.AST, change: Change, context: ast.AST) -> ast.expr:
        """An edit to one entry must not rename the mutants of all."""
        return super().switch(where, change, where if self.in_table and tables.is_literal(where) else context)

    def body_changes(self, node: Definition, body: list[ast.stmt]) -> list[Change]:
        return [] if self.in_table else super().body_changes(node, body)

    def rewrite_tables(self) -> ast.Module:
        """Code that lists the tables of the module, once that is loaded."""
        self.in_table = True
        # Counters go by the identity of nodes, so these must all live at once.
        makers = [self.maker_of(table) for table in self.tables]
        return ast.Module([line for both in zip(self.tables, makers) for line in self.listing(*both)], [])

    def maker_of(self, table: tables.Table) -> ast.FunctionDef:
        where, owner = table.value, table.path[:-1]
        maker: ast.FunctionDef = parsed(f"def __twinfuzz_make(): return {table.path[-1]}", where)
        captured = [parsed(f"{name} = {tables.reference_to([*owner, name])}", where) for name in table.class_names]
        maker.body = (
            [*captured, *table.statements, *maker.body]
            if table.statements
            else [*captured, at(where, ast.Return(where))]
        )
        self.messages.update(id(node) for statement in captured for node in ast.walk(statement))
        return maker

    def listing(self, table: tables.Table, maker: ast.FunctionDef) -> list[ast.stmt]:
        name, where = ".".join(table.path), table.value
        entering, giving_up = (self.counter(maker, role) for role in ("read", "changed"))
        obstacle = table.obstacle or ("LargeTable" if id(where) in self.left_alone else None)
        reference = tables.reference_to(table.path)
        call = parsed(f"{LIST_TABLE}(lambda: {reference}, None, lambda: None, lambda: None)", where)
        for holder, probe in zip(call.value.args[2:], (entering, giving_up)):
            holder.body = sites.count(where, Kind.SEQUEL, probe)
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
