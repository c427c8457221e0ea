"""Rewrites the module on stdin, and prints its new text and its inventory, for the snapshots of `rewriter.rs`.

    python3 show_rewritten.py probes|mutants|invalid-mutants < module.py

Each site is shown as a name, such as `edge_2` or `mutant_0`. The output is the same on every version of Python.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "guest"))
# Only running rewritten code needs the native module.
sys.modules["twinfuzz_native"] = ModuleType("twinfuzz_native")

from twinfuzz_host.rewriting import sites, units  # noqa: E402
from twinfuzz_host.rewriting.data import DataRewriter  # noqa: E402
from twinfuzz_host.rewriting.operators import Mutation, MutationOperators  # noqa: E402
from twinfuzz_host.rewriting.statements import Rewriter  # noqa: E402
from twinfuzz_host.syntax import nodes, survey  # noqa: E402
from twinfuzz_host.syntax.source import Source  # noqa: E402

OBJECT_NAMES = {sites.LOGGER: "site", sites.RECOMPUTING: "RECOMPUTER", sites.WATCHING: "IMPORT_CALL_WATCHER"}


class NameSites(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, str) or not node.value.startswith(sites.MARK):
            return node
        kind, number = map(int, node.value.removeprefix(sites.MARK).split())
        return ast.Name(OBJECT_NAMES.get(kind) or f"{sites.SiteKind(kind).name.lower()}_{number}", ast.Load())


def print_code(text: str, with_mutants: bool) -> None:
    tree = ast.parse(text)
    unobserved = survey.unobserved_nodes(tree)
    rewriter = DataRewriter(tree, text, unobserved) if with_mutants else Rewriter(None, unobserved, Source(text))
    for module in rewriter.modules(tree):
        if module.body:
            # Python 3.9 and 3.10 put a space before the colon.
            print(ast.unparse(NameSites().visit(module)).replace("lambda :", "lambda:"), end="\n\n")


def print_inventory(text: str, inventory: dict[str, Any]) -> None:
    def text_of(span: dict[str, int]) -> str:
        return " ".join(text.encode()[span["start"] : span["end"]].decode().split())

    for function in inventory["functions"]:
        print(f"probe {function['probe']}: function {function['name']}")
    for block in inventory["blocks"]:
        lines = f"lines {block['first_line']}-{block['last_line']}"
        print(f"probe {block['probe']}:", f"operand `{text_of(block['operand'])}`" if "operand" in block else lines)
    for spot in inventory["blind_spots"]:
        print(f"blind spot {spot['name']}: {spot['kind']}")
    for index, mutant in enumerate(inventory["mutants"]):
        note = " (unviable)" if mutant["switch"] is None else ""
        print(f"mutant {index}: {mutant['operator']} `{text_of(mutant['span'])}` -> `{mutant['replacement']}`{note}")


def spoil_mutants_of_seven() -> None:
    """Puts an `await` outside a coroutine in each mutant of a 7, since no real operator makes invalid mutants."""
    of_literal = MutationOperators.of_literal

    def spoilt(operators: MutationOperators, node: ast.expr, value: Any) -> Iterator[Mutation]:
        for mutation in of_literal(operators, node, value):
            yield mutation._replace(node=nodes.located(node, ast.Await(mutation.node))) if value == 7 else mutation

    MutationOperators.of_literal = spoilt


def main(mode: str) -> None:
    text = sys.stdin.buffer.read().decode()
    with_mutants = mode != "probes"
    if mode == "invalid-mutants":
        spoil_mutants_of_seven()
    else:
        print_code(text, with_mutants)
    rewritten, inventory = units.Unit("module", "module.py", text.encode(), "").compile(with_mutants)
    print_inventory(text, inventory)
    for what, reason in rewritten.withdrawals:
        # The compiler words this complaint differently from one version to the next.
        print(f"withdrew {what}: {reason}".replace("outside async function", "outside function"))


if __name__ == "__main__":
    main(sys.argv[1])
