"""Makes the trials of a sequence's calls: those of `trials.py`, and those that need an object.

Each trial runs the sequence anew, since a copy of an object need not behave as the object does. The later calls show
what the varied one did, so private state is never compared.
"""

from __future__ import annotations

import copy
import functools
import inspect
from collections import abc
from types import GeneratorType, GetSetDescriptorType
from typing import Any, NamedTuple

from ..outcomes.results import awaited, drained
from ..signatures.classes import COMPARISONS, MemberSignature, assigned_attributes
from ..signatures.records import is_platform_class
from .calls import Arguments, CallResult, drain
from .objects import content
from .trials import (
    Change,
    Ending,
    Promises,
    Trace,
    Trials,
    ending_of,
    exact_promise,
    parameters_of,
    promise_if,
)

# A trial ends this many steps after the varied one.
LATER_STEPS = 8
# What callers may compare an object with, although no annotation says so.
STRANGERS = (None, 0, "")
IMMUTABLE = frozenset([type(None), bool, int, float, str, bytes])
# It stands for an object of the class in a trace.
OWN_OBJECT = "an object of the class"


class Step(NamedTuple):
    """`native/src/callee/sequence.rs` gives these. An argument that earlier steps build is `...`."""

    member: int
    constructs: bool
    keeps_receiver: bool
    operands: int
    positional: list[Any]
    keywords: dict[str, Any]


class Call(NamedTuple):
    """A step that is about to run."""

    receiver: Any
    # The arguments by name, which may still be changed.
    given: dict[str, Any]
    # Makes the call, and leaves an iterator unread.
    make: abc.Callable[[], CallResult]


def finished(call_result: CallResult) -> CallResult:
    return drain(call_result.result) if isinstance(call_result.result, abc.Iterator) else call_result


def fresh(argument: object) -> object:
    """Copies an argument. Most are flat, and `deepcopy` would take most of a trial's time."""
    if type(argument) in IMMUTABLE:
        return argument
    if type(argument) is list and all(type(item) in IMMUTABLE for item in argument):
        return argument[:]
    return copy.deepcopy(argument)


class Replay:
    """Runs steps on objects of its own, with the stack that `twinfuzz_wire::sequence` defines."""

    def __init__(self, inspector: SequenceInspector, steps: list[Step]) -> None:
        self.inspector, self.steps = inspector, steps
        self.stack: list[Any] = []
        self.at = 0

    def begin(self) -> Call | None:
        """Gives the next call, or `None` if an object that it needs could not be made."""
        step, cls = self.steps[self.at], self.inspector.cls
        operands = [self.stack.pop() for _ in range(step.operands)]
        receiver = cls if step.constructs else self.stack[-1]
        if any(it is None for it in (receiver, *operands)):
            return None
        arguments = Arguments(step.positional, step.keywords)
        given = arguments.named(self.inspector.trials[step.member].parameters)
        given = {name: operands.pop() if it is ... else fresh(it) for name, it in given.items()}

        def make() -> CallResult:
            positional, keywords = arguments.rebuilt(given)
            try:
                result = self.inspector.members[step.member].member.bind(receiver)(*positional, **keywords)
                if isinstance(result, abc.Awaitable) and not isinstance(result, cls):
                    result = awaited(result)
            except Exception as error:
                return CallResult(None, error)
            if isinstance(result, cls):
                return CallResult(Made(result), None)
            return CallResult(drained(result) if isinstance(result, abc.AsyncIterator) else result, None)

        return Call(receiver, given, make)

    def end(self, call_result: CallResult) -> Ending:
        return ending_of(self.advance(call_result))

    def advance(self, call_result: CallResult) -> CallResult:
        step, made = self.steps[self.at], None
        self.at += 1
        if isinstance(call_result.result, Made):
            made, call_result = call_result.result.value, CallResult(OWN_OBJECT, None)
        if step.constructs:
            self.stack.append(made)
        elif made is not None and not step.keeps_receiver:
            self.stack[-1] = made
        return call_result

    def run_step(self) -> CallResult:
        call = self.begin()
        return self.advance(finished(call.make()) if call else CallResult(None, None))

    def skip_to(self, end: int) -> None:
        while self.at < end:
            self.run_step()

    def run_on(self) -> list[Ending]:
        return [ending_of(self.run_step()) for _ in self.steps[self.at : self.at + LATER_STEPS]]


