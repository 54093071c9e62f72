"""How the noise's variance depends on brightness, from the quietest blocks of each brightness.

After Ponomarenko, Lukin, Zriakhov, Kaarna and Astola (2007), and Colom and Buades (2013).
"""

from typing import NamedTuple

import numpy as np

from patchcore.image import PATCH
from patchcore.noise.blocks import cosine_powers, halves, radii
from patchcore.noise.variogram import Cells

KNOTS = 24
BINS, LEAST_BLOCKS = 14, 24
QUIET_SHARE = 0.3
# A bin whose power rises towards low frequencies by this factor more than the noise's holds texture.
TEXTURED = 1.4
# So does one whose next quietest blocks have this factor more.
UNEVEN = 1.25
# A level is constant if this share of the bins lies within this factor, in variance, of their median.
CONSTANT_SHARE, CONSTANT_FACTOR = 0.75, 1.22
# Nor may the brightest bin have this many times the variance, or the noise be skewed by this much.
BRIGHTEST_FACTOR, LEAST_SKEWNESS = 2.5, 0.12
# A line is kept if the bins' logarithms lie this close to its own, in the median.
LINE_TOLERANCE = 0.12
# Otherwise the bins are smoothed over this share of their range.
SMOOTHING = 0.12
# Texture can pass for noise in a few bins, so there none counts for more than this multiple of the usual variance.
MOST_RISE = 2.5
# White noise whose variance changes by less than this factor has one level.
LEAST_BEND = 1.55


class Readings(NamedTuple):
    """One band's blocks."""

    brightness: np.ndarray
    roughness: np.ndarray
    """What ranks them. Its noise is independent of that of `variance`."""
    variance: np.ndarray
    """At the frequencies where noise is surest. For correlated noise it is right up to a factor."""
    coarser: np.ndarray
    """The same at lower frequencies, where texture shows first."""
    third_moment: np.ndarray
    """For shot noise it is the variance times the value of one count."""

    @classmethod
    def of_blocks(cls, blocks: np.ndarray, kept_variance: np.ndarray, white: bool) -> "Readings":
        """From (n, 8, 8) blocks, of whose variance clipping has kept a share."""
        powers, radius = cosine_powers(blocks) / kept_variance[:, None, None], radii(PATCH)
        if white:  # off the axes, into which shading and edges leak
            inner = np.indices(radius.shape).min(axis=0) > 0
            fine, coarse = inner & (radius >= 6), inner & (radius >= 3.5) & (radius < 6)
        else:
            fine, coarse = (radius >= 2.5) & (radius < 5), (radius > 1) & (radius < 2.5)
        # A pixel less its four neighbours' mean has 15/16 of white noise's third moment, and little of a picture's.
        neighbours = blocks[:, :-2, 1:-1] + blocks[:, 2:, 1:-1] + blocks[:, 1:-1, :-2] + blocks[:, 1:-1, 2:]
        detail = blocks[:, 1:-1, 1:-1] - neighbours / 4
        third = np.mean(detail * detail * detail, axis=(1, 2)) * 16 / 15 * (kept_variance > 0.99) * white
        readings = [
            [
                blocks.mean(axis=(1, 2)),
                powers[:, chosen | (radius <= 1)].sum(axis=1),
                *(powers[:, ring & measured].mean(axis=1) for ring in (fine, coarse)),
                third,
            ]
            for chosen, measured in (halves(PATCH), halves(PATCH)[::-1])
        ]
        return cls(*np.hstack(readings))

    @classmethod
    def of_cells(cls, cells: Cells) -> "Readings":
        """From the variogram, extrapolated to distance 0, which needs no whole block."""
        usable = cells.pairs.min(axis=0) > 0
        near, far = cells.semivariances[:, usable] / cells.pairs[:, usable]
        return cls(cells.brightness[usable], cells.roughness[usable], 2 * near - far, far, 0 * far)


