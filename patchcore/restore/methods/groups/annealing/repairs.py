"""A few holes in a large image, each filled from its own surroundings."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import find_objects, label, maximum_filter

from patchcore.progress import Callback, Progress, nth_portion
from patchcore.restore.operators import Mask
from patchcore.restore.problem import Estimate, Problem, Solve

# Holes are found on a grid of cells. Two cells around them hold the widest window and every group's members.
CELL, MARGIN = 32, 2
# Each part has its own overhead, so parts pay only while they cover less than this share of the image.
WORTHWHILE = 0.5


def hole_by_hole(solve: Solve, problem: Problem, progress: Callback) -> Estimate:
    """Solve an image's exact inpainting around each cluster of missing values, or as a whole if they are everywhere."""
    observed = problem.observed
    assert observed is not None
    cells = ~observed
    for axis in (0, 1):
        cells = np.logical_or.reduceat(cells, np.arange(0, cells.shape[axis], CELL), axis)
    clusters = label(maximum_filter(cells.max(axis=2), 2 * MARGIN + 1))[0]
    boxes = find_objects(clusters)
    if sum(clusters[box].size for box in boxes) > WORTHWHILE * clusters.size:
        return solve(problem, progress)
    image = problem.values.copy()
    for index, box in enumerate(boxes):
        part = nth_portion(progress, index, len(boxes), previews=False)
        window = tuple(slice(CELL * span.start, CELL * span.stop) for span in box)
        filled = solve(replace(problem, values=problem.values[window], operator=Mask(observed[window])), part).image
        # A box may cut through another cluster, which has better surroundings in its own.
        own = (clusters[box] == index + 1).repeat(CELL, axis=0).repeat(CELL, axis=1)
        np.copyto(image[window], filled, where=own[: len(filled), : filled.shape[1], None])
        progress(Progress((index + 1) / len(boxes), "Filling holes", image))
    return Estimate(image, 0.0)
