"""Several images as one, for learning a dictionary from all of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError
from patchcore.image import Scale, as_image


@dataclass(frozen=True, eq=False)
class Collection:
    """Strips of all images, one below the other, in the units of the first."""

    pixels: np.ndarray
    observed: np.ndarray | None
    heights: list[int]
    """Those of the strips."""

    @classmethod
    def of(
        cls, images: ArrayLike | Sequence[np.ndarray], observed: ArrayLike | Sequence[ArrayLike | None] | None
    ) -> "Collection":
        """A list of arrays is several images. Anything else is one, which is not copied."""
        if not isinstance(images, list | tuple) or not images or not all(map(_is_image, images)):
            pixels, known = as_image(images, observed)  # type: ignore[arg-type]
            return cls(pixels, known, [len(pixels)])
        masks = [None] * len(images) if observed is None else observed
        if not isinstance(masks, list | tuple) or len(masks) != len(images):
            raise InputError(f"There are {len(images)} images. Give `observed` as a list of as many masks, or None.")
        checked = list(map(as_image, images, masks))
        if len(bands := sorted({pixels.shape[2] for pixels, _ in checked})) > 1:
            raise InputError(f"Some images have {bands[0]} bands and some {bands[-1]}. Give the same bands in all.")
        first, width = Scale.of(*checked[0]), min(pixels.shape[1] for pixels, _ in checked)
        strips = []
        for pixels, known in checked:
            with np.errstate(over="ignore", invalid="ignore"):  # missing places may hold anything
                values = first.from_unit(Scale.of(pixels, known).to_unit(pixels))
            if known is not None:
                values[~known] = np.nan
            lefts = np.arange(0, values.shape[1], width).clip(0, values.shape[1] - width)
            strips += [values[:, left : left + width] for left in lefts]
        return cls(*as_image(np.concatenate(strips)), list(map(len, strips)))

    def tops(self, size: int) -> np.ndarray:
        """The rows at which a patch lies within one strip."""
        ends = np.cumsum(self.heights)
        return np.concatenate(
            [np.arange(end - height, end - size + 1) for end, height in zip(ends, self.heights, strict=True)]
        )


def _is_image(item: object) -> bool:
    return isinstance(item, np.ndarray) and item.ndim >= 2
