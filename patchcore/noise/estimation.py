"""The simplest model of an image's noise that fits."""

from dataclasses import replace

import numpy as np

from patchcore.image import COLOUR_BANDS, PATCH, Scale
from patchcore.noise.blocks import SPECTRUM_BLOCK, Sample, sample_of, whole_blocks
from patchcore.noise.clipping import Clipping, quantum
from patchcore.noise.cubes import LEAST_BANDS, cube_noise
from patchcore.noise.curves import KNOTS, Readings, variance_curve
from patchcore.noise.impulses import LEAST_LEVELS
from patchcore.noise.model import NoiseModel
from patchcore.noise.spectrum import LEAST_BLOCKS, FlatBlocks
from patchcore.noise.variogram import cells_of, variogram
from patchcore.noise.white import estimate_sigma
from patchcore.numerics.bands import opponent_basis
from patchcore.stack.likeness import persistence

CURVE_BLOCKS, SPECTRUM_BLOCKS = 4000, 2500
# Below this, hardly any of the flat blocks' spectrum is noise, and the white model is as good.
LEAST_CREDIBILITY = 0.2
# Below this credibility the user is told, if what is left alone is more than this share of the range.
SURE, NOTABLE = 0.7, 4 / 255
# Noise is new in each plane of a stack. If planes share the first of these, flat blocks may be noise; the second, not.
PERSISTENCE = (0.25, 0.5)
# Bands whose levels lie within this factor have one level.
EQUAL_BANDS = 1.15
# The detail of a camera's three bands differs by less than this factor.
COLOUR_GAINS = 3.5
# Bands share their noise if its amplitude in brightness is this many times what independent bands would give.
SHARED = 1.35
# Rounding to whole levels alone gives 0.29 of a step.
ROUNDING_STEPS = 0.35
# Interpolation keeps the spectrum where this share is observed, and the variogram rises so much from 1 to 2 pixels.
LEAST_OBSERVED, CORRELATED_RISE = 0.4, 1.4


def fit_noise(values: np.ndarray, observed: np.ndarray | None, planes: tuple[int, int]) -> NoiseModel:
    """The noise of (H, W, C) values on the working range, which have no impulses."""
    sample, bands = sample_of(values, observed), values.shape[2]
    if bands >= LEAST_BANDS:
        return cube_noise(sample) or NoiseModel.white(np.full(bands, estimate_sigma(values, observed)))
    if bands > 1 and not _is_colour(sample):
        return _band_by_band(values, observed, planes)
    small, large = whole_blocks(sample, PATCH, CURVE_BLOCKS), whole_blocks(sample, SPECTRUM_BLOCK, SPECTRUM_BLOCKS)
    clipping, step = Clipping.of(values, observed), quantum(values, observed)
    large = large[clipping.kept_variance(large).min(axis=1, initial=1) > 0.7]
    flat = FlatBlocks.of(large) if len(large) >= LEAST_BLOCKS else None
    doubtful = False
    if flat is not None and (not flat.has_plateau or flat.has_smoothed_colour):
        relative = _curves(sample, small, clipping, white=False) or NoiseModel.white(np.ones(bands))
        # Stabilising hides skewness, so that is the one before.
        levelled, unit = replace(_stabilized_flat(relative, large), skewness=flat.skewness), max(step, 1 / 255)
        even, most = levelled.evenness(sample), float(np.interp(persistence(values, planes), PERSISTENCE, (1, 0)))
        credibility = min(levelled.credibility(even, unit), most)
        if credibility >= LEAST_CREDIBILITY:
            spectra = levelled.spectra(credibility, even) * levelled.camera_bias(even, unit)
            return replace(_with_spectra(relative, spectra), doubtful=credibility < SURE)
        doubtful = most >= LEAST_CREDIBILITY and _with_spectra(relative, levelled.spectra(1, even)).sigma > NOTABLE
    curves = _curves(sample, small, clipping, white=True)
    if curves is not None and curves.depends_on_brightness and (flat is None or flat.has_plateau):
        return curves
    model = _constant(values, observed, curves, flat)
    if curves is not None and model.is_white and clipping.sigmas.any() and curves.sigma > model.sigma:
        model = NoiseModel.white(np.full(bands, curves.sigma))  # patches that escape clipping are the calmer ones
    rounding = model.sigma < ROUNDING_STEPS * step < ROUNDING_STEPS / LEAST_LEVELS
    return replace(NoiseModel.white(np.zeros(bands)) if rounding else model, doubtful=doubtful)


def _is_colour(sample: Sample) -> bool:
    """Whether there are three bands, alike enough to be a camera's, whose noise is judged in brightness and colour."""
    steps = sum(
        np.sum(np.abs(np.diff(part, axis=1)), axis=(0, 1), where=known[:, 1:] & known[:, :-1]) for part, known in sample
    )
    return np.size(steps) == COLOUR_BANDS and bool(np.max(steps) <= COLOUR_GAINS * np.min(steps))


def _one_band(values: np.ndarray, observed: np.ndarray | None, band: int) -> tuple[np.ndarray, np.ndarray | None]:
    return values[..., [band]], None if observed is None else observed[..., [band]]


