"""Pictures of the image itself: whole, or a part of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchcore.box import Box
from patchcore.image import Scale
from patchcore.patches.specimen import Specimen
from patchscope.figures.raster import Canvas, enlarged, fitted, heat, rgb, spaced_bands

OVERVIEW_SIDE = 1000
# Missing pixels: a colour that neither gray images nor most photographs hold.
MISSING = (204, 0, 153)


@dataclass(frozen=True)
class Look:
    """How values become colours. A damaged image, its restorations and its original share one."""

    scale: Scale
    bands: tuple[int, ...]

    @classmethod
    def of(cls, pixels: np.ndarray, observed: np.ndarray | None, bands: Sequence[int] | None = None) -> "Look":
        bands = list(bands or spaced_bands(np.atleast_3d(pixels).shape[2]))
        known = None if observed is None else np.atleast_3d(observed)[..., bands]
        if known is not None and not known.any():
            return cls(Scale.of(pixels, observed), tuple(bands))
        return cls(Scale.of(np.atleast_3d(pixels)[..., bands], known), tuple(bands))

    def colours(self, pixels: np.ndarray, observed: np.ndarray | None = None) -> np.ndarray:
        """uint8 RGB. A missing value is dark, and a pixel with no value at all is marked."""
        pixels, bands = np.atleast_3d(pixels), list(self.bands)
        shown = np.empty((*pixels.shape[:2], 3), np.uint8)
        for top in range(0, len(pixels), 64):
            rows = np.s_[top : top + 64]
            values = pixels[rows][..., bands]
            if observed is None:
                shown[rows] = rgb(self.scale.to_unit(values))
            else:
                known = np.broadcast_to(np.atleast_3d(observed), pixels.shape)[rows][..., bands]
                shown[rows] = rgb(self.scale.to_unit(np.where(known, values, self.scale.low)))
                shown[rows][~known.any(axis=2)] = MISSING
        return shown


@dataclass(frozen=True, eq=False)
class Overview:
    """A whole image at the size of a screen."""

    pixels: np.ndarray
    box: Box
    """What it shows, in the coordinates of the file."""

    @classmethod
    def of(cls, colours: np.ndarray, corner: tuple[int, int] = (0, 0)) -> "Overview":
        height, width = colours.shape[:2]
        return cls(fitted(colours, OVERVIEW_SIDE), Box(*corner, corner[0] + width, corner[1] + height))

    def canvas(self) -> Canvas:
        return Canvas(self.pixels.copy(), self.box[:2], max(self.pixels.shape[:2]) / max(self.box.shape))

    def tinted(self, shares: np.ndarray, step: float) -> "Overview":
        """In gray, under a heat map whose cells are `step` pixels of the image wide. NaN stays untinted."""
        rows, columns = (
            np.minimum(np.arange(shown) * length / shown / step, cells - 1).astype(np.intp)
            for shown, length, cells in zip(self.pixels.shape, self.box.shape, shares.shape, strict=False)
        )
        gray = self.pixels[..., 1:2]
        tinted = gray // 3 + (heat(shares) // 3 * 2)[rows][:, columns]
        return Overview(np.where(np.isnan(shares)[rows][:, columns, None], gray, tinted), self.box)


def specimen_colours(specimen: Specimen, box: Box | None = None) -> np.ndarray:
    part = np.s_[:, :] if box is None else box.slices
    look = Look(specimen.scale, tuple(range(specimen.pixels.shape[2])))
    return look.colours(specimen.pixels[part], None if specimen.observed is None else specimen.observed[part])


def magnified(colours: np.ndarray, box: Box, side: int) -> Canvas:
    """The colours of a box, enlarged."""
    pixels = enlarged(colours, side)
    return Canvas(pixels, box[:2], len(pixels) // len(colours))
