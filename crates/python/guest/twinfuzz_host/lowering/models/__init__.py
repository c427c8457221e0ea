"""Models of Python's built-ins and library, written in the subset itself. They are never run, only lowered.

A decorator from `primitives.py` files a model under the real object. The annotation of a parameter says what it takes:

  object         anything, as it is
  Any            anything that is not opaque, one type at a time
  Iterable[Any]  the same, but what cannot be iterated fails at once, even in a generator
  int | None     these classes. `None` is otherwise a `TypeError`, and any other class makes the call unknown

A model without a loop is inlined, and a test of a type or a literal in it leaves no trace. `raise` takes a bare class.
A generator that is annotated with `Iterable` stands for a view, and not an iterator.
"""

from . import binary, iteration, library, mappings, numbers, primitives, sequences, text

MODULES = (binary, iteration, library, mappings, numbers, sequences, text)

__all__ = ["MODULES", "primitives"]
