"""Answers the queries of `src/lowering.rs`. Each job gives a `Lowered`, as serde reads it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from ..errors import SetupError
from ..importing.target import Target
from ..introspection import code_key
from ..rewriting.operators import MutationOperators
from .entries import lower_enclosing, lower_expression, lower_target
from .functions import lower_function
from .models import text
from .mutants import is_called_implicitly, mutated
from .program import Modules, Program, modules_of
from .sources import SourceFile, key_of
from .state import Unsupported

RECURSION_LIMIT = 6_000


@contextlib.contextmanager
def watching_calls(called: set[object]) -> Iterator[None]:
    """Notes each function that runs meanwhile, by its globals and its `code_key`."""

    def note(frame: Any, event: str, _: object) -> None:
        if event == "call":
            called.add((id(frame.f_globals), code_key(frame.f_code)))

    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(None)


def answer(lower: Callable[[], Any]) -> dict[str, Any]:
    sys.setrecursionlimit(max(RECURSION_LIMIT, sys.getrecursionlimit()))
    try:
        return {"Ok": json.dumps(lower())}
    except Unsupported as unsupported:
        return {"Err": unsupported.described}
    except RecursionError:
        return {"Err": Unsupported("code that is nested too deeply").described}
    except Exception as error:
        # `check` must go on without a model, whatever code it is given.
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} in {os.path.basename(place.filename)}:{place.lineno}"
        return {"Err": Unsupported(f"code that twinfuzz fails to translate ({fault})").described}


class Jobs:
    def __init__(self, spec: dict[str, Any], functions: list[str], has_mutants: bool) -> None:
        self.called_on_import: set[object] = set()
        with watching_calls(self.called_on_import) if has_mutants else contextlib.nullcontext():
            self.target = Target(spec)
            found = []
            for name in functions:
                with contextlib.suppress(SetupError):
                    found.append(self.target.find(name).function)
            self.target.complete(found)
        text.MOST_DIGITS = getattr(sys, "get_int_max_str_digits", int)()
        self.modules = modules_of(self.target)
        self.operators: dict[SourceFile, MutationOperators] = {}

    def module_at(self, shown: str) -> tuple[ModuleType, SourceFile]:
        found = [(module, file) for module, file in self.modules.users if file.shown == shown]
        if len(found) != 1:
            raise Unsupported("a module that is not loaded once with the target", shown)
        return found[0]

    def place_of(self, name: str) -> dict[str, Any]:
        """Gives the file and the line of a target, as far as they are known."""
        with contextlib.suppress(SetupError, AttributeError, KeyError, ValueError):
            function = inspect.unwrap(self.target.find(name).function)
            return {
                "file": self.modules.files[id(function.__globals__)].shown,
                "line": function.__code__.co_firstlineno,
            }
        return {"file": self.target.label}

    def lower(self, job: dict[str, Any]) -> Any:
        replacements = {}
        if job["mutant"]:
            module, file = self.module_at(job["mutant"][0])
            if file not in self.operators:
                self.operators[file] = MutationOperators(file.tree, file.source.source.decode())
            replacements = mutated(file, self.operators[file], job["mutant"][1])
            # The running mutant makes the tables again, and they would then differ from those that are loaded.
            if "function" in job and any(
                (id(vars(module)), key_of(it)) in self.called_on_import for it in replacements
            ):
                raise Unsupported("a mutant of a function that runs on import", file.shown)
            if "function" in job and any(map(is_called_implicitly, replacements)):
                raise Unsupported("a mutant of a method that twinfuzz may call on an argument or a result", file.shown)
        program = Program(self.modules, lower_function, replacements)
        if "function" in job:
            return lower_target(program, self.target, job["function"], job["given"])
        module, file = self.module_at(job["file"])
        return lower_enclosing(program, vars(module), file, job["offset"])


def lower_jobs(spec: dict[str, Any], functions: list[str], jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    runner = Jobs(spec, functions, any(job["mutant"] for job in jobs))
    answers = [answer(functools.partial(runner.lower, job)) for job in jobs]
    for job, given in zip(jobs, answers):
        if "function" in job and "Err" in given and given["Err"]["line"] is None:
            given["Err"].update(runner.place_of(job["function"]))
    return answers


def lower_predicate(source: str, names: list[tuple[str, Any]]) -> dict[str, Any]:
    return answer(lambda: lower_expression(Program(Modules([]), lower_function, {}), source, names))
