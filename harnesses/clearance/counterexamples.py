"""Asks erdl-formal about the rule in clearance.py, and prints z3's answers.

    python harnesses/clearance/counterexamples.py | twinfuzz replay clearance --input -

Its output is stored in corpora/clearance/counterexamples/erdl.txt, which `twinfuzz check` replays.
"""

from typing import Any

from erdl_formal.compiler import CompileContext, compile_expr
from erdl_formal.field_contracts import FieldContract, Schema
from erdl_formal.tvl import exists_int, val_bool, val_int
from z3 import Optimize, sat

SCALE = 10**14
Rule = dict[str, Any]

FILE, OPERATOR, AMOUNT = ({"field": name} for name in ("file_cls", "op_cls", "amount"))
NO_CLASS = {"not": {"exists": OPERATOR}}
OUTRANKED = {"gt": [FILE, OPERATOR]}
# A comparison with a missing field is false in ERDL, so this draft lets an operator with no class through.
DRAFT = {"or": [OUTRANKED, {"gt": [AMOUNT, 1000]}]}
DENIES = {"or": [NO_CLASS, DRAFT]}


def ask(question: str, conditions: list[Rule], largest_amount: bool = False) -> None:
    """Prints a case that meets the conditions, with the smallest amount that is not negative, or the largest."""
    schema = Schema()
    for field in (FILE, OPERATOR, AMOUNT):
        schema.add(FieldContract(field=field["field"], type="int"))
    context = CompileContext(schema)
    file_cls, op_cls, amount = (compile_expr(field, context) for field in (FILE, OPERATOR, AMOUNT))
    solver = Optimize()
    solver.add(val_bool(compile_expr({"and": conditions}, context)))
    solver.add(val_bool(exists_int(file_cls)), val_bool(exists_int(amount)), val_int(amount) >= 0)
    for rank in (val_int(file_cls), val_int(op_cls)):
        solver.add(rank >= 0, rank <= 255 * SCALE, rank % SCALE == 0)
    context.assume(solver)
    solver.minimize(-val_int(amount) if largest_amount else val_int(amount))
    verdict = solver.check()
    print(f"; {question}\n{verdict}")
    if verdict == sat:
        print(solver.model().sexpr().rstrip())


if __name__ == "__main__":
    ask("Does the draft allow an operator with no class?", [NO_CLASS, {"not": DRAFT}])
    ask("Does the rule?", [NO_CLASS, {"not": DENIES}])
    ask("What is the smallest amount that is denied by itself?", [DENIES, {"not": NO_CLASS}, {"not": OUTRANKED}])
    ask("What is the largest amount that is allowed?", [{"not": DENIES}], largest_amount=True)
