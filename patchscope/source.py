"""An image that is being worked on, and how it is described."""

from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from patchcore import Specimen
from patchcore.box import Box
from patchcore.image import Scale
from patchcore.lazy import lazy
from patchscope.files import Picture
from patchscope.recipes import digest_of, white_level
from patchscope.samples import SAMPLES


@dataclass(frozen=True, eq=False)
class Source:
    picture: Picture
    variable: str | None = None
    sample: str | None = None
    """Its name, if it is one of the bundled images."""
    recipe_code: str | None = None
    """If it is a restoration, the Python that leaves it in `result`."""

    @lazy
    def digest(self) -> str:
        return digest_of(self.picture.pixels, self.picture.observed)

    @lazy
    def peak(self) -> float:
        return white_level(self.picture)

    @lazy
    def scale(self) -> Scale:
        return Scale.of(self.picture.pixels, self.picture.observed)

    @property
    def is_cube(self) -> bool:
        return self.bands > 1 and not self.picture.colour

    @property
    def box(self) -> Box:
        return Box(0, 0, self.picture.pixels.shape[1], self.picture.pixels.shape[0])

    @property
    def home(self) -> tuple[int, int]:
        """The point that is shown until another is chosen."""
        return SAMPLES[self.sample].at if self.sample else (self.box.right // 2, self.box.bottom // 2)

    @property
    def bands(self) -> int:
        return np.atleast_3d(self.picture.pixels).shape[2]

    @property
    def stem(self) -> str:
        """The start of a download's name: nothing in it can mean anything to a header or a shell."""
        return "".join(c if c.isalnum() else "_" for c in PurePath(self.picture.name).stem).strip("_")[:80] or "image"

    @lazy
    def summary(self) -> str:
        """Size, bands, type, range and the share missing."""
        pixels, observed = self.picture.pixels, self.picture.observed
        values = pixels if observed is None else pixels[observed]
        kind = "RGB" if self.picture.colour else "gray" if self.bands == 1 else f"{self.bands} bands"
        missing = "nothing" if observed is None else f"{100 - 100 * observed.mean():.3g}%"
        size = f"{pixels.shape[1]}×{pixels.shape[0]}"
        return f"{size}, {kind}, {pixels.dtype}, {values.min():.5g} to {values.max():.5g}, {missing} missing"


def channels_note(specimen: Specimen, bands: tuple[int, ...] | None) -> str:
    """What the microscope sees of a cube; nothing, for other images."""
    if bands:
        return f"Explored in band{'s' * (len(bands) > 1)} {', '.join(map(str, bands))}."
    if specimen.spectral_share is None:
        return ""
    return f"Explored in its first three spectral principal components ({specimen.spectral_share:.1%} of the variance)."
