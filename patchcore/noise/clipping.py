"""Noise that was clipped to a file's range: finding it, and undoing its bias."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from patchcore.image import PATCH
from patchcore.noise.blocks import sample_of
from patchcore.numerics.bands import extremes
from patchcore.patches.grid import patch_view

# Clipping leaves a pile of equal values at an end of the range: more than this share, and this many.
PILE_SHARE, PILE_COUNT = 0.001, 8
# Clipping further away than this many σ moves a mean by less than σ / 2,000.
REACH = 3.0
# A pile this many σ from all other values has no noise.
LONE = 4.0
# Noise of fewer steps between levels than this may be photon counts, whose zeros are not clipped.
LEAST_STEPS = 3
# Cells with a share of clipped values between these show the noise's shape, if there are so many.
LEAST_CLIPPED, MOST_CLIPPED, LEAST_CELLS = 0.04, 0.65, 4
# Their standard deviation is within this share of a clipped Gaussian's. Two σ agree within this factor.
MISFIT, AGREEMENT = 0.08, 1.45


def clipped_ends(values: np.ndarray, observed: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The levels at which each band was clipped below and above; infinite where it was not."""
    known = np.broadcast_to(True, values.shape) if observed is None else observed

    def count(flags: np.ndarray) -> np.ndarray:
        return flags.sum(axis=0, dtype=np.int32).sum(axis=0)

    pile = np.maximum(PILE_SHARE * count(known), PILE_COUNT)
    low, high = (end.astype(values.dtype) for end in extremes(values, observed))
    return (
        np.where(count((values == low) & known) > pile, low, -np.inf),
        np.where(count((values == high) & known) > pile, high, np.inf),
    )


def clipped_variance(shares: np.ndarray, most: float = 0.5) -> np.ndarray:
    """What is left of a variance of 1 when these shares of the values are clipped, taken as at most `most`."""
    truths = -ndtri(shares.clip(1e-9, most))
    means = _clipped_mean(truths)
    return truths * means + ndtr(truths) - means**2


def quantum(values: np.ndarray, observed: np.ndarray | None) -> float:
    """The usual step between neighbouring levels: that of the file's integers, whatever they were scaled by."""
    known = values.ravel() if observed is None else values[observed]
    steps = np.diff(np.unique(known[:: 1 + known.size // 2**16]))
    return float(np.median(steps)) if len(steps) else 0.0


@dataclass(frozen=True, eq=False)
class Clipping:
    """The ends of each band's range at which the data show Gaussian noise cut off."""

    ends: np.ndarray
    """(2, C): the levels of the piles below and above; infinite where there is none."""
    sigmas: np.ndarray
    """(2, C): the σ that explains each pile; 0 where none does, as with the zeros of photon counts."""

    @classmethod
    def of(cls, values: np.ndarray, observed: np.ndarray | None) -> "Clipping":
        sample, ends = sample_of(values, observed), np.array(clipped_ends(values, observed))
        sigmas = np.zeros(ends.shape)
        if np.isfinite(ends).any():
            cells = np.concatenate([_cells(np.where(known, part, np.nan)) for part, known in sample], axis=1)
            least = LEAST_STEPS * quantum(values, observed)
            for side, band in np.argwhere(np.isfinite(ends)):
                sigma = _explaining_sigma(np.abs(cells[band] - np.float32(ends[side, band])))
                sigmas[side, band] = sigma if sigma > least else 0
        return cls(ends, sigmas)

    def kept_variance(self, blocks: np.ndarray) -> np.ndarray:
        """(n, C): the share of the noise's variance that (n, C, size, size) blocks have kept; 0 if too little."""
        kept = np.ones(blocks.shape[:2], np.float32)
        for side, band in np.argwhere(np.isfinite(self.ends)):
            shares = np.mean(blocks[:, band] == np.float32(self.ends[side, band]), axis=(1, 2))
            if self.sigmas[side, band]:
                kept[:, band] *= clipped_variance(shares) * (shares < MOST_CLIPPED)
            elif side:  # saturation, of noise of unknown shape
                kept[:, band] *= shares < LEAST_CLIPPED
        return kept

    def undo(self, estimate: np.ndarray, band_sigma: np.ndarray) -> None:
        """Correct an estimate in place. A denoiser finds the mean of the clipped values (Foi, 2009).

        A pile that needs another σ than the band's comes from noise that is not Gaussian there, and stays.
        """
        truths = np.linspace(0, REACH, 64)
        agreeing = (self.sigmas < AGREEMENT * band_sigma) & (band_sigma < AGREEMENT * self.sigmas)
        for side, band in np.argwhere(agreeing):
            end, unit = self.ends[side, band], self.sigmas[side, band] * (-1 if side else 1)
            distances = (estimate[..., band] - end) / unit
            near = distances < REACH
            estimate[near, band] = end + unit * np.interp(distances[near], _clipped_mean(truths), truths)

    def keep_lone_piles(
        self, estimate: np.ndarray, values: np.ndarray, observed: np.ndarray | None, band_sigma: np.ndarray
    ) -> None:
        """Put back, in place, a pile that no other value comes near. It is a border or a no-data value."""
        for side, band in np.argwhere(np.isfinite(self.ends)):
            distances = np.abs(values[..., band] - np.float32(self.ends[side, band]))
            if observed is not None:
                distances[~observed[..., band]] = np.inf
            if distances.min(where=distances > 0, initial=np.inf) > LONE * band_sigma[band]:
                estimate[distances == 0, band] = self.ends[side, band]


def _cells(values: np.ndarray) -> np.ndarray:
    """(C, cells, 64)"""
    blocks = patch_view(values, min(PATCH, *values.shape[:2]))[::PATCH, ::PATCH]
    cells = np.moveaxis(blocks, 4, 0).reshape(values.shape[2], -1, blocks.shape[2] ** 2)
    return cells if cells.shape[2] == PATCH**2 else np.empty((len(cells), 0, PATCH**2), values.dtype)


def _explaining_sigma(distances: np.ndarray) -> float:
    """The σ of clipped Gaussian noise that gives cells their share at an end and their (n, 64) distances from it.

    Share and mean fix σ. The cells' variance is then a test, which skewed noise fails: the result is 0.
    """
    counts = np.sum(~np.isnan(distances), axis=1)
    shares = np.sum(distances == 0, axis=1) / counts.clip(1)
    usable = (shares > LEAST_CLIPPED) & (shares < MOST_CLIPPED) & (counts >= PATCH)
    if np.count_nonzero(usable) < LEAST_CELLS:
        return 0.0
    distances, shares = distances[usable], shares[usable]
    sigmas = np.nanmean(distances, axis=1) / _clipped_mean(-ndtri(shares))
    misfits = np.nanstd(distances, axis=1, ddof=1) / np.sqrt(clipped_variance(shares, MOST_CLIPPED)) / sigmas
    # Cells on an edge fit neither, so the calmer half decides.
    calm = sigmas <= np.median(sigmas) * AGREEMENT
    fits = abs(np.median(misfits[calm]) - 1) < MISFIT and np.mean(sigmas[calm] * AGREEMENT > np.median(sigmas)) > 0.8
    return float(np.median(sigmas[calm])) if fits else 0.0


def _clipped_mean(truths: np.ndarray) -> np.ndarray:
    """t Φ(t) + φ(t): the mean of noisy values whose truth is t above the floor, both in units of σ."""
    return truths * ndtr(truths) + np.exp(-(truths**2) / 2) / np.sqrt(2 * np.pi)
