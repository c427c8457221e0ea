"""Translates Python to the intermediate language of `crates/ir`, for proofs and Lean models.

It follows the loaded code, not the annotations: names mean what they mean after the import, and types are inferred from
those of the arguments. Whatever it cannot follow exactly becomes an `Unknown`.

  jobs       the way in; `entries` makes a root's function, from `inputs` and `results`
  program    the functions that are lowered so far; `sources`, `stability`, `classes`, `messages` and `mutants`
             read the user's code
  state      what is known at one point of a function, with `types`
  ir, tidy   the expressions that come out
  models/    built-ins and library functions, written in the subset. `docs/subset-python.md` shows how to add one

The lowerer is one class in layers, each of which extends the one before it:

  builder, variables, unknowns, operators, objects, calls, intrinsics, loops, formatting, expressions, statements,
  failures, matching, functions
"""
