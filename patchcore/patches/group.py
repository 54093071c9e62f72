"""A reference patch (the "seed" on the pages) and its nearest neighbours. In code, `seed` is the generator's."""

from dataclasses import dataclass

import numpy as np

from patchcore.errors import InputError
from patchcore.image import Scale
from patchcore.patches.candidates import Candidates
from patchcore.patches.normalize import FLAT, displayed
from patchcore.patches.search import distance_scores, smallest

# A smaller group is shown, but gets no verdict.
LEAST_PATCHES = 20
# Squared distances that differ by less than this share are equal but for float32 rounding.
TIE = 2e-6
# Values per chunk, so that differences stay in the processor's cache.
CHUNK = 2**16


@dataclass(frozen=True, eq=False)
class Group:
    """The reference first, then its neighbours from the closest to the last."""

    candidates: Candidates
    ranking: np.ndarray
    """The indices of all candidates, by distance from the reference. The group is its beginning."""
    patches: np.ndarray
    """(n, d): each patch row by row, channels last, in the file's units (none, if of unit variance)."""
    distances: np.ndarray
    """(n,): Euclidean distances from the reference, in the patches' units."""
    mirror: bool
    mirrored: np.ndarray
    """(n,): which patches matched better, and are held, with left and right exchanged."""

    def __len__(self) -> int:
        return len(self.patches)

    @property
    def members(self) -> np.ndarray:
        return self.ranking[: len(self)]

    @property
    def centers(self) -> np.ndarray:
        """(n, 2) as x, y."""
        return self.candidates.centers[self.members]

    @property
    def patch_shape(self) -> tuple[int, ...]:
        return self.candidates.patches.shape[1:]

    @property
    def resolution(self) -> float:
        """The smallest standard deviation that is more than rounding, in the patches' units."""
        return FLAT * _units(self.candidates).span

    def pictures(self, vectors: np.ndarray) -> np.ndarray:
        """(..., d) vectors in the patches' units, as (..., size, size, C) pictures on 0..1."""
        units = _units(self.candidates)
        unit = (vectors.reshape(*vectors.shape[:-1], *self.patch_shape) - units.low) / units.span
        return displayed(unit, self.candidates.options)

    def scores_from(self, ranks: np.ndarray) -> np.ndarray:
        """(len(ranks), M): for the candidates at these ranks, scores that order all candidates by distance."""
        patches = self.candidates.patches
        reference = patches[self.ranking[0]]
        # With the reference (symmetrised for mirroring) as origin, rounding is relative to the small distances.
        origin = (reference + reference[:, ::-1]) / 2 if self.mirror else reference
        queries = patches[self.ranking[ranks]] - origin
        views = [queries, queries[:, :, ::-1]] if self.mirror else [queries]
        flat = np.concatenate(views).reshape(-1, reference.size)
        scores = np.empty((len(ranks), len(patches)), np.float32)
        for part in _chunks(patches, 8 * CHUNK):
            both = distance_scores(flat, (patches[part] - origin).reshape(-1, reference.size))
            scores[:, part] = np.minimum(both[: len(ranks)], both[len(ranks) :]) if self.mirror else both
        # A patch is its own nearest by index: a duplicate ties with it.
        scores[np.arange(len(ranks)), self.ranking[ranks]] = -np.inf
        return scores

    def neighbor_lists(self) -> np.ndarray:
        """(n, n − 1): for each member, the indices of its own nearest candidates, in increasing index."""
        lists = np.empty((len(self), len(self) - 1), np.intp)
        lists[0] = np.sort(self.members[1:])
        for ranks in self.in_batches(np.arange(1, len(self))):
            nearest = np.sort(smallest(self.scores_from(ranks), len(self)))
            lists[ranks] = nearest[nearest != self.ranking[ranks, None]].reshape(len(ranks), -1)
        return lists

    def in_batches(self, ranks: np.ndarray) -> list[np.ndarray]:
        """Split ranks so that the scores of one batch take 16 MB at most."""
        return np.array_split(ranks, min(len(ranks), 1 + len(ranks) * len(self.ranking) // 2**22))


def find_group(candidates: Candidates, at: tuple[int, int], neighbors: int, mirror: bool = False) -> Group:
    """Snap to the centre nearest `at`, and take its `neighbors` nearest patches, or all if there are fewer."""
    reference = candidates.nearest_to(at)
    if len(candidates.centers) == 1:
        raise InputError(
            "Only one patch is eligible here, so it has no neighbours. Widen the window, use all centres, "
            "or choose smaller patches."
        )
    patches = candidates.patches
    squared = _squared_distances(patches, patches[reference])
    mirrored = np.zeros(len(patches), bool)
    if mirror:
        reflected = _squared_distances(patches, patches[reference, :, ::-1])
        mirrored = reflected < squared * (1 - TIE)
        squared = np.where(mirrored, reflected, squared)
    ranking = _rank(squared, reference)
    members = ranking[: neighbors + 1]
    chosen = patches[members]
    chosen[mirrored[members]] = chosen[mirrored[members], :, ::-1]
    units = _units(candidates)
    distances = np.maximum.accumulate(np.sqrt(squared[members], dtype=np.float64)) * units.span
    return Group(
        candidates, ranking, units.from_unit(chosen.reshape(len(members), -1)), distances, mirror, mirrored[members]
    )


def _units(candidates: Candidates) -> Scale:
    if candidates.options.normalize_variance:
        return Scale(0.0, 1.0)
    scale = candidates.area.scale
    return Scale(0.0, scale.span) if candidates.options.normalize_mean else scale


def _chunks(patches: np.ndarray, values: int) -> list[slice]:
    step = values // patches[0].size
    return [slice(start, start + step) for start in range(0, len(patches), step)]


def _squared_distances(patches: np.ndarray, patch: np.ndarray) -> np.ndarray:
    """By subtraction, so that a duplicate is at exactly zero."""
    flat, target = patches.reshape(len(patches), -1), patch.ravel()
    differences = (flat[part] - target for part in _chunks(patches, CHUNK))
    return np.concatenate([np.vecdot(difference, difference) for difference in differences])


def _rank(squared: np.ndarray, reference: int) -> np.ndarray:
    """The reference, then by distance; ties go by position, however the file's number type rounded them."""
    order = np.argsort(squared)
    ascending = squared[order]
    level = np.append(0, np.cumsum(np.diff(ascending) > TIE * ascending[1:] + FLAT**2))
    level[order == reference] = -1
    return np.sort(level * len(order) + order) % len(order)
