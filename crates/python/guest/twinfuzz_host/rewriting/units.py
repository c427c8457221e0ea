"""Rewrites whole modules, and caches the result by content.

A unit is one text of one file. It has up to two rewritten variants, with mutants and without. Both give their other
sites the same indices, so upstream and the port can share a library that only the port mutates.
"""

from __future__ import annotations

import ast
import hashlib
import json
import marshal
import os
import sys
import warnings
import zlib
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ..errors import GUEST_FOLDER, printable
from ..isolation.settings import settings_changed_by
from ..runtime.recompute import RECOMPUTER
from ..syntax import survey
from ..syntax.nodes import copy_with
from ..syntax.source import Source, Span
from ..timings import timed
from . import sites
from .branches import skipped_branches
from .data import DataRewriter
from .statements import Rewriter
from .withdrawal import Compiled, compile_rewritten, describe_error

# The cache lies beside this version's own files, so another version never reads it.
CACHE_FOLDER = f"{GUEST_FOLDER}.units"
REWRITER_RECURSION_LIMIT = 20_000


class Rewritten(NamedTuple):
    """One variant of a unit, as the cache holds it. Its code still has placeholders for sites."""

    code: CodeType
    original: CodeType
    # Registers the module's tables, in the variant with mutants.
    tables: CodeType | None = None
    # How many sites it has of each sort.
    counters: int = 0
    mutants: int = 0
    # The texts that only go into messages, which the dictionary leaves out.
    messages: tuple[str, ...] = ()
    patterns: tuple[str | bytes, ...] = ()
    imports: tuple[str, ...] = ()
    late_imports: tuple[str, ...] = ()
    # What it may change outside itself, as `settings.py` names it.
    settings: tuple[str, ...] = ()
    # What was withdrawn and why, for the log.
    withdrawals: tuple[tuple[str, str], ...] = ()


def cache_stem(key: str) -> str:
    """Gives the path, without an extension, of the cached files for a key."""
    return os.path.join(CACHE_FOLDER, hashlib.sha256(key.encode()).hexdigest()[:32])


def write_atomically(path: str, content: bytes) -> None:
    """Writes a file so that another process sees either all of it or none."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    partial = f"{path}.{os.getpid()}.partial"
    with open(partial, "wb") as file:
        file.write(content)
    os.replace(partial, path)


def rewrite(tree: ast.Module, text: str, original: CodeType, with_mutants: bool) -> tuple[Rewritten, dict[str, Any]]:
    """Gives a variant of a module, and its part of the side's `Inventory` with ids from 0."""
    unobserved = survey.unobserved_nodes(tree)
    result = compile_variant(tree, text, unobserved, original.co_filename, with_mutants)
    code, *table_code = result.codes
    constants = (node.value for node in unobserved.values() if isinstance(node, ast.Constant))
    rewritten = Rewritten(
        code,
        original,
        tables=table_code[0] if table_code else None,
        counters=len(result.rewriter.counters),
        mutants=len(result.rewriter.mutants),
        messages=tuple(sorted({value for value in constants if isinstance(value, str)})),
        patterns=tuple(survey.regex_literals(tree)),
        imports=tuple(survey.imports(ast.walk(tree))),
        late_imports=tuple(survey.late_imports(tree)),
        settings=tuple(settings_changed_by(tree)),
        withdrawals=tuple(withdrawals_of(result, text)),
    )
    return rewritten, inventory_of(result, skipped_branches(tree, Source(text)) if with_mutants else {})


def inventory_of(result: Compiled, branches: dict[tuple[str, Span], Span]) -> dict[str, Any]:
    rewriter = result.rewriter
    # Many mutants share a context, and unparsing a large one is slow.
    contexts: dict[int, str] = {}
    mutants = []
    for index, mutant in enumerate(rewriter.mutants):
        around = mutant["context"]
        if id(around) not in contexts:
            contexts[id(around)] = printable(ast.unparse(head_of(around)))
        probe = len(rewriter.counters) + index
        switch = None if index in result.unviable else probe
        mutants.append({**mutant, "context": contexts[id(around)], "probe": probe, "switch": switch})
        if skipped := branches.get((mutant["operator"], (mutant["span"]["start"], mutant["span"]["end"]))):
            mutants[-1]["skips"] = {"start": skipped[0], "end": skipped[1]}
    return {
        "functions": rewriter.functions,
        "blocks": [*rewriter.blocks.values(), *rewriter.operands.values()],
        "mutants": mutants,
        "blind_spots": rewriter.blind_spots,
    }