class Made(NamedTuple):
    """A result that is an object of the class, and so is not read even if it is an iterator."""

    value: object


class StepTrials:
    """The trials of one step."""

    def __init__(self, inspector: SequenceInspector, steps: list[Step], index: int) -> None:
        self.inspector, self.steps, self.index = inspector, steps, index
        self.step = steps[index]
        self.member = inspector.members[self.step.member].member
        self.trials = inspector.trials[self.step.member]

    def start(self) -> tuple[Replay, Call]:
        replay = Replay(self.inspector, self.steps)
        replay.skip_to(self.index)
        call = replay.begin()
        if call is None:
            raise LookupError("the step is skipped")
        return replay, call

    def vary(self, prepare: abc.Callable[[Call], object]) -> Trace:
        replay, call = self.start()
        prepare(call)
        ending = replay.end(finished(call.make()))
        arguments = content([it for it in call.given.values() if not isinstance(it, self.inspector.cls)])
        return Trace([ending, *replay.run_on()], arguments)

    def repeat(self, change: Change) -> Trace:
        return self.vary(lambda call: change(call.given))

    @functools.cached_property
    def control(self) -> tuple[Trace | None, int]:
        return self.trials.run(lambda: self.vary(lambda _: None))

    def promises(self, gives_iterator: bool) -> Promises:
        given = Arguments(self.step.positional, self.step.keywords).named(self.trials.parameters)
        promises = {**self.trials.other_forms(given, self.repeat), **self.trials.shared_arguments(given, self.repeat)}
        for name in (name for name, argument in given.items() if argument is ...):
            promises.update(self.receiver_as(name))
            if self.member.role in COMPARISONS:
                promises.update(self.strangers_as(name))
        if self.member.kind in ("attribute", "property"):
            promises.update(self.assignment())
        if gives_iterator:
            promises.update(self.slow_reading())
        return promises

    def receiver_as(self, name: str) -> Promises:
        def with_equal() -> Trace:
            return self.vary(lambda call: call.given.update({name: self.start()[1].receiver}))

        def with_same() -> Trace:
            return self.vary(lambda call: call.given.update({name: call.receiver}))

        return self.trials.same_object("self", self.trials.parameters[name].label, with_equal, with_same)

    def strangers_as(self, name: str) -> Promises:
        def compared_with(stranger: object) -> Trace:
            replay, call = self.start()
            call.given[name] = stranger
            return Trace([replay.end(finished(call.make()))])

        clauses = []
        for stranger in STRANGERS:
            trace, _ = self.trials.run(functools.partial(compared_with, stranger), topic="other-type")
            if trace is None:
                return {}
            value, has_failed = trace.endings[0]
            clauses += promise_if(not has_failed, f"gives its answer when it is compared with `{stranger!r}`#{value!a}")
        return {"other-type": clauses}

    def assignment(self) -> Promises:
        """A property with a setter has no trial, as inputs call the setter."""
        name = self.member.name
        if self.member.kind == "property":
            return {"assignable": []} if name in self.inspector.read_only else {}
        control, fuel = self.control
        if control is None or control.endings[0].has_failed:
            return {}

        def assigning(convert: abc.Callable[[Any], object]) -> Trace | None:
            def assign(call: Call) -> None:
                setattr(call.receiver, name, convert(getattr(call.receiver, name)))

            return self.trials.run(lambda: self.vary(assign), fuel, "assigned")[0]

        promises = {"assignable": promise_if(assigning(lambda it: it) is not None, f"lets callers assign `{name}`")}
        # A caller that assigns what the methods keep up to date breaks the object, and a port may break otherwise.
        trace = assigning(neighbour_of) if name not in self.inspector.maintained else None
        if trace is not None:
            later = zip(self.steps[self.index :], control.endings, trace.endings)
            changed = [new for step, old, new in later if step.member != self.step.member and new != old]
            if not any(ending.has_failed for ending in changed):
                clause = f"heeds a new value that a caller assigns to `{name}`"
                promises.update(exact_promise("assigned", clause, control, Trace([]) if changed else None))
        return promises

    def slow_reading(self) -> Promises:
        """Inputs read an iterator to its end at once. Callers may stop early, or make other calls as they read."""
        control, fuel = self.control
        if control is None or control.endings[0].has_failed:
            return {}
        promises: Promises = {}
        for count, words in enumerate(["never reads its result", "stops reading its result after the first item"]):
            trace, _ = self.trials.run(functools.partial(self.abandoning, count), fuel, "unread")
            clause = f"leaves the object as it does when a caller {words}"
            promises.update(exact_promise(f"unread#{count}", clause, control, trace))
        trace, _ = self.trials.run(self.interleaving, fuel, "snapshot")
        if trace is None:
            promises["snapshot"] = []
        # Unless a new iterator goes on otherwise, one over live state would have given the old items too.
        elif trace.endings and after_first(trace.endings[1]) != after_first(control.endings[0]):
            clause = "gives items that calls made while they are read do not change"
            promises["snapshot"] = promise_if(trace.endings[0] == control.endings[0], clause)
        return promises

    def abandoning(self, count: int) -> Trace:
        replay, call = self.start()
        iterator: Any = call.make().result
        first = drain(iterator, count)
        if isinstance(iterator, GeneratorType):
            iterator.close()
        return Trace([replay.end(first), *replay.run_on()])

    def interleaving(self) -> Trace:
        """Gives the items of an iterator that is held during the later calls, and those of a new one after them."""
        replay, call = self.start()
        iterator: Any = call.make().result
        first: Any = replay.end(drain(iterator, 1)).value
        if not first:
            return Trace([])
        replay.run_on()
        rest: Any = ending_of(drain(iterator))
        return Trace([Ending(first + rest.value, rest.has_failed), ending_of(finished(call.make()))])


