"""The microscope: everything that the paper computes for one point of an image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from patchcore.lazy import lazy
from patchcore.models.coherence import Coherence, closest_to_closest
from patchcore.models.mixture import Mixture, mixture_of
from patchcore.models.normality import Normality, assess_normality
from patchcore.models.pca import PCA, fit_pca
from patchcore.models.verdict import Verdict
from patchcore.options import Options
from patchcore.patches.candidates import Candidates, extract_candidates
from patchcore.patches.group import Group, find_group
from patchcore.patches.specimen import Specimen


@dataclass(frozen=True, eq=False)
class Exploration:
    """The analysis of one point. Each stage is computed on first use."""

    at: tuple[int, int]
    options: Options
    group: Group

    @classmethod
    def of(cls, candidates: Candidates, at: tuple[int, int], options: Options) -> "Exploration":
        """Explore candidates that are already extracted, as from a cache."""
        return cls(at, options, find_group(candidates, at, options.neighbors, options.mirror))

    @lazy
    def coherence(self) -> Coherence:
        return closest_to_closest(self.group)

    @lazy
    def pca(self) -> PCA:
        return fit_pca(self.group.patches, resolution=self.group.resolution)

    @lazy
    def scores(self) -> np.ndarray:
        """(n, r): the group's coordinates on its principal components."""
        return self.pca.project(self.group.patches)

    @lazy
    def mixture(self) -> Mixture:
        group, options = self.group, self.options
        return mixture_of(
            group.patches, self.pca, options.n_components, options.seed, options.mixture_fit, group.resolution
        )

    @lazy
    def single_gaussian(self) -> Mixture:
        """The mixture of one, to set beside `mixture`."""
        return mixture_of(self.group.patches, self.pca, 1, 0, "subspace", self.group.resolution)

    @lazy
    def normality(self) -> Normality:
        return assess_normality(self.scores)

    @lazy
    def verdict(self) -> Verdict:
        return Verdict(self.group, self.pca, self.at, self.options.seed)


def explore(
    image: ArrayLike | Specimen,
    at: Sequence[float],
    *,
    observed: ArrayLike | None = None,
    bands: Sequence[int] | None = None,
    **options: Any,
) -> Exploration:
    """Group the patches that resemble the one at `at` = (x, y). The options are the fields of `Options`.

    To explore many points of a large image, pass `Specimen.of(image, observed, bands)` as the image.

    >>> image = np.random.default_rng(0).random((64, 64))
    >>> explore(image, at=(30, 30), neighbors=49, centers="all").group.patches.shape
    (50, 64)
    """
    settings = Options.named(options)
    specimen = Specimen.of(image, observed, bands)
    point = specimen.point(at)
    return Exploration.of(extract_candidates(specimen, point, settings.extraction), point, settings)
