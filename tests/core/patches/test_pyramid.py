import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from patchcore import explore
from patchcore.patches.pyramid import downsample

Y, X = np.mgrid[:400, :400]


def lattice(period, counts=40):
    def atoms(offset):
        squared = ((X + offset) % period - period / 2) ** 2 + ((Y + offset) % period - period / 2) ** 2
        return np.exp(-squared / (2 * (period / 8) ** 2))

    return np.random.default_rng(0).poisson(counts * (0.2 + atoms(0) + 0.5 * atoms(period / 2)))


@pytest.mark.parametrize("step", [2, 4, 8])
def test_downsampling_is_scipys_blur_then_every_few_pixels(step):
    image, sigma = np.random.default_rng(0).random((45, 70, 2)), 0.8 * np.sqrt(step**2 - 1)
    expected = ndimage.gaussian_filter(image, sigma, mode="mirror", radius=4 * step, axes=(0, 1))[::step, ::step]
    np.testing.assert_allclose(downsample(image, step), expected)


@pytest.mark.parametrize("scale", [2, 4, 8])
def test_stripes_finer_than_the_samples_leave_no_alias(scale):
    stripes = np.cos(2 * np.pi * X / (1.4 * scale))
    e = explore(stripes, (200, 200), scale=scale, centers="all", window=20)
    assert np.ptp(e.group.patches) < 0.02 * np.ptp(stripes[:, ::scale])


def test_a_coarse_scale_explores_the_downsampled_image_in_the_originals_coordinates():
    image = data.camera().astype(float)
    options = {"window": 40, "centers": "all", "neighbors": 30}
    coarse = explore(image, (200, 160), scale=4, **options)
    small = explore(downsample(image[..., None], 4), (50, 40), **options)
    np.testing.assert_array_equal(coarse.group.centers, 4 * small.group.centers)
    np.testing.assert_allclose(coarse.group.patches, small.group.patches, atol=1e-3)
    np.testing.assert_array_equal(coarse.coherence.positions, small.coherence.positions)
    np.testing.assert_array_equal(coarse.coherence.normalized_positions, small.coherence.normalized_positions)
    assert coarse.verdict.n_components == small.verdict.n_components


def test_a_coarse_scale_never_reads_a_hole_and_keeps_clear_of_it():
    observed = np.hypot(X - 200, Y - 200) > 30
    first, second = (
        explore(np.where(observed, lattice(48), junk), (200, 200), observed=observed, scale=4) for junk in (0, 1e6)
    )
    np.testing.assert_array_equal(first.group.patches, second.group.patches)
    assert np.hypot(*(first.group.candidates.centers - 200).T).min() > 30 + 14


@pytest.mark.parametrize(("period", "counts", "scale"), [(6, 40, 1), (14, 40, 2), (30, 2, 4), (48, 40, 8)])
def test_the_suggested_scale_holds_a_unit_cell(period, counts, scale):
    verdict = explore(lattice(period, counts), (200, 200)).verdict
    assert verdict.period == pytest.approx(period, abs=0.5)
    assert verdict.suggested_scale == scale
    assert (f"Try scale {scale}" in verdict.scale_advice) == (scale > 1)


def test_at_the_suggested_scale_the_neighbours_are_the_same_atom():
    e = explore(lattice(48), (216, 216), scale=8, centers="all", normalize_orientation=False, neighbors=30)
    assert (e.group.centers % 48 == 24).all()
    assert not e.verdict.scale_advice


@pytest.mark.parametrize(
    "image",
    [
        *(ndimage.gaussian_filter(np.random.default_rng(1).normal(size=X.shape), blur) for blur in (0, 4, 16)),
        data.grass(),
        X + Y / 3 > 250,
        0 * X,
    ],
)
def test_no_scale_is_suggested_where_nothing_repeats(image):
    assert explore(image, (200, 200), centers="all", window=20).verdict.suggested_scale is None
