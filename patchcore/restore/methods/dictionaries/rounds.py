"""Inpainting and sensing share one loop: learn, code and average, while σ falls.

A chain that starts at a low σ sticks near its start. From a high σ it takes in the coarse structure first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from patchcore.progress import Callback, Progress, portion
from patchcore.restore.methods.dictionaries.overlap import STAGE, average_patches, without_preview
from patchcore.restore.methods.dictionaries.scene import Scene
from patchcore.restore.methods.dictionaries.training import Display
from patchcore.sparse.learners import Noise, Pursuit

# The scene improves with each round, so older evidence fades fast.
MEMORY = 0.3


@dataclass(frozen=True)
class Plan:
    rounds: int
    partition: int
    """The patches that each round learns from."""
    grid: tuple[int, int]
    """The stride between patches, and BPFA's samples of each."""
    last_grid: tuple[int, int]

    def schedule(self, first: Noise, last: Noise) -> list[Noise]:
        sigmas = np.geomspace(first.sigma, last.sigma, self.rounds)
        temperings = np.geomspace(first.tempering, last.tempering, self.rounds)
        return [Noise(*pair) for pair in zip(sigmas.tolist(), temperings.tolist(), strict=True)]


def run_rounds(
    start: np.ndarray,
    scene_of: Callable[[np.ndarray, Callback], Scene],
    learner: Pursuit,
    plan: Plan,
    noises: tuple[Noise, Noise],
    display: Display,
    rng: np.random.Generator,
    progress: Callback,
) -> tuple[np.ndarray, np.ndarray | None]:
    """The last round's image and variance. `scene_of` joins an estimate with what was observed."""
    estimate, variance = start, None
    for done, noise in enumerate(plan.schedule(*noises), 1):
        step = portion(progress, (done - 1) / plan.rounds, done / plan.rounds)
        scene = scene_of(estimate, portion(step, 0, 0.1))
        learner.learn(scene.sample(plan.partition, rng), noise, MEMORY, rng)
        coding = without_preview(portion(step, 0.1, 1))
        grid = plan.last_grid if done == plan.rounds else plan.grid
        estimate, variance = average_patches(scene, learner, noise, grid, rng, coding)
        step(Progress(1, STAGE, display.image(estimate), display.atoms(learner)))
    return estimate, variance
