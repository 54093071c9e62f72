"""A stack's problem as smaller ones: one for each plane, or one without the planes that repeat."""

from dataclasses import replace
from math import prod

import numpy as np

from patchcore.progress import Callback, nth_portion
from patchcore.restore.operators import Mask
from patchcore.restore.preparation.stack_fill import fill_stack
from patchcore.restore.problem import Estimate, Problem, Solve


def plane_by_plane(solve: Solve, problem: Problem, progress: Callback) -> Estimate:
    """Solve each plane's own problem. The dictionary is that of the middle one."""
    count, observed = prod(problem.planes), problem.observed
    image = problem.values.copy() if observed is None else fill_stack(problem.values, observed, problem.planes)
    spread, sigmas, dictionaries, height = None, [], [], len(image) // count
    for plane in range(count):
        rows = slice(plane * height, (plane + 1) * height)
        known = None if observed is None or observed[rows].all() else observed[rows]
        if known is not None and not known.any(axis=(0, 1)).all():
            continue  # an empty plane has only its neighbours to go by
        if not np.ptp(image[rows], axis=(0, 1)).any():
            continue
        own = replace(problem, values=problem.values[rows], operator=None if known is None else Mask(known))
        estimate = solve(replace(own, planes=(1, 1)), nth_portion(progress, plane, count))
        image[rows] = estimate.image
        if estimate.spread is not None:
            spread = np.zeros_like(image) if spread is None else spread
            spread[rows] = estimate.spread
        sigmas.append(estimate.sigma)
        dictionaries += [estimate.dictionary] * (estimate.dictionary is not None)
    sigma = float(np.median(sigmas or [problem.sigma]))
    return Estimate(image, sigma, spread, dictionaries[len(dictionaries) // 2] if dictionaries else None)


def repeated_planes(problem: Problem) -> np.ndarray:
    """Which planes of a complete movie or volume are copies of the one before, as when a camera drops a frame."""
    if problem.operator is not None or problem.planes[0] > 1:
        return np.zeros(prod(problem.planes), bool)
    planes = np.split(problem.values, problem.planes[1])
    return np.array([False, *map(np.array_equal, planes, planes[1:])])


def without_repeats(solve: Solve, problem: Problem, repeats: np.ndarray, progress: Callback) -> Estimate:
    """Solve for each plane once. Noise that two planes share would pass for signal."""

    def taken(tall: np.ndarray, count: int, planes: np.ndarray) -> np.ndarray:
        return tall.reshape(count, -1, *tall.shape[1:])[planes].reshape(-1, *tall.shape[1:])

    distinct, sources = np.flatnonzero(~repeats), np.cumsum(~repeats) - 1
    estimate = solve(
        replace(problem, values=taken(problem.values, len(repeats), distinct), planes=(1, len(distinct))), progress
    )
    spread = None if estimate.spread is None else taken(estimate.spread, len(distinct), sources)
    return replace(estimate, image=taken(estimate.image, len(distinct), sources), spread=spread)
