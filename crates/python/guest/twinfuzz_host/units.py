"""Units: modules in their rewritten form, which is cached by content."""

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

from . import sites, survey
from .errors import OUR_FOLDER, printable
from .remade import REMAKER
from .rewrite import Rewriter
from .rewrite_data import DataRewriter
from .settings import settings_changed_by
from .source import Source
from .withdrawal import Compiled, compile_rewritten

# Beside this version's own files, so that another version never reads them.
FOLDER = f"{OUR_FOLDER}.units"
REWRITER_RECURSION_LIMIT = 20_000


class Rewritten(NamedTuple):
    code: CodeType
    original: CodeType
    counters: int
    mutants: int
    # Texts that only go into messages.
    messages: list[str]
    patterns: list[str | bytes]
    imports: list[str]
    late_imports: list[str]
    # What it may change outside itself, as `settings.py` names it.
    settings: list[str]
    # Lists the module's tables, if it has mutants.
    tables: CodeType | None = None


def write_whole(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    partial = f"{path}.{os.getpid()}.partial"
    with open(partial, "wb") as file:
        file.write(content)
    os.replace(partial, path)


def rewrite(tree: ast.Module, text: str, original: CodeType, with_mutants: bool) -> tuple[Rewritten, dict[str, Any]]:
    """Also gives the unit's part of an `Inventory`, numbered from 0."""
    messages = survey.messages(tree)
    rewriter, (code, *tables), unviable = compile_form(tree, text, messages, original.co_filename, with_mutants)
    counters = len(rewriter.counters)
    contexts: dict[int, str] = {}
    for index, mutant in enumerate(rewriter.mutants):
        around, probe = mutant["context"], counters + index
        if id(around) not in contexts:
            contexts[id(around)] = printable(ast.unparse(head_of(around)))
        mutant.update(context=contexts[id(around)], probe=probe, switch=None if index in unviable else probe)
    texts = {node.value for node in messages.values() if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    facts = sorted(texts), survey.regex_literals(tree), survey.imports(ast.walk(tree)), survey.late_imports(tree)
    inventory = {
        "functions": rewriter.functions,
        "blocks": [*rewriter.blocks.values(), *rewriter.operands.values()],
        "mutants": rewriter.mutants,
        "blind_spots": rewriter.blind_spots if isinstance(rewriter, DataRewriter) else [],
    }
    settings = settings_changed_by(tree)
    return Rewritten(code, original, counters, len(rewriter.mutants), *facts, settings, *tables), inventory


def compile_form(tree: ast.Module, text: str, messages: dict[int, ast.AST], path: str, with_mutants: bool) -> Compiled:
    if not with_mutants:
        return compile_rewritten(lambda: Rewriter(None, messages, Source(text)), tree, path)
    form = compile_rewritten(lambda: DataRewriter(tree, text, messages), tree, path)
    if not form.rewriter.left_alone:
        return form
    # A piece that is left alone takes no counters, yet those after it must have the places of the other form.
    counters = compile_form(tree, text, messages, path, with_mutants=False).rewriter.counters

    def numbered_alike() -> Rewriter:
        rewriter = DataRewriter(tree, text, messages)
        rewriter.counters.update(counters)
        return rewriter

    return compile_rewritten(numbered_alike, tree, path)


def head_of(node: ast.AST) -> ast.AST:
    """A mutant's id must outlive edits in the body of the statement whose head it is in."""
    return sites.changed(node, body=[], orelse=[], cases=[]) if isinstance(node, ast.stmt) else node


class Unit:
    """One text of one file. Its sites have the same places with and without mutants."""

    def __init__(self, module: str, path: str, source: bytes, digest: str) -> None:
        self.module, self.path, self.source, self.digest = module, path, source, digest
        self.number = number_of(path, digest)
        self.forms: dict[bool, Rewritten] = {}

    def cached_at(self, with_mutants: bool) -> str:
        key = repr((sys.version, sys.flags.optimize, self.path, self.digest, with_mutants))
        return os.path.join(FOLDER, hashlib.sha256(key.encode()).hexdigest()[:32])

    def form(self, with_mutants: bool) -> Rewritten:
        if with_mutants not in self.forms:
            stem = self.cached_at(with_mutants)
            try:
                with open(f"{stem}.code", "rb") as file:
                    self.forms[with_mutants] = Rewritten(*marshal.loads(file.read()))
            except (OSError, EOFError, ValueError, TypeError):
                self.forms[with_mutants], inventory = self.compile(with_mutants)
                write_whole(f"{stem}.json", json.dumps(inventory).encode())
                write_whole(f"{stem}.code", marshal.dumps(tuple(self.forms[with_mutants])))
        return self.forms[with_mutants]

    def compile(self, with_mutants: bool) -> tuple[Rewritten, dict[str, Any]]:
        limit = sys.getrecursionlimit()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            original = compile(self.source, self.path, "exec", dont_inherit=True)
            text = decode_source(self.source)
            sys.setrecursionlimit(REWRITER_RECURSION_LIMIT)
            try:
                rewritten, inventory = rewrite(ast.parse(text), text, original, with_mutants)
            except Exception:
                # The module runs as the user wrote it. `opacity.py` tells of each function that needs it.
                rewritten = Rewritten(original, original, 0, 0, [], [], [], [], [])
                inventory = {"functions": [], "blocks": [], "mutants": []}
            finally:
                sys.setrecursionlimit(limit)
        return rewritten, {**inventory, "files": [{"path": self.path, "text": text}]}

    def code(self, with_mutants: bool) -> CodeType:
        form = self.form(with_mutants)
        return sites.bind(form.code, self.number, form.counters, zlib.crc32(self.source))

    def list_tables(self, module: ModuleType) -> None:
        form = self.form(with_mutants=True)
        if form.tables:
            REMAKER.list_tables(sites.bind(form.tables, self.number, form.counters, zlib.crc32(self.source)), module)


NUMBERS: dict[tuple[str, str], int] = {}
UNITS: dict[int, Unit] = {}


def number_of(path: str, digest: str) -> int:
    """Names a unit within this process, even before it is loaded."""
    return NUMBERS.setdefault((path, digest), len(NUMBERS))


def unit_of(module: str, path: str, source: bytes) -> Unit:
    unit = Unit(module, path, source, hashlib.sha256(source).hexdigest())
    return UNITS.setdefault(unit.number, unit)
