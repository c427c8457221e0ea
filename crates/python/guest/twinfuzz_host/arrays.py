"""The shapes of numpy's arrays and scalars. numpy is loaded already, since an annotation names it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from .annotations import Hint, resolve
from .constraints import Shape
from .formats import lineage


def numpy_array(dimensions: Hint, dtype: Hint) -> tuple[Shape, Callable[[Any], object]]:
    """Nested lists, and the function that makes an array of them."""
    sizes, scalars = resolve(dimensions).arguments, resolve(dtype).arguments
    element = resolve(scalars[0]).origin if scalars else Any
    is_typed = isinstance(element, type) and "numpy.generic" in lineage(element)
    shape = numpy_scalar(element) if is_typed else {"kind": "any"}
    for _ in range(1 if any(size.annotation is ... for size in sizes) else max(1, len(sizes))):
        shape = {"kind": "list", "item": shape}
    return shape, functools.partial(sys.modules["numpy"].array, dtype=concrete(element) if is_typed else None)


def concrete(kind: Any) -> Any:
    """A numpy scalar type, or the usual one of a family such as `numpy.floating`."""
    usual = {"floating": float, "number": float, "inexact": float, "integer": int, "signedinteger": int}
    return sys.modules["numpy"].dtype({**usual, "unsignedinteger": "uint64"}.get(kind.__name__, kind))


def numpy_scalar(kind: Any) -> Shape:
    dtype = concrete(kind)
    if dtype.kind in "iu":
        limits = sys.modules["numpy"].iinfo(dtype)
        return {"kind": "int", "min": str(limits.min), "max": str(limits.max)}
    if dtype.kind == "f" and dtype.itemsize in (4, 8):
        return {"kind": "float", "single": dtype.itemsize == 4}
    return {"kind": {"b": "bool", "U": "text"}.get(dtype.kind, "unsupported"), "name": f"numpy.{kind.__name__}"}
