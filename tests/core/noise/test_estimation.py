"""Planted noise is found, and what is not noise is left alone."""

import numpy as np
import pytest
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter
from skimage import data

from patchcore import InputError, NoiseModel, add_noise, estimate_noise, make_mask

RAMP = np.add.outer(np.linspace(20, 120, 256), np.linspace(0, 110, 256))
PHOTO = data.camera()[:256, 128:384].astype(float)
SCENES = pytest.mark.parametrize("scene", [RAMP, PHOTO], ids=["ramp", "photograph"])


def blurred_noise(shape, blur, seed=0):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur, axes=(0, 1))
    return noise / noise.std()


@SCENES
@pytest.mark.parametrize("sigma", [5, 25])
def test_white_noise_gets_the_white_model(scene, sigma):
    noise = estimate_noise(add_noise(scene, sigma))
    assert noise.is_white
    assert noise.sigma == pytest.approx(sigma, rel=0.04)


def test_clipped_white_noise_gets_the_white_model():
    noise = estimate_noise(add_noise(PHOTO, 30).round().clip(0, 255).astype(np.uint8))
    assert noise.is_white
    assert noise.sigma == pytest.approx(30, rel=0.05)


@SCENES
@pytest.mark.parametrize(("gain", "read"), [(0.5, 0), (4, 0), (2, 6)])
def test_shot_and_read_noise_are_recovered(scene, gain, read):
    rng, brightness = np.random.default_rng(1), np.array([[40.0, 100, 160, 210]])
    noise = estimate_noise(gain * rng.poisson(scene / gain) + rng.normal(0, read, scene.shape))
    assert not noise.is_correlated
    np.testing.assert_allclose(noise.level_at(brightness)[..., 0], np.sqrt(gain * brightness + read**2), rtol=0.1)


@pytest.mark.parametrize("blur", [0, 0.7], ids=["white", "correlated"])
def test_a_bent_level_curve_is_recovered(blur):
    def level(brightness):
        return 4 + 5 * np.sin(np.pi * brightness / 255)

    brightness = np.array([[60.0, 100, 130, 160, 190]])
    noise = estimate_noise(RAMP + level(RAMP) * blurred_noise(RAMP.shape, blur))
    np.testing.assert_allclose(noise.level_at(brightness)[..., 0], level(brightness), rtol=0.1)


@SCENES
@pytest.mark.parametrize("blur", [0.6, 1.0])
def test_a_spectrum_is_recovered(scene, blur):
    noise = estimate_noise(scene + 12 * blurred_noise(scene.shape, blur))
    # The oracle is the cosine transform of the blocks of another draw of the same noise.
    blocks = 12 * blurred_noise((512, 512), blur, seed=5).reshape(32, 16, 32, 16)
    powers = np.mean(dctn(blocks, axes=(1, 3), norm="ortho") ** 2, axis=(0, 2))
    frequencies, amplitudes, _ = noise.radial_spectrum()
    radius = np.hypot(*np.indices((16, 16))) / 32
    expected = np.sqrt([powers[np.abs(radius - frequency) < 1 / 64].mean() for frequency in frequencies])
    strong = expected > expected.max() / 4
    np.testing.assert_allclose(noise.sigma * amplitudes[strong, 0], expected[strong], rtol=0.1)
    assert noise.sigma == pytest.approx(12, rel=0.1)


def test_a_sample_of_a_model_has_that_model():
    model = estimate_noise(add_noise(np.dstack(3 * [RAMP]), 8, kind="camera"))
    again = estimate_noise(RAMP[..., None] + model.sample(np.dstack(3 * [RAMP]), np.random.default_rng(0)))
    assert again.is_correlated
    assert again.sigma == pytest.approx(model.sigma, rel=0.1)
    assert model.sigma == pytest.approx(8, rel=0.1)


def test_stabilised_shot_noise_is_anscombes():
    counts = np.random.default_rng(0).poisson(RAMP / 4)
    stabilized = estimate_noise(counts).stabilize(counts)[..., 0]
    assert np.std(stabilized - 2 * np.sqrt(counts + 3 / 8)) < 0.15


