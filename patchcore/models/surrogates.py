"""A test of Gaussianity that allows for overlapping patches and for their selection by distance.

Given the moduli of its Fourier transform, a stationary Gaussian field has uniformly random phases. So if the
window is such a field, it is no different from copies of itself with new phases, whatever is then computed
from them. Each copy goes through the explorer's own extraction and search, and the group is ranked among them.

Random-phase surrogates: Theiler, Eubank, Longtin, Galdrikian and Farmer (1992); with phases shared by the channels,
Prichard and Theiler (1994); as a texture model, Galerne, Gousseau and Morel (2011).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy import fft

from patchcore.display import shown
from patchcore.models.normality import anderson_darling, standardized
from patchcore.models.pca import fit_pca, leading_scores
from patchcore.patches.area import SearchArea
from patchcore.patches.candidates import candidates_of
from patchcore.patches.group import LEAST_PATCHES, Group, find_group
from patchcore.progress import Callback, Progress, silent

# The components that the paper examines.
TESTED_COMPONENTS = 9
# With 99 surrogates the p-value resolves 0.01.
MOST_SURROGATES = 99
# Once this many are as far from Gaussian as the group, p ≥ 0.1 is settled (Besag and Clifford, 1991).
ENOUGH_EXCEEDING = 10
# The fewest that the histogram of surrogates is drawn from.
LEAST_SURROGATES = 19
# The clicks on one surrogate, as offsets from the real one in window sides. Their groups together take at most
# this share of its candidates.
CLICKS, SHARE_TAKEN = np.array([[0, 0], [-1, -1], [1, 1], [-1, 1], [1, -1]]) / 5, 0.5


@shown("p_value", "departure", "surrogates")
@dataclass(frozen=True, eq=False)
class SurrogateTest:
    statistic: float
    """The group's mean Anderson-Darling A² over its first nine principal components."""
    surrogates: np.ndarray
    """The same figure for each Gaussian surrogate of the window."""
    example: Group
    """The group found in the first surrogate."""

    @property
    def p_value(self) -> float:
        exceeding = np.flatnonzero(self.surrogates >= self.statistic)
        if len(exceeding) >= ENOUGH_EXCEEDING:
            return ENOUGH_EXCEEDING / (int(exceeding[ENOUGH_EXCEEDING - 1]) + 1)
        return (len(exceeding) + 1) / (len(self.surrogates) + 1)

    @property
    def departure(self) -> float:
        """How many times further from Gaussian the group is than a typical surrogate."""
        return self.statistic / float(np.median(self.surrogates))


def surrogate_test(
    group: Group, at: tuple[int, int], seed: int = 0, progress: Callback = silent
) -> SurrogateTest | None:
    """Rank the group among its surrogates; None if the window is too small or flat to yield enough of them."""
    statistic = _mean_anderson_darling(group)
    if statistic is None:
        return None
    statistics: list[float] = []
    example = None
    for surrogate in _gaussian_groups(group, seed) if group.candidates.given else _surrogate_groups(group, at, seed):
        progress(Progress(len(statistics) / MOST_SURROGATES, "Simulating Gaussian groups"))
        if (simulated := _mean_anderson_darling(surrogate)) is None:
            continue
        statistics.append(simulated)
        example = example or surrogate
        settled = sum(other >= statistic for other in statistics) >= ENOUGH_EXCEEDING
        if len(statistics) >= (LEAST_SURROGATES if settled else MOST_SURROGATES):
            break
    return None if example is None else SurrogateTest(statistic, np.array(statistics), example)


def surrogate_areas(area: SearchArea, seed: int) -> Iterator[SearchArea]:
    """Endless copies of a search area with random Fourier phases, the same for all channels."""
    rng = np.random.default_rng(seed)
    shape = area.pixels.shape[:2]
    trend = _border_trend(area.pixels)
    spectrum = fft.rfft2(area.pixels - trend, axes=(0, 1))
    while True:
        phases = fft.rfft2(rng.standard_normal(shape))
        phases /= np.abs(phases)
        phases[0, 0] = 1
        yield replace(area, pixels=trend + fft.irfft2(spectrum * phases[..., None], shape, axes=(0, 1)))


def _border_trend(pixels: np.ndarray) -> np.ndarray:
    """The smooth part of Moisan's periodic plus smooth decomposition (2011).

    The DFT is periodic, so opposite borders form an edge, which random phases would turn into streaks.
    """
    jumps = np.zeros_like(pixels)
    jumps[0], jumps[-1] = pixels[-1] - pixels[0], pixels[0] - pixels[-1]
    jumps[:, 0] += pixels[:, -1] - pixels[:, 0]
    jumps[:, -1] += pixels[:, 0] - pixels[:, -1]
    height, width = pixels.shape[:2]
    laplacian = 2 * np.cos(2 * np.pi * fft.fftfreq(height))[:, None] + 2 * np.cos(2 * np.pi * fft.rfftfreq(width)) - 4
    laplacian[0, 0] = np.inf
    return fft.irfft2(fft.rfft2(jumps, axes=(0, 1)) / laplacian[..., None], (height, width), axes=(0, 1))


def _surrogate_groups(group: Group, at: tuple[int, int], seed: int) -> Iterator[Group]:
    """The groups that the same extraction and search find in surrogates of the window.

    Extraction is the slow step. A surrogate is stationary, so clicks a little apart give groups of one distribution,
    and these are nearly independent while they take a small share of the candidates.
    """
    options, area = group.candidates.options, group.candidates.area
    for surrogate in islice(surrogate_areas(area, seed), 2 * MOST_SURROGATES):
        candidates = candidates_of(surrogate, options, at)
        if len(candidates.centers) < min(len(group), LEAST_PATCHES) and options.centers == "canny":
            # New phases spread a lone edge's contrast over the window, until none passes the threshold.
            candidates = candidates_of(surrogate, replace(options, canny_threshold=0), at)
        if len(candidates.centers) >= LEAST_PATCHES:
            offsets = CLICKS[: max(1, int(SHARE_TAKEN * len(candidates.centers) / len(group)))]
            for x, y in np.add(at, offsets * min(area.window.shape) * area.step).astype(int):
                yield find_group(candidates, (x, y), len(group) - 1, group.mirror)


def _gaussian_groups(group: Group, seed: int) -> Iterator[Group]:
    """For given places, which no search selected: independent draws from the group's own Gaussian."""
    gaussian = fit_pca(group.patches, resolution=group.resolution)
    for draw in np.random.SeedSequence(seed).generate_state(2 * MOST_SURROGATES):
        yield replace(group, patches=gaussian.sample(len(group), draw))


def _mean_anderson_darling(group: Group) -> float | None:
    scores = leading_scores(group.patches, TESTED_COMPONENTS, group.resolution)
    if len(group) < LEAST_PATCHES or scores.size == 0:
        return None
    return float(anderson_darling(standardized(scores)).mean())
