"""All the patches of a window among which neighbours are sought (Algorithm 1)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from patchcore.box import Box
from patchcore.display import shown
from patchcore.errors import InputError
from patchcore.options import Extraction
from patchcore.patches import gradients
from patchcore.patches.area import SearchArea, sampled_shape, window_around
from patchcore.patches.centers import canny_points, harris_points
from patchcore.patches.normalize import normalize
from patchcore.patches.sampling import SLACK, fits, sample_patches
from patchcore.patches.specimen import Specimen


@shown("centers", "patches")
@dataclass(frozen=True, eq=False)
class Candidates:
    """The eligible centres of a window and their patches, row by row."""

    area: SearchArea
    options: Extraction
    centers: np.ndarray
    """(M, 2) as x, y in the image's pixels."""
    directions: np.ndarray
    """(M, 2): the unit gradients."""
    patches: np.ndarray
    """(M, size, size, C), float32, on the working range or normalised."""
    given: bool = False
    """Whether the caller chose the centres, so that no window was searched."""

    def within(self, window: Box) -> "Candidates":
        """The candidates of a smaller window."""
        kept = np.flatnonzero(window.holds(self.centers / self.area.step))
        area = replace(self.area, window=window)
        return Candidates(area, self.options, self.centers[kept], self.directions[kept], self.patches[kept])

    def nearest_to(self, at: tuple[int, int]) -> int:
        """The index of the centre that a click snaps to."""
        if len(self.centers) == 0:
            raise InputError(_why_none(self.area, self.options))
        # By pixel, not by centre: with the bilinear gradient four centres are equally near every click.
        offsets = np.floor(self.centers) - at
        return int(np.argmin(np.vecdot(offsets, offsets)))

    def resampled(self, indices: np.ndarray, area: SearchArea) -> np.ndarray:
        """The patches at some of these centres, cut in the same way from other pixels."""
        centers = self.centers[indices] / area.step - area.box[:2]
        return _cut(area, centers, _turns(self.directions[indices], self.options), self.options)


def extract_candidates(specimen: Specimen, at: tuple[int, int], options: Extraction) -> Candidates:
    """The candidates of the window around a point."""
    return candidates_of(SearchArea.of(specimen, window_around(specimen, at, options), options), options, at)


def candidates_of(area: SearchArea, options: Extraction, at: tuple[int, int]) -> Candidates:
    """The candidates of an area's window. Only corners depend on the click, `at`."""
    intensity = area.pixels @ np.full(area.pixels.shape[2], 1 / area.pixels.shape[2])
    raw = gradients.gradient(intensity, options.gradient)
    field = gradients.smoothed(raw, intensity) if options.smooth_gradient else raw
    eligible = area.clear_of_missing(1 + gradients.SMOOTHING_RADIUS * options.smooth_gradient)
    if options.centers == "canny":
        eligible &= canny_points(field, options.canny_threshold / 255)
    elif options.centers == "harris":
        eligible &= harris_points(raw, eligible, np.floor_divide(at, area.step) - area.box[:2])
    y, x = np.nonzero(eligible)
    centers = np.column_stack([x, y]) + (0.5 if options.gradient == "bilinear" else 0.0)
    return _whole_patches(area, centers, gradients.directions(field[:, y, x].T), options)[0]


def candidates_at(
    specimen: Specimen, centers: np.ndarray, directions: np.ndarray, options: Extraction
) -> tuple[Candidates, np.ndarray]:
    """The candidates at given (n, 2) centres in the image's pixels, and the indices of the centres that have one."""
    samples = centers / options.scale
    bounds = Box(*samples.min(axis=0).astype(int), *samples.max(axis=0).astype(int) + 1)
    area = SearchArea.of(specimen, bounds.grown(options.patch_size, sampled_shape(specimen, options)), options)
    candidates, kept = _whole_patches(area, samples - area.box[:2], directions, options)
    return replace(candidates, given=True), kept


def _whole_patches(
    area: SearchArea, centers: np.ndarray, directions: np.ndarray, options: Extraction
) -> tuple[Candidates, np.ndarray]:
    """Of centres counted from the area's corner, those whose patch lies in it and touches no missing pixel."""
    turns = _turns(directions, options)
    kept = np.flatnonzero(fits(centers, turns, options.patch_size, area.box.shape))
    if area.missing is not None:
        kept = kept[~_touch(area.missing, centers[kept], turns[kept], options)]
    patches = _cut(area, centers[kept], turns[kept], options)
    return Candidates(area, options, (centers[kept] + area.box[:2]) * area.step, directions[kept], patches), kept


def _turns(directions: np.ndarray, options: Extraction) -> np.ndarray:
    return directions if options.normalize_orientation else np.broadcast_to((0.0, 1.0), directions.shape)


def _cut(area: SearchArea, centers: np.ndarray, turns: np.ndarray, options: Extraction) -> np.ndarray:
    return normalize(sample_patches(area.pixels, centers, turns, options.patch_size, options.interpolation), options)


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
