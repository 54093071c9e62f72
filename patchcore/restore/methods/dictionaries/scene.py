"""An image as a source of patches to code."""

from dataclasses import dataclass

import numpy as np

from patchcore.patches.grid import extract
from patchcore.sparse.signals import Signals

# Where nothing was measured, the last estimate stands in, and counts as this share of a measured value.
ANCHOR = 0.1
# Large patches, and a cube's ΦᵀΦ, come in smaller samples: at most this many numbers.
SAMPLE_ENTRIES = 2**22


@dataclass(frozen=True, eq=False)
class Scene:
    """A complete image, and how far each part of it can be trusted."""

    image: np.ndarray
    """(H, W, C) float32."""
    size: int
    """The side of a patch."""
    precision: np.ndarray | None = None
    """(H, W, blocks, b, b): each pixel's ΦᵀΦ, where blocks·b = C. None if every value was observed."""
    count: np.ndarray | None = None
    """(H, W, 1): how many values' worth of noise each pixel holds. None goes with no precision."""
    wanted: np.ndarray | None = None
    """By their corners, the patches that are worth coding. None stands for all."""

    @property
    def corners(self) -> tuple[int, int]:
        return self.image.shape[0] - self.size + 1, self.image.shape[1] - self.size + 1

    @property
    def patch_shape(self) -> tuple[int, int, int]:
        return self.size, self.size, self.image.shape[2]

    def patches(self, rows: np.ndarray, columns: np.ndarray) -> tuple[Signals, np.ndarray]:
        """The patches at these corners less each band's mean: as signals, and as (n, d) values."""
        values, bands = extract(self.image, self.size, rows, columns), self.image.shape[2]
        values -= band_means(values, bands)
        if self.precision is None or self.count is None:
            # The means take their share of the noise with them.
            count = np.full(len(values), values.shape[1] - bands)
            return Signals.weighted(values, None, count), values
        flat = extract(self.precision.reshape(*self.image.shape[:2], -1), self.size, rows, columns)
        gram = flat.reshape(-1, self.size**2 * self.precision.shape[2], *self.precision.shape[3:])
        count = extract(self.count, self.size, rows, columns).sum(axis=1)
        return Signals.weighted(values, gram, count), values

    def sample(self, count: int, rng: np.random.Generator) -> Signals:
        """So many different patches at random, or all, or as many as memory allows."""
        height, width = self.corners
        per_pixel = (self.image if self.precision is None else self.precision)[0, 0].size
        count = min(count, SAMPLE_ENTRIES // (self.size**2 * per_pixel))
        places = rng.choice(height * width, min(count, height * width), replace=False, shuffle=False)
        return self.patches(*np.divmod(places, width))[0]


def band_means(patches: np.ndarray, bands: int) -> np.ndarray:
    """(n, d) patches with every value replaced by the mean of its band."""
    pixels = patches.shape[1] // bands
    return np.tile(np.einsum("npb->nb", patches.reshape(-1, pixels, bands)) / pixels, pixels)
