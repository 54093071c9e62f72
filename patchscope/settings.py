"""How each of the explorer's options is named and explained, on the pages, in `--help` and in reports."""

from dataclasses import asdict, dataclass
from typing import Any, get_args

from patchcore.options import (
    MOST_COMPONENTS,
    PATCH_SIZES,
    SCALES,
    Centers,
    Gradient,
    Interpolation,
    MixtureFit,
    Options,
)


@dataclass(frozen=True)
class Setting:
    label: str
    help: str
    choices: tuple[str | int, ...] = ()
    span: tuple[int, int] = (0, 0)
    """The numbers that the pages offer. Python and the command line go further where the core allows."""
    advanced: bool = False


SETTINGS = {
    "neighbors": Setting("Neighbours", "How many of the most similar patches join the seed.", span=(1, 1000)),
    "window": Setting("Window", "The side of the square that is searched, in samples.", span=(10, 400)),
    "patch_size": Setting("Patch size", "The side of a patch, in samples: pixels, at scale 1.", span=PATCH_SIZES),
    "scale": Setting("Scale", "Sample every so many pixels, so that a patch holds a larger motif.", SCALES),
    "centers": Setting(
        "Centres", "Centre patches on edges (Canny), corners (Harris) or all pixels.", get_args(Centers)
    ),
    "n_components": Setting("Gaussians", "How many components the mixture starts with.", span=(2, MOST_COMPONENTS)),
    "normalize_orientation": Setting("Normalise orientation", "Turn each patch so that it brightens downwards."),
    "normalize_mean": Setting("Normalise mean", "Ignore how bright a patch is."),
    "normalize_variance": Setting("Normalise variance", "Ignore a patch's contrast, and its brightness too."),
    "color": Setting("Colour", "Compare all channels, not only their mean.", advanced=True),
    "mirror": Setting("Mirror matching", "Let a patch match with left and right exchanged.", advanced=True),
    "gradient": Setting("Gradient", "The formula behind centres and orientations.", get_args(Gradient), advanced=True),
    "smooth_gradient": Setting("Smooth gradient", "Steady the gradient with the structure tensor.", advanced=True),
    "canny_threshold": Setting(
        "Canny threshold", "The weakest edge, in 255ths of the image's range.", span=(0, 255), advanced=True
    ),
    "interpolation": Setting(
        "Interpolation", "How patches are sampled between pixels.", get_args(Interpolation), advanced=True
    ),
    "mixture_fit": Setting(
        "Mixture fit",
        "Subspace: EM on 8 components, restarted. Paper: as in the paper, where EM keeps its random start.",
        get_args(MixtureFit),
        advanced=True,
    ),
    "seed": Setting("Random seed", "The same seed gives the same result.", span=(0, 9999), advanced=True),
}

DEFAULTS = asdict(Options())


def changed(options: Options) -> dict[str, Any]:
    """The options that differ from their defaults."""
    return {name: value for name, value in asdict(options).items() if value != DEFAULTS[name]}
