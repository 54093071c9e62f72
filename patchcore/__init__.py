"""The mathematics of Patchscope: explore the patches of an image, and restore it with them."""

from patchcore.atlas import Atlas, map_dimensions
from patchcore.errors import InputError
from patchcore.explorer import Exploration, explore, explore_places
from patchcore.find.defects import Defects, find_defects
from patchcore.find.matches import Matches, find_matches
from patchcore.find.regions import Regions, find_regions
from patchcore.models.mixture import fit_mixture
from patchcore.noise.model import NoiseModel
from patchcore.options import Options
from patchcore.patches.specimen import Specimen
from patchcore.progress import Progress
from patchcore.restore.api import denoise, estimate_noise, inpaint, recover
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.learn import atom_map, decompose, learn_dictionary
from patchcore.restore.quality import band_psnr, psnr, relative_error, spectral_angle, ssim
from patchcore.restore.result import Dictionary, Restoration
from patchcore.restore.sensing.measurements import Measurements, measure
from patchcore.sparse.omp import omp

__all__ = [
    "Atlas",
    "Defects",
    "Dictionary",
    "Exploration",
    "InputError",
    "Matches",
    "Measurements",
    "NoiseModel",
    "Options",
    "Progress",
    "Regions",
    "Restoration",
    "Specimen",
    "add_noise",
    "atom_map",
    "band_psnr",
    "decompose",
    "denoise",
    "estimate_noise",
    "explore",
    "explore_places",
    "find_defects",
    "find_matches",
    "find_regions",
    "fit_mixture",
    "inpaint",
    "learn_dictionary",
    "make_mask",
    "map_dimensions",
    "measure",
    "omp",
    "psnr",
    "recover",
    "relative_error",
    "spectral_angle",
    "ssim",
]
