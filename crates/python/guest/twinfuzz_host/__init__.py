"""The Python half of a Python side: it imports the user's code, rewrites it and reads its signatures.

It runs inside the user's interpreter, on CPython 3.9 or later, with only the standard library. What runs on every call
is in the native module, `twinfuzz_native`. There are three entry points:

- `queries` answers twinfuzz's questions about a target, before any worker starts.
- `worker` loads functions, and the manifest's `predicates`, for the native module's fork server.
- `recording` writes down the calls that a test suite makes.

Each subpackage imports only those above it in this list:

  syntax/      facts about syntax trees
  isolation/   keeps one side's changes to shared state from the other side
  runtime/     what rewritten code and the native module call back
  rewriting/   adds edges, probes and mutants to a module
  importing/   gives each side its own modules, and rewrites them as they load
  signatures/  reads annotations into shapes, and into plans for building arguments
  outcomes/    tells the native module how to encode results and exceptions
  inspection/  looks at one call for what its outcome does not show
  analysis/    reads the loaded code for a dictionary, opaque code and declarations
  lowering/    translates the loaded code to the intermediate language, for proofs
"""
