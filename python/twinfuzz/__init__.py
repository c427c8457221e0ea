"""Compares a function or class with its port, by running the `twinfuzz` binary that this package comes with."""

from .api import Options, assert_same, check, fuzz, prove
from .report import Difference, Error, Pair, Proof, Report

__all__ = ["Difference", "Error", "Options", "Pair", "Proof", "Report", "assert_same", "check", "fuzz", "prove"]
