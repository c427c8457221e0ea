"""Runs one Hypothesis state machine for `objects.py`, in the folder of its case: `machines.py NAME SECONDS SEED`.

It prints the CPU seconds until the first failure, or nothing if there was none in time. It does not shrink, which can
take minutes. Integers have the bounds of the Rust types, and keys come from a bundle, so that calls meet on them.
"""

from __future__ import annotations

import contextlib
import ctypes
import runpy
import sys
import time
from typing import Any

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

NAME, SECONDS, SEED = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
UPSTREAM = runpy.run_path(f"{NAME}.py")
PORT = ctypes.CDLL("./libbinding.so")
U16, U32, I32 = st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1), st.integers(-(2**31), 2**31 - 1)
START = time.process_time()


class Pair(RuleBasedStateMachine):
    """Upstream's object and the port's."""

    def construct(self, name: str, *arguments: int) -> None:
        if time.process_time() - START > SECONDS:
            raise KeyboardInterrupt
        self.upstream = UPSTREAM[name](*arguments)
        PORT.new.restype = ctypes.c_void_p
        self.pointer = ctypes.c_void_p(PORT.new(*arguments))

    def port(self, name: str, *arguments: object) -> Any:
        function = getattr(PORT, name)
        function.restype = ctypes.c_int64
        result = function(self.pointer, *arguments)
        return None if result == -(2**63) else result

    def compare(self, expected: object, name: str, *arguments: object) -> None:
        if self.port(name, *arguments) != expected:
            print(time.process_time() - START)
            raise KeyboardInterrupt


class Cache(Pair):
    keys = Bundle("keys")

    @initialize(capacity=st.integers(1, 255))
    def new(self, capacity: int) -> None:
        self.construct("Cache", capacity)

    @rule(target=keys, key=keys | U32, value=I32)
    def put(self, key: int, value: int) -> int:
        self.upstream.put(key, value)
        self.port("put", key, value)
        return key

    @rule(key=keys | U32)
    def get(self, key: int) -> None:
        self.compare(self.upstream.get(key), "get", key)

    @rule(key=keys | U32)
    def contains(self, key: int) -> None:
        self.compare(key in self.upstream, "contains", key)

    @rule()
    def length(self) -> None:
        self.compare(len(self.upstream), "len")


class Stock(Pair):
    skus = Bundle("skus")

    @initialize()
    def new(self) -> None:
        self.construct("Stock")

    @rule(target=skus, sku=skus | U16, units=U16)
    def receive(self, sku: int, units: int) -> int:
        self.upstream.receive(sku, units)
        self.port("receive", sku, units)
        return sku

    @rule(lines=st.lists(st.tuples(skus | U16, U16)))
    def ship(self, lines: list[tuple[int, int]]) -> None:
        try:
            self.upstream.ship(lines)
            is_shipped = True
        except ValueError:
            is_shipped = False
        numbers = [number for line in lines for number in line]
        self.compare(is_shipped, "ship", (ctypes.c_uint16 * len(numbers))(*numbers), len(lines))

    @rule(sku=skus | U16)
    def on_hand(self, sku: int) -> None:
        self.compare(self.upstream.on_hand(sku), "on_hand", sku)


class Queue(Pair):
    @initialize()
    def new(self) -> None:
        self.construct("Queue")

    @rule(job=U32)
    def push(self, job: int) -> None:
        self.upstream.push(job)
        self.port("push", job)

    @rule()
    def pop(self) -> None:
        self.compare(self.upstream.pop(), "pop")

    @rule()
    def length(self) -> None:
        self.compare(len(self.upstream), "len")


# The queue's mistake takes 68 calls, which the default of 50 steps would rule out.
machine, steps = {"cache": (Cache, 50), "stock": (Stock, 50), "jobs": (Queue, 1000)}[NAME]
options = settings(
    max_examples=10**9,
    stateful_step_count=steps,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
# Hypothesis lets this exception through, so it ends the run.
with contextlib.suppress(KeyboardInterrupt):
    run_state_machine_as_test(seed(SEED)(machine), settings=options)
