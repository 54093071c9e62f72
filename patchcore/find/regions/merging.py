"""Which cells belong together: too many regions at first, then the least distinct pair merged, again and again."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from patchcore.find.regions.textures import Cells, Textures
from patchcore.models.mixture import initial_labels

FIRST_REGIONS = 16
# A cell's evidence against a texture counts up to this many nats a patch, so that no outlier outweighs its neighbours.
MOST_EVIDENCE = 3.0
EVIDENCE_BLUR = 0.7
# The Potts prior: nats a patch for agreeing with all neighbouring cells.
AGREEMENT = 1.0
# Two regions that do not touch are treated as sharing a border of this many times the side of the smaller.
DETACHED = 2.0
# Beyond this many deviations, two textures are simply different, and size decides which regions stay. The lower
# bound holds when their number is given: the parts of one varying texture must then not displace a whole region.
MOST_SEPARATION, MOST_SEPARATION_IF_TOLD = 12.0, 3.5
# A pair stays apart if it is at least this share as distinct as the image's clearest, within these bounds.
# The lower bound is twice what Gaussian fields reach by chance.
DISTINCT_SHARE = 0.6
LEAST_DISTINCT, SURELY_DISTINCT = 2.0, 5.5


def label_cells(cells: Cells, n_regions: int | None, seed: int) -> np.ndarray:
    """(n,) labels from one random start. There may be fewer than `n_regions`."""
    steps = []
    for labels, distinctness in _merges(cells, n_regions, seed):
        if n_regions is not None and labels.max() < n_regions:
            return labels
        steps.append((labels, distinctness))
    needed = np.clip(DISTINCT_SHARE * max(value for _, value in steps), LEAST_DISTINCT, SURELY_DISTINCT)
    return next((labels for labels, distinctness in steps if distinctness >= needed), steps[-1][0])


def memberships(labels: np.ndarray) -> np.ndarray:
    """(k, ...) ones and zeros, for the labels that occur."""
    return np.equal.outer(np.unique(labels), labels).astype(np.float32)


def blurred(maps: np.ndarray, shape: tuple[int, ...], sigma: float) -> np.ndarray:
    """k maps of this shape, flat or not, each smoothed."""
    return ndimage.gaussian_filter(maps.reshape(-1, *shape), sigma, truncate=3, axes=(1, 2)).reshape(maps.shape)


def _merges(cells: Cells, n_regions: int | None, seed: int) -> Iterator[tuple[np.ndarray, float]]:
    """Ever fewer regions, each time with the distinctness of the pair that is merged next."""
    fewest, most_separation = (n_regions, MOST_SEPARATION_IF_TOLD) if n_regions else (1, MOST_SEPARATION)
    labels = _settled(cells, _first_labels(cells, max(FIRST_REGIONS, 2 * fewest), seed), 5, fewest)
    while labels.max() > 0:
        pairs = _distinctness(cells, labels, most_separation)
        kept, merged = np.unravel_index(pairs.argmin(), pairs.shape)
        yield labels, float(pairs.min())
        labels = _settled(cells, np.where(labels == merged, kept, labels), 2, fewest)
    yield labels, 0.0


def _first_labels(cells: Cells, count: int, seed: int) -> np.ndarray:
    """Cells grouped by their brightness, and by their energy in each component."""
    traits = np.hstack([cells.moments[:, 1:2], np.log(cells.moments[:, np.equal(*cells.entries)] + 0.01)]).T
    traits = blurred(traits * cells.mass, cells.shape, 1) / blurred(cells.mass, cells.shape, 1).clip(min=1e-6)
    labels, seen = np.zeros(len(cells.mass), np.intp), cells.mass > 0
    labels[seen] = initial_labels(traits.T[seen], count, 1, seed, kmeans_plus_plus=True)[-1, 0]
    return labels


def _settled(cells: Cells, labels: np.ndarray, rounds: int, fewest: int) -> np.ndarray:
    """Classification EM under the spatial prior. It stops short of leaving fewer than `fewest` regions."""
    weights = np.ones_like(cells.mass)
    # A cell without patches takes the label of the nearest that has some.
    nearest = ndimage.distance_transform_edt(cells.mass.reshape(cells.shape) == 0, None, False, True)
    sources = np.ravel_multi_index(tuple(nearest), cells.shape).ravel()
    labels = labels[sources]
    for _ in range(rounds):
        members = memberships(labels)
        textures = Textures.of(cells.sums(members * weights))
        squared = cells.squared_distances(textures)
        densities = textures.log_densities(squared)
        evidence = np.maximum(densities - densities.max(axis=0), -MOST_EVIDENCE) * cells.mass
        votes = blurred(evidence, cells.shape, EVIDENCE_BLUR) + AGREEMENT * blurred(members, cells.shape, 1)
        chosen = votes.argmax(axis=0)[sources]
        if len(np.unique(chosen)) < fewest:
            break
        labels, weights = chosen, textures.weights(squared[chosen, np.arange(len(chosen))])
    return np.unique(labels, return_inverse=True)[1]


def _distinctness(cells: Cells, labels: np.ndarray, most_separation: float) -> np.ndarray:
    """(k, k): how well each pair's textures tell their cells apart, times the pair's area over its common border.

    The first factor is the gap between the two regions' log-likelihood ratios, in units of their spread. Unlike the
    likelihood itself, it does not reward splitting a texture that varies. The second is Mumford and Shah's.
    """
    members = memberships(labels)
    densities = _held_out_densities(cells, members)
    middle, spread = np.empty((2, len(members), len(members)))
    for label, own in enumerate(members * cells.mass > 0):
        ratios = densities[label, own] - densities[:, own]
        middle[label] = np.median(ratios, axis=1)
        spread[label] = np.median(np.abs(ratios - middle[label, :, None]), axis=1)
    separation = np.minimum((middle + middle.T) / (spread + spread.T + 1e-6), most_separation)

    areas, grid = members @ cells.mass, labels.reshape(cells.shape)
    area = np.outer(areas, areas) / np.add.outer(areas, areas)
    border = np.zeros_like(separation)
    np.add.at(border, (grid[1:], grid[:-1]), 1)
    np.add.at(border, (grid[:, 1:], grid[:, :-1]), 1)
    border += border.T
    # Stripes that are one cell wide are the cells' beat with a lattice, or the seam between two regions.
    width = 2 * areas / (border.sum(axis=1) - border.diagonal())
    solid = np.minimum(np.minimum.outer(width, width) / 2, 1) ** 2
    pairs = solid * separation * area / (border + DETACHED * np.sqrt(area))
    np.fill_diagonal(pairs, np.inf)
    return pairs


def _held_out_densities(cells: Cells, members: np.ndarray) -> np.ndarray:
    """(k, n), from textures fitted to the other colour of a chessboard: no cell is scored by a fit to itself."""
    black = (np.indices(cells.shape) // 2).sum(axis=0).ravel() % 2 == 0
    # A trace of the whole image gives a texture to a region that lies on one colour only.
    trace = 0.05 / len(black)
    textures = Textures.of(cells.sums(np.vstack([members * ~black, members * black]) + trace))
    return np.where(black, *np.split(textures.log_densities(cells.squared_distances(textures)), 2))
