"""Tells which interpreter this is. It must run on any version, so that old ones can be refused by name."""

import sys

name = getattr(getattr(sys, "implementation", None), "name", "cpython")
if "t" in getattr(sys, "abiflags", ""):
    name = "free-threaded"
sys.stdout.write("\n".join(map(str, ["", name, sys.version_info[0], sys.version_info[1], sys.executable])))
