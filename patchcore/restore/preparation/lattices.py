"""Regular masks: every other row or column, lattices, and colour mosaics.

Such a mask cannot tell a frequency from its aliases. An edge shows which is meant, but fine stripes do not, and
sharpening the wrong ones doubles the error.
"""

import numpy as np
from scipy.fft import fftfreq, rfft2, rfftfreq
from scipy.ndimage import correlate1d, gaussian_filter

from patchcore.numerics.grids import interpolated

# A mask is judged by its middle, of this side.
SAMPLE = 256
# It is periodic if one fine wave has this share of its strongest possible amplitude. Holes have only coarse ones.
COHERENCE, FINE = 0.5, 0.1
# Rows or columns are skipped regularly if this share of the kept ones is in step.
IN_STEP = 0.9
# The correlation of the samples' curvature with minus its neighbours'. Noise and thin lines have 0.8, stripes 1.
STRIPED = (0.85, 0.95)
# The pixels over which that is measured.
REACH = 5.0
# How much of the stripes' finest wave is left out of the missing values, since its alias has the opposite sign.
SOFTENING = 0.6


def is_periodic(observed: np.ndarray) -> bool:
    """Whether an (H, W, C) mask mostly repeats within a few pixels."""
    middle = observed[*(slice(max(length - SAMPLE, 0) // 2, (length + SAMPLE) // 2) for length in observed.shape[:2])]
    height, width, _ = middle.shape
    amplitudes = np.abs(rfft2(middle.astype(np.float32), axes=(0, 1)))
    fine = amplitudes[np.hypot.outer(fftfreq(height), rfftfreq(width)) > FINE].max(axis=0)
    return bool(np.any(fine > COHERENCE * amplitudes[0, 0]))


def soften_aliases(image: np.ndarray, observed: np.ndarray) -> None:
    """Where rows or columns were skipped, and their samples are stripes that may be aliases, interpolate instead.

    It changes the missing values of an (H, W, C) image in place.
    """
    seen = np.asarray(observed.any(axis=2))
    periods, firsts = zip(*(_spacing(np.flatnonzero(seen.any(axis=1 - axis))) for axis in (0, 1)), strict=True)
    if max(periods) == 1:
        return
    samples = softened = image[firsts[0] :: periods[0], firsts[1] :: periods[1]]
    striped = np.zeros(samples.shape[:2], np.float32)
    for axis in (axis for axis, period in enumerate(periods) if period > 1):
        striped = np.maximum(striped, _stripes(samples, axis, np.divide(REACH, periods)))
        softened = softened + SOFTENING / 4 * correlate1d(softened, [1, -2, 1], axis)
    both = np.dstack([softened, striped])
    for axis in (0, 1):
        both = interpolated(both, (np.arange(image.shape[axis]) - firsts[axis]) / periods[axis], axis)
    image += both[..., -1:] * (both[..., :-1] - image) * ~seen[..., None]


def _spacing(lines: np.ndarray) -> tuple[int, int]:
    """The period of the kept rows or columns, and its first line. A few others may be kept too, such as the last."""
    period = int(np.bincount(np.diff(lines), minlength=2).argmax()) or 1
    phases = np.bincount(lines % period)
    return (period, int(phases.argmax())) if phases.max() >= IN_STEP * len(lines) else (1, 0)


def _stripes(samples: np.ndarray, axis: int, reach: np.ndarray) -> np.ndarray:
    """From 0 to 1: how far the samples are one wave along an axis, with a period under four samples."""
    curvature = correlate1d(samples, [1, -2, 1], axis)
    beside = correlate1d(curvature, [1, 0, 1], axis)
    pairs = (curvature, beside), (curvature, curvature), (beside, beside)
    cross, first, second = (gaussian_filter(np.vecdot(*pair), reach) for pair in pairs)
    return np.interp(-cross / np.sqrt(first * second + np.finfo(np.float32).tiny), STRIPED, (0, 1)).astype(np.float32)
