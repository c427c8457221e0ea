"""Finds what a Python caller can rely on in one call, beyond the value of its result.

A promise is a clause such as "makes its result anew in each call". Promises are grouped by topic.
Both sides report theirs for the same input, and the engine's gate makes a gap of each that only upstream makes. A side
leaves a topic out where it cannot tell. What follows a `#` in a topic or a clause is compared, and is not shown.
"""

from __future__ import annotations

import collections
import copy
import time
from collections import abc
from typing import Any

from .calls import Arguments, CallResult, call_and_drain
from .objects import CONTAINERS, content, fingerprint, is_mutable, objects_in
from .traits import traits_of, traits_of_error, traits_of_object
from .trials import Change, Promises, Trace, Trials, copy_of, ending_of, promise_if

# A slower call is not repeated, since all the repeats must fit in the time limit of one.
MAX_SECONDS = 0.02


def mutable_ids(value: object) -> set[int]:
    return {id(part) for part in objects_in(value) if is_mutable(part)}


class PromiseFinder:
    """Keeps a copy of the arguments for calling again, so it must be made just before the call."""

    def __init__(self, function: Any, arguments: Arguments, trials: Trials) -> None:
        self.function, self.trials = function, trials
        self.given = arguments.named(trials.parameters)
        # The objects in each argument that a caller can hold on to, each with its content before the call.
        self.held: dict[str, list[tuple[object, object]]] = {}
        for name, argument in self.given.items():
            parts = (part for part in objects_in(argument, only_public=True) if part is not argument)
            self.held[name] = [(part, fingerprint(part)) for part in parts if is_mutable(part)]
        self.copied_arguments = copy_of(arguments)
        self.start = time.process_time()

    def promises(self, call_result: CallResult) -> Promises:
        is_quick = time.process_time() - self.start < MAX_SECONDS
        if call_result.error is not None:
            return promises_of_error(call_result.error, call_result.result)
        if isinstance(call_result.result, (abc.Awaitable, abc.AsyncIterator)):
            return {}
        promises = {**self.sharing(call_result.result), **self.changes_in_place(), **traits_of(call_result.result)}
        if is_quick and self.copied_arguments is not None:
            promises.update(self.renewal(self.copied_arguments, call_result.result))
            given = self.copied_arguments.named(self.trials.parameters)
            promises.update(self.trials.other_forms(given, self.repeat))
            promises.update(self.trials.shared_arguments(given, self.repeat))
        return promises

    def changes_in_place(self) -> Promises:
        """Finds whether a caller that holds on to an object in an argument sees it change."""
        promises: Promises = {}
        for name, held in self.held.items():
            if any(fingerprint(part) != before for part, before in held):
                promises[f"in-place:{name}"] = [f"changes the objects in `{name}`, rather than replace them"]
            else:
                promises[f"in-place:{name}"] = [f"leaves the objects that were in `{name}` as they were"]
        return promises

    def sharing(self, result: object) -> Promises:
        """Finds which parts of the result a caller can change without changing something else."""
        promises: Promises = {}
        returned, from_arguments = mutable_ids(result), set()
        for name, argument in self.given.items():
            own = mutable_ids(argument)
            from_arguments |= own
            clause = f"keeps its result apart from `{name}`, so that a change to one leaves the other alone"
            promises[f"copy:{name}"] = promise_if(not own & returned, clause)
            # A copy of the outermost container harms nobody, but one of an object in it cuts the caller off from it.
            if isinstance(argument, CONTAINERS):
                own.discard(id(argument))
            clause = f"returns objects of `{name}` themselves, so that a change to the result reaches them"
            promises[f"identity:{name}"] = promise_if(bool(own & returned), clause)
        holders = collections.Counter(id(part) for part in objects_in(result, with_repeats=True))
        is_tree = all(holders[part] == 1 for part in returned - from_arguments)
        promises["separate"] = promise_if(is_tree, "keeps the parts of its result apart, rather than repeat one object")
        return promises

    def renewal(self, copied_arguments: Arguments, result: object) -> Promises:
        """Calls again, to find whether a caller that changes its result leaves the next caller's alone."""
        returned = mutable_ids(result)
        again = call_and_drain(self.function, copy.deepcopy(copied_arguments)).result if returned else None
        clause = "makes its result anew in each call, so callers may change it"
        return {"renewed": promise_if(not returned & mutable_ids(again), clause)}

    def repeat(self, change: Change) -> Trace:
        arguments = copy.deepcopy(self.copied_arguments)
        given = arguments.named(self.trials.parameters)
        change(given)
        ending = ending_of(call_and_drain(self.function, arguments.rebuilt(given)))
        return Trace([ending], content(list(given.values())))


def promises_of_member(receiver: object, made: object, arguments: list[object], call_result: CallResult) -> Promises:
    """Gives the promises of one call on an object, or on its class for a construction. `sequences.py` finds more.

    `made` is the object of the class that the call returned, if any. The result is then `None`.
    """
    result, error = call_result
    if error is not None:
        return promises_of_error(error, None)
    holder = receiver if made is None else made
    promises = traits_of(result) if made is None else promises_of_made(receiver, made)
    returned = mutable_ids(result)
    given = [mutable_ids(argument) if argument is not holder else set() for argument in arguments]
    state = mutable_ids(holder) if returned or any(given) else set()
    if returned:
        clause = "keeps the result apart from the object's state, so that a change to one leaves the other alone"
        promises["copy"] = promise_if(not returned & state, clause)
    for number, own in enumerate(given, 1):
        if own:
            clause = f"keeps the object apart from argument {number}, so that a change to one leaves the other alone"
            promises[f"copy:{number}"] = promise_if(not own & state, clause)
    return promises


def promises_of_made(receiver: object, made: object) -> Promises:
    """A sequence goes on with only one of the two objects, so no later call shows what they share."""
    if isinstance(receiver, type):
        return {**dict(traits_of_object(made)), **promises_of_class(type(made))}
    clause = "keeps the object that it returns apart from the receiver, so that a change to one leaves the other alone"
    return {
        "copy": promise_if(not mutable_ids(made) & mutable_ids(receiver), clause),
        "identity": promise_if(made is receiver and is_mutable(made), "returns the receiver itself"),
    }


def promises_of_class(cls: Any) -> Promises:
    """Gives what no call compares: hashing, and the defaults that a special method of the port alone would replace."""
    hashing = promise_if(cls.__hash__ is not None, "gives an object that can be hashed")
    hashing += promise_if(cls.__hash__ not in (None, object.__hash__), "gives an object that hashes by value")
    can_be_false = hasattr(cls, "__bool__") or hasattr(cls, "__len__")
    return {
        "hash": hashing,
        "truth": promise_if(not can_be_false, "gives an object that is always true, having no `__len__` or `__bool__`"),
        "equality": promise_if(cls.__eq__ is object.__eq__, "gives an object that is equal only to itself"),
    }


def promises_of_error(error: Exception, yielded: object) -> Promises:
    bases = [base.__name__ for base in type(error).__mro__[1:] if issubclass(base, Exception)]
    return {
        **traits_of_error(error),
        "error-bases": [f"raises an error that `except {name}` catches" for name in bases if not name.startswith("_")],
        "lazy": promise_if(bool(yielded), "yields items before it fails"),
        "eager": promise_if(yielded is None, "fails in the call itself, rather than when its result is iterated"),
    }
