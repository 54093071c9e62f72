"""The bundled images, credited in CREDITS.md, and the guided examples on them."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

import patchcore
from patchcore.box import Box
from patchscope.files import Picture, read_image


@dataclass(frozen=True)
class Sample:
    file: str
    at: tuple[int, int]
    """A point worth a first look."""
    credit: str
    noisy: bool = False


@dataclass(frozen=True)
class Example:
    """A point of a sample, with the default options."""

    sample: str
    at: tuple[int, int]
    notice: str


LATTICE = "Simulated lattice"
SAMPLES = {
    "Coffee": Sample("coffee.png", (200, 130), "Rachel Michetti, CC0"),
    "Camera": Sample("camera.png", (205, 120), "Lav Varshney, CC0"),
    "Brick": Sample("brick.png", (330, 330), "CC0 Textures, CC0"),
    "Grass": Sample("grass.png", (150, 350), "linolafett, CC0"),
    "Cat": Sample("chelsea.png", (150, 90), "Stefan van der Walt, CC0"),
    "Indian Pines": Sample("indian_pines.npy", (32, 32), "Baumgardner, Biehl and Landgrebe, CC BY 3.0"),
    "Shot noise": Sample(
        "glands_shot_noise.png", (150, 170), "Simulated photon counts, from a micrograph by the CMMI", noisy=True
    ),
    LATTICE: Sample("simulated_lattice.tif", (116, 194), "Simulated by Patchscope, not measured", noisy=True),
}

EXAMPLES = {
    "Edge": Example(
        "Camera",
        (290, 390),
        "The neighbours line up along the tripod's legs, and a handful of dimensions describe them all. "
        "Sparse does not mean Gaussian: Mixture finds several kinds of edge, and Normality rejects the group.",
    ),
    "Man-made texture": Example(
        "Brick",
        (256, 256),
        "The neighbours repeat along the joints, and need more dimensions than an edge but far fewer than "
        "grass. The wall's regularity shows on Normality, as histograms that are not bell-shaped.",
    ),
    "Natural texture": Example(
        "Grass",
        (256, 256),
        "The neighbours are scattered and only loosely alike, so PCA needs about half of all dimensions. "
        "Yet one Gaussian describes them, and its simulated patches pass for real ones.",
    ),
}

# The guided example of the Find page, mode by mode.
LATTICE_TOUR = {
    "matches": "A simulated crystal of two kinds of atom. One bright atom finds the others, also in the turned grain, "
    "and their average is free of the noise. Click a dim atom, then go on to Regions.",
    "regions": "The two grains have the same atoms, brightness and noise. Only the direction of their rows differs, "
    "and that draws the boundary. Go on to Defects.",
    "defects": "Eight atoms were taken out of this simulation. Each gap is shown beside the atom that the rest of the "
    "image expects there. The grain boundary repeats nowhere, so parts of it are flagged too.",
}


def read_sample(name: str) -> Picture:
    """Read one of the bundled images.

    Parameters
    ----------
    name : {"Coffee", "Camera", "Brick", "Grass", "Cat", "Indian Pines", "Shot noise", "Simulated lattice"}
        The image, as the sidebar names it. CREDITS.md in this folder gives its source and licence.

    Returns
    -------
    Picture

    Examples
    --------
    >>> read_sample("Indian Pines").pixels.shape
    (64, 64, 200)
    """
    picture = read_image(Path(__file__).with_name(SAMPLES[name].file))
    return picture.with_axes("C") if picture.axes_guessed else picture


@lru_cache(maxsize=1)
def sample_dictionary(without: str = "") -> np.ndarray:
    """Learn a general dictionary, by K-SVD, from the middles of the sample photographs in gray.

    Parameters
    ----------
    without : str, optional
        A sample's file, such as "camera.png", to leave out so that it can serve as a fair test.

    Returns
    -------
    ndarray, (256, 64)
        One 8×8 atom in each row.

    References
    ----------
    M. Aharon, M. Elad and A. Bruckstein, "K-SVD: An algorithm for designing overcomplete dictionaries for sparse
    representation", IEEE Transactions on Signal Processing 54(11), 2006.
    """
    middles = []
    for name, sample in SAMPLES.items():
        if sample.file != without and sample.file.endswith(".png") and not sample.noisy:
            gray = np.atleast_3d(read_sample(name).pixels).mean(axis=2)
            middles.append(gray[Box.around((gray.shape[1] // 2, gray.shape[0] // 2), 256, gray.shape).slices])
    return patchcore.learn_dictionary(np.hstack(middles), "ksvd").atoms