def _band_by_band(values: np.ndarray, observed: np.ndarray | None, planes: tuple[int, int]) -> NoiseModel:
    """Bands with independent noise. One detector has one kind of it, so the majority decides the kind."""
    own = []
    for band in range(values.shape[2]):
        part, known = _one_band(values, observed, band)
        scale = Scale.of(part, known)
        own.append(fit_noise(scale.to_unit(part), known, planes).rescaled(scale.span, np.array([scale.low])))
    spectra = [model.spectra for model in own if model.spectra is not None]
    if len(spectra) > len(own) / 2:
        return replace(
            NoiseModel.joined(own), spectra=np.sqrt(np.mean(np.square(spectra), axis=0)).repeat(len(own), axis=0)
        )
    varying = np.mean([model.depends_on_brightness and model.spectra is None for model in own]) >= 0.5
    for band, model in enumerate(own):
        if model.spectra is not None or (model.depends_on_brightness and not varying):
            own[band] = NoiseModel.white(estimate_sigma(*_one_band(values, observed, band)))
    joined = NoiseModel.joined(own)
    if varying or joined.band_sigma.max() > EQUAL_BANDS * joined.band_sigma.min():
        return joined
    return NoiseModel.white(np.full(len(own), estimate_sigma(values, observed)))


def hides_correlation(values: np.ndarray, observed: np.ndarray) -> bool:
    """Whether scattered gaps leave too few whole blocks for a spectrum, though the variogram is not white noise's."""
    sample = sample_of(values, observed)
    if values.shape[2] >= LEAST_BANDS or np.mean([known.mean() for _, known in sample]) < LEAST_OBSERVED:
        return False
    if len(whole_blocks(sample, SPECTRUM_BLOCK, SPECTRUM_BLOCKS)) >= 4 * LEAST_BLOCKS:
        return False
    near, far = variogram(cells_of(sample))[0]
    return bool(far > CORRELATED_RISE * near)


def _curves(sample: Sample, blocks: np.ndarray, clipping: Clipping, white: bool) -> NoiseModel | None:
    """Each band's level against brightness. None if the image is too small to tell."""
    kept, curves, sigmas = clipping.kept_variance(blocks), [], []
    whole = len(blocks) * PATCH**2 > sum(known[..., 0].size for _, known in sample) / 8
    for band in range(blocks.shape[1]):
        if whole or not white:
            usable = kept[:, band] > 0
            readings = Readings.of_blocks(blocks[usable, band], kept[usable, band], white)
        else:
            readings = Readings.of_cells(cells_of([(part[..., [band]], known[..., [band]]) for part, known in sample]))
        if (curve := variance_curve(readings, white, bends=whole)) is None:
            return None
        curves.append(curve)
        sigmas.append(np.sqrt(np.interp(readings.brightness, *curve).mean()))
    brightness, variances = np.reshape(curves, (-1, 2, KNOTS)).transpose(1, 2, 0)
    if white and np.mean(np.ptp(variances, axis=0) > 0) <= 0.5:  # one detector, so texture has bent the few
        variances[:] = np.square(sigmas)
    return NoiseModel(np.array(sigmas), brightness, np.sqrt(variances))


def _stabilized_flat(curves: NoiseModel, blocks: np.ndarray) -> FlatBlocks:
    """The flat blocks once each band's level is the same at every brightness."""
    count, bands = blocks.shape[:2]
    stabilized = curves.stabilizer.forward(np.moveaxis(blocks, 1, 3).reshape(count, -1, bands))
    stabilized *= curves.band_sigma.astype(np.float32)
    return FlatBlocks.of(np.moveaxis(stabilized, 2, 1).reshape(blocks.shape))


def _with_spectra(curves: NoiseModel, amplitudes: np.ndarray) -> NoiseModel:
    """The curves give the level's shape, and the amplitudes its size."""
    sigma = np.sqrt(np.mean(amplitudes**2))
    factor = sigma / curves.sigma
    return NoiseModel(factor * curves.band_sigma, curves.brightness, factor * curves.levels, amplitudes / sigma)


def _constant(
    values: np.ndarray, observed: np.ndarray | None, curves: NoiseModel | None, flat: FlatBlocks | None
) -> NoiseModel:
    """White noise whose level does not depend on brightness."""
    bands = values.shape[2]
    if bands > 1 and flat is not None and flat.has_plateau:
        levels = NoiseModel.white(np.ones(bands) if curves is None else curves.band_sigma)
        excess = flat.plateau / np.sqrt(opponent_basis(bands) ** 2 @ levels.band_sigma**2)
        if excess[0] > SHARED * excess[1:].max():
            return _with_spectra(levels, np.multiply.outer(flat.plateau, np.ones_like(flat.powers[0])))
    if bands > 1 and (curves is None or curves.band_sigma.max() > EQUAL_BANDS * curves.band_sigma.min()):
        own = [estimate_sigma(*_one_band(values, observed, band)) for band in range(bands)]
        if max(own) > (EQUAL_BANDS if curves else 2) * min(own):
            return NoiseModel.white(own)
    sigma = estimate_sigma(values, observed)
    if not sigma and curves is not None and (flat is None or flat.has_plateau):
        return NoiseModel.white(curves.band_sigma)  # noisy objects on a constant ground look like a drawing
    return NoiseModel.white(np.full(bands, sigma))
