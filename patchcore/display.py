"""How results show themselves: a short `repr`, and figures in a notebook.

The core draws nothing. A package that does offers its renderer as the entry point "patchcore.display", or appends it
to `RENDERERS` when it is imported.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib import metadata
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result", bound=type)

RENDERERS: list[Callable[[Any], str | None]] = []
# An array of more values than this is printed as its shape.
MOST_PRINTED = 6


def shown(*names: str) -> Callable[[Result], Result]:
    """Give a class a `repr` of these attributes, or else of a dataclass's fields, and a view in notebooks."""

    def short_repr(self: Any) -> str:
        parts = (f"{name}={_brief(getattr(self, name))}" for name in names or [field.name for field in fields(self)])
        return f"{type(self).__name__}({', '.join(parts)})"

    def decorate(cls: Any) -> Any:
        cls.__repr__, cls._repr_html_ = short_repr, _html
        return cls

    return decorate


def _html(result: Any) -> str | None:
    """None makes a notebook fall back on the `repr`."""
    renderers = RENDERERS or [point.load() for point in metadata.entry_points(group="patchcore.display")]
    return renderers[0](result) if renderers else None


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        small = value.ndim == 1 and value.size <= MOST_PRINTED
        return f"[{', '.join(map(_brief, value.tolist()))}]" if small else f"<{value.dtype} array {value.shape}>"
    if is_dataclass(value):
        return f"<{type(value).__name__}>"
    return f"{value:.4g}" if isinstance(value, float | np.floating) else repr(value)
