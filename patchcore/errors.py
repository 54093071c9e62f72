"""The one error that bad input raises, and the checks that every entry point shares."""

from collections.abc import Collection, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> require_whole("window", 0, least=1)
    Traceback (most recent call last):
    patchcore.errors.InputError: window cannot be 0. Give a whole number, at least 1.
    """


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}. Choose one of: {', '.join(choices)}.")


def require_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    whole = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if whole is None or whole < least or (most is not None and whole > most):
        allowed = f"at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} cannot be {value!r}. Give a whole number, {allowed}.")


def as_array(name: str, values: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    try:
        return np.asarray(values, dtype)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} cannot be read as an array. Give numbers, in rows of one length.") from error


def as_mask(observed: ArrayLike, shapes: Sequence[tuple[int, ...]]) -> np.ndarray:
    """A mask of one of these shapes, as booleans: true where it is nonzero. NaN is not."""
    mask = as_array("mask", observed)
    if mask.shape not in shapes:
        raise InputError(f"The mask has shape {mask.shape} and the data {shapes[0]}. Give a mask of the same size.")
    return np.abs(mask) > 0 if mask.dtype.kind == "f" else mask.astype(bool, copy=False)
