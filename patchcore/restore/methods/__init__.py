"""The registry of methods. Python, the pages and the command line all offer what is listed here."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from patchcore.progress import Callback
from patchcore.restore.methods import dictionaries, groups
from patchcore.restore.problem import Estimate, Problem, Solve
from patchcore.restore.solver import Denoiser, Schedule, reconstruct


@dataclass(frozen=True)
class Method:
    label: str
    denoise: Solve
    """For a problem whose operator is the identity."""
    reconstruct: Solve
    """For any other."""
    uses_dictionary: bool = False
    spans_planes: bool = False
    """Whether it takes a stack whole. Others are given one plane at a time."""

    @classmethod
    def from_denoiser(cls, label: str, denoiser: Denoiser) -> "Method":
        """A method for all tasks, with a schedule that suits most denoisers."""

        def denoise(problem: Problem, progress: Callback) -> Estimate:
            return Estimate(denoiser(problem.values, problem.sigma, progress), problem.sigma)

        def with_solver(problem: Problem, progress: Callback) -> Estimate:
            sigmas = np.geomspace(max(0.3, problem.sigma), max(0.01, problem.sigma / 2), 24).tolist()
            return reconstruct(problem, denoiser, Schedule(sigmas, relaxation=1), progress)

        return cls(label, denoise, with_solver)


METHODS = {"groups": Method("Gaussian groups", groups.denoise, groups.reconstruct, spans_planes=True)} | {
    name: Method(label, partial(dictionaries.denoise, name), partial(dictionaries.reconstruct, name), True)
    for name, label in {"bpfa": "BPFA", "ksvd": "K-SVD", "mod": "MOD", "dct": "DCT"}.items()
}


def dictionary_methods() -> list[str]:
    return [name for name, method in METHODS.items() if method.uses_dictionary]