def variance_curve(readings: Readings, white: bool, bends: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """Knots of brightness and variance: constant, a rising line or, if it `bends`, smooth. None if blocks are few."""
    brightness, variances, thirds, counts = _bins(readings, white)
    if not len(counts):
        return None
    low, high = np.quantile(readings.brightness, [0, 0.995])
    knots = np.linspace(low, max(high, low + np.sqrt(variances.max()) / PATCH), KNOTS)
    typical = np.median(variances)
    errors = np.log(CONSTANT_FACTOR) + 0.5 / np.sqrt(counts)
    weights = np.sqrt(np.minimum(counts, 4 * LEAST_BLOCKS))
    constant = np.mean(np.abs(np.log(variances / typical)) < errors) >= CONSTANT_SHARE
    if not white:  # its bins are few but sure, and it may bend gently
        constant = np.quantile(variances, CONSTANT_SHARE) < CONSTANT_FACTOR**2 * variances.min()
    if constant and not (white and variances[-1] > BRIGHTEST_FACTOR * typical):
        # An even ground has one brightness, but shot noise shows in its skewness too.
        slope = np.median(thirds / variances)
        if slope < np.sqrt(typical) * (LEAST_SKEWNESS + 2 / np.sqrt(counts.sum())):
            return knots, np.full(KNOTS, typical)
        intercept = typical - slope * np.median(brightness)
    else:
        slope, intercept = _robust_line(brightness, variances, weights)
    line = np.maximum(slope * brightness + intercept, variances.min() / 4)
    if slope > 0 and np.median(np.abs(np.log(variances / line)) - 0.5 / np.sqrt(counts)) < LINE_TOLERANCE:
        # Shot noise falls to nothing at no counts, which may lie below the darkest block.
        knots = np.linspace(max(-intercept / slope, low - 2 * np.sqrt(variances[0])), knots[-1], KNOTS)
        return knots, np.maximum(slope * knots + intercept, 0)
    if not bends or len(counts) < BINS / (2 if white else 3):
        return knots, np.full(KNOTS, typical)
    distances = (knots.clip(brightness[0], brightness[-1])[:, None] - brightness) / (SMOOTHING * np.ptp(brightness))
    variances = np.minimum(variances, MOST_RISE * np.exp(np.average(np.log(variances), weights=counts)))
    kernel = weights * np.exp(-(distances**2) / 2)
    smooth = np.exp(kernel @ np.log(variances) / kernel.sum(axis=1))
    smooth[-1] = smooth[-2]  # nothing says that it goes on rising
    return knots, smooth if not white or smooth.max() > LEAST_BEND * smooth.min() else np.full(KNOTS, typical)


def _bins(readings: Readings, white: bool) -> np.ndarray:
    """The brightness, moments and number of the quiet blocks in each bin, but for the bins that have only texture."""
    if len(readings.brightness) < LEAST_BLOCKS:
        return np.empty((4, 0))
    table = np.array(readings)[:, np.argsort(readings.brightness, kind="stable")]
    # Halfway between bins of equal width and of equal count: most of a micrograph is background.
    by_width = np.interp(table[0], np.quantile(table[0], [0, 0.995]), [0, 1])
    places = (by_width + np.linspace(0, 1, len(by_width))) / 2
    bins = []
    for members in np.split(table, np.searchsorted(places, np.arange(1, BINS) / BINS), axis=1):
        if members.shape[1] >= LEAST_BLOCKS:
            order, count = np.argsort(members[1], kind="stable"), int(QUIET_SHARE * members.shape[1])
            following = members[2, order[count : 2 * count]].mean()
            bins.append([*members[:, order[:count]].mean(axis=1, dtype=float), following, count])
    rows = np.reshape([row for row in bins if row[2] > 0], (-1, 7))
    brightness, _, variances, coarser, thirds, following, counts = rows.T
    if white or not len(rows):
        clean = coarser / variances < TEXTURED + 1 / np.sqrt(counts)
    else:  # the noise's own slope and unevenness are those of the best bins
        signs = np.array([coarser, following]) / variances
        clean = np.all(signs < [[TEXTURED], [UNEVEN]] * np.quantile(signs, 0.2, axis=1, keepdims=True).clip(1), axis=0)
    return np.array([brightness, variances, thirds, counts])[:, clean]


def _robust_line(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Least relative deviations, by reweighting, since a bin with texture can be far off."""
    design, scales = np.column_stack([x, np.ones_like(x)]), weights / y
    for _ in range(6):
        line = np.linalg.lstsq(design * scales[:, None], y * scales)[0]
        scales = weights / y / np.sqrt(np.abs(design @ line / y - 1) + 0.03)
    return line[0], line[1]
