"""Coarser scales: an image sampled every few pixels, and the period that calls for one."""

import numpy as np
from scipy import fft, ndimage
from scipy.sparse import csr_array

# A blur of 0.8·√(step² − 1) pixels leaves 4% of a wave at the new Nyquist frequency (Morel and Yu, 2011).
BLUR = 0.8
# The blur is cut off this many samples from its centre, at 5 σ.
BLUR_REACH = 4
# A period is sought among lags of up to a third of the crop, so that three repeats lie in it.
LEAST_REPEATS = 3
# The autocorrelation at a period must be this high, and this far above its lowest value on the way there.
LEAST_PEAK = 0.25
# A random field's autocorrelation has a standard error of about 1.5 correlation lengths over its side. This is six.
CHANCE_PEAK = 9
# The period is the shortest lag that reaches this share of the highest peak. Lower ones lie within a unit cell.
NEAR_HIGHEST = 0.85


def downsample(image: np.ndarray, step: int) -> np.ndarray:
    """An (H, W, C) float image at every `step`-th pixel, blurred against aliasing. Sample i lies at pixel i·step."""
    if step == 1:
        return image
    for _ in range(2):
        rows = _blurring(len(image), step).astype(image.dtype) @ image.reshape(len(image), -1)
        image = rows.reshape(-1, *image.shape[1:]).swapaxes(0, 1)
    return np.ascontiguousarray(image)


def _blurring(length: int, step: int) -> csr_array:
    """The matrix that blurs a line, mirrored at its ends, and keeps every `step`-th value."""
    taps = np.arange(2 * BLUR_REACH * step + 1)
    kernel = np.exp(-((taps - taps.mean()) ** 2) / (2 * BLUR**2 * (step**2 - 1)))
    sources = np.pad(np.arange(length), BLUR_REACH * step, mode="reflect")[np.arange(0, length, step)[:, None] + taps]
    weights = np.tile(kernel / kernel.sum(), len(sources))
    return csr_array((weights, sources.ravel(), len(taps) * np.arange(len(sources) + 1)), (len(sources), length))


def period_of(image: np.ndarray) -> float | None:
    """The shortest shift, in pixels, that maps an (H, W, C) image on the working range onto itself, if any does."""
    intensity = image.clip(0, 1) @ np.ones(image.shape[2], np.float32)
    longest = min(intensity.shape) // LEAST_REPEATS
    if longest < 4 or np.ptp(intensity) == 0:
        return None
    lags, angles = np.arange(0, longest, 0.5), np.linspace(0, np.pi, 180, endpoint=False)[:, None]
    points = [lags * np.sin(angles), lags * np.cos(angles)]
    rays = ndimage.map_coordinates(_autocorrelation(intensity, longest), points, order=1, mode="grid-wrap")
    # Along a straight edge the autocorrelation is high without ever having dipped.
    peaks = np.minimum(rays, rays - np.minimum.accumulate(rays, axis=1)).max(axis=0)
    correlation_length = lags[np.argmax(rays.mean(axis=0) < 0.5)]
    if peaks.max() < max(LEAST_PEAK, CHANCE_PEAK * correlation_length / np.sqrt(intensity.size)):
        return None
    first = int(np.argmax(peaks >= NEAR_HIGHEST * peaks.max()))
    falling = np.flatnonzero(np.diff(peaks[first:]) < 0.002)
    return float(lags[first + falling[0]]) if len(falling) else None


def _autocorrelation(intensity: np.ndarray, longest: int) -> np.ndarray:
    """By lag, with negative lags at the far end. A band-pass filter removes uneven lighting and pixel noise."""
    detail = intensity - ndimage.uniform_filter(intensity, longest | 1)
    shape = [fft.next_fast_len(length + longest, real=True) for length in intensity.shape]
    squared_frequency = fft.fftfreq(shape[0])[:, None] ** 2 + fft.rfftfreq(shape[1]) ** 2
    power = np.abs(fft.rfft2(detail.astype(np.float32), shape)) ** 2
    power *= np.exp(-4 * np.pi**2 * squared_frequency.astype(np.float32))
    sums = fft.irfft2(power, shape)
    down, across = (
        np.maximum(1 - np.abs(fft.fftfreq(padded, 1 / padded)) / length, 0.5)
        for padded, length in zip(shape, intensity.shape, strict=True)
    )
    return sums / (sums[0, 0] * down[:, None] * across)
