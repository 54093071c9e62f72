"""Restoration with a dictionary: BPFA, K-SVD, MOD and the DCT."""

from patchcore.progress import Callback
from patchcore.restore.methods.dictionaries.cubes import inpaint_cube
from patchcore.restore.methods.dictionaries.denoising import denoise
from patchcore.restore.methods.dictionaries.inpainting import inpaint
from patchcore.restore.methods.dictionaries.recovery import recover
from patchcore.restore.problem import Estimate, Problem

__all__ = ["denoise", "reconstruct"]


def reconstruct(method: str, problem: Problem, progress: Callback) -> Estimate:
    task = recover if problem.observed is None else inpaint_cube if problem.is_cube else inpaint
    return task(method, problem, progress)