def test_levels_of_bands_and_their_correlation_are_recovered():
    rng, colour = np.random.default_rng(0), data.astronaut()[:192, 128:320].astype(float)
    unequal = estimate_noise(colour + rng.normal(size=colour.shape) * [15, 5, 25])
    np.testing.assert_allclose(unequal.band_sigma, [15, 5, 25], rtol=0.1)
    shared = estimate_noise(colour + rng.normal(0, 15, (192, 192, 1)))
    assert shared.sigma == pytest.approx(15, rel=0.1)
    assert np.corrcoef(shared.sample(colour, rng).reshape(-1, 3).T).min() > 0.9


def test_a_cubes_bands_have_their_own_levels_and_one_missing_value_changes_nothing():
    rng, sigmas = np.random.default_rng(0), np.geomspace(2, 40, 60)
    cube = data.astronaut()[60:108, 170:218] @ rng.random((3, 60)) + rng.normal(size=(48, 48, 60)) * sigmas
    found = estimate_noise(cube).band_sigma
    assert np.median(np.abs(found / sigmas - 1)) < 0.04
    cube[3, 3, 3] = np.nan
    np.testing.assert_allclose(estimate_noise(cube).band_sigma, found, rtol=0.03)


@pytest.mark.parametrize("kind", ["shot", "camera"])
@pytest.mark.parametrize("share", [0.95, 0.6])
def test_missing_pixels_do_not_hide_the_kind_of_noise(kind, share):
    noise = estimate_noise(add_noise(RAMP, 10, kind=kind), make_mask(RAMP.shape, "pixels", share))
    assert noise.is_correlated if kind == "camera" else noise.depends_on_brightness
    assert noise.sigma == pytest.approx(10, rel=0.25)


@pytest.mark.parametrize("value", [2**32 - 1, -3.4e38, -9999, 0])
def test_rows_of_a_no_data_value_change_nothing(value):
    noisy = add_noise(PHOTO + 100, 10)
    noisy[:3] = value
    assert estimate_noise(noisy).sigma == pytest.approx(10, rel=0.05)


def test_a_data_bar_changes_nothing():
    noisy, bar = add_noise(PHOTO, 5).round(), 255.0 * (data.page()[20:90, 20:276] > 110)
    assert estimate_noise(np.vstack([noisy, bar])).sigma == pytest.approx(5, rel=0.06)


def particles():
    seeds = np.random.default_rng(0).random((192, 192)) < 0.03
    return 60 + 700 * gaussian_filter(seeds * 1.0, 1.0)


def lattice():
    y, x = np.mgrid[:192, :192]
    return 100 + 40 * np.cos(x * 0.9 + y * 0.2) * np.cos(y * 0.8 - x * 0.1)


@pytest.mark.parametrize("texture", [data.grass()[:192, :192], data.gravel()[:192, :192], particles(), lattice()])
def test_fine_texture_under_white_noise_is_not_taken_for_correlated_noise(texture):
    noise = estimate_noise(add_noise(texture, 6))
    assert not noise.is_correlated
    assert 5 < noise.sigma < 9


def test_a_drawing_and_a_constant_have_no_noise():
    for image in (255 * (data.page() > 110), np.full((16, 16), 7)):
        assert estimate_noise(image).is_none
        assert estimate_noise(image).description == "No noise was found."


@pytest.mark.parametrize("rate", [0.05, 0.3, 2])
def test_lone_counts_are_no_impulses(rate):
    noise = estimate_noise(np.random.default_rng(0).poisson(rate, (128, 128)))
    assert not noise.impulses
    assert noise.sigma == pytest.approx(np.sqrt(rate), rel=0.1)


def test_a_model_refuses_an_image_with_other_bands():
    with pytest.raises(InputError, match="that of 2 bands"):
        NoiseModel.white([1, 2]).level_at(RAMP)
