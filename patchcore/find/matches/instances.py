"""From the minima of a distance to instances: one place for each, and a threshold between like and unlike."""

import numpy as np
from scipy import fft, ndimage
from scipy.spatial import KDTree

from patchcore.find.matches.correlation import Places, Template

# Patches this near always match, noise aside: rounding of place and angle alone puts copies that far apart.
ALIKE = 0.17
# Where the distances show no gap, patches match up to here.
HALF_ALIKE = 0.5
FARTHEST = 0.8
# A motif is symmetric if it lies this near to itself when turned, noise aside.
SYMMETRIC = 0.4
BINS = 200
# A gap is this much lower than the modes on both sides of it. A mode lower than `MINOR` times the first is none.
GAP_DEPTH = 0.6
MINOR = 0.12
# A turned patch must beat an upright one by this much in squared distance, and by half of what noise adds.
# Otherwise a symmetric motif would be turned to fit its noise.
TURN_PENALTY = 0.015


def one_for_each(places: Places, template: Template, noise: float) -> Places:
    """The places by distance, less those that show the same thing as a nearer one. The first is the click."""
    places = places[np.argsort(places.distances**2 + (TURN_PENALTY + noise**2 / 2) * ~places.upright, kind="stable")]
    # After a click beside a symmetric motif, its turned patches have different centres and the same pivot.
    extent = _extent(template)
    pivot = _pivot(places, 0.6 * extent, noise)
    points = [places.centers, places.points(pivot)] if np.hypot(*pivot) > 1 else [places.centers]
    pairs = [KDTree(one, balanced_tree=False).query_pairs(extent, output_type="ndarray") for one in points]
    nearer, farther = np.concatenate(pairs).T
    kept = np.ones(len(places), bool)
    kept[farther] = False
    # A place that only dropped ones would displace comes back, unless another that comes back is nearer.
    free = np.ones(len(places), bool)
    free[farther[kept[nearer]]] = False
    free[farther[free[nearer]]] = False
    kept = np.flatnonzero(free)
    return places[kept[np.argsort(places.distances[kept], kind="stable")]]


def choose_threshold(distances: np.ndarray, noise: float) -> float:
    """The middle of the first gap among the distances. `noise` is the distance that noise alone gives a copy."""
    least = min(float(np.hypot(ALIKE, noise)), FARTHEST)
    counts = np.histogram(distances, BINS, (0, 1))[0].astype(float)
    near = np.count_nonzero(distances < max(HALF_ALIKE, least))
    density = ndimage.gaussian_filter1d(counts, BINS * max(0.01, 0.08 / np.cbrt(near + 1)))
    first = np.maximum.accumulate(density)
    low = (density < GAP_DEPTH * first) & (np.cumsum(counts) > 0)
    low[: int(least * BINS)] = low[int(FARTHEST * BINS) :] = False
    if not low.any():
        return max(HALF_ALIKE, least)
    start = int(low.argmax())
    beyond = density[start:]
    risen = (GAP_DEPTH * beyond > np.minimum.accumulate(beyond)) & (beyond > MINOR * first[start])
    length = int(risen.argmax()) if risen.any() else len(beyond)
    if not risen.any() and density[int(FARTHEST * BINS)] > MINOR * first[start]:  # only a slope
        return max(HALF_ALIKE, least)
    # Smoothed over the gap's own width, with both its ends raised, the density is lowest well inside it.
    gap = ndimage.gaussian_filter1d(
        beyond[:length], length / 6, mode="constant", cval=beyond[:length].max() + MINOR * first[start]
    )
    return min((start + int(gap.argmin())) / BINS, FARTHEST)


def _pivot(places: Places, radius: float, noise: float) -> np.ndarray:
    """(x, y) from the click, which is the first place: the nearest point about which the image turns onto itself."""
    alike = places[(places.distances < np.hypot(SYMMETRIC, noise)) & ~places.mirrored & (np.cos(places.angles) < 0.6)]
    shifts = (alike.centers - places.centers[0]) @ (1, 1j)
    pivots = shifts / (1 - np.exp(-1j * alike.angles))
    nearest = min(pivots[np.abs(pivots) < radius], key=abs, default=0j)
    return np.array([nearest.real, nearest.imag])


def _extent(template: Template) -> float:
    """How near two instances can lie: most of the way to where the template first repeats, or its radius."""
    side = len(template.values)
    power = np.abs(fft.rfft2(template.values * template.window, (2 * side, 2 * side), axes=(0, 1))) ** 2
    correlation = fft.fftshift(fft.irfft2(power.sum(axis=2)))
    repeats = (correlation == ndimage.maximum_filter(correlation, 3)) & (correlation > 0.3 * correlation.max())
    lags = np.hypot(*(np.argwhere(repeats) - side).T)
    return float(min(0.7 * lags[lags > 1].min(initial=side), side / 2))
