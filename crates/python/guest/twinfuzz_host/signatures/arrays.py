"""The shapes of numpy's arrays and scalars. numpy is loaded already, since an annotation names it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from ..introspection import mro_names
from .annotations import Hint, resolve
from .constraints import Shape


def numpy_array(dimensions: Hint, dtype: Hint) -> tuple[Shape, Callable[[Any], object]]:
    """Gives an array's shape as nested lists, and the function that makes an array of those."""
    sizes, scalars = resolve(dimensions).arguments, resolve(dtype).arguments
    element = resolve(scalars[0]).origin if scalars else Any
    is_typed = isinstance(element, type) and "numpy.generic" in mro_names(element)
    shape = numpy_scalar(element) if is_typed else {"kind": "any"}
    is_open_ended = any(size.annotation is ... for size in sizes)
    rank = 1 if is_open_ended else max(1, len(sizes))
    for _ in range(rank):
        shape = {"kind": "list", "item": shape}
    return shape, functools.partial(sys.modules["numpy"].array, dtype=concrete(element) if is_typed else None)


def concrete(cls: Any) -> Any:
    """Gives the dtype of a numpy scalar type, or the usual one of a family such as `numpy.floating`."""
    usual = {"floating": float, "number": float, "inexact": float, "integer": int, "signedinteger": int}
    return sys.modules["numpy"].dtype({**usual, "unsignedinteger": "uint64"}.get(cls.__name__, cls))


def numpy_scalar(cls: Any) -> Shape:
    dtype = concrete(cls)
    if dtype.kind in "iu":
        limits = sys.modules["numpy"].iinfo(dtype)
        return {"kind": "int", "min": str(limits.min), "max": str(limits.max)}
    if dtype.kind == "f" and dtype.itemsize in (4, 8):
        return {"kind": "float", "single": dtype.itemsize == 4}
    return {"kind": {"b": "bool", "U": "text"}.get(dtype.kind, "unsupported"), "name": f"numpy.{cls.__name__}"}
