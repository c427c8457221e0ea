"""Python imports this on start-up in every process of `twinfuzz record`'s command."""

import importlib.machinery
import importlib.util
import os
import sys


def start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    # The command may start any Python, for jobs of its own.
    if sys.version_info[:2] >= (3, 9):  # noqa: UP036
        sys.path.insert(0, os.path.dirname(here))
        from twinfuzz_host import recording

        del sys.path[0]
        recording.start()
    # This file hides any `sitecustomize` of the user's, which must still run.
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


start()
