"""Edge points (Algorithm 3) and corners (Algorithm 4), as masks."""

from itertools import product

import numpy as np

from patchcore.patches.gradients import ROUNDING, structure_tensor

HARRIS_K = 0.05
HARRIS_SHARE = 0.01
# About the cornerness of a right angle from black to white. Only a hot pixel scores more, and it would
# otherwise lift the threshold above every real corner.
FULL_CORNER = 0.25


def canny_points(field: np.ndarray, threshold: float) -> np.ndarray:
    """Where the gradient's length passes the threshold and peaks along its own direction."""
    length = np.sqrt((field**2).sum(axis=0))
    y, x = np.nonzero(length > threshold + ROUNDING)
    here = length[y, x]
    dx, dy = np.rint(field[:, y, x] / here).astype(np.intp)
    padded = np.pad(length, 1)
    ahead, behind = padded[y + 1 + dy, x + 1 + dx], padded[y + 1 - dy, x + 1 - dx]
    points = np.zeros(length.shape, bool)
    # A perfect step has two equal maxima: strict on both sides would keep neither.
    points[y, x] = (here > ahead + ROUNDING) & (here >= behind - ROUNDING)
    return points


def harris_points(field: np.ndarray, searched: np.ndarray, clicked: np.ndarray | None = None) -> np.ndarray:
    """The local maxima of det − k·trace² that reach 1% of its largest value in the mask `searched`.

    The threshold changes as the window moves. So that a corner stays one when it is `clicked` (x, y), that pixel is
    judged against the weakest quadrant around it: every window that holds the pixel holds one of the four.
    """
    xx, yy, xy = structure_tensor(field, radius=1)
    cornerness = xx * yy - xy**2 - HARRIS_K * (xx + yy) ** 2
    within = np.where(searched, cornerness.clip(0, FULL_CORNER), 0)
    strongest = np.full(cornerness.shape, within.max())
    if clicked is not None:
        x, y = clicked
        halves = ([slice(at + 1), slice(at, None)] for at in (y, x))
        strongest[y, x] = min(within[quadrant].max() for quadrant in product(*halves))
    padded = np.pad(cornerness, 1)
    # As for edges, a tie between neighbours keeps one of them.
    slack = 100 * ROUNDING * np.abs(cornerness)
    after = cornerness > np.maximum(padded[2:, 1:-1], padded[1:-1, 2:]) + slack
    before = cornerness >= np.maximum(padded[:-2, 1:-1], padded[1:-1, :-2]) - slack
    return after & before & (cornerness >= np.maximum(HARRIS_SHARE * strongest, ROUNDING**4))
