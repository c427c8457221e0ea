"""The part of a Python side that runs once: loading, rewriting, and reading signatures."""
