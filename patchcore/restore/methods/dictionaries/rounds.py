"""A dictionary as the solver's denoiser: each round learns from the image so far, codes it and averages."""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.progress import Callback, Progress, portion
from patchcore.restore.methods.dictionaries.overlap import STAGE, average_patches
from patchcore.restore.methods.dictionaries.scene import Scene
from patchcore.restore.methods.dictionaries.training import Display
from patchcore.restore.problem import Estimate
from patchcore.restore.solver import Schedule
from patchcore.sparse.learners import Noise, Pursuit

# The image improves with each round, so the statistics of earlier rounds keep only this share.
MEMORY = 0.3


@dataclass(frozen=True)
class Plan:
    rounds: int
    partition: int
    """The patches that each round learns from."""
    grid: tuple[int, int]
    """The stride between patches, and BPFA's samples of each."""
    last_grid: tuple[int, int]


@dataclass(eq=False)
class LearningDenoiser:
    """Its `scene` says how far each value can be trusted, and how many bands are coded."""

    scene: Scene
    learner: Pursuit
    plan: Plan
    noises: tuple[Noise, Noise]
    """Those of the first round and of the last."""
    display: Display
    rng: np.random.Generator
    uncoded: tuple[np.ndarray, ...] = ()
    """A cube's faint maps, which follow the coded ones."""
    rounds_done: int = 0
    variance: np.ndarray | None = None

    def schedule(self, dual_decay: float = 0.0) -> Schedule:
        sigmas = np.geomspace(self.noises[0].sigma, self.noises[1].sigma, self.plan.rounds).tolist()
        return Schedule(sigmas, relaxation=1, dual_decay=dual_decay, averaged=1)

    def __call__(self, noisy: np.ndarray, sigma: float, progress: Callback) -> np.ndarray:
        temperings = np.geomspace(self.noises[0].tempering, self.noises[1].tempering, self.plan.rounds)
        noise = Noise(sigma, float(temperings[self.rounds_done]))
        scene = replace(self.scene, image=np.ascontiguousarray(noisy[..., : self.scene.image.shape[2]]))
        self.learner.learn(scene.sample(self.plan.partition, self.rng), noise, MEMORY, self.rng)
        self.rounds_done += 1
        grid = self.plan.last_grid if self.rounds_done == self.plan.rounds else self.plan.grid
        coding = portion(progress, 0.1, 1, previews=False)
        estimate, self.variance = average_patches(scene, self.learner, noise, grid, self.rng, coding)
        progress(Progress(1, STAGE, atoms=self.display.atoms(self.learner)))
        return np.dstack([estimate, *self.uncoded])

    def estimate(self, image: np.ndarray, sigma: float) -> Estimate:
        return Estimate(image, sigma, self.display.spread(self.variance), self.display.dictionary(self.learner))
