"""Matches: every place in an image that is like one, and their aligned average."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from patchcore.box import Box
from patchcore.display import shown
from patchcore.errors import InputError, require_whole
from patchcore.explorer import Exploration, explore_places
from patchcore.find.field import Field
from patchcore.find.matches.alignment import aligned_patches, mean_and_deviation
from patchcore.find.matches.correlation import Places
from patchcore.find.matches.search import Search
from patchcore.image import as_image
from patchcore.lazy import lazy
from patchcore.patches.pyramid import period_of
from patchcore.patches.specimen import Specimen
from patchcore.progress import Callback, silent

SIZES = 5, 127
# A larger patch is searched for at a coarser scale.
MOST_SAMPLES = 23
# The average takes matches until it has read this many values: 2,000 gray patches of 15 × 15, but at least 100.
VALUES_AVERAGED = 450_000
MOST_EXPLORED = 500


@shown("centers")
@dataclass(frozen=True, eq=False)
class Matches:
    """The places like a clicked one, as `find_matches` returns them: the click first, then the most alike.

    Attributes
    ----------
    centers : (n, 2) ndarray
        The places as x, y, to a fraction of a pixel.
    scores : (n,) ndarray
        1 for a perfect copy, and 0 for a patch that is no more alike than a blank one.
    angles : (n,) ndarray
        How far each is turned against the clicked one, in degrees, anticlockwise.
    mirrored : (n,) ndarray of bool
        Which are mirror images: left and right exchanged, then turned.
    average, variation : (size, size) or (size, size, C) ndarray
        The mean and the standard deviation of the aligned patches, as the clicked one lies, in the image's units.
    n_averaged : int
        How many went into them. Of very many matches, an even sample does.
    threshold, chosen_threshold : float
        The least score of a match, and the one that is chosen when none is given.
    candidates : Places
        All places with a positive score, of which the matches are the first.
    score : (H, W) ndarray
        The score of the patch around each pixel.
    faint : bool
        Whether the clicked patch is mostly noise, so that its matches may be chance.
    size : int
        The side of a patch.
    pixels, observed : ndarray
        The image that is averaged, and its mask or None.
    """

    candidates: Places
    threshold: float
    chosen_threshold: float
    score: np.ndarray
    faint: bool
    size: int
    pixels: np.ndarray
    observed: np.ndarray | None

    def with_threshold(self, threshold: float | None) -> "Matches":
        """The same search under another threshold, from 0 to 1, or under the chosen one."""
        _check_threshold(threshold)
        return replace(self, threshold=self.chosen_threshold if threshold is None else float(threshold))

    def read_from(self, image: ArrayLike, observed: ArrayLike | None = None) -> "Matches":
        """The same places, averaged in another image of the same size, such as a spectrum image taken alongside."""
        pixels, known = as_image(image, observed)
        if pixels.shape[:2] != self.score.shape:
            raise InputError(f"An image of shape {pixels.shape[:2]} has other places. Give one of {self.score.shape}.")
        return replace(self, pixels=pixels.reshape(np.shape(image)), observed=known)

    def explore(self, image: ArrayLike | Specimen, **options: Any) -> Exploration:
        """Examine the matches, or an even sample of 500, as one group. `options` are those of `explore_places`."""
        places = self.sample(MOST_EXPLORED)
        if len(places) < 2:
            raise InputError("One match is no group. Lower the threshold, or choose another point.")
        poses = {"directions": places.directions, "mirrored": places.mirrored}
        return explore_places(image, places.centers, self.size, **poses, **options)

    @lazy
    def places(self) -> Places:
        return self.candidates[: 1 + np.count_nonzero(1 - self.candidates.distances[1:] >= self.threshold)]

    @property
    def centers(self) -> np.ndarray:
        return self.places.centers

    @property
    def scores(self) -> np.ndarray:
        return 1 - self.places.distances

    @property
    def angles(self) -> np.ndarray:
        return (np.degrees(self.places.angles) + 180) % 360 - 180

    @property
    def mirrored(self) -> np.ndarray:
        return self.places.mirrored

    @property
    def n_averaged(self) -> int:
        return min(len(self.places), max(100, VALUES_AVERAGED // self.size**2))

    @property
    def average(self) -> np.ndarray:
        return self._moments[0]

    @property
    def variation(self) -> np.ndarray:
        return self._moments[1]

    def sample(self, count: int) -> Places:
        """At most so many matches, from the best to the worst at even steps."""
        return self.places[np.linspace(0, len(self.places) - 1, min(count, len(self.places))).astype(np.intp)]

    def patches(self, places: Places) -> np.ndarray:
        """(n, size, size, C): the aligned patches at some places. A value that is not observed is NaN."""
        parts = aligned_patches(np.atleast_3d(self.pixels), self.observed, places, self.size)
        return np.concatenate([np.where(known, patches, np.nan) for patches, known in parts])

    @lazy
    def _moments(self) -> np.ndarray:
        moments = mean_and_deviation(np.atleast_3d(self.pixels), self.observed, self.sample(self.n_averaged), self.size)
        return np.reshape(moments, (2, self.size, self.size, *self.pixels.shape[2:]))


def find_matches(
    image: ArrayLike | Specimen,
    at: Sequence[float],
    size: int = 15,
    *,
    rotate: bool = True,
    mirror: bool = False,
    threshold: float | None = None,
    observed: ArrayLike | None = None,
    progress: Callback = silent,
) -> Matches:
    """Find every place that is like the one at `at` = (x, y), once for each instance.

    The disc around the click is compared with the image, then replaced by the average of its best matches, which has
    little noise. Brightness is ignored, but contrast counts: a dim atom does not match a bright one.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Specimen
        The image, in any units. A cube is searched in three spectral principal components, and averaged in all bands.
    at : (x, y)
        The thing to find, counted from 0. A point too near the edge moves inwards until its patch fits.
    size : int
        The side of the patch in pixels, from 5 to 127. Only places whose patch lies in the image are found.
    rotate, mirror : bool
        Whether turned copies, and mirror images, match too.
    threshold : float, optional
        The least score of a match, from 0 to 1. By default it lies in the first gap below the best scores.
    observed : array_like, optional
        (H, W) or the image's shape, true where a value is known. Patches that lack over 40% are skipped.
    progress : callable, optional
        Called with a `Progress` as the work goes on.

    Returns
    -------
    Matches
        `.centers` (n, 2) as x, y, with `.scores` and `.angles`; the `.average` and its `.variation`.

    References
    ----------
    P. Perona, "Deformable Kernels for Early Vision", IEEE Transactions on Pattern Analysis and Machine Intelligence,
    1995.

    Examples
    --------
    >>> image = np.zeros((40, 90))
    >>> image[18:23, 14:17] = image[19:22, 43:48] = 1
    >>> find_matches(image, at=(15, 20)).centers.round()
    array([[15., 20.],
           [45., 20.]])
    """
    require_whole("size", size, *SIZES)
    _check_threshold(threshold)
    specimen = Specimen.of(image, observed)
    shape = specimen.pixels.shape[:2]
    if size > min(shape):
        raise InputError(f"A patch of {size} pixels does not fit in {shape[1]} × {shape[0]}. Choose a smaller size.")
    point = np.clip(specimen.point(at), (size - 1) / 2, np.subtract(shape[::-1], (size + 1) / 2))
    field = Field.with_even_noise(specimen).coarser(ceil(size / MOST_SAMPLES))
    search = Search(field, point / field.step, size / field.step, rotate, mirror)
    places, squared, _, chosen = search.run(progress)
    places = replace(places, centers=places.centers * field.step)
    inside = (places.centers >= size / 2 - 1) & (places.centers <= np.subtract(shape[::-1], size / 2))
    np.sqrt(squared.clip(0, 1, out=squared), out=squared)
    score = field.enlarged(np.subtract(1, squared, out=squared), shape)
    known = None if specimen.observed is None else specimen.observed[..., None]
    places, least = places[np.all(inside, axis=1)], 1 - chosen
    found = Matches(places, least, least, score, search.faint, size, specimen.pixels, known)
    return (found if isinstance(image, Specimen) else found.read_from(image, observed)).with_threshold(threshold)


def size_of_motif(specimen: Specimen, at: Sequence[float], size: int) -> int | None:
    """The size that holds one repeat of the image around a point, if `size` is much too small for that."""
    around = specimen.crop(Box.fitted((int(at[0]), int(at[1])), 3 * SIZES[1], specimen.pixels.shape))[0]
    field = Field(specimen.scale.to_unit(around), None, specimen.scale.from_unit)
    period = period_of(field.values)
    # Two fine grains also repeat together, at a long distance that is no motif's.
    fits = period and 1.5 * size < period < min(SIZES[1], MOST_SAMPLES * field.natural_scale())
    return int(period) | 1 if period and fits else None


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise InputError(f"threshold cannot be {threshold!r}. Give a score from 0 to 1.")
