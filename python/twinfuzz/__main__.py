"""Makes `python -m twinfuzz` the command line."""

import os
import sys

from .process import binary

os.execv(binary(), ["twinfuzz", *sys.argv[1:]])
