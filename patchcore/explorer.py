"""The microscope: everything that the paper computes for one point of an image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from patchcore.display import shown
from patchcore.errors import InputError, as_array, require_whole
from patchcore.lazy import lazy
from patchcore.models.coherence import Coherence, closest_to_closest
from patchcore.models.mixture import Mixture, mixture_of
from patchcore.models.normality import Normality, assess_normality
from patchcore.models.pca import PCA, fit_pca
from patchcore.models.verdict import Verdict
from patchcore.options import PATCH_SIZES, SCALES, Options
from patchcore.patches.candidates import Candidates, candidates_at, extract_candidates
from patchcore.patches.gradients import directions as unit_vectors
from patchcore.patches.group import Group, find_group
from patchcore.patches.specimen import Specimen

KINDS = {"canny": "edge patch", "harris": "corner patch", "all": "patch"}


@shown("at", "group")
@dataclass(frozen=True, eq=False)
class Exploration:
    """The analysis of one point, as `explore` returns it. Each stage is computed on first use.

    Attributes
    ----------
    specimen : Specimen
        The image, prepared.
    at : (int, int)
        The point, as x, y.
    options : Options
        The options in force.
    group : Group
        The n similar patches, the seed first: `.centers` (n, 2) as x, y, `.patches` (n, d) and `.distances` (n,).
    headline : str
        The group in a sentence, which also says if the seed lies far from the point.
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
        The calibrated answers: `.suggested_neighbors`, `.signal_dimension` (with `.noise_floor`), `.n_components` and
        `.p_value`, and all four as `.sentences`. Where the image repeats, `.period` and `.suggested_scale`.
    """

    specimen: Specimen
    at: tuple[int, int]
    options: Options
    group: Group

    @classmethod
    def of(cls, specimen: Specimen, candidates: Candidates, at: tuple[int, int], options: Options) -> "Exploration":
        """Explore candidates that are already extracted, as from a cache."""
        return cls(specimen, at, options, find_group(candidates, at, options.neighbors, options.mirror))

    @property
    def headline(self) -> str:
        group, options = self.group, self.options
        (x, y), neighbors, kind = group.centers[0], len(group) - 1, KINDS[options.centers]
        seed, spans = (
            f"The seed at ({x:g}, {y:g})",
            f"span about {self.pca.dimension} of their {self.pca.mean.size} dimensions",
        )
        spans = spans if self.pca.dimension else "are all identical"
        if group.candidates.given:
            left_out = f" Another {options.neighbors - neighbors} are cut off by the border or by missing pixels."
            return f"The patches at these {len(group):,} places {spans}." + left_out * (neighbors < options.neighbors)
        if (away := np.hypot(x - self.at[0], y - self.at[1])) > options.patch_size * options.scale:
            seed = f"The nearest {kind} is {away:.0f} pixels from the click. {seed}"
        if neighbors < options.neighbors:
            return (
                f"{seed} has only {neighbors} other {kind}es in its window, not {options.neighbors}, so all are used."
            )
        return f"{seed} and the closest {neighbors} of {len(group.ranking) - 1:,} other {kind}es {spans}."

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
        return Verdict(self.specimen, self.group, self.pca, self.at, self.options.seed)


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
    return Exploration.of(specimen, extract_candidates(specimen, point, settings.extraction), point, settings)


def explore_places(
    image: ArrayLike | Specimen,
    centers: ArrayLike,
    size: int = 15,
    *,
    directions: ArrayLike | None = None,
    mirrored: ArrayLike | None = None,
    observed: ArrayLike | None = None,
    **options: Any,
) -> Exploration:
    """Examine the patches at given places as one group, such as the matches of `find_matches`.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Specimen
        The image, in any units.
    centers : (n, 2) array_like
        The places as x, y, the seed first. Those whose patch leaves the image or touches a missing pixel are left out.
    size : int
        The side of a patch in pixels, up to 128. Above 16 it is sampled at a coarser scale.
    directions : (n, 2) array_like, optional
        For each place, the direction (x, y) in the image that points down its patch. By default (0, 1): upright.
    mirrored : (n,) array_like of bool, optional
        Which patches to take with left and right exchanged.
    observed : array_like, optional
        (H, W) or the image's shape, true where a value is known.
    **options
        The fields of `Options`. Those that choose the centres, their number, size and orientation have no effect.

    Returns
    -------
    Exploration
        Its group holds the places by distance from the seed. Its p-value takes them to be independent, which they
        are if their patches do not overlap.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> explore_places(image, [(10, 10), (30, 20), (50, 40)], size=5).group.patches.shape
    (3, 25)
    """
    specimen, places = Specimen.of(image, observed), as_array("centers", centers, np.float64)
    if places.ndim != 2 or places.shape[1] != 2 or len(places) < 2 or not np.isfinite(places).all():
        raise InputError(f"Centres of shape {places.shape} are no group. Give two or more rows of finite x, y.")
    down = np.broadcast_to((0.0, 1.0), places.shape) if directions is None else as_array("directions", directions)
    flipped = np.zeros(len(places), bool) if mirrored is None else as_array("mirrored", mirrored, bool)
    if down.shape != places.shape or flipped.shape != (len(places),):
        raise InputError(f"There are {len(places)} centres. Give one direction (x, y) and one mirror flag for each.")
    require_whole("size", size, PATCH_SIZES[0], PATCH_SIZES[1] * SCALES[-1])
    scale = next(scale for scale in SCALES if size <= PATCH_SIZES[1] * scale)
    fixed = {"neighbors": len(places) - 1, "normalize_orientation": True, "mirror": False}
    settings = Options.named(options | fixed | {"patch_size": round(size / scale), "scale": scale})
    candidates, kept = candidates_at(specimen, places, unit_vectors(down), settings.extraction)
    if len(kept) < 2:
        raise InputError("Fewer than two of these patches are whole and observed. Choose a smaller size.")
    flipped = flipped[kept]
    candidates.patches[flipped] = candidates.patches[flipped, :, ::-1]
    x, y = np.floor(candidates.centers[0]).astype(int).tolist()
    group = find_group(candidates, (x, y), settings.neighbors)
    return Exploration(specimen, (x, y), settings, replace(group, mirrored=flipped[group.members]))
