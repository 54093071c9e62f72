"""Defects: the places that nothing else in an image explains."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from patchcore.display import shown
from patchcore.errors import InputError
from patchcore.find.defects.detection import Residual
from patchcore.find.defects.prediction import expected_image
from patchcore.find.field import Field
from patchcore.patches.specimen import Specimen
from patchcore.progress import Callback, portion, silent

FALSE_ALARMS = 0.01
FALSE_ALARM_RANGE = 1e-6, 10.0
LEAST_SIDE = 32
# So many places are ranked beyond those that are flagged.
RUNNERS_UP = 20


@shown("n_flagged", "threshold")
@dataclass(frozen=True, eq=False)
class Defects:
    """The places of an image that differ from what was expected there, as `find_defects` returns them.

    Attributes
    ----------
    centers : (n, 2) ndarray
        The flagged places as x, y, the strongest first. There may be none.
    ranked : (m, 2) ndarray
        The flagged places, and then up to 20 more.
    scores : (m,) ndarray
        Their scores.
    score : (H, W) ndarray
        How far the image is from the expected one around each pixel, in standard deviations; 0 where it is missing.
    expected : (H, W, C) ndarray
        The image as its other parts predict it, in its units. For a cube, in three principal components.
    false_alarms : float
        How many places an image without defects would have flagged, on average.
    threshold : float or None
        The score that holds this rate. None if the image is too irregular for any to: then places are only ranked.
    scale : int
        The image was sampled every so many pixels.
    """

    ranked: np.ndarray
    scores: np.ndarray
    score: np.ndarray
    expected: np.ndarray
    false_alarms: float
    threshold: float | None
    scale: int

    @property
    def n_flagged(self) -> int:
        return 0 if self.threshold is None else int(np.count_nonzero(self.scores > self.threshold))

    @property
    def centers(self) -> np.ndarray:
        return self.ranked[: self.n_flagged]


def find_defects(
    image: ArrayLike | Specimen,
    false_alarms: float = FALSE_ALARMS,
    *,
    observed: ArrayLike | None = None,
    scale: int | None = None,
    progress: Callback = silent,
) -> Defects:
    """Find the places that nothing else in an image explains, such as vacancies in a lattice.

    Each patch is predicted by similar ones from elsewhere. What the prediction leaves is tested as noise would be.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Specimen
        The image, in any units, at least 32 pixels each way. A cube is read in three spectral principal components.
    false_alarms : float
        How many places an image without defects may have flagged, on average. 0.01 is one in a hundred images.
    observed : array_like, optional
        (H, W) or the image's shape, true where a value is known. Missing pixels are never defects.
    scale : int, optional
        Sample the image every so many pixels. By default, as coarsely as its structure allows. Defects from about
        2 to 15 samples wide are seen best.
    progress : callable, optional
        Called with a `Progress` as the work goes on.

    Returns
    -------
    Defects
        The flagged `.centers` (n, 2) as x, y, the `.ranked` places, the `.score` (H, W) and the `.expected` image.

    References
    ----------
    T. Ehret, A. Davy, M. Delbracio and J.-M. Morel, "How to Reduce Anomaly Detection in Images to Anomaly Detection
    in Noise", Image Processing On Line, 2019.

    Examples
    --------
    >>> image = np.tile(np.eye(8), (12, 12)) + np.random.default_rng(0).normal(0, 0.1, (96, 96))
    >>> image[39:42, 59:62] += 1
    >>> find_defects(image).centers.round()
    array([[60., 40.]])
    """
    least, most = FALSE_ALARM_RANGE
    if not (isinstance(false_alarms, Real) and least <= false_alarms <= most):
        raise InputError(f"false_alarms cannot be {false_alarms!r}. Give a number from {least:g} to {most:g}.")
    specimen = Specimen.of(image, observed)
    field = Field.with_even_noise(specimen).at_scale(scale, LEAST_SIDE)
    expected, coverage = expected_image(field, portion(progress, 0, 0.8))
    residual = Residual.of(field, expected, coverage, portion(progress, 0.8, 1))
    centers, scores = residual.peaks()
    threshold = residual.threshold(false_alarms)
    count = RUNNERS_UP + (0 if threshold is None else np.count_nonzero(scores > threshold))
    shape = specimen.pixels.shape[:2]
    score = field.enlarged(residual.score, shape)
    if specimen.observed is not None:
        score *= specimen.observed
    expected = field.in_file_units(field.enlarged(expected, shape))
    return Defects(centers[:count] * field.step, scores[:count], score, expected, false_alarms, threshold, field.step)
