"""Floats into a file's type, and whether rounding them loses signal."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from patchcore.errors import InputError

# Values converted at a time, so that the float64 copy stays small beside a cube.
CHUNK_VALUES = 2**18
# About as many values are looked at to judge the rounding.
SURVEYED_VALUES = 2**19
# Rounding loses signal if it changes the total by this share, as when faint counts become 0,
LOST_TOTAL = 0.005
# or if its error is this share of the result's spread, which then spans only a few levels,
LOST_CONTRAST = 0.1
# or if, in one of this many measured values, it turns a faint signal into 0.
LOST_VALUES = 0.25
FAINT = 0.05
# Up to here, float32 still resolves a sixteenth of a count.
FLOAT32_REACH = 2**20
# Steps down and across whose multiples fill 0..1 most evenly: the R2 sequence (Roberts, 2018).
DITHER_STEPS = 0.5698402910, 0.7548776662


@dataclass(frozen=True)
class Rounding:
    """What an integer type would do to a result."""

    loss: str | None
    """A clause that names the lost signal. None if nothing of note is lost."""
    clipped: float
    """The share of values outside the type's range."""
    float_type: np.dtype
    is_biased: bool
    """Whether the total changes."""

    @classmethod
    def of(cls, planes: Iterable[tuple[np.ndarray, np.ndarray | None]], count: int, dtype: np.dtype) -> "Rounding":
        """From `count` planes, each (H, W, C), and their `observed`."""
        values = np.concatenate([_sample(*plane, count) for plane in planes]).astype(np.float64)
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        exact = values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        error = np.rint(exact) - exact
        total = abs(error.sum()) / (np.abs(exact).sum() or 1)
        zeroed = np.mean((np.abs(exact) > FAINT) & (np.abs(exact) < 0.5))
        start, loss = f"rounding to {dtype} would lose", None
        if total > LOST_TOTAL and error.sum() < 0:
            loss = f"{start} {100 * total:.{int(total < 0.1)}f}% of the signal"
        elif total > LOST_TOTAL or zeroed > LOST_VALUES or error.std() > LOST_CONTRAST * exact.std() + 1e-3:
            loss = f"{start} detail that is fainter than one count"
        floats = np.float32 if np.abs(exact).max() < FLOAT32_REACH else np.float64
        return cls(loss, float(np.mean(np.abs(values - exact) > 0.5)), np.dtype(floats), total > LOST_TOTAL)


def _sample(values: np.ndarray, observed: np.ndarray | None, count: int) -> np.ndarray:
    step = int(np.sqrt(count * values.size / SURVEYED_VALUES)) or 1
    part = values[::step, ::step]
    return part.ravel() if observed is None else part[np.atleast_3d(observed)[::step, ::step]]


def dithered(values: np.ndarray) -> np.ndarray:
    """(H, W, C) values rounded up or down, in such shares that every neighbourhood keeps its mean."""
    down, across = (step * np.arange(length) for step, length in zip(DITHER_STEPS, values.shape, strict=False))
    return np.floor(values + (np.add.outer(down, across) % 1)[..., None])


def converted(
    values: np.ndarray,
    dtype: np.dtype,
    peak: float | None = None,
    no_data: float | None = None,
    original: np.ndarray | None = None,
    unrestored: np.ndarray | None = None,
) -> np.ndarray:
    """(H, W, C) values rounded and clipped, never wrapped. Where `unrestored`, the `original` ones are taken."""
    stored = np.empty(values.shape, dtype)
    rows = max(1, CHUNK_VALUES // values[0].size)
    taken = np.broadcast_to(unrestored, values.shape) if unrestored is not None and unrestored.any() else None
    for start in range(0, len(values), rows):
        span = slice(start, start + rows)
        part = values[span].astype(np.result_type(values.dtype, np.float64))
        if taken is not None:
            part[taken[span]] = 0
        stored[span] = _fitted(part, dtype, peak, no_data)
        if taken is not None and original is not None:
            kept = original[span][taken[span]]
            exact = np.can_cast(kept.dtype, dtype)
            stored[span][taken[span]] = kept if exact else _fitted(_finite(kept, dtype), dtype, None, None)
    return stored


def _finite(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return values.astype(np.float64) if dtype.kind == "f" else np.nan_to_num(values.astype(np.float64))


def _fitted(values: np.ndarray, dtype: np.dtype, peak: float | None, no_data: float | None) -> np.ndarray:
    if dtype.kind == "f":
        stored = values.clip(-np.finfo(dtype).max, np.finfo(dtype).max, out=values).astype(dtype)
        return stored if no_data is None else np.where(stored == no_data, np.nextafter(stored, dtype.type(0.5)), stored)
    if np.isnan(values).any():
        raise InputError(f"The result has NaN values, which {dtype} cannot hold. Inpaint them first.")
    low, high = np.iinfo(dtype).min, min(peak or np.inf, np.iinfo(dtype).max)
    # The largest 64-bit integers round up as floats, and would then wrap.
    ceiling = float(high) if dtype.itemsize < 8 else np.nextafter(float(high), 0)
    rounded = np.rint(values.clip(low, ceiling, out=values))
    if no_data is not None:  # a measured value must not turn into the mark of a missing one
        upwards = (no_data == low) | ((values > no_data) & (no_data < ceiling))
        rounded += (rounded == no_data) * np.where(upwards, 1, -1)
    return rounded
