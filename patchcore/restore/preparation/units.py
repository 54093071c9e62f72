"""Between an image in its own units, and its varying bands on the working range."""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.image import Scale
from patchcore.progress import Callback, Progress
from patchcore.restore.preparation.bands import Bands
from patchcore.restore.result import Dictionary
from patchcore.sparse.pursuit import unit_atoms

# If the range of all bands is this many times that of the widest, it comes from their offsets, not their contrast.
APART = 3.0


@dataclass(frozen=True, eq=False)
class Units:
    bands: Bands
    scale: Scale
    shifts: np.ndarray
    """(kept,): what is taken off each band before the scale applies. Zero unless the bands lie far apart."""

    @classmethod
    def of(cls, pixels: np.ndarray, observed: np.ndarray | None) -> "Units":
        """The units that suit an (H, W, C) image."""
        bands = Bands.of(pixels, observed)
        shifts = np.zeros(len(bands.kept))
        if not len(bands.kept):
            return cls(bands, Scale(0.0, 1.0), shifts)
        joint = Scale.of(bands.select(pixels), None if observed is None else bands.select(observed))
        if len(bands.kept) == 1:
            return cls(bands, joint, shifts)
        own = []
        for band in bands.kept:
            own.append(Scale.of(pixels[..., band], None if observed is None else observed[..., band]))
            if APART * own[-1].span > joint.span:
                return cls(bands, joint, shifts)
        return cls(bands, Scale(0.0, max(scale.span for scale in own)), np.array([scale.low for scale in own]))

    @property
    def is_constant(self) -> bool:
        """Whether every band is constant, so that there is nothing to restore."""
        return not len(self.bands.kept)

    def to_unit(self, pixels: np.ndarray) -> np.ndarray:
        kept = self.bands.select(pixels)
        return self.scale.to_unit(kept - self.shifts if self.shifts.any() else kept)

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        """The varying bands as the whole image, in float64."""
        image = self.bands.expand(self.scale.from_unit(unit))
        image += self.bands.offset + self.shifts @ self.bands.mixing
        return image

    def deviation(self, unit: np.ndarray) -> np.ndarray:
        """A standard deviation in the varying bands as one in the whole image."""
        return np.multiply(self.bands.expand(unit), self.scale.span, dtype=np.float64)

    def dictionary(self, dictionary: Dictionary) -> Dictionary:
        """A dictionary of the varying bands as one of all bands, with its trace in the image's units."""
        atoms = self.bands.expand(dictionary.atoms.reshape(-1, *dictionary.patch_shape))
        rows, trace = unit_atoms(atoms.reshape(len(atoms), -1)), dictionary.sigma_trace * self.scale.span
        return replace(dictionary, atoms=rows, patch_shape=atoms.shape[1:], sigma_trace=trace)

    def listener(self, progress: Callback) -> Callback:
        """The callback for a method, whose previews and atoms lack the bands that it was not given."""

        def relay(report: Progress) -> object:
            preview, atoms = (
                None if part is None else self.bands.expand(part) for part in (report.preview, report.atoms)
            )
            return progress(replace(report, preview=preview, atoms=atoms))

        return relay
