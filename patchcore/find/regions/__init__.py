"""Regions: the mixture of patches over the whole image, with a spatial prior."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from patchcore.display import shown
from patchcore.errors import require_whole
from patchcore.find.field import Field, between_knots
from patchcore.find.regions.merging import blurred, label_cells, memberships
from patchcore.find.regions.textures import CELL, SIZE, Cells, PatchGrid, Textures
from patchcore.numerics.threads import ordered_map
from patchcore.patches.specimen import Specimen
from patchcore.progress import Callback, Progress, portion, silent

MOST_REGIONS = 12
STARTS = 5
# If most of the starts agree this well, the others could not outvote them.
UNANIMOUS = 0.96
# The borders are settled on the grid of patches. Blurs are in its steps, and evidence is in nats.
BORDER_ROUNDS = 6
PATCH_EVIDENCE = 4.0
EVIDENCE_BLUR = 1.5
AGREEMENT, AGREEMENT_BLUR = 3.0, 4.0
TYPICAL = 6


@shown("n_regions")
@dataclass(frozen=True, eq=False)
class Regions:
    """An image divided by texture, as `find_regions` returns it.

    Attributes
    ----------
    labels : (H, W) ndarray of int
        Each pixel's region, from 0, the largest first. A missing pixel has the label of its surroundings.
    areas : (K,) ndarray of int
        The observed pixels in each region.
    typical : list of (n, 2) ndarray of int
        For each region, a few places (x, y), well inside it, whose patches are the most typical.
    scale : int
        The image was sampled every so many pixels.
    """

    labels: np.ndarray
    areas: np.ndarray
    typical: list[np.ndarray]
    scale: int

    @property
    def n_regions(self) -> int:
        return len(self.areas)

    @property
    def shares(self) -> np.ndarray:
        """(K,): each region's share of the observed pixels."""
        return self.areas / self.areas.sum()


def find_regions(
    image: ArrayLike | Specimen,
    n_regions: int | None = None,
    *,
    observed: ArrayLike | None = None,
    scale: int | None = None,
    seed: int = 0,
    progress: Callback = silent,
) -> Regions:
    """Divide an image into textures, grains or phases.

    Each region is one Student's t distribution of 9×9 patches, and neighbouring places prefer the same region.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Specimen
        The image, in any units. A cube is read in three spectral principal components.
    n_regions : int, optional
        How many regions to find, up to 12. By default, as many as are clearly distinct, which may be one.
        An image that cannot be divided so often gives fewer.
    observed : array_like, optional
        (H, W) or the image's shape, true where a value is known.
    scale : int, optional
        Sample the image every so many pixels. By default, as coarsely as its structure allows.
    seed : int
        The seed of the random starts.
    progress : callable, optional
        Called with a `Progress` as the work goes on.

    Returns
    -------
    Regions
        `.labels` (H, W), `.shares` (K,), and each region's `.typical` places.

    References
    ----------
    G. Koepfler, C. Lopez and J.-M. Morel, "A Multiscale Algorithm for Image Segmentation by Variational Method",
    SIAM Journal on Numerical Analysis, 1994.

    Examples
    --------
    >>> image = np.random.default_rng(0).normal(size=(128, 128))
    >>> image[:, 96:] *= 3
    >>> find_regions(image).shares.round(1)
    array([0.7, 0.3])
    """
    if n_regions is not None:
        require_whole("n_regions", n_regions, 1, MOST_REGIONS)
    require_whole("seed", seed, 0)
    specimen = Specimen.of(image, observed)
    progress(Progress(0, "Reading patches"))
    field = Field.of(specimen).at_scale(scale, 2 * SIZE)
    grid = PatchGrid.of(field, np.random.default_rng(seed))
    cells = Cells.of(grid)
    votes, squared = _settle_borders(grid, cells, _agreed_labels(cells, n_regions, seed, portion(progress, 0.1, 0.9)))
    labels = _enlarged(votes, grid, specimen.pixels.shape[:2])
    areas = np.bincount(labels.ravel() if specimen.observed is None else labels[specimen.observed], None, len(votes))
    order = np.argsort(-areas, kind="stable")
    found, winners = order[areas[order] > 0], votes.argmax(axis=0)
    ranks = np.argsort(order).clip(max=len(found) - 1).astype(np.int32)
    typical = [_typical(grid, winners == label, squared[label]) for label in found]
    progress(Progress(1, "Drawing borders"))
    return Regions(ranks[labels], areas[found], typical, field.step)


