"""Restoration with a dictionary: BPFA, K-SVD, MOD and the DCT."""

from typing import Literal

import numpy as np

from patchcore.progress import Callback
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Method
from patchcore.restore.sensed import SensingProblem


def denoise(problem: Problem, method: Method, progress: Callback) -> Estimate:
    """Restore a complete image, whose noise level is above 0."""
    raise NotImplementedError


def inpaint(problem: Problem, method: Method, progress: Callback) -> Estimate:
    """Restore an incomplete image. If it is free of noise, the caller puts the observed values back."""
    raise NotImplementedError


def recover(
    problem: SensingProblem,
    method: Method,
    dictionary: np.ndarray | Literal["dct"] | None,
    progress: Callback,
) -> Estimate:
    """Recover an image of the shape of `problem.start`. Given atoms are (K, 64) or (K, 64·C), of length 1."""
    raise NotImplementedError
