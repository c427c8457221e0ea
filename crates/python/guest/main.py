"""Starts twinfuzz inside the user's interpreter: `main.py NATIVE_FOLDER [QUERY_FILE]`.

With a query it answers that and ends. Without one, the process becomes a worker.
"""

import os
import sys


def main() -> int:
    here = os.path.dirname(os.path.abspath(__file__))
    native, *query = sys.argv[1:]
    del sys.argv[1:]
    users_path = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    at_start = set(sys.modules)

    # PYTHONPATH comes last, so that no file of the user's stands in for a module that twinfuzz needs.
    library = os.path.dirname(os.__file__)
    sys.path = [here, native, *sorted(users_path, key=lambda entry: not entry.startswith(library))]
    # This package lies in the cache, where bytecode is welcome.
    sys.dont_write_bytecode = False
    import twinfuzz_native
    from twinfuzz_host import queries, worker
    from twinfuzz_host.importing import loader
    from twinfuzz_host.runtime import hooks

    sys.dont_write_bytecode = True
    sys.path = users_path
    twinfuzz_native.install(hooks)
    loader.install(at_start)
    return queries.answer(query[0]) if query else twinfuzz_native.serve(worker)


if __name__ == "__main__":
    # The user's threads and exit handlers must not keep the process alive.
    os._exit(main())
