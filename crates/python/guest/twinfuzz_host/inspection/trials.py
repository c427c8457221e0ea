"""Repeats a call as callers may make it and no input can: with another form of an argument, or one object twice.

A trial varies one call of a function or of a sequence, and notes the outcomes from there on. It compares them with a
control, which is the nearest call that an input can make. `promises.py` says what a promise is.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import hashlib
import itertools
from collections import abc
from typing import Any, NamedTuple

from ..errors import OutOfFuel
from ..signatures.forms import ArgumentForm
from ..signatures.signature import Signature
from .calls import Blocked, CallResult, metered
from .objects import CONTAINERS, content, is_mutable, spelling

# A control that takes more fuel is given up.
CONTROL_FUEL = 200_000
# A trial is taken to be endless after this many times its control's fuel, and this much more.
TRIAL_FUEL_FACTOR = 10
TRIAL_EXTRA_FUEL = 10_000

Promises = dict[str, list[str]]
# Changes the arguments of the varied call, which it is given by name.
Change = abc.Callable[[dict[str, Any]], object]


class Ending(NamedTuple):
    """What a caller saw of one call."""

    value: object
    has_failed: bool


class Trace(NamedTuple):
    # Those of the varied call and of each later one.
    endings: list[Ending]
    # The content of the varied call's arguments after it.
    arguments: object = None


class TrialParameter(NamedTuple):
    # What gaps call it.
    label: str
    forms: list[ArgumentForm]
    shape: object


def parameters_of(signature: Signature, has_public_names: bool = True) -> dict[str, TrialParameter]:
    """The two sides may name an operator's parameters differently, so those are numbered."""
    found = zip(signature.given, signature.forms, signature.description["parameters"])
    return {
        given.name: TrialParameter(given.name if has_public_names else str(number), forms, described["shape"])
        for number, (given, forms, described) in enumerate(found, 1)
    }


def ending_of(call_result: CallResult) -> Ending:
    if isinstance(call_result.error, MemoryError):
        raise call_result.error
    return Ending(content(call_result.result), call_result.error is not None)


def digest(trace: object) -> str:
    return hashlib.sha256(spelling(trace).encode()).hexdigest()


def promise_if(holds: bool, clause: str) -> list[str]:
    return [clause] if holds else []


class Trials:
    """The trials of one function or member."""

    def __init__(self, parameters: dict[str, TrialParameter]) -> None:
        self.parameters = parameters
        # The topics of the trials that blocked or filled the memory, which is too slow to do for each sample.
        self.stuck: set[str] = set()

    def run(
        self, work: abc.Callable[[], Trace | None], fuel: int = CONTROL_FUEL, topic: str = ""
    ) -> tuple[Trace | None, int]:
        """Gives the trace, unless the work does not end, and the fuel that a trial may take if this is its control."""
        if topic in self.stuck:
            return None, 0
        try:
            trace, spent = metered(work, fuel)
        except (OutOfFuel, KeyboardInterrupt):
            raise
        except BaseException as error:
            # An extension module's panic is no `Exception`.
            if topic and isinstance(error, (Blocked, MemoryError)):
                self.stuck.add(topic)
            return None, 0
        return trace, TRIAL_FUEL_FACTOR * spent + TRIAL_EXTRA_FUEL

    def other_forms(self, given: dict[str, Any], repeat: abc.Callable[[Change], Trace | None]) -> Promises:
        """Gives each argument in each other form that its annotation allows."""
        promises: Promises = {}
        fitting = [(name, form) for name in given for form in self.parameters[name].forms if form.fits(given[name])]
        control, fuel = self.run(lambda: repeat(lambda _: None)) if fitting else (None, 0)
        if control is None or control.endings[0].has_failed:
            return promises
        for name, form in fitting:
            trace, _ = self.run(functools.partial(repeat, replacing(name, name, form.convert)), fuel, f"forms:{name}")
            label = self.parameters[name].label
            clause = f"works as well with {form.name} for `{label}`, as its annotation allows"
            works = trace is not None and trace.endings == control.endings
            promises.setdefault(f"forms:{label}", []).extend(promise_if(works, clause))
        return promises

    def shared_arguments(self, given: dict[str, Any], repeat: abc.Callable[[Change], Trace | None]) -> Promises:
        """Gives one object for two parameters, as in a transfer from an account to itself."""
        promises: Promises = {}
        for first, second in itertools.combinations([name for name in given if is_mutable(given[name])], 2):
            one, other = self.parameters[first], self.parameters[second]
            if type(given[first]) is not type(given[second]):
                continue
            if isinstance(given[first], CONTAINERS) and one.shape != other.shape:
                continue
            with_equal = functools.partial(repeat, replacing(second, first, copy.deepcopy))
            with_same = functools.partial(repeat, replacing(second, first, lambda value: value))
            promises.update(self.same_object(one.label, other.label, with_equal, with_same))
        return promises

    def same_object(
        self,
        first: str,
        second: str,
        with_equal: abc.Callable[[], Trace | None],
        with_same: abc.Callable[[], Trace | None],
    ) -> Promises:
        topic = f"same-object:{first},{second}"
        control, fuel = self.run(with_equal, topic=topic)
        if control is None:
            return {}
        trace, _ = self.run(with_same, fuel, topic)
        both = f"`{first}` and `{second}` are one object"
        is_indifferent = trace is not None and trace.endings == control.endings
        return {
            **exact_promise(topic, f"gives the outcome that it does when {both}", control, trace),
            topic: promise_if(is_indifferent, f"works as with two equal objects when {both}"),
        }


def exact_promise(topic: str, clause: str, control: Trace, trace: Trace | None) -> Promises:
    """Promises the very outcomes of a trial, if it ended.

    The sides' digests can be compared only if their objects are laid out alike, and no tolerance is needed. So the
    topic ends in a digest of the control, and where that differs, no topic matches.
    """
    return {f"{topic}#{digest(control)}": promise_if(trace is not None, f"{clause}#{digest(trace)}")}


def replacing(name: str, source: str, convert: abc.Callable[[Any], object]) -> Change:
    return lambda given: given.update({name: convert(given[source])})


def copy_of(value: Any) -> Any:
    """Gives a deep copy, or `None` of a value that has none, such as a generator."""
    with contextlib.suppress(Exception):
        return copy.deepcopy(value)
    return None
