"""The chosen image of an open file, decoded whole or in pieces."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from math import prod
from threading import Lock

import numpy as np

from patchcore.box import Box
from patchcore.errors import InputError
from patchscope.files.limits import check_bytes, check_image
from patchscope.files.picture import Picture
from patchscope.files.protocol import Decoded, require_real
from patchscope.files.variants import FIXED, Variant

# EXIF and TIFF orientation -> (swap rows and columns, then the steps along rows and along columns).
UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class StoredImage:
    """An image that is still in its file. Threads may share it."""

    def __init__(self, name: str, variant: Variant) -> None:
        dataset, sizes = variant.dataset, variant.sizes
        check_image(sizes["Y"], sizes["X"], sizes.get("C", 1))
        require_real(dataset.dtype)
        self.name, self._variant, self._lock = name, variant, Lock()
        self._load = dataset.load if dataset.piecewise else cache(dataset.load)
        self._stack = {axis: sizes[axis] for axis in "TZ" if sizes.get(axis, 1) > 1}
        # Both from the header, so that a caller can choose between reading it whole and in pieces.
        self.size, self.is_stack = prod(sizes.values()), bool(self._stack)

    @cached_property
    def first(self) -> Picture:
        """The first frame and slice, still with all axes. It tells the type, the colours and the metadata."""
        return self.read(T=slice(0, 1), Z=slice(0, 1))

    @property
    def sizes(self) -> dict[str, int]:
        return self.first.sizes | self._stack

    @property
    def axes(self) -> str:
        return self.first.axes

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.sizes.values())

    @property
    def dtype(self) -> np.dtype:
        return self.first.pixels.dtype

    def plane(self, t: int = 0, z: int = 0) -> Picture:
        return self.read(T=slice(t, t + 1), Z=slice(z, z + 1)).plane()

    def read(self, **region: slice) -> Picture:
        """All of it, or a part such as `T=slice(0, 8), Y=slice(0, 256)`. A part keeps every axis and channel."""
        with explained(self.name):
            # Rows and columns are those of the upright picture, which the stored ones may not be.
            turned = bool(region.keys() & {"Y", "X"}) and self._orientation in UPRIGHT
            decoded = self._decode({axis: part for axis, part in region.items() if axis in "TZ" or not turned})
            picture = self._upright(decoded)
            if not region and picture.observed is not None and not picture.observed.any():
                raise InputError("Every pixel is missing: transparent, NaN or no-data. Export the image again.")
            if turned:
                rows, columns = (range(picture.sizes[axis])[region.get(axis, slice(None))] for axis in "YX")
                return picture.cropped(Box(columns.start, rows.start, columns.stop, rows.stop))
            return picture

    @cached_property
    def _orientation(self) -> int:
        return self._decode(dict.fromkeys("YXTZ", slice(0, 1))).orientation

    def _decode(self, region: dict[str, slice]) -> Decoded:
        variant, dataset = self._variant, self._variant.dataset
        parts, fixed = region | {FIXED: slice(0, 1)}, {axis: slice(at, at + 1) for axis, at in variant.index}
        key = tuple(fixed.get(axis, parts.get(letter, slice(None))) for axis, letter in enumerate(variant.axes))
        lengths = [len(range(length)[part]) for length, part in zip(dataset.shape, key, strict=True)]
        check_bytes(lengths if dataset.piecewise else dataset.shape, dataset.dtype.itemsize)
        with self._lock:
            part = self._load()[key]
        # A copy outlives the file's memory map, and does not keep a larger array alive.
        stored = np.array(part, copy=isinstance(part, np.memmap) or bool(variant.index) or None)
        letters = [letter for letter in "YX" + "".join(self._stack) + "C" if letter in variant.axes]
        moves = [variant.axes.index(letter) for letter in letters]
        stored = stored.transpose(*moves, *(axis for axis in range(stored.ndim) if axis not in moves))
        stored = stored.reshape(*stored.shape[: 2 + len(self._stack)], -1, copy=False)
        samples = dataset.axes.find("S")
        order = "".join("S" if (axis, letter) == (samples, "C") else letter for axis, letter in enumerate(variant.axes))
        return dataset.interpret(stored, replace(dataset.metadata, order=order, axes_guessed=variant.guessed))

    def _upright(self, decoded: Decoded) -> Picture:
        stored, known = decoded.pixels, decoded.observed
        swap, down, across = UPRIGHT.get(decoded.orientation, (False, 1, 1))

        def arranged(array: np.ndarray) -> np.ndarray:
            array = (array.swapaxes(0, 1) if swap else array)[::down, ::across]
            dtype = array.dtype.newbyteorder("=")
            # A stack stays in the file's order, in which each plane is contiguous.
            array = np.asarray(array[..., 0] if array.shape[-1] == 1 else array, dtype, "K" if self._stack else "C")
            array.flags.writeable = False
            return array

        if stored.dtype.kind == "f":
            known = np.isfinite(stored) if known is None else np.isfinite(stored) & known
        pixels = arranged(stored.astype(np.uint8) if stored.dtype == bool else stored)
        observed = None if known is None or known.all() else arranged(np.broadcast_to(known, stored.shape))
        axes = "YX" + "".join(self._stack) + "C" * (stored.shape[-1] > 1)
        metadata = decoded.metadata.fitted(dict(zip(axes, pixels.shape, strict=True)))
        metadata = replace(metadata, axes_guessed=metadata.axes_guessed and axes != "YX")
        alpha = None if decoded.alpha is None else arranged(decoded.alpha)
        metadata = metadata.transposed() if swap else metadata
        return Picture(pixels, observed, self.name, decoded.colour, _peak(decoded), axes, metadata, alpha)


def _peak(decoded: Decoded) -> float | None:
    dtype = decoded.pixels.dtype
    return None if dtype.kind == "f" else float(decoded.peak or (1 if dtype.kind == "b" else np.iinfo(dtype).max))


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Make any failure a sentence that names the file. A library's own words can hold paths, so they go."""
    try:
        yield
    except InputError as error:
        error.args = (f"Cannot read {name}. {error}",)
        raise
    except ImportError:
        raise  # a broken installation, not a broken file
    except MemoryError as error:
        raise InputError(f"Cannot read {name}. It does not fit in memory. Save a crop.") from error
    except Exception as error:  # on damaged input the decoders raise nearly every type there is
        raise InputError(
            f"Cannot read {name}. The file is truncated, damaged or an unsupported variant of its format. "
            "Copy or export it again."
        ) from error
