"""Edge points (Algorithm 3) and corners (Algorithm 4), as masks."""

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


def harris_points(field: np.ndarray, searched: np.ndarray) -> np.ndarray:
    """The local maxima of det − k·trace² that reach 1% of its largest value in the mask `searched`."""
    xx, yy, xy = structure_tensor(field, radius=1)
    cornerness = xx * yy - xy**2 - HARRIS_K * (xx + yy) ** 2
    strongest = min(cornerness.max(where=searched, initial=0), FULL_CORNER)
    padded = np.pad(cornerness, 1)
    # As for edges, a tie between neighbours keeps one of them.
    slack = 100 * ROUNDING * np.abs(cornerness)
    after = cornerness > np.maximum(padded[2:, 1:-1], padded[1:-1, 2:]) + slack
    before = cornerness >= np.maximum(padded[:-2, 1:-1], padded[1:-1, :-2]) - slack
    return after & before & (cornerness >= max(HARRIS_SHARE * strongest, ROUNDING**4))
