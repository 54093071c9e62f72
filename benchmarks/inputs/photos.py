"""Stand-ins for users' photographs, of any size, with real detail at every pixel."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from benchmarks.harness import mirrored


def photo(megapixels: float, variant: int = 0) -> np.ndarray:
    """4:3 RGB: a stained tissue section, mirrored as often as it takes. Variants start elsewhere in it."""
    height = round(np.sqrt(megapixels * 1e6 * 3 / 4))
    tile = np.roll(data.immunohistochemistry(), 41 * variant, axis=(0, 1))
    return mirrored(tile, (height, height * 4 // 3, 3))


def save_photo(path: Path, megapixels: float, variant: int = 0) -> Path:
    Image.fromarray(photo(megapixels, variant)).save(path, quality=92)
    return path
