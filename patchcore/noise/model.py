"""A description of an image's noise."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import dctn, idctn

from patchcore.display import shown
from patchcore.errors import InputError
from patchcore.image import COLOUR_BANDS, as_image
from patchcore.lazy import lazy
from patchcore.noise.blocks import SPECTRUM_BLOCK, radii, resampled
from patchcore.noise.stabilizer import Stabilizer
from patchcore.numerics.bands import opponent_basis

COLOUR_CHANNELS = ("Brightness", "Red − blue", "Green − magenta")


@shown("sigma", "description")
@dataclass(frozen=True, eq=False)
class NoiseModel:
    """The noise of an image, in the image's units. `estimate_noise` makes one, and `denoise` takes one.

    Attributes
    ----------
    band_sigma : (C,) ndarray
        The noise's standard deviation in each band, as a root mean square over the image.
    brightness, levels : (knots, C) ndarray
        The standard deviation at each brightness. Its square is linear between the knots.
    spectra : (C, 16, 16) ndarray or None
        The amplitude at each cosine frequency, in brightness and in the differences between bands, with a root
        mean square of 1. None if all values have independent noise.
    impulses : float
        The share of the values that something else has replaced, as in salt-and-pepper noise.
    doubtful : bool
        Whether fine texture could not be told from noise, so that the model holds only what is certain.
    """

    band_sigma: np.ndarray
    brightness: np.ndarray
    levels: np.ndarray
    spectra: np.ndarray | None = None
    impulses: float = 0.0
    doubtful: bool = False

    @classmethod
    def white(cls, band_sigma: ArrayLike) -> "NoiseModel":
        """White Gaussian noise with one standard deviation for each band."""
        sigmas = np.array(band_sigma, float, ndmin=1)
        return cls(sigmas, np.outer([0.0, 1.0], np.ones_like(sigmas)), np.stack([sigmas, sigmas]))

    @classmethod
    def joined(cls, bands: "list[NoiseModel]") -> "NoiseModel":
        """Models of one band each as one model, of white noise that is independent between them."""
        places = np.linspace(0, 1, max(len(band.levels) for band in bands))

        def stacked(columns: list[np.ndarray]) -> np.ndarray:
            return np.column_stack([np.interp(places, np.linspace(0, 1, len(c)), c[:, 0]) for c in columns])

        brightness, levels = stacked([band.brightness for band in bands]), stacked([band.levels for band in bands])
        doubtful = any(band.doubtful for band in bands)
        return cls(np.concatenate([band.band_sigma for band in bands]), brightness, levels, doubtful=doubtful)

    @property
    def sigma(self) -> float:
        """The root mean square over the bands that have noise."""
        peak = self.band_sigma.max(initial=0)
        return float(peak and peak * np.sqrt(np.mean((self.band_sigma[self.band_sigma > 0] / peak) ** 2)))

    @property
    def is_none(self) -> bool:
        return not (self.sigma or self.impulses)

    @property
    def depends_on_brightness(self) -> bool:
        return bool(np.any(self.levels != self.levels[0]))

    @property
    def is_correlated(self) -> bool:
        """Whether neighbouring pixels share their noise."""
        return self.spectra is not None and bool(np.ptp(self.spectra, axis=(1, 2)).any())

    @property
    def couples_bands(self) -> bool:
        """Whether the bands share noise, so that brightness and colour have different spectra."""
        return self.spectra is not None and bool(np.ptp(self.spectra, axis=0).any())

    @property
    def is_white(self) -> bool:
        """Whether this is white Gaussian noise of one level, which a number describes in full."""
        return self.spectra is None and not self.impulses and np.ptp(self.levels) == 0

    @property
    def description(self) -> str:
        """One sentence."""
        doubt = "; finer texture could not be told from noise, and is left alone" * self.doubtful
        impulses = f"impulses in {100 * self.impulses:.2g}% of the values"
        if not self.sigma:
            return f"The image has {impulses}." if self.impulses else f"No noise was found{doubt}."
        levels, bands = np.sqrt(np.mean(self.levels**2, axis=1)), self.band_sigma[self.band_sigma > 0]
        kind = "spatially correlated" if self.is_correlated else "white"
        traits = [f"{kind} noise of σ = {_figure(self.sigma)}"]
        steps = np.diff(levels**2)
        if steps[0] > 0 and np.allclose(steps[1:], steps[-1], atol=0, rtol=1e-3):
            traits.append("grows with brightness as shot noise does")
        elif levels.max() > 1.1 * levels.min():
            traits.append(f"changes with brightness (from {_figure(levels.min())} to {_figure(levels.max())})")
        if bands.max() > 1.25 * bands.min():
            traits.append(f"differs between bands (from {_figure(bands.min())} to {_figure(bands.max())})")
        if self.spectra is not None and np.mean(self.spectra[0] ** 2) > (1 + len(self.spectra)) / 2 > 1:
            traits.append("is mostly shared by the channels")
        text = traits[0] + (f", which {' and '.join(traits[1:])}" if traits[1:] else "")
        return f"The image has {text}{f', and {impulses}' if self.impulses else ''}{doubt}."

    def radial_spectrum(self) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
        """Frequencies in cycles a pixel, each channel's amplitude at them (1 if white), and the channels' names."""
        rings, indices = radii(SPECTRUM_BLOCK).round(), np.arange(1, SPECTRUM_BLOCK + 1)
        spectra = np.ones((1, *rings.shape)) if self.spectra is None else self.spectra
        amplitudes = np.sqrt([np.mean(spectra[:, rings == index] ** 2, axis=1) for index in indices])
        if len(spectra) == COLOUR_BANDS:
            return indices / (2 * SPECTRUM_BLOCK), amplitudes, COLOUR_CHANNELS
        differences = (f"Difference {index}" for index in range(1, len(spectra)))
        return indices / (2 * SPECTRUM_BLOCK), amplitudes, ("Brightness", *differences)

    def level_at(self, image: ArrayLike) -> np.ndarray:
        """The standard deviation at each value of an image, as (H, W, C)."""
        pixels = self._fitting(image)
        variances = [
            np.interp(pixels[..., band].astype(float), *self.variance_curve(band)) for band in range(pixels.shape[2])
        ]
        return np.sqrt(np.dstack(variances))

    def variance_curve(self, band: int) -> tuple[np.ndarray, np.ndarray]:
        """Knots of brightness and variance. One that still rises at the end goes on rising, as shot noise does."""
        brightness, variances = self.brightness[:, band], self.levels[:, band] ** 2
        step, rise = brightness[-1] - brightness[-2], max(variances[-1] - variances[-2], 0)
        return np.append(brightness, brightness[-1] + 1e6 * step), np.append(variances, variances[-1] + 1e6 * rise)

    def sample(self, image: ArrayLike, rng: np.random.Generator) -> np.ndarray:
        """A Gaussian draw of the noise alone that `image` would have, in its shape. Impulses are left out."""
        levels = self.level_at(image)
        noise = rng.standard_normal(levels.shape)
        if self.spectra is not None:
            amplitudes = resampled(self.spectra, *noise.shape[:2])
            coloured = dctn(noise, axes=(0, 1), norm="ortho") * amplitudes / np.sqrt(np.mean(amplitudes**2))
            noise = idctn(coloured, axes=(0, 1), norm="ortho") @ opponent_basis(noise.shape[2])
        return (noise * levels).reshape(np.shape(image))

    def stabilize(self, image: ArrayLike) -> np.ndarray:
        """The image as (H, W, C) float32 whose noise has σ = 1 at every brightness. Noiseless bands stay."""
        pixels = self._fitting(image)
        return self.stabilizer.forward(pixels)

    @lazy
    def stabilizer(self) -> Stabilizer:
        return Stabilizer.of([self.variance_curve(band) for band in range(len(self.band_sigma))])

    def rescaled(self, gain: float, offsets: np.ndarray) -> "NoiseModel":
        """The noise of gain · image + offsets."""
        brightness = gain * self.brightness + offsets
        return replace(self, band_sigma=gain * self.band_sigma, brightness=brightness, levels=gain * self.levels)

    def of_bands(self, bands: np.ndarray) -> "NoiseModel":
        """The noise of some bands, or of copies of one. Of their correlation only that of copies is known."""
        if np.array_equal(bands, np.arange(len(self.band_sigma))):
            return self
        spectra = None
        if self.spectra is not None and self.is_correlated:
            spectra = np.sqrt(np.mean(self.spectra**2, axis=0, keepdims=True)).repeat(len(bands), axis=0)
        if len(bands) > 1 and not np.ptp(bands):
            spectra = np.ones((1, SPECTRUM_BLOCK, SPECTRUM_BLOCK)) if spectra is None else spectra[:1]
            spectra = np.sqrt(len(bands)) * spectra * (np.arange(len(bands)) == 0)[:, None, None]
        brightness, levels = self.brightness[:, bands], self.levels[:, bands]
        return replace(self, band_sigma=self.band_sigma[bands], brightness=brightness, levels=levels, spectra=spectra)

    def require_bands(self, count: int) -> None:
        if count != len(self.band_sigma):
            raise InputError(
                f"The noise is that of {len(self.band_sigma)} bands, and the image has {count}. "
                "Give the noise of an image with the same bands."
            )

    def _fitting(self, image: ArrayLike) -> np.ndarray:
        pixels = as_image(image)[0]
        self.require_bands(pixels.shape[2])
        return pixels


def _figure(value: float) -> str:
    """Two or three significant digits, without an exponent where a reader expects none."""
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}" if value >= 10 else f"{value:.2g}"
