"""Pictures of the image itself: whole, or a part of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchcore.box import Box
from patchcore.image import Scale
from patchcore.patches.specimen import Specimen
from patchscope.figures.contrast import NEUTRAL, Contrast
from patchscope.figures.figure import Plate
from patchscope.figures.raster import Canvas, fitted, heat, rgb, spaced_bands
from patchscope.files.metadata import PixelSize

OVERVIEW_SIDE = 1000
# Missing pixels: a colour that neither gray images nor most photographs hold.
MISSING = (204, 0, 153)


@dataclass(frozen=True)
class Look:
    """How values become colours. A damaged image, its restorations and its original share one."""

    bands: tuple[int, ...]
    scales: tuple[Scale, ...]
    contrast: Contrast = NEUTRAL

    @classmethod
    def of(
        cls, pixels: np.ndarray, observed: np.ndarray | None, colour: bool, bands: Sequence[int] | None = None
    ) -> "Look":
        """Red, green and blue share a scale. A cube's bands differ too much in brightness, and get one each."""
        if colour:
            return cls((0, 1, 2), (Scale.of(pixels, observed),) * 3)
        pixels, known = np.atleast_3d(pixels), None if observed is None else np.atleast_3d(observed)
        bands = tuple(bands or spaced_bands(pixels.shape[2]))
        masks = [None if known is None else known[..., band] for band in bands]
        scales = [
            Scale.of(pixels[..., band], mask) if mask is None or mask.any() else Scale.of(pixels, known)
            for band, mask in zip(bands, masks, strict=True)
        ]
        return cls(bands, tuple(scales))

    def colours(self, pixels: np.ndarray, observed: np.ndarray | None = None, marked: bool = True) -> np.ndarray:
        """uint8 RGB. A missing value is black; a pixel with no value at all is `marked` in magenta."""
        pixels, bands = np.atleast_3d(pixels), list(self.bands)
        known = None if observed is None else np.broadcast_to(np.atleast_3d(observed), pixels.shape)[..., bands]
        shown = np.empty((*pixels.shape[:2], 3), np.uint8)
        for top in range(0, len(pixels), 64):
            rows = np.s_[top : top + 64]
            # A no-data value, such as −1e308, may overflow on its way to being painted over.
            with np.errstate(over="ignore"):
                planes = [scale.to_unit(pixels[rows, :, band]) for band, scale in zip(bands, self.scales, strict=True)]
                unit = self.contrast.apply(np.dstack(planes))
            shown[rows] = rgb(unit if known is None else np.where(known[rows], unit, 0))
        if known is not None and marked:
            shown[~known.any(axis=2)] = MISSING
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
        return Overview(tint(self.pixels, shares[np.ix_(rows, columns)]), self.box)


@dataclass(frozen=True, eq=False)
class Marks:
    """Rings over an image, around (n, 2) points as x, y, with a radius in its pixels."""

    points: np.ndarray
    colour: str
    radius: float
    numbered_from: int | None = None


def tint(colours: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A picture in gray, under a heat map of the same size. NaN stays untinted."""
    gray = colours[..., 1:2]
    return np.where(np.isnan(shares)[..., None], gray, gray // 3 + heat(shares) // 3 * 2)


def with_scale_bar(plate: Plate, width: int, pixel_size: PixelSize | None) -> Plate:
    """`plate` shows `width` pixels of the image. The bar is a round length, up to a third of that."""
    if pixel_size is None:
        return plate
    longest = width * pixel_size.x / 3
    decade = 10.0 ** np.floor(np.log10(longest))
    length = max(digit * decade for digit in (1, 2, 5) if digit == 1 or digit * decade <= longest)
    pixels = plate.pixels.copy()
    span, unit = round(length / pixel_size.x / width * pixels.shape[1]), max(1, pixels.shape[1] // 200)
    pixels[-10 * unit : -5 * unit, 5 * unit : 7 * unit + span, :3] = 0
    pixels[-9 * unit : -6 * unit, 6 * unit : 6 * unit + span, :3] = 255
    return Plate(plate.title, pixels, f"{plate.caption} Bar: {length:g} {pixel_size.unit}".strip() + ".")


def specimen_look(specimen: Specimen, contrast: Contrast = NEUTRAL) -> Look:
    channels = specimen.pixels.shape[2]
    return Look(tuple(range(channels)), (specimen.scale,) * channels, contrast)
