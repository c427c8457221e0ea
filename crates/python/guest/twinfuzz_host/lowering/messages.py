"""Tells where a text is only ever shown, in an error or a log, so that a model can do without it."""

from __future__ import annotations

import ast
import functools
import logging
from typing import Any

from ..syntax.nodes import is_load, last_name
from .classes import is_platform_class
from .program import Program
from .sources import scope_of
from .state import Unmodelled
from .types import Static

LOGGING_METHODS = {"debug", "info", "warning", "error", "exception", "critical"}
# With these, a function can put code of its own behind a logger.
LOGGING_HOOKS = {
    "addHandler",
    "addFilter",
    "setFormatter",
    "setStream",
    "setLogRecordFactory",
    "dictConfig",
    "fileConfig",
}
PLAIN_HANDLERS = (logging.StreamHandler, logging.NullHandler)


@functools.cache
def raised_variables(function: ast.AST) -> dict[str, list[ast.expr]]:
    """Gives the variables that are read only as an argument in `raise SomeError(…)`, each with those classes."""
    nodes = list(ast.walk(function))
    calls = [it.exc for it in nodes if isinstance(it, ast.Raise) and isinstance(it.exc, ast.Call)]
    raised = {it: call.func for call in calls for it in call.args if isinstance(it, ast.Name)}
    read = [it for it in nodes if is_load(it) and it not in raised]
    read += [it.target for it in nodes if isinstance(it, ast.AugAssign)]
    names = ({it.id for it in raised} - set(map(last_name, read))) & scope_of(function).bindings.keys()
    return {name: [cls for it, cls in raised.items() if it.id == name] for name in names}


def ignores_text(program: Program, cls: object) -> bool:
    """Whether it is an error whose constructors do the same whatever the texts that they get say."""
    if not isinstance(cls, type) or not issubclass(cls, BaseException):
        return False
    own = [vars(base)["__init__"] for base in cls.__mro__ if not is_platform_class(base) and "__init__" in vars(base)]
    try:
        return all(only_stores(program.definition_of(Static(init, "", "")).node) for init in own)
    except Unmodelled:
        return False


@functools.cache
def only_stores(constructor: Any) -> bool:
    """Whether each value only goes into a longer text, a variable, an attribute or another constructor."""
    parents = {child: node for node in ast.walk(constructor) for child in ast.iter_child_nodes(node)}
    receiver = next((it.arg for it in (*constructor.args.posonlyargs, *constructor.args.args)), None)

    def is_stored(node: ast.AST) -> bool:
        parent = parents[node]
        if isinstance(parent, ast.Attribute):
            return last_name(node) == receiver and (not isinstance(parent.ctx, ast.Load) or is_stored(parent))
        if isinstance(parent, ast.Compare):
            return all(isinstance(op, (ast.Is, ast.IsNot)) for op in parent.ops)
        if isinstance(parent, ast.Call):
            return ast.unparse(parent.func) == "super().__init__"
        is_sum = isinstance(parent, ast.BinOp) and isinstance(parent.op, (ast.Add, ast.Sub))
        is_field = isinstance(parent, ast.FormattedValue) and parent.value is node
        has_fallback = (
            isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or) and all(map(is_text, parent.values[1:]))
        )
        if is_sum or is_field or has_fallback or isinstance(parent, (ast.JoinedStr, ast.Starred, ast.keyword)):
            return is_stored(parent)
        targets = parent.targets if isinstance(parent, ast.Assign) else [getattr(parent, "target", None)]
        is_assigned = isinstance(parent, (ast.Assign, ast.AnnAssign))
        return is_assigned and all(isinstance(it, (ast.Name, ast.Attribute)) for it in targets)

    names = scope_of(constructor).bindings
    return all(is_stored(it) for it in parents if isinstance(it, ast.Name) and is_load(it) and it.id in names)


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def only_logs(program: Program, owner: object, method: str) -> bool:
    """Whether calling that attribute writes to a log, and runs standard code alone. That code keeps its errors in."""
    logger: Any = logging.root if owner is logging else owner
    if method not in LOGGING_METHODS or type(logger) not in (logging.Logger, logging.RootLogger):
        return False
    stability = program.stability
    is_kept = stability.keeps_attribute(method) and not any(stability.uses[name] for name in LOGGING_HOOKS)
    is_real = getattr(getattr(owner, method), "__module__", None) == "logging" and method not in vars(logger)
    if not is_kept or not is_real or logging.getLogRecordFactory() is not logging.LogRecord:
        return False
    while logger:
        if logger.filters or not all(map(is_plain_handler, logger.handlers)):
            return False
        logger = logger.parent
    return True


def is_plain_handler(handler: Any) -> bool:
    parts = [it for it in (handler.formatter, getattr(handler, "stream", None)) if it is not None]
    return type(handler) in PLAIN_HANDLERS and not handler.filters and all(is_platform_class(type(it)) for it in parts)
