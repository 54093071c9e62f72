"""A reference patch (the "seed" on the pages) and its nearest neighbours. In code, `seed` is the generator's."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from patchcore.display import shown
from patchcore.errors import InputError
from patchcore.image import Scale
from patchcore.patches.candidates import Candidates
from patchcore.patches.normalize import FLAT, displayed
from patchcore.patches.search import distance_scores, smallest

# A smaller group is shown, but gets no verdict.
LEAST_PATCHES = 20
# Squared distances that differ by less than this share are equal but for float32 rounding.
TIE = 2e-6
# A query's neighbours are first sought among this many times as many of the reference's.
FIRST_SEARCHED = 3
# Values per chunk, so that differences stay in the processor's cache.
CHUNK = 2**16


@shown("centers", "patches", "distances")
@dataclass(frozen=True, eq=False)
class Group:
    """The reference first, then its neighbours from the closest to the last."""

    candidates: Candidates
    ranking: np.ndarray
    """The indices of all candidates, by distance from the reference. The group is its beginning."""
    radii: np.ndarray
    """Those distances, in the candidates' units."""
    patches: np.ndarray
    """(n, d): each patch row by row, channels last, in the file's units (none, if of unit variance)."""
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
    def distances(self) -> np.ndarray:
        """(n,): Euclidean distances from the reference, in the patches' units."""
        return self.radii[: len(self)] * self.units.span

    @property
    def units(self) -> Scale:
        """The map from the candidates' values to the patches'."""
        return _units(self.candidates)

    @property
    def patch_shape(self) -> tuple[int, ...]:
        return self.candidates.patches.shape[1:]

    @property
    def resolution(self) -> float:
        """The smallest standard deviation that is more than rounding, in the patches' units."""
        return FLAT * self.units.span

    def pictures(self, vectors: np.ndarray) -> np.ndarray:
        """(..., d) vectors in the patches' units, as (..., size, size, C) pictures on 0..1."""
        unit = (vectors.reshape(*vectors.shape[:-1], *self.patch_shape) - self.units.low) / self.units.span
        return displayed(unit, self.candidates.options)

    def scores_from(self, ranks: np.ndarray, count: int) -> np.ndarray:
        """For the candidates at these ranks, scores that order the others by distance; column j is rank j.

        The columns end where no candidate can be among any row's `count` nearest: by the triangle inequality, one
        within r of a query at distance d from the reference is within r + d of the reference.
        """
        patches = self.candidates.patches
        reference = patches[self.ranking[0]]
        # With the reference (symmetrised for mirroring) as origin, rounding is relative to the small distances.
        origin = (reference + reference[:, ::-1]) / 2 if self.mirror else reference
        queries = patches[self.ranking[ranks]] - origin
        views = [view.reshape(len(ranks), -1) for view in [queries, queries[:, :, ::-1]][: 1 + self.mirror]]
        scores = np.empty((len(ranks), len(patches)), np.float32)

        def fill(start: int, stop: int) -> None:
            for part in _chunks(start, stop, 8 * CHUNK // origin.size):
                others = patches.take(self.ranking[part], axis=0)
                others -= origin
                both = (distance_scores(view, others.reshape(len(others), -1)) for view in views)
                scores[:, part] = reduce(np.minimum, both)

        first = min(FIRST_SEARCHED * max(count, ranks.max() + 1), len(patches))
        fill(0, first)
        squared = np.partition(scores[:, :first], count - 1)[:, count - 1] + np.vecdot(views[0], views[0])
        reach = self.radii.searchsorted(1.001 * (np.sqrt(squared.clip(0)) + self.radii[ranks]).max(), side="right")
        fill(first, reach)
        # A patch is its own nearest by index: a duplicate ties with it.
        scores[np.arange(len(ranks)), ranks] = -np.inf
        return scores[:, : max(first, reach)]

    def neighbor_lists(self) -> np.ndarray:
        """(n, n − 1): for each member, the indices of its own nearest candidates, in increasing index."""
        lists, ranking = np.empty((len(self), len(self) - 1), np.intp), self.ranking.astype(np.int32)
        lists[0] = np.sort(self.members[1:])
        for ranks in self.in_batches(np.arange(1, len(self))):
            nearest = np.sort(ranking.take(smallest(self.scores_from(ranks, len(self)), len(self))))
            lists[ranks] = nearest[nearest != ranking[ranks, None]].reshape(len(ranks), -1)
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
    radii = np.maximum.accumulate(np.sqrt(squared[ranking], dtype=np.float64))
    values = _units(candidates).from_unit(chosen.reshape(len(members), -1))
    return Group(candidates, ranking, radii, values, mirror, mirrored[members])


def _units(candidates: Candidates) -> Scale:
    if candidates.options.normalize_variance:
        return Scale(0.0, 1.0)
    scale = candidates.area.scale
    return Scale(0.0, scale.span) if candidates.options.normalize_mean else scale


def _chunks(start: int, stop: int, step: int) -> list[slice]:
    return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]


def _squared_distances(patches: np.ndarray, patch: np.ndarray) -> np.ndarray:
    """By subtraction, so that a duplicate is at exactly zero."""
    flat, target = patches.reshape(len(patches), -1), patch.ravel()
    differences = (flat[part] - target for part in _chunks(0, len(flat), CHUNK // patch.size))
    return np.concatenate([np.vecdot(difference, difference) for difference in differences])


def _rank(squared: np.ndarray, reference: int) -> np.ndarray:
    """The reference, then by distance; ties go by position, however the file's number type rounded them."""
    order = np.argsort(squared)
    ascending = squared[order]
    level = np.append(0, np.cumsum(np.diff(ascending) > TIE * ascending[1:] + FLAT**2))
    level[order == reference] = -1
    return np.sort(level * len(order) + order) % len(order)
