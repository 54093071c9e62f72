"""An image as a source of patches to code."""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.numerics.bands import principal_spectra
from patchcore.numerics.products import product
from patchcore.patches.grid import extract
from patchcore.sparse.signals import Signals

# Where nothing was measured, the last estimate stands in, and counts as this share of a measured value.
ANCHOR = 0.1
# Large patches, and a cube's ΦᵀΦ, come in smaller samples: at most this many numbers.
SAMPLE_ENTRIES = 2**22
# A cube's patches vary along far fewer directions than they have values, and its atoms are learned in so many.
COMPONENTS = 160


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
    tops: np.ndarray | None = None
    """The rows at which samples may start. None stands for all."""
    basis: np.ndarray | None = None
    """(components, d) orthonormal rows, in which samples are given. None stands for their values."""

    @property
    def n_samples(self) -> int:
        """How many patches can be sampled."""
        return (self.corners[0] if self.tops is None else len(self.tops)) * self.corners[1]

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
        per_pixel = (self.image if self.precision is None else self.precision)[0, 0].size
        count = min(count, SAMPLE_ENTRIES // (self.size**2 * per_pixel), self.n_samples)
        rows, columns = np.divmod(rng.choice(self.n_samples, count, replace=False, shuffle=False), self.corners[1])
        signals = self.patches(rows if self.tops is None else self.tops[rows], columns)[0]
        if self.basis is None:
            return signals
        # What the basis leaves out stays in the energy, as error that no atom can remove.
        return replace(signals, backprojection=product(signals.backprojection, self.basis.T))

    def compressed(self, rng: np.random.Generator) -> "Scene":
        """The same scene, whose patches are sampled in their principal components if they are long and complete."""
        if self.precision is not None or np.prod(self.patch_shape) <= COMPONENTS:
            return self
        directions = principal_spectra(self.sample(SAMPLE_ENTRIES, rng).backprojection)[1]
        return replace(self, basis=directions[:COMPONENTS].astype(np.float32))


def band_means(patches: np.ndarray, bands: int) -> np.ndarray:
    """(n, d) patches with every value replaced by the mean of its band."""
    pixels = patches.shape[1] // bands
    return np.tile(np.einsum("npb->nb", patches.reshape(-1, pixels, bands)) / pixels, pixels)
