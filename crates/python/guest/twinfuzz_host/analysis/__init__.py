"""Reads a side's loaded code, without running it, for what the search and the gate need to know."""
