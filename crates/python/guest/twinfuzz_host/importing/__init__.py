"""Imports a target. Each side has its own import namespace, and its modules are rewritten as they load."""
