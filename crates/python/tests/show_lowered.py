"""Lowers modules for the tests in `lowering.rs`.

python3 show_lowered.py < module.py    prints the program of the function `run`, as JSON
python3 show_lowered.py FILE…          prints the models that no public function of these files uses
"""

from __future__ import annotations

import ast
import json
import sys
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "guest"))
# Only running rewritten code needs the native module.
sys.modules["twinfuzz_native"] = ModuleType("twinfuzz_native")

from twinfuzz_host.importing.target import TargetFunction  # noqa: E402
from twinfuzz_host.lowering import entries, functions, program, sources  # noqa: E402
from twinfuzz_host.lowering.models.primitives import MODELS  # noqa: E402

# The code of an unknown has its syntax tree, which each version of Python prints in its own way.
ast.dump = ast.unparse  # type: ignore[assignment]
USED: set[object] = set()


class WatchedProgram(program.Program):
    def definition_of(self, named: Any) -> Any:
        USED.add(id(named.value))
        return super().definition_of(named)


def lowered(source: bytes) -> dict[str, Any]:
    """Gives the program of each public function."""
    module = sys.modules["case"] = ModuleType("case")
    module.__file__ = "case.py"
    code = compile(source, "case.py", "exec", dont_inherit=True)
    exec(code, vars(module))
    modules = program.Modules([(module, sources.SourceFile("case.py", source, [code]))])
    target: Any = SimpleNamespace(name="case", label="case.py", manifest_types={})
    target.find = lambda name: TargetFunction(getattr(module, name), None, None)
    own = [name for name, it in vars(module).items() if isinstance(it, FunctionType) and it.__module__ == "case"]
    return {
        name: entries.lower_target(WatchedProgram(modules, functions.lower_function, {}), target, name, [])
        for name in own
        if not name.startswith("_")
    }


def main() -> None:
    sys.setrecursionlimit(5000)
    if not sys.argv[1:]:
        print(json.dumps(lowered(sys.stdin.buffer.read())["run"]))
    elif sys.version_info >= (3, 10):
        for path in sys.argv[1:]:
            lowered(Path(path).read_bytes())
        print(*sorted({model.__name__ for model in MODELS.values() if id(model) not in USED}))


main()
