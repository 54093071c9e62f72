"""The part of a group's spectrum that noise explains, by parallel analysis (Horn, 1965).

Interpolation, rotation and a coarser scale all colour the noise, overlapping patches share it, and a few hundred
patches spread its eigenvalues widely. So the floor is not σ². It is the spectrum of one draw of the image's noise, cut
at the group's own centres in the same way.
"""

from dataclasses import dataclass

import numpy as np

from patchcore.display import shown
from patchcore.lazy import lazy
from patchcore.models.pca import dimension_of, principal_variances
from patchcore.patches.area import SearchArea
from patchcore.patches.group import Group
from patchcore.patches.specimen import Specimen

# Signal is the variance beyond this many times the floor's at the same rank. That allows for the scatter of one draw,
# for noise that signal pushes down the ranks, and for a level estimated 10% too low.
MARGIN = 1.5
# Noise below this share of the variance leaves the dimension as it is, which spares the atlas most of its draws.
NEGLIGIBLE = 0.01
# Normalising is not linear, so the noise is added at this strength and the patches' response is scaled back.
PROBE = 0.2
# Choosing the neighbours of one noisy patch leaves a trace of it in their mean: up to this share of the noise's energy.
SELECTED_SHARE = 0.6


@shown("signal_dimension", "variances")
@dataclass(frozen=True, eq=False)
class NoiseFloor:
    specimen: Specimen
    group: Group
    spectrum: np.ndarray
    """(r,): the group's principal variances."""

    @lazy
    def variances(self) -> np.ndarray:
        """(r,): what noise alone gives each principal component. All zero if the image has no noise."""
        floor = np.zeros(len(self.spectrum))
        if len(floor) and self.specimen.noise.sigma:
            simulated = principal_variances(_noise_patches(self.specimen, self.group))[: len(floor)]
            floor[: len(simulated)] = simulated
        return floor

    @lazy
    def signal_dimension(self) -> int:
        """How many components hold 95% of the variance that stands clear of the floor; at most the paper's figure."""
        most_noise = self.group.patches.shape[1] * self.specimen.noise.levels.max() ** 2
        if not self.group.candidates.options.normalize_variance and most_noise <= NEGLIGIBLE * self.spectrum.sum():
            return dimension_of(self.spectrum)
        excess = self.spectrum - MARGIN * self.variances
        return min(dimension_of(excess[np.logical_and.accumulate(excess > 0)]), dimension_of(self.spectrum))

    @property
    def is_pure_noise(self) -> bool:
        """Whether the patches differ by noise alone, and their mean has no pattern either."""
        mean = self.group.patches.mean(axis=0).reshape(self.group.patch_shape)
        pattern = np.square(mean - mean.mean(axis=(0, 1))).sum()
        return self.signal_dimension == 0 and pattern < SELECTED_SHARE * self.variances.sum()


def _noise_patches(specimen: Specimen, group: Group) -> np.ndarray:
    """(n, d): what a draw of the noise adds to each patch. The draw is fixed, so that a click agrees with the atlas."""
    candidates, rng = group.candidates, np.random.default_rng(0)

    def with_noise(values: np.ndarray) -> np.ndarray:
        return values + PROBE * specimen.noise.sample(values, rng).astype(np.float64)

    area = SearchArea.of(specimen, candidates.area.window, candidates.options, with_noise)
    change = candidates.resampled(group.members, area) - candidates.resampled(group.members, candidates.area)
    return change.reshape(len(group), -1) * np.float64(group.units.span / PROBE)
