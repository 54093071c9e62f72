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
    """The analysis of one point, as `explore` returns it. Each stage is computed on first use.

    Attributes
    ----------
    at : (int, int)
        The point, as x, y.
    options : Options
        The options in force.
    group : Group
        The n similar patches, the seed first: `.centers` (n, 2) as x, y, `.patches` (n, d) and `.distances` (n,).
    coherence : Coherence
        Each member's own nearest patches (`.lists`), and where they lie (`.positions`, `.normalized_positions`).
    pca : PCA
        The group's `.mean`, `.components`, `.variances`, normalised `.std` and effective `.dimension`.
    scores : (n, r) ndarray
        The patches' coordinates on the principal components.
    mixture, single_gaussian : Mixture
        The Gaussian mixture (`.labels`, `.weights`, `.components`), and the mixture of one to compare it with.
    normality : Normality
        Anderson-Darling's `.p_values` and `.chi2_p_values`, for each component. They assume independent patches.
    verdict : Verdict
        The calibrated answers: `.p_value`, `.n_components`, `.suggested_neighbors`, and all as `.sentences`.
    """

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
        return self.pca.project(self.group.patches)

    @lazy
    def mixture(self) -> Mixture:
        group, options = self.group, self.options
        return mixture_of(
            group.patches, self.pca, options.n_components, options.seed, options.mixture_fit, group.resolution
        )

    @lazy
    def single_gaussian(self) -> Mixture:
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
    """Group the patches that resemble the one at `at` = (x, y).

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Specimen
        The image, in any units. To explore many points of a large one, pass `Specimen.of(image, observed, bands)`.
    at : (x, y)
        The point, counted from 0. It snaps to the nearest eligible centre.
    observed : array_like, optional
        (H, W) or the image's shape, true where a value is known. Patches that touch a missing pixel are left out.
    bands : sequence of int, optional
        One to three bands of a cube. By default a cube is explored in three spectral principal components.
    **options
        The fields of `Options`, such as `neighbors`, `window`, `patch_size` and `centers`.

    Returns
    -------
    Exploration
        The group, and its coherence, PCA, mixture, normality tests and verdict.

    References
    ----------
    J.-L. Lisani and J.-M. Morel, "Exploring Patch Similarity in an Image", Image Processing On Line, 2021.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> explore(image, at=(30, 30), neighbors=49, centers="all").group.patches.shape
    (50, 64)
    """
    settings = Options.named(options)
    specimen = Specimen.of(image, observed, bands)
    point = specimen.point(at)
    return Exploration.of(extract_candidates(specimen, point, settings.extraction), point, settings)
