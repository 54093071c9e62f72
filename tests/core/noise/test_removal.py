"""Real kinds of noise are removed with no settings, and what was measured is kept."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter, median_filter
from skimage import data

import patchscope
from patchcore import InputError, add_noise, denoise, estimate_noise, inpaint, psnr

GRAY = data.camera()[60:188, 180:308].astype(float)
COLOUR = data.astronaut()[:128, 100:228].astype(float)
Y, X = np.mgrid[:128, :128]


def rms(difference):
    return np.sqrt(np.mean(np.square(difference)))


def spots():
    seeds = np.zeros((128, 128))
    seeds[*np.random.default_rng(0).integers(8, 120, (2, 20))] = 800
    return gaussian_filter(seeds, 1.5)


@pytest.mark.parametrize("objects", [98.0 * (np.hypot(Y - 64, X - 64) < 20), spots()], ids=["disc", "spots"])
def test_counts_keep_their_ground_their_objects_and_their_total(objects):
    counts = np.random.default_rng(0).poisson(2 + objects)
    restored = denoise(counts).image
    assert restored[objects < 0.01].mean() == pytest.approx(2, rel=0.03)
    assert restored[objects > 10].sum() == pytest.approx(counts[objects > 10].sum(), rel=0.02)
    assert restored.sum() == pytest.approx(counts.sum(), rel=0.001)
    assert rms(restored - 2 - objects) < 0.45 * rms(counts - 2 - objects)


@pytest.mark.parametrize("sigma", [3, 13, 60])
def test_a_dark_image_keeps_its_mean_at_any_sigma(sigma):
    rng = np.random.default_rng(0)
    dark = rng.gamma(rng.poisson(0.5 + spots() / 10), 9).round()  # a photomultiplier: zeros, and a long tail
    assert denoise(dark, sigma=sigma, effort="fast").image.mean() == pytest.approx(dark.mean(), rel=0.01)


@pytest.mark.parametrize("peak", [1, 2])
def test_one_or_two_counts_come_out_better_than_by_the_best_blur(peak):
    truth = data.camera()[::2, ::2] / 255 * peak
    counts = np.random.default_rng(0).poisson(truth).astype(float)
    assert rms(denoise(counts).image - truth) < min(rms(gaussian_filter(counts, s) - truth) for s in (2, 3, 4, 5))


def as_bytes(image):
    return Image.fromarray(image.round().clip(0, 255).astype(np.uint8))


def compressed(image, quality):
    as_bytes(image).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def enlarged(image):
    return np.asarray(as_bytes(image).resize((192, 192), Image.BICUBIC)).astype(float)


NOISY = add_noise(COLOUR, 15)
CORRELATED = {
    "JPEG 75": (compressed(NOISY, 75), COLOUR),
    "JPEG 95": (compressed(NOISY, 95), COLOUR),
    "enlarged": (enlarged(NOISY), enlarged(COLOUR)),
    "gray noise": (COLOUR + add_noise(0 * GRAY, 15)[..., None], COLOUR),
    "camera": (add_noise(COLOUR, 12, kind="camera"), COLOUR),
}


@pytest.mark.parametrize(("noisy", "truth"), CORRELATED.values(), ids=CORRELATED)
def test_correlated_noise_is_removed(noisy, truth):
    assert rms(denoise(noisy).image - truth) < 0.68 * rms(noisy - truth)


@pytest.mark.parametrize("method", ["bpfa", "dct"])
@pytest.mark.parametrize("kind", ["shot", "camera"])
def test_dictionaries_use_the_model_too(method, kind):
    noisy = add_noise(GRAY, 15, kind=kind)
    result = denoise(noisy, method, effort="fast")
    assert not result.noise.is_white
    assert rms(result.image - GRAY) < 0.72 * 15
    np.testing.assert_allclose(np.linalg.norm(result.dictionary.atoms, axis=1), 1, rtol=1e-4)


def test_an_incomplete_image_is_denoised_with_the_model():
    noisy, observed = add_noise(GRAY, 15, kind="camera"), np.random.default_rng(0).random(GRAY.shape) < 0.9
    assert rms(denoise(np.where(observed, noisy, np.nan), effort="fast").image - GRAY) < 0.8 * 15


@pytest.mark.parametrize("related", [True, False])
def test_each_of_unequal_channels_is_as_good_as_alone(related):
    others = [data.coins()[:96, :96], data.brick()[:96, :96], data.text()[:96, :96]]
    truth = np.dstack([COLOUR[:96, :96], COLOUR[:96, :96].mean(axis=2)] if related else [GRAY[:96, :96], *others])
    gains = np.array([40, 1, 10, 2])
    noisy = add_noise(truth, 15) * gains
    together = denoise(noisy).image / gains
    for band, gain in enumerate(gains):
        alone = denoise(noisy[..., band]).image / gain
        assert rms(together[..., band] - truth[..., band]) < 1.03 * rms(alone - truth[..., band])


@pytest.mark.parametrize("bands", [2, 3, 4])
def test_with_correlated_noise_a_bright_channel_does_not_leak_into_a_dim_one(bands):
    truth = np.dstack([GRAY, data.coins()[:128, :128], data.moon()[:128, :128], GRAY.T])[..., :bands]
    gains, noise = np.array([40, 1, 10, 2])[:bands], gaussian_filter(add_noise(0 * truth, 1), 0.7, axes=(0, 1))
    result = denoise((truth + 12 * noise / noise.std()) * gains, effort="fast")
    assert result.noise.is_correlated
    assert np.all((result.image / gains - truth).std(axis=(0, 1)) < 10)


@pytest.mark.parametrize("step", [20, 27, 45])
def test_the_texture_of_a_few_bands_is_not_correlated_noise(data_folder, step):
    cube = np.load(data_folder / "images/urban.npy")[..., ::step].astype(float)
    sigma = np.ptp(cube) / 40
    assert rms(denoise(add_noise(cube, sigma), effort="fast").image - cube) < 0.7 * sigma


def test_a_no_data_value_near_the_range_stays():
    noisy = add_noise(500 + 10 * GRAY, 100).round()
    noisy[:3] = -999
    np.testing.assert_allclose(denoise(noisy, effort="fast").image[:3], -999, atol=1e-3)


def test_a_narrow_line_in_one_pixel_of_a_cube_survives():
    cube = COLOUR[:32, :32] @ np.random.default_rng(0).random((3, 40))
    noisy = add_noise(cube, 9)
    noisy[10, 10, 20] += 180
    error = denoise(noisy).image - cube
    assert error[10, 10, 20] > 150
    assert np.median(np.abs(error)) < 2


@pytest.mark.parametrize(("value", "dtype"), [(2**32 - 1, np.uint32), (-3.4e38, np.float32)])
@pytest.mark.parametrize("sigma", [None, 10])
def test_undeclared_no_data_stays_and_the_rest_is_denoised(value, dtype, sigma):
    noisy = add_noise(GRAY + 100, 10).astype(dtype)
    noisy[:3] = value
    restored = denoise(noisy, sigma=sigma, effort="fast").image
    np.testing.assert_array_equal(restored[:3], noisy[:3])
    assert rms(restored[3:] - 100 - GRAY[3:]) < 6


@pytest.mark.parametrize(("density", "values"), [(0.004, [0, 255]), (0.2, [0, 255]), (0.05, [255]), (0.05, range(256))])
def test_impulses_go_and_a_bead_stays(density, values):
    rng, truth = np.random.default_rng(0), GRAY.clip(5, 250)
    truth[100:103, 20:23] = 255
    noisy = np.where(rng.random(truth.shape) < density, rng.choice(values, truth.shape), truth)
    noisy[100:103, 20:23] = 255
    result = denoise(noisy, effort="fast")
    assert result.noise.impulses == pytest.approx(density, rel=0.4)
    assert rms(result.image - truth) < rms(median_filter(noisy, 3) - truth)
    assert result.image[101, 21] > 245


@pytest.mark.parametrize("name", ["grass", "gravel", "brick", "coins"])
def test_a_clean_photograph_is_not_harmed(name):
    clean = getattr(data, name)()[:192, :192]
    assert psnr(clean, denoise(clean, effort="fast").image, 255) > 35


def test_inpainting_changes_only_the_holes_unless_it_is_given_sigma():
    points = 255.0 * (np.random.default_rng(0).random((64, 64)) < 0.05)
    observed = np.ones((64, 64), bool)
    observed[20:26, 20:26] = False
    for image in (add_noise(GRAY[:64, :64], 8), data.grass()[:64, :64], points):
        result = inpaint(image, observed, effort="fast")
        np.testing.assert_array_equal(result.image[observed], image[observed])
        assert result.removed == 0
    assert inpaint(add_noise(GRAY[:64, :64], 8), observed, sigma=8, effort="fast").removed > 6


def test_strength_a_given_model_and_levels_for_each_band():
    noisy = add_noise(GRAY, 12, kind="shot")
    removed = [denoise(noisy, strength=strength, effort="fast").removed for strength in (0, 0.5, 1, 2)]
    assert removed[0] == 0
    assert np.all(np.diff(removed) > 0.5)
    crop = denoise(noisy[:24, :24], noise=estimate_noise(noisy))
    assert crop.noise.depends_on_brightness
    assert crop.removed == pytest.approx(rms(crop.image - noisy[:24, :24]))
    assert rms(crop.image - GRAY[:24, :24]) < 6
    unequal = COLOUR[:48, :48] + add_noise(0 * COLOUR[:48, :48], 1) * [20, 0, 5]
    errors = (denoise(unequal, sigma=[20, 0, 5]).image - COLOUR[:48, :48]).std(axis=(0, 1))
    alone = (denoise(unequal[..., 0], sigma=20).image - COLOUR[:48, :48, 0]).std()
    assert np.all(errors < [alone, 0.001, 3.5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": [1, 2]}, "one a band"),
        ({"sigma": [1, -2, 1]}, "sigma cannot be"),
        ({"noise": 5}, "no model"),
        ({"noise": estimate_noise(GRAY[:16, :16])}, "same bands"),
        ({"noise": estimate_noise(COLOUR[:16, :16]), "sigma": 3}, "one of them"),
        ({"strength": -1}, "strength cannot be"),
    ],
)
def test_bad_descriptions_of_noise_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        denoise(COLOUR, **options)


@pytest.mark.parametrize(
    ("name", "gain"),
    [
        ("cc/d800_iso6400_1", 4.5),
        ("sidd/val531", 12),
        ("fluorescence/TwoPhoton_MICE", 7),
        ("fluorescence/WideField_BPAE_G", 7),
    ],
)
def test_real_noise(data_folder, name, gain):
    noisy, truth = (patchscope.read_image(data_folder / f"real/{name}_{part}.png").pixels for part in ("real", "mean"))
    noisy, truth = noisy[:256, :256], truth[:256, :256]
    restored = denoise(noisy).image
    assert psnr(truth, restored, 255) > psnr(truth, noisy, 255) + gain
    assert restored.mean() == pytest.approx(noisy.mean(), rel=0.01)


def test_a_real_data_bar_and_real_particles_are_not_noise(data_folder):
    pixels = patchscope.read_image(data_folder / "files/instruments/test_tiff_Zeiss_SEM_512pix.tif").pixels
    assert estimate_noise(pixels).sigma == pytest.approx(5.2, rel=0.08)
