"""Reads a function's parameters. Each gets a shape, from which twinfuzz generates inputs, and a plan to build them."""
