"""Plays one scenario, named on the command line, against `twinfuzz mcp` in the current folder."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

PAIRS = {"pairs": ["old.py:f", "new.py:f"]}
SEARCH = {**PAIRS, "seed": 1, "runs": 3000}


def port(body):
    Path("new.py").write_text(f"def f(n: int):\n    {body}\n")


async def expect(client, tool, arguments, *parts, error=False):
    result = await client.call_tool(tool, arguments)
    text = "".join(block.text for block in result.content)
    assert result.is_error == error and all(part in text for part in parts), (parts, text)
    # The client checks the content against the tool's output schema.
    assert error or result.structured_content, text
    return text


async def content(client, tool, arguments):
    return (await client.call_tool(tool, arguments)).structured_content


async def structured(client):
    assert all(tool.output_schema["type"] == "object" for tool in (await client.list_tools()).tools)
    port(f"return n > 3 and n != {10**30}")
    [pair] = (await content(client, "fuzz", SEARCH))["pairs"]
    [difference] = pair["differences"]
    assert json.loads(difference["input"]) == {"n": 10**30}
    assert [json.loads(difference[side]) for side in ("upstream", "port")] == [{"returned": True}, {"returned": False}]
    replayed = await content(client, "replay", {**PAIRS, "input": difference["input"]})
    assert replayed["pairs"][0]["replayed"][0]["status"] == "confirmed"

    port("return list(range(5000))")
    [long] = (await content(client, "fuzz", {**SEARCH, "fail_fast": True}))["pairs"][0]["differences"]
    assert long["port"] is None and "[0, 1, 2" in long["text"]

    port("return max(n, 0) > 3")
    weak = await content(client, "check", SEARCH)
    [pair] = weak["pairs"]
    assert weak["verdict"] == "weak" and pair["counts"]["survivors"] == sum(it["survivors"] for it in pair["groups"])
    waivers = Path(pair["waivers_file"])
    waivers.parent.mkdir(parents=True)
    waivers.write_text("format = 1\n" + "".join(it["waiver"] for it in pair["groups"]).replace('""', '"Never."'))
    assert (await content(client, "check", SEARCH))["verdict"] == "pass"

    port("return (")
    [pair] = (await content(client, "check", SEARCH))["pairs"]
    assert pair["verdict"] == "error" and "SyntaxError" in pair["message"]


async def options(client):
    tools = {tool.name: set(tool.input_schema.get("properties", ())) for tool in (await client.list_tools()).tools}
    for command, only_in_tool in {
        "check": "pairs",
        "fuzz": "pairs",
        "mutate": "pairs",
        "prove": "pairs",
        "model": "pairs",
        "replay": "pairs files",
    }.items():
        usage = subprocess.check_output(["twinfuzz", command, "--help"], text=True)
        flags = {flag.replace("-", "_") for flag in re.findall(r"(?m)^ +(?:-\w, )?--([\w-]+)", usage)}
        assert tools[command] == flags - {"json", "verbose", "help"} | set(only_in_tool.split()), command
    port("return max(n, 0) > 3")
    call = {**SEARCH, "jobs": 1, "shard": "1/1", "update_baseline": True, "junit": "out/junit.xml"}
    await expect(client, "check", call, "baseline")
    assert Path("mutants/f/baseline.toml").exists() and "<testcase" in Path("out/junit.xml").read_text()
    await expect(client, "check", {**PAIRS, "shard": "3/2"}, "K/N", error=True)
    await expect(client, "replay", {**PAIRS, "inptu": "{}"}, "inptu", error=True)


async def last_report(client):
    Path("new.py").write_text("open('imports', 'a').write('x')\ndef f(n: int):\n    return n > 3\n")
    await expect(client, "check", SEARCH, "pass: ")
    await expect(client, "fuzz", SEARCH, "pass: ")
    imports = Path("imports").read_text()
    [place] = (await content(client, "show_line", {"file": "new.py", "line": 3}))["places"]
    assert place["reached_by"] and {mutant["status"] for mutant in place["mutants"]} == {"caught"}
    assert Path("imports").read_text() == imports
    Path("mutants/f").mkdir(parents=True)
    Path("mutants/f/waivers.toml").write_text("format = 1\n")
    await expect(client, "show_line", {"file": "new.py", "line": 3}, "Reached by")
    assert Path("imports").read_text() != imports
    port("return (")
    assert await content(client, "show_line", {"file": "new.py", "line": 2}) is None


async def fix_a_port(client):
    tools = {tool.name for tool in (await client.list_tools()).tools}
    for_lean = {"model", "try_proof", "search_theorems", "audit"}
    assert tools == {"check", "fuzz", "mutate", "prove", "replay", "show_line", "help", "reset"} | for_lean
    call = {**SEARCH, "pairs": ["old.py:f", "port.rs:f"]}
    Path("port.rs").write_text("pub fn f(n: i8) -> bool { n >= 3 }\n")
    await expect(client, "check", call, "differ: 1 difference", '{"n": 3}')
    Path("port.rs").write_text("pub fn f(n: i8) -> bool { n > 3 }\n")
    await expect(client, "check", call, "pass: no difference")


async def prove(client):
    port("return n >= 4")
    call = {**PAIRS, "runs": 50, "time": 120, "solver": "z3"}
    [pair] = (await content(client, "prove", call))["pairs"]
    assert (pair["verdict"], pair["proof"]["status"]) == ("pass", "proved")
    await expect(client, "prove", {**call, "solver": "none"}, "z3-solver", error=True)


async def cancel(client):
    port("return n > 3")
    searching = asyncio.Event()

    async def on_progress(progress, total, message):
        if message.startswith("searching"):
            searching.set()

    long = asyncio.create_task(client.call_tool("fuzz", {**PAIRS, "time": 86400}, progress_callback=on_progress))
    await searching.wait()
    long.cancel()
    await expect(client, "fuzz", SEARCH, "pass: no difference")


async def stay_warm(client):
    port("return n >= 3")
    await expect(client, "fuzz", SEARCH, "differ: ")
    port("return n > 2")
    await expect(client, "fuzz", {**PAIRS, "runs": 0}, "differ: ", '{"n": 3}')
    await expect(client, "reset", {}, "1 pair")
    assert "differ: " not in await expect(client, "fuzz", {**PAIRS, "runs": 0})


async def show_line(client):
    port("return n > 3")
    await expect(client, "show_line", {"file": "new.py", "line": 2}, "`check`", error=True)
    await expect(client, "check", SEARCH, "pass: ")
    await expect(client, "show_line", {"file": "new.py", "line": 2}, "Reached by", '`>` to `>=`: caught, by {"n":')
    port("if n != n:\n        return True\n    return n > 3")
    await expect(client, "show_line", {"file": "./new.py", "line": 3}, "return True", "No input reaches it", "survived")
    await expect(client, "show_line", {"file": "new.py", "line": 99}, "4 lines", error=True)


async def survive(client):
    once = {**SEARCH, "fail_fast": True}
    port("print('noise', flush=True); __import__('os').abort()")
    await expect(client, "fuzz", once, "the port crashes")
    port("return list(range(50000))")
    assert len(await expect(client, "fuzz", once, "differ: ")) < 2000
    port("return (")
    await expect(client, "check", once, "new.py", error=True)
    await expect(client, "check", {"piars": []}, "`pairs`", error=True)
    await expect(client, "check", {**PAIRS, "time": -1}, "seconds", error=True)
    port("return n > 3")
    await expect(client, "fuzz", once, "pass: ")


async def replay(client):
    port("return n >= 3")
    await expect(client, "replay", {**PAIRS, "input": f'{{"n": {10**30}}}'}, "the sides agree", str(10**30))
    model = "sat\n((define-fun n () Int 300))"
    await expect(client, "replay", {**PAIRS, "input": model}, "the model is wrong")
    await expect(client, "replay", {**PAIRS, "input": model, "scale": 100}, "a real difference")


async def manual(client):
    pages = list((Path(__file__).parents[3] / "docs").glob("*.md"))
    await expect(client, "help", {}, *(f"- {page.stem}: " for page in pages))
    for page in pages:
        assert await expect(client, "help", {"topic": page.stem}) == page.read_text()
    await expect(client, "help", {"topic": "kubernetes"}, "completionMode: Indexed")
    await expect(client, "help", {"topic": "zzzz"}, "- ci: ", error=True)


async def audit(client):
    call = {"statement": "Statement.lean", "proof": "Proof.lean", "theorem": "same"}
    for name in ("Statement.lean", "Proof.lean"):
        Path(name).write_text("theorem same (n : Nat) : n + 0 = n := sorry\n")
    await expect(client, "audit", call, "reject", "sorry")
    Path("Proof.lean").write_text("theorem same (n : Nat) : n + 0 = n := rfl\n")
    await expect(client, "audit", call, "accept")


async def prove_a_loop(client):
    Path("old.py").write_text("def f(xs: list[int]):\n    n = 0\n    for _ in xs:\n        n += 1\n    return n\n")
    Path("new.py").write_text("def f(xs: list[int]):\n    return len(xs)\n")
    search = {**PAIRS, "seed": 1, "runs": 200, "jobs": 1}
    [pair] = (await content(client, "model", search))["pairs"]
    assert pair["proof"]["status"] == "open" and "Upstream.f_loop" in pair["proof"]["goals"][0], pair
    file = {"file": pair["proof"]["file"]}
    opened = (await content(client, "try_proof", file))["text"]

    found = await content(client, "search_theorems", {**file, "name": "length", "pattern": "(_ :: _).length"})
    assert any(theorem.startswith("List.length_cons") for theorem in found["theorems"]), found
    await expect(client, "search_theorems", {**file, "pattern": "nonsense _"}, "nonsense", error=True)

    lemma = "theorem counts (xs : List Int) (n : Int) : Upstream.f_loop xs n = n + xs.length := by\n  induction xs"
    text = opened.replace("theorem equivalent", lemma + " generalizing n\n\ntheorem equivalent")
    line = text[: text.index("  induction")].count("\n") + 1
    escape = '#eval IO.FS.writeFile "escaped" ""\n'
    attempt = await content(client, "try_proof", {**file, "text": text + escape, "line": line, "save": True})
    assert (attempt["status"], len(attempt["goals_before_line"]), len(attempt["goals_after_line"])) == ("errors", 1, 2)
    assert not Path("escaped").exists()

    cheat = opened[: opened.index("theorem")] + "theorem equivalent : True := trivial\n"
    await expect(client, "try_proof", {**file, "text": cheat, "save": True}, "rejected", "statement")
    assert Path(file["file"]).read_text() == opened
    text = text.replace(" generalizing n", " generalizing n <;> grind [Upstream.f_loop]").replace(
        "sorry", "grind [counts]"
    )
    await expect(client, "try_proof", {**file, "text": text, "save": True}, "saved", "accept")
    assert [Path(file["file"] + ending).read_text() for ending in ("", ".old1")] == [text, opened]


async def main(scenario):
    async with Client(StdioServerParameters(command="twinfuzz", args=["mcp"], env=dict(os.environ))) as client:
        await asyncio.wait_for(scenario(client), timeout=600)


asyncio.run(main(globals()[sys.argv[1]]))
