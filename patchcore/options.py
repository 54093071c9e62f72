"""The explorer's options. The defaults are those of Section 2 of Lisani and Morel, but for the group's size."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args

from patchcore.errors import InputError, require_choice, require_whole

Centers = Literal["canny", "harris", "all"]
Gradient = Literal["sobel", "scharr", "bilinear"]
Interpolation = Literal["bilinear", "cubic", "nearest"]
MixtureFit = Literal["subspace", "paper"]

PATCH_SIZES = (2, 16)
SCALES = (1, 2, 4, 8)
MOST_COMPONENTS = 10


@dataclass(frozen=True, kw_only=True)
class Extraction:
    """Which patches are cut from the window, and how (Algorithm 1)."""

    window: int = 100
    patch_size: int = 8
    scale: int = 1
    centers: Centers = "canny"
    canny_threshold: float = 20
    gradient: Gradient = "sobel"
    smooth_gradient: bool = False
    interpolation: Interpolation = "bilinear"
    color: bool = True
    normalize_orientation: bool = True
    normalize_mean: bool = False
    normalize_variance: bool = False

    def __post_init__(self) -> None:
        require_whole("window", self.window, 1)
        require_whole("patch_size", self.patch_size, *PATCH_SIZES)
        require_whole("scale", self.scale, 1)
        if self.scale not in SCALES:
            raise InputError(f"scale cannot be {self.scale}. Choose one of: {', '.join(map(str, SCALES))}.")
        require_choice("centers", self.centers, get_args(Centers))
        require_choice("gradient", self.gradient, get_args(Gradient))
        require_choice("interpolation", self.interpolation, get_args(Interpolation))
        for field in fields(self):
            if field.type is bool and getattr(self, field.name) not in (True, False):
                raise InputError(f"{field.name} cannot be {getattr(self, field.name)!r}. Give True or False.")
        if not (isinstance(self.canny_threshold, Real) and self.canny_threshold >= 0):
            raise InputError(f"canny_threshold cannot be {self.canny_threshold!r}. Give 0 or more.")


@dataclass(frozen=True, kw_only=True)
class Options(Extraction):
    """The options of `explore` and `map_dimensions`, which take them as keywords.

    Parameters
    ----------
    window : int, default 100
        The side of the square that is searched, in samples.
    patch_size : int, default 8
        The side of a patch, in samples, from 2 to 16.
    scale : {1, 2, 4, 8}
        The pixels between samples, so that patch and window are that many times as wide. The image is blurred
        against aliasing first. Points stay in the image's pixels.
    centers : {"canny", "harris", "all"}
        Whether patches are centred on edge points, on corners or on all pixels.
    canny_threshold : float, default 20
        The weakest gradient of an edge point, in 255ths of the image's range.
    gradient : {"sobel", "scharr", "bilinear"}
        The gradient from which centres and orientations are found.
    smooth_gradient : bool, default False
        Take the gradient from the structure tensor.
    interpolation : {"bilinear", "cubic", "nearest"}
        How patches are sampled between pixels.
    color : bool, default True
        Compare all channels, not only their mean.
    normalize_orientation : bool, default True
        Turn each patch so that it brightens downwards.
    normalize_mean, normalize_variance : bool, default False
        Ignore a patch's brightness; ignore its contrast as well.
    neighbors : int, default 199
        How many of the most similar patches join the seed.
    mirror : bool, default False
        Let a patch match with left and right exchanged.
    n_components : int, default 2
        The Gaussians that the mixture starts with, from 1 to 10.
    mixture_fit : {"subspace", "paper"}
        See `fit_mixture`.
    seed : int, default 0
        The seed of the random generator.

    References
    ----------
    J.-L. Lisani and J.-M. Morel, "Exploring Patch Similarity in an Image", Image Processing On Line, 2021.

    Examples
    --------
    >>> Options(centers="all").neighbors
    199
    """

    neighbors: int = 199
    mirror: bool = False
    n_components: int = 2
    mixture_fit: MixtureFit = "subspace"
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("neighbors", self.neighbors, 1)
        require_whole("n_components", self.n_components, 1, MOST_COMPONENTS)
        require_choice("mixture_fit", self.mixture_fit, get_args(MixtureFit))
        require_whole("seed", self.seed, 0)

    @classmethod
    def named(cls, options: dict[str, Any]) -> "Options":
        """From a caller's keywords, of which one may be misspelt."""
        for name in options:
            require_choice("An option", name, [field.name for field in fields(cls)])
        return cls(**options)

    @property
    def extraction(self) -> Extraction:
        """The options on which the candidates depend, and no others: a cache's key."""
        return Extraction(**{field.name: getattr(self, field.name) for field in fields(Extraction)})
