"""Restoration by Gaussian groups."""

from patchcore.progress import Callback
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.sensed import SensingProblem


def denoise(problem: Problem, progress: Callback) -> Estimate:
    raise NotImplementedError


def inpaint(problem: Problem, progress: Callback) -> Estimate:
    raise NotImplementedError


def recover(problem: SensingProblem, progress: Callback) -> Estimate:
    raise NotImplementedError
