"""Finds what a Python caller can rely on in one call, beyond the value of its result.

A promise is a clause such as "returns no list, dict, set or object of `rows` itself". Promises are grouped by topic.
Both sides report theirs for the same input, and `gate/omissions/promises.rs` makes a gap of each that only upstream
makes. A side leaves a topic out where it cannot tell.
"""

from __future__ import annotations

import collections
import copy
import itertools
import time
from collections import abc
from typing import Any, NamedTuple

from .forms import Form
from .objects import objects_in, snapshot
from .records import is_foreign

CONTAINERS = (list, dict, set, bytearray, collections.deque)
MAX_ITEMS = 10_000
# A slower call is not repeated, since all the repeats must fit in the time limit of one.
MAX_SECONDS = 0.02

Promises = dict[str, list[str]]


class Arguments(NamedTuple):
    positional: list[Any]
    keywords: dict[str, Any]


class Ending(NamedTuple):
    """How a call ended. An iterator is drained, so it can have both a result and an error."""

    result: object
    error: Exception | None


def call(function: Any, arguments: Arguments) -> Ending:
    try:
        result = function(*arguments.positional, **arguments.keywords)
    except Exception as error:
        return Ending(None, error)
    if not isinstance(result, abc.Iterator):
        return Ending(result, None)
    items: list[object] = []
    try:
        for item in itertools.islice(result, MAX_ITEMS):
            items.append(item)
    except Exception as error:
        return Ending(items, error)
    return Ending(items, None)


def is_mutable(value: object) -> bool:
    kind = type(value)
    if issubclass(kind, CONTAINERS):
        return True
    is_frozen = issubclass(kind, (tuple, frozenset)) or kind.__setattr__ is not object.__setattr__
    return not (is_frozen or is_foreign(kind) or issubclass(kind, type))


def mutable_ids(value: object) -> set[int]:
    return {id(part) for part in objects_in(value) if is_mutable(part)}


def promise_if(holds: bool, clause: str) -> list[str]:
    return [clause] if holds else []


class Observer:
    """It is made just before the call, since it keeps a copy of the arguments for calling again."""

    def __init__(self, function: Any, arguments: Arguments, forms: dict[str, list[Form]]) -> None:
        """`forms` has every parameter, in order."""
        self.function, self.forms = function, forms
        self.given = {**dict(zip(forms, arguments.positional)), **arguments.keywords}
        try:
            self.spare: Arguments | None = copy.deepcopy(arguments)
        except Exception:
            self.spare = None
        self.start = time.process_time()

    def promises(self, ending: Ending) -> Promises:
        is_quick = time.process_time() - self.start < MAX_SECONDS
        if ending.error is not None:
            return promises_of_error(ending.error, ending.result)
        if isinstance(ending.result, (abc.Awaitable, abc.AsyncIterator)):
            return {}
        promises = {**self.sharing(ending.result), **bounds_of(ending.result)}
        if is_quick and self.spare is not None:
            promises.update(self.renewal(self.spare, ending.result))
            promises.update(self.other_forms(self.spare, ending.result))
        return promises

    def sharing(self, result: object) -> Promises:
        """Which parts of the result a caller can change without changing something else."""
        promises: Promises = {}
        returned, from_arguments = mutable_ids(result), set()
        for name, argument in self.given.items():
            own = mutable_ids(argument)
            from_arguments |= own
            clause = f"returns no list, dict, set or object of `{name}` itself, so callers may change the result"
            promises[f"copy:{name}"] = promise_if(not own & returned, clause)
            # A copy of the outermost container harms nobody, but one of an object in it cuts the caller off from it.
            if isinstance(argument, CONTAINERS):
                own.discard(id(argument))
            clause = f"returns objects of `{name}` themselves, so that a change to the result reaches them"
            promises[f"identity:{name}"] = promise_if(bool(own & returned), clause)
        holders = collections.Counter(id(part) for part in objects_in(result, with_repeats=True))
        is_tree = all(holders[part] == 1 for part in returned - from_arguments)
        promises["separate"] = promise_if(is_tree, "returns no list, dict, set or object in two places of its result")
        return promises

    def renewal(self, spare: Arguments, result: object) -> Promises:
        """Whether a caller that changes its result leaves the next caller's alone."""
        returned = mutable_ids(result)
        again = call(self.function, copy.deepcopy(spare)).result if returned else None
        clause = "makes its result anew in each call, so callers may change it"
        return {"renewed": promise_if(not returned & mutable_ids(again), clause)}

    def other_forms(self, spare: Arguments, result: object) -> Promises:
        promises: Promises = {}
        for position, (name, forms) in enumerate(self.forms.items()):
            for form in forms:
                arguments = copy.deepcopy(spare)
                is_positional = position < len(arguments.positional)
                holder: Any = arguments.positional if is_positional else arguments.keywords
                key = position if is_positional else name
                if name not in self.given or not form.fits(holder[key]):
                    continue
                holder[key] = form.convert(holder[key])
                other = call(self.function, arguments)
                works = other.error is None and (not form.keeps_result or snapshot(other.result) == snapshot(result))
                clauses = promise_if(works, f"works as well with {form.name} for `{name}`, as its annotation allows")
                promises.setdefault(f"forms:{name}", []).extend(clauses)
        return promises


def promises_of_error(error: Exception, yielded: object) -> Promises:
    bases = [base.__name__ for base in type(error).__mro__[1:] if issubclass(base, Exception)]
    return {
        "error-bases": [f"raises an error that `except {name}` catches" for name in bases if not name.startswith("_")],
        "lazy": promise_if(bool(yielded), "yields items before it fails"),
    }


def bounds_of(result: object) -> Promises:
    deques = [part for part in objects_in(result) if isinstance(part, collections.deque)]
    return {"maxlen": sorted({f"returns a deque whose `maxlen` is {deque.maxlen}" for deque in deques})}
