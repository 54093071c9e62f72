"""The part of an image that one analysis reads, at the analysis's scale."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from patchcore.box import Box
from patchcore.errors import InputError
from patchcore.image import Scale
from patchcore.options import Extraction
from patchcore.patches.gradients import SMOOTHING_RADIUS
from patchcore.patches.pyramid import BLUR_REACH, downsample
from patchcore.patches.specimen import Specimen

# The spline's prefilter decays by 0.27 a pixel: this far out, a crop's border is below float32 rounding.
SPLINE_REACH = 13
# A coarse sample is missing if missing pixels carry more than this share of its weight.
MOST_MISSING = 0.1


@dataclass(frozen=True, eq=False)
class SearchArea:
    """A window and the margin that its patches reach into. Its boxes count samples, which lie `step` pixels apart."""

    pixels: np.ndarray
    """(h, w, C) on the working range; a missing pixel holds its nearest observed one."""
    missing: np.ndarray | None
    box: Box
    """Where `pixels` lies in the image."""
    window: Box
    scale: Scale
    step: int

    @property
    def inside(self) -> tuple[slice, slice]:
        """The window's part of `pixels`."""
        return self.window.relative_to(self.box).slices

    @property
    def extent(self) -> Box:
        """The window in the image's pixels. It may pass the image's border by half a step."""
        return Box(*(side * self.step - self.step // 2 for side in self.window))

    @classmethod
    def of(
        cls,
        specimen: Specimen,
        window: Box,
        options: Extraction,
        perturb: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> "SearchArea":
        """`perturb` changes the values, in the file's units, before anything else is done to them."""
        step, shape = options.scale, sampled_shape(specimen, options)
        if min(shape) < options.patch_size:
            (height, width), side = specimen.pixels.shape[:2], options.patch_size * step
            raise InputError(
                f"The image is {width}×{height} pixels, smaller than one {side}×{side} patch. "
                f"Choose a smaller {'scale' if step > 1 else 'patch size'} or a larger image."
            )
        margin = max(int(options.patch_size / np.sqrt(2)) + 2, SMOOTHING_RADIUS + 2)
        box = window.grown(margin + SPLINE_REACH * (options.interpolation == "cubic") + BLUR_REACH * (step > 1), shape)
        values, missing = specimen.crop(Box(*(side * step for side in box)))
        pixels = specimen.scale.to_unit(perturb(values), np.float64)
        pixels = downsample(pixels if options.color else pixels.mean(axis=2, keepdims=True), step)
        if missing is not None:
            missing = downsample(missing[..., None].astype(np.float32), step)[..., 0] > MOST_MISSING
        return cls(pixels, missing, box, window, specimen.scale, step)

    def clear_of_missing(self, reach: int) -> np.ndarray:
        """A mask of the window's samples, less those within `reach` of a missing one."""
        clear = np.zeros(self.box.shape, bool)
        clear[self.inside] = True
        return clear if self.missing is None else clear & ~ndimage.maximum_filter(self.missing, 2 * reach + 1)


def sampled_shape(specimen: Specimen, options: Extraction) -> list[int]:
    """The image's height and width in samples."""
    return [-(-length // options.scale) for length in specimen.pixels.shape[:2]]


def window_around(specimen: Specimen, at: tuple[int, int], options: Extraction) -> Box:
    """The window, in samples, for a click on the pixel `at`."""
    sample = at[0] // options.scale, at[1] // options.scale
    return Box.around(sample, options.window, sampled_shape(specimen, options))
