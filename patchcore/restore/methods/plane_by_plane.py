"""A stack, by a method that knows only images."""

from dataclasses import replace
from math import prod

import numpy as np

from patchcore.progress import Callback, portion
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
        estimate = solve(replace(own, planes=(1, 1)), portion(progress, plane / count, (plane + 1) / count))
        image[rows] = estimate.image
        if estimate.spread is not None:
            spread = np.zeros_like(image) if spread is None else spread
            spread[rows] = estimate.spread
        sigmas.append(estimate.sigma)
        dictionaries += [estimate.dictionary] * (estimate.dictionary is not None)
    sigma = float(np.median(sigmas or [problem.sigma]))
    return Estimate(image, sigma, spread, dictionaries[len(dictionaries) // 2] if dictionaries else None)
