"""Closest-to-closest lists: do the reference's neighbours have the same neighbours as the reference?"""

from dataclasses import dataclass

import numpy as np

from patchcore.display import shown
from patchcore.lazy import lazy
from patchcore.patches.group import LEAST_PATCHES, Group

# The overlap is followed up to this many neighbours, or to the group's own size.
FURTHEST_RANK = 1000


@shown("lists")
@dataclass(frozen=True, eq=False)
class Coherence:
    group: Group
    lists: np.ndarray
    """(n, n − 1): for each member of the group, the indices of its nearest candidates."""

    def centers_of(self, rank: int) -> np.ndarray:
        """(n − 1, 2): where the neighbours of the member at this rank lie."""
        return self.group.candidates.centers[self.lists[rank]]

    @lazy
    def overlaps(self) -> np.ndarray:
        """(n,): the share of each member's list that lies in the group."""
        in_group = np.zeros(len(self.group.ranking), bool)
        in_group[self.group.members] = True
        return in_group[self.lists].mean(axis=1)

    @lazy
    def positions(self) -> np.ndarray:
        """The window's samples, each with the number of lists that hold the patch centred there."""
        candidates = self.group.candidates
        window = candidates.area.window
        x, y = (candidates.centers / candidates.area.step - window[:2]).astype(np.intp).T
        counts = np.zeros(window.shape, np.intp)
        counts[y, x] = np.bincount(self.lists.ravel(), minlength=len(x))
        return counts

    @lazy
    def normalized_positions(self) -> np.ndarray:
        """A square histogram of all lists, each relative to its own patch: in the middle, gradient downwards."""
        candidates, members = self.group.candidates, self.group.members
        samples = (candidates.centers / candidates.area.step).astype(np.float32)
        dx, dy = (axis.take(self.lists) - axis[members, None] for axis in samples.T)
        vx, vy = candidates.directions[members].T[..., None].astype(np.float32)
        side = np.where(self.group.mirrored, -1, 1).astype(np.float32)[:, None]
        across, down = np.rint(dx * (vy * side) - dy * (vx * side)), np.rint(dx * vx + dy * vy)
        reach = int(max(np.abs(across).max(), np.abs(down).max()))
        width = 2 * reach + 1
        cells = (down.astype(np.intp) + reach) * width + (across + reach).astype(np.intp)
        return np.bincount(cells.ravel(), minlength=width**2).reshape(width, width)


def closest_to_closest(group: Group) -> Coherence:
    return Coherence(group, group.neighbor_lists())


@shown("suggested", "overlaps")
@dataclass(frozen=True, eq=False)
class OverlapCurve:
    """The coherence of a group of N neighbours, at entry N − 1."""

    overlaps: np.ndarray
    """The share of the N-th neighbour's own N nearest that lie in the group."""
    chance: np.ndarray
    """The share that a random list would have: it reaches 1 when the group takes every candidate."""

    @lazy
    def smoothed(self) -> np.ndarray:
        """The mean overlap of the group's last tenth, or last five: one patch alone is too noisy."""
        ends = np.arange(1, len(self.overlaps) + 1)
        starts = np.maximum(ends - np.maximum(ends // 10, 5), 0)
        totals = np.append(0, np.cumsum(self.overlaps))
        return (totals[ends] - totals[starts]) / (ends - starts)

    @lazy
    def excess(self) -> np.ndarray:
        """0 at chance and 1 for a closed cluster. It ends where chance passes 90%."""
        informative = self.chance <= 0.9
        return (self.smoothed[informative] - self.chance[informative]) / (1 - self.chance[informative])

    @property
    def suggested(self) -> int:
        """The largest N at which the excess is at its peak; every candidate, if they are too few to choose."""
        excess = self.excess[LEAST_PATCHES - 2 : FURTHEST_RANK]
        if len(excess) == 0:
            return len(self.overlaps)
        return int(np.flatnonzero(excess >= excess.max() - 0.01)[-1]) + LEAST_PATCHES - 1


def overlap_curve(group: Group) -> OverlapCurve:
    others = len(group.ranking) - 1
    sizes = np.arange(1, min(max(FURTHEST_RANK, len(group) - 1), others) + 1)
    shares = []
    for ranks in group.in_batches(sizes):
        for size, scores in zip(ranks, group.scores_from(ranks, ranks[-1] + 1), strict=True):
            shares.append(np.count_nonzero(scores[:size] <= np.partition(scores, size)[size]) / size)
    return OverlapCurve(np.array(shares), sizes / others)
