"""Measures the slow steps of loading a side. `queries.py` sends them to twinfuzz, which writes them to its log."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from time import perf_counter

from .errors import printable

TIMINGS: list[dict[str, object]] = []


@contextlib.contextmanager
def timed(step: str, subject: str) -> Iterator[None]:
    """Steps nest: the time of an import includes the rewriting of its modules."""
    start = perf_counter()
    try:
        yield
    finally:
        TIMINGS.append({"step": step, "subject": printable(subject), "seconds": perf_counter() - start})
