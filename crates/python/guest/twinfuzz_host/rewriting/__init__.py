"""Rewrites a module's syntax tree to report coverage, log compared operands and hold all its mutants at once.

Mutants are mutant schemata: each is compiled in behind a switch, so trying one needs no new import. The instrumentation
is made of sites, which are native objects among the code's constants. `-site` counts a hit. `+site` counts one and
gives a boolean: whether to run the slow body, or whether a mutant is on. Simplified, with two mutants,

    def half(x):
        return x // 2

becomes

    def half(x):
        if +entry:
            return x * 2 if +mutant_1 else x // (3 if +mutant_0 else 2)
        else:
            return x // 2

The fast body, after `else`, only counts edges, and is what the search runs. `crates/python/tests/snapshots` has an
example of every operator and every kind of probe.

To add a mutation operator:

1. In `operators.py`, yield a `Mutation` from the `of_…` method for that kind of node, or add a method and call it from
   `of_expression` or `of_statement`. The rewriter adds the switch, the probe and the inventory's entry, and withdraws a
   mutant that does not compile. Leave the given node as it is, since the real code is made from it too: build the
   replacement with `copy_with` or `located`, which give it a position.
2. Add a case to `crates/python/tests/rewriter.rs`, and review its new snapshot.
3. Add the operator to the table in `docs/mutants.md`. "Extending it" in `docs/architecture.md` says what a new operator
   means for ids and waivers.

`units.py` is the way in. It runs a rewriter through `withdrawal.py`, and caches the result. The rewriters are three
layers of one class: `expressions.py`, `statements.py` on top of it, and `data.py` on top of that.
"""