def after_first(ending: Ending) -> object:
    return ending.value[1:] if isinstance(ending.value, list) else ending.value


def neighbour_of(value: object) -> object:
    """Gives another value that a setting is likely to allow."""
    if type(value) is bool:
        return not value
    if isinstance(value, (int, float)) and type(value) in (int, float):
        return value + 1
    return value + "a" if type(value) is str else value


class SequenceInspector:
    """Chooses the steps of a sequence that get trials."""

    def __init__(self, cls: type, members: list[MemberSignature]) -> None:
        self.cls, self.members = cls, members
        self.trials = [
            Trials(parameters_of(it.signature, it.member.kind not in ("operator", "setter")) if it.signature else {})
            for it in members
        ]

    @functools.cached_property
    def read_only(self) -> set[str]:
        """Names the properties that have no setter."""
        names = {it.member.name for it in self.members}
        unset = (name for name in names if f"set_{name}" not in names)
        kinds = (property, GetSetDescriptorType)
        return {name for name in unset if isinstance(inspect.getattr_static(self.cls, name, None), kinds)}

    @functools.cached_property
    def maintained(self) -> set[str]:
        """Names the attributes that are assigned after the construction."""
        bases = (base for base in self.cls.__mro__ if not is_platform_class(base))
        return {name for base in bases for name in assigned_attributes(base, ("__init__", "__post_init__"))}

    def promises(self, given: list[tuple[Any, ...]]) -> list[Promises]:
        """Gives those of each step. It must run before the steps do, as they may change their arguments."""
        steps = [Step(*step) for step in given]
        promises: list[Promises] = [{} for _ in steps]
        if not steps:
            return promises
        # Of each member, the first call has the most calls after it, and the last meets the fullest object.
        chosen: dict[int, list[tuple[int, bool]]] = {}

        replay = Replay(self, steps)

        def look() -> None:
            for index, step in enumerate(steps):
                call = replay.begin()
                made = call.make() if call else CallResult(None, None)
                replay.advance(finished(made))
                if call:
                    chosen.setdefault(step.member, [])[1:] = [(index, isinstance(made.result, abc.Iterator))]

        # A panic, or an argument that cannot be copied, ends the choice, and the trials stop short of it.
        self.trials[0].run(look)
        del steps[replay.at :]
        for index, gives_iterator in (call for calls in chosen.values() for call in calls):
            promises[index] = StepTrials(self, steps, index).promises(gives_iterator)
        return promises
