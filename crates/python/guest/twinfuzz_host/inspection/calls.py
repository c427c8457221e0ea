"""Makes a call once more, with arguments of its own and a bound on its work."""

from __future__ import annotations

import contextlib
import itertools
import signal
import time
from collections import abc
from types import FrameType
from typing import Any, NamedTuple

import twinfuzz_native

from ..errors import OutOfFuel

MAX_ITEMS = 10_000
# A call is blocked if this many ticks in a row find it at one instruction, and nearly no processor time was used.
BLOCKED_TICKS = 4
TICK_SECONDS = 0.025
IDLE_SECONDS = 0.002


class Blocked(BaseException):
    """Ends a call that waits for ever, as one does that takes a lock twice."""


class Arguments(NamedTuple):
    positional: list[Any]
    keywords: dict[str, Any]

    def named(self, names: abc.Iterable[str]) -> dict[str, Any]:
        """`names` has every parameter, in order."""
        return {**dict(zip(names, self.positional)), **self.keywords}

    def rebuilt(self, named: dict[str, Any]) -> Arguments:
        """Undoes `named`, so that each argument is passed as it was."""
        return Arguments(list(named.values())[: len(self.positional)], {name: named[name] for name in self.keywords})


class CallResult(NamedTuple):
    """How a call ended. An iterator is drained, so it can have both a result and an error."""

    result: object
    error: Exception | None


def call_and_drain(function: Any, arguments: Arguments) -> CallResult:
    try:
        result = function(*arguments.positional, **arguments.keywords)
    except Exception as error:
        return CallResult(None, error)
    return drain(result) if isinstance(result, abc.Iterator) else CallResult(result, None)


def drain(iterator: abc.Iterator[object], most: int = MAX_ITEMS) -> CallResult:
    items: list[object] = []
    try:
        for item in itertools.islice(iterator, most):
            items.append(item)
    except Exception as error:
        return CallResult(items, error)
    return CallResult(items, None)


@contextlib.contextmanager
def ending_if_blocked() -> abc.Iterator[None]:
    """A call that waits uses no fuel, but a signal interrupts it."""
    ticks: list[tuple[object, float]] = []

    def tick(_: int, frame: FrameType | None) -> None:
        place, now = frame and (id(frame), frame.f_lasti), time.process_time()
        if ticks and (ticks[0][0] != place or now - ticks[0][1] > IDLE_SECONDS):
            ticks.clear()
        ticks.append((place, now))
        if len(ticks) >= BLOCKED_TICKS:
            ticks.clear()
            raise Blocked

    handler = signal.signal(signal.SIGALRM, tick)
    timer = signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)


def metered(work: abc.Callable[[], Any], fuel: int) -> tuple[Any, int]:
    """Gives what `work` returns, or `None` if it takes more than `fuel`, and the fuel that it took."""
    outer = twinfuzz_native.refuel(fuel)
    try:
        with ending_if_blocked():
            result = work()
    except OutOfFuel:
        result = None
    finally:
        left = twinfuzz_native.refuel(outer)
    return (result if left >= 0 else None), fuel - left
