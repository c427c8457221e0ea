"""Imports a target. Each side has its own import namespace, and its modules are rewritten as they load.

`target.py` is the way in. `namespace.py` keeps the modules of the sides apart, `loader.py` hooks Python's imports,
and `id_ranges.py` gives the sites of each module ids that are the same in every worker.
"""
