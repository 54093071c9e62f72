"""Impulses: lone values that have nothing to do with the picture, as in salt-and-pepper noise.

A few hot pixels are measurements, and stay. So does anything with flanks or company, such as a star or a bead.
"""

import numpy as np
from scipy.special import bdtrc

from patchcore.noise.blocks import Sample
from patchcore.numerics.bands import extremes
from patchcore.numerics.threads import ordered_map
from patchcore.numerics.tiles import Tile, tiles

# An impulse differs from the median of its neighbours by this share of the range, and this many of their spreads.
JUMP, SPREADS = 0.12, 8.0
# Salt and pepper each stand out in this share of the values. One alone, or random values, need several times as many.
LEAST_SHARE, LEAST_COUNT = 0.0005, 6
# Of those that stand out, this share at an end of the range makes salt and pepper, or this share at each end.
AT_THE_ENDS, AT_EACH_END = 0.8, 0.3
# Photon counts have fewer different values than this, and a lone count is no impulse.
LEAST_LEVELS = 16
# A star's neighbours rise this share of the way from the ring around them to its peak.
FLANK = 0.3
NEAR = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
RING = [(down, across) for down in range(-2, 3) for across in range(-2, 3) if 2 in (abs(down), abs(across))]


def find_impulses(values: np.ndarray, observed: np.ndarray | None, sample: Sample) -> np.ndarray | None:
    """Where (H, W, C) values on the working range are impulses, or None if the image has no such noise."""
    known = np.broadcast_to(True, values.shape) if observed is None else observed
    low, high = extremes(values, observed)
    probes = sample[: max(1, 2**17 // sample[0][0].size)]
    counts = np.zeros((2, 2))
    for part, seen in probes:
        signs, at_an_end = _outliers(part, seen), (part == low) | (part == high)
        counts += [[np.sum(signs == sign), np.sum(signs[at_an_end] == sign)] for sign in (-1, 1)]
    least = max(LEAST_SHARE * sum(seen.sum() for _, seen in probes), LEAST_COUNT)
    both_ends = np.all(counts[:, 1] >= np.maximum(least, AT_EACH_END * counts[:, 0]))
    salt_and_pepper = bool(both_ends or counts[:, 1].sum() >= AT_THE_ENDS * counts[:, 0].sum())
    fewer, more = np.sort(counts[:, int(salt_and_pepper)])
    levels = len(np.unique(np.concatenate([part[seen] for part, seen in probes])))
    if salt_and_pepper:
        convincing = (fewer >= least and levels > 2) or (more >= 4 * least and levels > LEAST_LEVELS)
    else:
        convincing = fewer >= max(6 * least, more / 8) and levels > LEAST_LEVELS
    if not convincing:
        return None
    density = counts[:, 0].max() / sum(seen.sum() for _, seen in probes)

    def work(tile: Tile) -> np.ndarray:
        part, seen = values[tile.padded], known[tile.padded]
        if salt_and_pepper:
            found = _lone(seen & (part == low), density) | _lone(seen & (part == high), density)
        else:
            found = _outliers(part, seen, SPREADS / 2) != 0
        return _without_stars(part, found, seen & ~found)[tile.inner]

    parts, impulses = tiles(values.shape, 128, margin=3), np.zeros(values.shape, bool)
    for tile, found in zip(parts, ordered_map(work, parts), strict=True):
        impulses[tile.core] = found
    return impulses


def _neighbours(values: np.ndarray, offsets: list[tuple[int, int]]) -> np.ndarray:
    """(H, W, C, offsets), mirrored at the borders."""
    padded, (height, width) = np.pad(values, ((2, 2), (2, 2), (0, 0)), mode="reflect"), values.shape[:2]
    return np.stack([padded[2 + down :][:height, 2 + across :][:, :width] for down, across in offsets], axis=-1)


def _median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, of what is not NaN."""
    ordered, count = np.sort(values), np.sum(~np.isnan(values), axis=-1, keepdims=True)
    return np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], axis=-1), axis=-1).mean(axis=-1)


def _outliers(values: np.ndarray, known: np.ndarray, spreads: float = SPREADS) -> np.ndarray:
    """−1 or 1 where a value lies far below or above its neighbours, else 0."""
    masked = np.where(known, values, np.nan)
    ordered = np.sort(_neighbours(masked, NEAR))
    jump, spread = masked - (ordered[..., 3] + ordered[..., 4]) / 2, ordered[..., 5] - ordered[..., 2]
    # Eight neighbours agree by chance now and then, so the tile's usual spread is the least.
    usual = np.median(np.nan_to_num(spread), axis=(0, 1))
    return np.where(np.abs(jump) > np.maximum(JUMP, spreads * np.maximum(spread, usual)), np.sign(jump), 0)


def _lone(at_end: np.ndarray, density: float) -> np.ndarray:
    """The values at one end of the range, but for those in clusters too large for chance."""
    company = np.arange(len(NEAR))
    needed = 1 + np.searchsorted(-bdtrc(company, len(NEAR), min(2 * density, 0.5)), -0.002)
    cores = at_end & (_neighbours(at_end, NEAR).sum(axis=-1) >= np.clip(needed, 3, len(NEAR)))
    return at_end & ~cores & ~_neighbours(cores, NEAR).any(axis=-1)


def _without_stars(values: np.ndarray, found: np.ndarray, sound: np.ndarray) -> np.ndarray:
    masked = np.where(sound, values, np.nan)
    near, ring = (_median(_neighbours(masked, offsets)[found]) for offsets in (NEAR, RING))
    flank, peak = near - ring, values[found] - ring
    found[found] = ~((flank * peak > FLANK * peak**2) & (np.abs(flank) > JUMP))
    return found
