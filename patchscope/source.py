"""An image that is being worked on, and how it is described."""

from dataclasses import dataclass, field
from pathlib import PurePath

from patchcore import Specimen
from patchcore.box import Box
from patchcore.image import Scale
from patchcore.lazy import lazy
from patchscope.files import Picture
from patchscope.files.picture import AXIS_WORDS
from patchscope.recipes import digest_of, white_level
from patchscope.samples import SAMPLES


@dataclass(frozen=True, eq=False)
class Source:
    picture: Picture
    variable: str | None = None
    sample: str | None = None
    """Its name, if it is one of the bundled images."""
    recipe_code: str | None = None
    """If it was made here, the Python that leaves it in `picture`."""
    axes: str | None = None
    """What the user says the file's axes are."""
    stack: "Source | None" = None
    """If it is one plane of a stack, all of that."""
    plane: dict[str, int] = field(default_factory=dict)
    """Which plane, by "t" and "z"."""

    @lazy
    def digest(self) -> str:
        return digest_of(self.picture.pixels, self.picture.observed) + self.picture.axes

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
        return self.picture.sizes.get("C", 1)

    @property
    def stem(self) -> str:
        """The start of a download's name: nothing in it can mean anything to a header or a shell."""
        return "".join(c if c.isalnum() else "_" for c in PurePath(self.picture.name).stem).strip("_")[:80] or "image"

    @lazy
    def summary(self) -> str:
        """Size, bands, type, range, the share missing and the size of a pixel."""
        pixels, observed = self.picture.pixels, self.picture.observed
        values = pixels if observed is None else pixels[observed]
        kind = "RGB" if self.picture.colour else "gray" if self.bands == 1 else f"{self.bands} bands"
        planes = [f"{size} {AXIS_WORDS[axis]}" for axis, size in self.picture.sizes.items() if axis in "TZ"]
        parts = [f"{pixels.shape[1]}×{pixels.shape[0]}", *planes, kind, str(pixels.dtype)]
        parts += [f"{values.min():.5g} to {values.max():.5g}"] if values.size else []
        parts += [] if observed is None else [f"{100 - 100 * observed.mean():.3g}% missing"]
        return ", ".join(parts + ([f"pixels of {size}"] if (size := self.picture.pixel_size) else []))

    @property
    def plane_name(self) -> str:
        """Such as "t = 3, z = 0". Empty if it is no plane of a stack."""
        return ", ".join(f"{axis} = {index}" for axis, index in self.plane.items())


def channels_note(specimen: Specimen, bands: tuple[int, ...] | None) -> str:
    """What the microscope sees of a cube; nothing, for other images."""
    if bands:
        return f"Explored in band{'s' * (len(bands) > 1)} {', '.join(map(str, bands))}."
    if specimen.spectral_share is None:
        return ""
    return f"Explored in its first three spectral principal components ({specimen.spectral_share:.1%} of the variance)."
