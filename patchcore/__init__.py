"""The mathematics of Patchscope: explore the patches of an image, and restore it with them."""

from patchcore.atlas import Atlas, map_dimensions
from patchcore.errors import InputError
from patchcore.explorer import Exploration, explore
from patchcore.models.mixture import fit_mixture
from patchcore.models.normality import assess_normality
from patchcore.models.pca import fit_pca
from patchcore.options import Options
from patchcore.patches.specimen import Specimen
from patchcore.progress import Progress

__all__ = []
