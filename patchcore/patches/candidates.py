"""All the patches of a window among which neighbours are sought (Algorithm 1)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from patchcore.box import Box
from patchcore.errors import InputError
from patchcore.image import Scale
from patchcore.options import Extraction
from patchcore.patches import gradients
from patchcore.patches.centers import canny_points, harris_points
from patchcore.patches.normalize import normalize
from patchcore.patches.sampling import SLACK, fits, sample_patches
from patchcore.patches.specimen import Specimen

# The spline's prefilter decays by 0.27 a pixel: this far out, a crop's border is below float32 rounding.
SPLINE_REACH = 13


@dataclass(frozen=True, eq=False)
class SearchArea:
    """A window and the margin that its patches reach into."""

    pixels: np.ndarray
    """(h, w, C) on the working range; a missing pixel holds its nearest observed one."""
    missing: np.ndarray | None
    box: Box
    """Where `pixels` lies in the image."""
    window: Box
    scale: Scale

    @property
    def inside(self) -> tuple[slice, slice]:
        """The window's part of `pixels`."""
        return self.window.relative_to(self.box).slices

    @classmethod
    def of(cls, specimen: Specimen, window: Box, options: Extraction) -> "SearchArea":
        height, width = specimen.pixels.shape[:2]
        if min(height, width) < options.patch_size:
            raise InputError(
                f"The image is {width}×{height} pixels, smaller than one {options.patch_size}×"
                f"{options.patch_size} patch. Choose a smaller patch size or a larger image."
            )
        margin = max(int(options.patch_size / np.sqrt(2)) + 2, gradients.SMOOTHING_RADIUS + 2)
        box = window.grown(margin + SPLINE_REACH * (options.interpolation == "cubic"), (height, width))
        values = specimen.pixels[box.slices]
        missing = None if specimen.observed is None else ~specimen.observed[box.slices]
        if missing is None or not missing.any():
            missing = None
        elif missing.all():
            values = np.full(values.shape, specimen.scale.low)
        else:
            values = values[*ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)]
        pixels = specimen.scale.to_unit(values, np.float64)
        return cls(
            pixels if options.color else pixels.mean(axis=2, keepdims=True), missing, box, window, specimen.scale
        )


@dataclass(frozen=True, eq=False)
class Candidates:
    """The eligible centres of a window and their patches, row by row."""

    area: SearchArea
    options: Extraction
    centers: np.ndarray
    """(M, 2) as x, y in the image."""
    directions: np.ndarray
    """(M, 2): the unit gradients."""
    patches: np.ndarray
    """(M, size, size, C), float32, on the working range or normalised."""

    def within(self, window: Box) -> "Candidates":
        """The candidates of a smaller window."""
        kept = np.flatnonzero(window.holds(self.centers))
        area = replace(self.area, window=window)
        return Candidates(area, self.options, self.centers[kept], self.directions[kept], self.patches[kept])

    def nearest_to(self, at: tuple[int, int]) -> int:
        """The index of the centre that a click snaps to."""
        if len(self.centers) == 0:
            raise InputError(_why_none(self.area, self.options))
        # By pixel, not by centre: with the bilinear gradient four centres are equally near every click.
        offsets = np.floor(self.centers) - at
        return int(np.argmin(np.vecdot(offsets, offsets)))


def extract_candidates(specimen: Specimen, at: tuple[int, int], options: Extraction) -> Candidates:
    """The candidates of the window around a point."""
    window = Box.around(at, options.window, specimen.pixels.shape)
    return candidates_of(SearchArea.of(specimen, window, options), options)


def candidates_of(area: SearchArea, options: Extraction) -> Candidates:
    intensity = area.pixels @ np.full(area.pixels.shape[2], 1 / area.pixels.shape[2])
    raw = gradients.gradient(intensity, options.gradient)
    field = gradients.smoothed(raw, intensity) if options.smooth_gradient else raw
    eligible = _searched(area, options)
    if options.centers == "canny":
        eligible &= canny_points(field, options.canny_threshold / 255)
    elif options.centers == "harris":
        eligible &= harris_points(raw, eligible)
    y, x = np.nonzero(eligible)
    centers = np.column_stack([x, y]) + (0.5 if options.gradient == "bilinear" else 0.0)
    directions = gradients.directions(field[:, y, x].T)
    turns = directions if options.normalize_orientation else np.broadcast_to((0.0, 1.0), centers.shape)

    kept = np.flatnonzero(fits(centers, turns, options.patch_size, intensity.shape))
    if area.missing is not None:
        kept = kept[~_touch(area.missing, centers[kept], turns[kept], options)]
    patches = sample_patches(area.pixels, centers[kept], turns[kept], options.patch_size, options.interpolation)
    return Candidates(area, options, centers[kept] + area.box[:2], directions[kept], normalize(patches, options))


def _searched(area: SearchArea, options: Extraction) -> np.ndarray:
    """The window's pixels, less those whose gradient draws on a missing one."""
    searched = np.zeros(area.box.shape, bool)
    searched[area.inside] = True
    if area.missing is not None:
        reach = 1 + gradients.SMOOTHING_RADIUS * options.smooth_gradient
        searched &= ~ndimage.maximum_filter(area.missing, 2 * reach + 1)
    return searched


def _touch(missing: np.ndarray, centers: np.ndarray, turns: np.ndarray, options: Extraction) -> np.ndarray:
    """Which patches draw on a missing pixel."""
    if options.interpolation == "cubic":
        missing = ndimage.maximum_filter(missing, 3)
    drawn = sample_patches(missing[..., None], centers, turns, options.patch_size, "bilinear")
    return drawn.max(axis=(1, 2, 3)) > SLACK


def _why_none(area: SearchArea, options: Extraction) -> str:
    if area.missing is not None and area.missing.mean() > 0.1:
        return "Every patch here touches missing pixels. Click elsewhere, or inpaint the image first."
    if options.centers == "canny":
        return "This window has no edge point. Click near an edge, use all centres, or lower the Canny threshold."
    if options.centers == "harris":
        return "This window has no corner. Click near one, widen the window, or use all centres."
    return "No whole patch fits in this window. Click further from the border, or choose smaller patches."
