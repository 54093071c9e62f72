"""The registry of methods. Python, the pages and the command line all offer what is listed here."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from patchcore.progress import Callback
from patchcore.restore.methods import dictionaries, groups
from patchcore.restore.methods.planes import plane_by_plane, repeated_planes, without_repeats
from patchcore.restore.methods.whitening import whitened
from patchcore.restore.preparation.lattices import soften_aliases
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

    takes_spectra: bool = False
    """Whether it removes correlated noise itself. Others are given a whitened image."""

    def solve(self, problem: Problem, progress: Callback) -> Estimate:
        if not problem.values.size or (problem.operator is None and problem.sigma == 0):
            return Estimate(problem.values, 0.0)
        if (repeats := repeated_planes(problem)).any():
            return without_repeats(self.solve, problem, repeats, progress)
        if problem.is_stack and not self.spans_planes:
            return plane_by_plane(self.solve, problem, progress)
        if problem.spectra is not None and not self.takes_spectra:
            return whitened(self.denoise, problem, progress)
        estimate = (self.denoise if problem.operator is None else self.reconstruct)(problem, progress)
        if problem.observed is not None and not problem.is_stack:
            soften_aliases(estimate.image, problem.observed)
        return estimate

    @classmethod
    def from_denoiser(cls, label: str, denoiser: Denoiser) -> "Method":
        """A method for all tasks, with a schedule that suits most denoisers."""

        def denoise(problem: Problem, progress: Callback) -> Estimate:
            return Estimate(denoiser(problem.values, problem.sigma, progress), problem.sigma)

        def with_solver(problem: Problem, progress: Callback) -> Estimate:
            sigmas = np.geomspace(max(0.3, problem.sigma), max(0.01, problem.sigma / 2), 24).tolist()
            return reconstruct(problem, denoiser, Schedule(sigmas, relaxation=1), progress)

        return cls(label, denoise, with_solver)


METHODS = {
    "groups": Method("Gaussian groups", groups.denoise, groups.reconstruct, spans_planes=True, takes_spectra=True)
} | {
    name: Method(label, partial(dictionaries.denoise, name), partial(dictionaries.reconstruct, name), True)
    for name, label in {"bpfa": "BPFA", "ksvd": "K-SVD", "mod": "MOD", "dct": "DCT"}.items()
}


def dictionary_methods() -> list[str]:
    return [name for name, method in METHODS.items() if method.uses_dictionary]