def withdrawals_of(result: Compiled, text: str) -> list[tuple[str, str]]:
    """Names each thing that was withdrawn, and gives the reason."""
    withdrawals = [(f"the probes and mutants of {name}", reason) for name, reason in result.skipped.items()]
    for index, reason in sorted(result.unviable.items()):
        mutant = result.rewriter.mutants[index]
        line = text.encode().count(b"\n", 0, mutant["span"]["start"]) + 1
        withdrawals.append((f"the {mutant['operator']} mutant `{mutant['replacement']}` on line {line}", reason))
    return withdrawals


def compile_variant(
    tree: ast.Module, text: str, unobserved: dict[int, ast.AST], path: str, with_mutants: bool
) -> Compiled:
    if not with_mutants:
        return compile_rewritten(lambda: Rewriter(None, unobserved, Source(text)), tree, path)
    result = compile_rewritten(lambda: DataRewriter(tree, text, unobserved), tree, path)
    if not result.rewriter.skipped_pieces:
        return result
    # A skipped piece takes no counters, yet the sites after it must have the same indices as in the other variant.
    counters = compile_variant(tree, text, unobserved, path, with_mutants=False).rewriter.counters

    def numbered_alike() -> Rewriter:
        rewriter = DataRewriter(tree, text, unobserved)
        rewriter.counters.update(counters)
        return rewriter

    return compile_rewritten(numbered_alike, tree, path)


def head_of(node: ast.AST) -> ast.AST:
    """Drops a statement's body, so that an edit there does not change the id of a mutant in its head."""
    return copy_with(node, body=[], orelse=[], cases=[]) if isinstance(node, ast.stmt) else node


class Unit:
    """One text of one file, and the variants of it that have been rewritten so far."""

    def __init__(self, module: str, path: str, source: bytes, digest: str) -> None:
        self.module, self.path, self.source, self.digest = module, path, source, digest
        self.number = unit_number(path, digest)
        self.variants: dict[bool, Rewritten] = {}

    def cached_at(self, with_mutants: bool) -> str:
        key = repr((sys.version, sys.flags.optimize, self.path, self.digest, with_mutants))
        return cache_stem(key)

    def rewritten(self, with_mutants: bool) -> Rewritten:
        """Gives a variant from memory, else from the cache, else by rewriting. Its inventory is cached beside it."""
        if with_mutants not in self.variants:
            stem = self.cached_at(with_mutants)
            try:
                with open(f"{stem}.code", "rb") as file:
                    self.variants[with_mutants] = Rewritten(*marshal.loads(file.read()))
            except (OSError, EOFError, ValueError, TypeError):
                with timed("rewrite with mutants" if with_mutants else "rewrite", self.module):
                    self.variants[with_mutants], inventory = self.compile(with_mutants)
                write_atomically(f"{stem}.json", json.dumps(inventory).encode())
                write_atomically(f"{stem}.code", marshal.dumps(tuple(self.variants[with_mutants])))
        return self.variants[with_mutants]

    def compile(self, with_mutants: bool) -> tuple[Rewritten, dict[str, Any]]:
        limit = sys.getrecursionlimit()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            original = compile(self.source, self.path, "exec", dont_inherit=True)
            text = decode_source(self.source)
            sys.setrecursionlimit(REWRITER_RECURSION_LIMIT)
            try:
                rewritten, inventory = rewrite(ast.parse(text), text, original, with_mutants)
            except Exception as error:
                # The module then runs as the user wrote it, and `opacity.py` reports each of its functions that is
                # needed.
                rewritten = Rewritten(
                    original, original, withdrawals=(("all probes and mutants", describe_error(error)),)
                )
                inventory = {"functions": [], "blocks": [], "mutants": []}
            finally:
                sys.setrecursionlimit(limit)
        return rewritten, {**inventory, "files": [{"path": self.path, "text": text}]}

    def code(self, with_mutants: bool) -> CodeType:
        """Gives code that is ready to run, with new sites."""
        rewritten = self.rewritten(with_mutants)
        return sites.bind(rewritten.code, self.number, rewritten.counters, zlib.crc32(self.source))

    def list_tables(self, module: ModuleType) -> None:
        """Registers the tables of a module that has just been loaded from this unit."""
        rewritten = self.rewritten(with_mutants=True)
        if rewritten.tables:
            RECOMPUTER.list_tables(
                sites.bind(rewritten.tables, self.number, rewritten.counters, zlib.crc32(self.source)), module
            )


UNIT_NUMBERS: dict[tuple[str, str], int] = {}
UNITS: dict[int, Unit] = {}


def unit_number(path: str, digest: str) -> int:
    """Numbers a unit within this process. It need not be loaded yet."""
    return UNIT_NUMBERS.setdefault((path, digest), len(UNIT_NUMBERS))


def unit_of(module: str, path: str, source: bytes) -> Unit:
    unit = Unit(module, path, source, hashlib.sha256(source).hexdigest())
    return UNITS.setdefault(unit.number, unit)