def _agreed_labels(cells: Cells, n_regions: int | None, seed: int, progress: Callback) -> np.ndarray:
    """Of several starts, the one that differs least from the others in the pairs of cells that it puts together."""
    starts = []
    for labels in ordered_map(lambda start: label_cells(cells, n_regions, STARTS * seed + start), range(STARTS)):
        starts.append(memberships(labels))
        progress(Progress(len(starts) / STARTS, "Merging regions"))
        together = np.array([[np.square(first @ second.T).sum() for second in starts] for first in starts])
        agreement = 2 * together / np.add.outer(together.diagonal(), together.diagonal())
        if len(starts) > STARTS / 2 and agreement.min() > UNANIMOUS:
            break
    return starts[agreement.sum(axis=1).argmax()].argmax(axis=0)


def _settle_borders(grid: PatchGrid, cells: Cells, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the cells' labels to each patch's votes for the regions, and its squared distances from their textures."""
    members = memberships(labels).reshape(-1, *cells.shape)
    # Cells on a border hold two textures, and count for little.
    inside = ndimage.minimum_filter(members, 3, axes=(1, 2)) + 0.05 * members
    textures = Textures.of(cells.sums(inside.reshape(len(members), -1)))
    squared = textures.squared_distances(grid.points.reshape(grid.usable.size, -1))
    densities = textures.log_densities(squared).reshape(-1, *grid.usable.shape)
    nearby = _by_patch(ndimage.maximum_filter(members, 3, axes=(1, 2)))
    densities = np.where(nearby, densities, -np.inf)
    evidence = np.maximum(densities - densities.max(axis=0), -PATCH_EVIDENCE) * grid.usable
    evidence = blurred(evidence, grid.usable.shape, EVIDENCE_BLUR) - AGREEMENT * (1 - nearby)
    votes = members = _by_patch(members)
    for _ in range(BORDER_ROUNDS):
        settled = evidence + AGREEMENT * blurred(members, grid.usable.shape, AGREEMENT_BLUR)
        members = memberships(settled.argmax(axis=0))
        if len(members) < len(votes):
            break
        votes = settled
    return votes, squared.reshape(votes.shape)


def _by_patch(maps: np.ndarray) -> np.ndarray:
    return maps.repeat(CELL, axis=1).repeat(CELL, axis=2)


def _enlarged(votes: np.ndarray, grid: PatchGrid, shape: tuple[int, ...]) -> np.ndarray:
    """Each pixel's label, from votes that are interpolated between the patches."""
    labels, best = np.zeros(shape, np.uint8), np.full(shape, -np.inf, np.float32)
    for label, own in enumerate(votes):
        enlarged = between_knots(between_knots(own, grid.columns, shape[1], 1), grid.rows, shape[0], 0)
        labels[enlarged > best] = label
        np.maximum(best, enlarged, out=best)
    return labels


def _typical(grid: PatchGrid, own: np.ndarray, squared: np.ndarray) -> np.ndarray:
    """Places apart from each other, deep in a region, where the patches lie at the usual distance from its texture."""
    depth = ndimage.distance_transform_cdt(np.pad(own & (grid.usable > 0), 1))[1:-1, 1:-1]
    deep = depth >= min(CELL + 2, depth.max())
    distance = ndimage.uniform_filter(np.log1p(squared), CELL)
    oddness = np.where(deep, np.abs(distance - np.median(distance[deep])), np.inf)
    places: list[tuple[float, float]] = []
    while len(places) < TYPICAL and np.isfinite(oddness.min()):
        row, column = divmod(int(oddness.argmin()), oddness.shape[1])
        places.append((grid.columns[column], grid.rows[row]))
        oddness[max(row - 2 * CELL, 0) : row + 2 * CELL, max(column - 2 * CELL, 0) : column + 2 * CELL] = np.inf
    return np.rint(places).astype(int)
