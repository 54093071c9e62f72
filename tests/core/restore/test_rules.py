"""What holds for every method, through the public functions."""

import threading

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data
from threadpoolctl import threadpool_limits

from patchcore import InputError, Measurements, denoise, inpaint, learn_dictionary, measure, recover
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.methods.dictionaries import overlap
from patchcore.restore.quality import psnr

# MOD differs from K-SVD only in its update of the atoms, which has tests of its own.
every_method = pytest.mark.parametrize("method", ["groups", "bpfa", "ksvd", "dct"])
every_task = pytest.mark.parametrize("task", ["denoise", "inpaint", "recover"])

GRAY = data.camera()[120:160, 240:280].astype(float)
COLOUR = data.astronaut()[90:114, 190:214].astype(float)
CUBE = COLOUR @ (np.linspace([1, 0, 0], [0, 0, 1], 12) + [0, 0.3, 0] * np.hanning(12)[:, None]).T
NOISY = add_noise(GRAY, 15).round().clip(1, 254)


def restore(task, image, method, **options):
    options = {"method": method, "effort": "fast", **options}
    if task == "denoise":
        return denoise(image, **options)
    if task == "inpaint":
        return inpaint(image, make_mask(image.shape, "pixels", 0.6), **options)
    return recover(measure(image, 24), **options)


def rms(difference):
    return np.sqrt(np.mean(np.square(difference)))


@every_method
@every_task
def test_a_constant_image_restores_to_itself(task, method):
    for image in (np.zeros((8, 8)), np.full((12, 9), 60_000, np.uint16), np.ones((9, 9, 3)) * [1, 2, 3]):
        np.testing.assert_allclose(restore(task, image, method).image, image, atol=1e-6)


@every_method
@every_task
def test_one_patch_thin_strips_and_half_constant_images_are_restored(task, method):
    half_constant = np.hstack([NOISY[:16, :16], np.zeros((16, 16))])
    one_patch = COLOUR[:8, :8] if task == "recover" else CUBE[:8, :8] * ([1, 1, np.nan] * 4)
    for image in (NOISY[:8, :8], NOISY[:8], NOISY[:, :9], half_constant, one_patch):
        result = restore(task, image, method)
        assert result.image.shape == image.shape
        assert np.isfinite(result.image).all()
        # A flat result errs by the image's standard deviation. The 8×8 crop of NOISY is nearly all noise.
        assert rms(np.nan_to_num(result.image - image)) < max(18, min(25, 0.7 * np.nanstd(image)))
        assert np.nanmean(result.image - image) == pytest.approx(0, abs=4)
        assert result.spread is None or np.isfinite(result.spread).all()


@every_method
@pytest.mark.parametrize("task", ["denoise", "inpaint"])
def test_an_image_smaller_than_a_patch_is_refused(task, method):
    with pytest.raises(InputError, match="at least 8 pixels"):
        restore(task, NOISY[:7], method)


@pytest.mark.parametrize("method", ["bpfa", "mod"])
def test_a_cube_of_one_patch_with_an_empty_band_is_restored(method):
    edges = 60.0 + 120 * (np.add.outer(np.arange(32), 2 * np.arange(40)) // 14 % 2)
    patch = add_noise(edges, 10)[:8, :8, None]
    cube = add_noise(patch * np.linspace(1, 2, 5), 5, seed=2)
    damaged, observed = cube * [1, 1, np.nan, 1, 1], np.random.default_rng(1).random(cube.shape) < 0.6
    for result in (denoise(damaged, method, effort="fast"), inpaint(damaged, observed, method, effort="fast")):
        assert np.abs(result.image - cube).mean() < 0.3 * cube.std()


AWKWARD = {
    "all-zero band": np.dstack([NOISY[:12, :12], np.zeros((12, 12)), NOISY[12:24, :12]]),
    "gray as colour": np.dstack(3 * [NOISY[:12, :12]]),
}


@every_method
@every_task
@pytest.mark.parametrize("image", AWKWARD.values(), ids=AWKWARD)
def test_degenerate_bands_stay_so_and_the_others_are_restored(task, method, image):
    result = restore(task, image, method)
    assert result.image.shape == image.shape
    flat_error = rms(image - image.mean(axis=(0, 1)))
    assert rms(result.image - image) < {"denoise": 0.88, "inpaint": 0.99, "recover": 0.85}[task] * flat_error
    if task != "recover":  # which measures each band with projections of its own
        ranks = [np.linalg.matrix_rank(pixels.reshape(-1, 3), tol=0.01) for pixels in (image, result.image)]
        assert ranks[0] == ranks[1]
    assert result.spread is None or np.isfinite(result.spread).all()


@every_method
@every_task
def test_units_and_offset_do_not_matter(task, method):
    first = restore(task, NOISY.astype(np.uint8), method)
    for gain, offset, dtype in ((16, 0, np.uint16), (1 / 255, 0, np.float64), (1, 60_000, np.uint16)):
        other = restore(task, (NOISY * gain + offset).astype(dtype), method)
        assert rms((other.image - offset) / gain - first.image) < 0.5
        assert other.sigma / gain == pytest.approx(first.sigma, rel=0.01)


@every_task
def test_a_fixed_dictionary_hardly_notices_units_and_a_large_offset(task):
    plain, shifted = restore(task, NOISY, "dct").image, restore(task, 16 * NOISY + 60_000, "dct").image
    assert np.abs((shifted - 60_000) / 16 - plain).mean() < 0.05


@every_task
def test_bands_far_apart_are_restored_as_well_as_bands_together(task):
    image, offsets = add_noise(COLOUR, 15) if task == "denoise" else COLOUR, [0, 3000, 20_000]
    apart, together = restore(task, image + offsets, None).image - offsets, restore(task, image, None).image
    assert rms(apart - COLOUR) < 1.1 * rms(together - COLOUR)


@every_method
@every_task
def test_a_constant_band_stays_and_the_others_are_restored(task, method):
    image = np.dstack([COLOUR[:16, :16], np.full((16, 16), 255)])
    result = restore(task, image, method)
    np.testing.assert_allclose(result.image[..., 3], 255)
    assert rms(result.image - image) < {"denoise": 1, "inpaint": 12, "recover": 16}[task]
    assert result.dictionary is None or result.dictionary.patch_shape[2] == 4


def test_a_colour_dictionary_serves_an_image_with_a_constant_band():
    image = COLOUR[:16, :16] * [1, 0, 1]
    atoms = learn_dictionary(COLOUR, "dct").atoms
    assert rms(restore("recover", image, "dct", dictionary=atoms).image - image) < 15


def test_gaps_in_a_bright_star_are_filled_but_a_hot_pixel_does_not_spread():
    sky = np.zeros((128, 128))
    sky[40, 40] = 20_000
    sky = add_noise(gaussian_filter(sky, 0.7), 3)
    sky[90, 90] = 5000
    observed = np.ones(sky.shape, bool)
    observed[[40, 90], [41, 91]] = False
    filled = inpaint(sky, observed, sigma=0, effort="fast").image
    assert filled[40, 41] == pytest.approx(sky[40, 41], rel=0.3)
    assert abs(filled[90, 91]) < 100


@every_method
@pytest.mark.parametrize("task", ["denoise", "inpaint"])
def test_far_too_much_sigma_only_blurs(task, method):
    image = GRAY[:16, :16]
    restored = restore(task, image, method, sigma=1e300).image
    assert restored.mean() == pytest.approx(image.mean(), abs=3)
    assert restored.std() < 0.8 * image.std()
    assert np.corrcoef(restored.ravel(), image.ravel())[0, 1] > 0.7


@every_method
def test_a_hot_pixel_stays_and_spoils_nothing(method):
    hot = NOISY.copy()
    hot[20, 20] = 65_535
    plain, result = restore("denoise", NOISY, method), restore("denoise", hot, method)
    elsewhere = hot < 256
    assert result.sigma == pytest.approx(plain.sigma, rel=0.1)
    assert rms((result.image - GRAY)[elsewhere]) < 1.2 * rms(plain.image - GRAY)
    assert result.image[20, 20] > 64_000


@every_method
@every_task
def test_sparks_on_a_dim_background_stay_in_place_and_scale_with_the_input(task, method):
    sky = np.full((24, 24), 1e-3)
    sky[[3, 10, 20], [5, 18, 9]] = 1
    restored = restore(task, sky, method).image
    assert sky.flat[restored.argmax()] == 1
    assert 0.1 < restored.max() < 1.1
    assert rms(restored - sky) < 0.95 * sky.std()
    assert np.median(np.abs(restored - sky)) < 0.02
    np.testing.assert_allclose(restore(task, 1024 * sky, method).image / 1024, restored, atol=1e-6)


@every_method
def test_empty_and_zero_bands(method):
    cube, observed = CUBE.copy(), make_mask(CUBE.shape, "values", 0.5)
    cube[..., 2], observed[..., 7] = 0, False
    restored = inpaint(cube, observed, method, effort="fast").image
    assert not restored[..., 2].any()
    assert rms(restored[..., 7] - cube[..., [6, 8]].mean(axis=2)) < 2
    assert rms(restored - cube) < 3
    assert not denoise(add_noise(CUBE, 10) * cube.any(axis=(0, 1)), method, effort="fast").image[..., 2].any()


@every_method
def test_missing_values_are_never_read_and_observed_ones_come_back_exactly(method):
    for image in (GRAY / 3, COLOUR / 3, CUBE):
        observed = make_mask(image.shape, "values", 0.5)
        from_nan = inpaint(np.where(observed, image, np.nan), method=method, effort="fast").image
        from_junk = inpaint(np.where(observed, image, 1e300), 255 * observed, method, effort="fast").image
        np.testing.assert_array_equal(from_nan, from_junk)
        np.testing.assert_array_equal(from_nan[observed], image[observed])
        assert rms(from_nan - image) < 0.25 * image.std()


@every_method
def test_denoising_fills_missing_pixels(method):
    holed = np.where(make_mask(GRAY.shape, "pixels", 0.95), NOISY, np.nan)
    assert rms(denoise(holed, method, 15, effort="fast").image - GRAY) < 11


@every_method
def test_gray_saved_as_rgb_is_restored_as_gray(method):
    restored = restore("denoise", np.dstack([NOISY] * 3), method).image
    for band in range(3):
        assert rms(restored[..., band] - restore("denoise", NOISY, method).image) < 0.5


@every_method
def test_a_hole_larger_than_a_patch_is_filled_from_its_rim(method):
    ramp = 100 + np.add.outer(np.arange(48.0), 2 * np.arange(48))
    observed = np.ones(ramp.shape, bool)
    observed[10:38, 10:38] = False
    assert np.abs(inpaint(ramp * observed, observed, method, effort="fast").image - ramp).max() < 10


@every_method
def test_a_clean_image_is_left_nearly_as_it_is(method):
    assert psnr(GRAY, restore("denoise", GRAY, method).image, 255) > 40
    np.testing.assert_array_equal(restore("denoise", GRAY, method, sigma=0).image, GRAY)
    np.testing.assert_array_equal(inpaint(GRAY, method=method).image, GRAY)


@every_method
def test_detail_survives_though_no_short_code_holds_it(method):
    detail = np.random.default_rng(3).uniform(0, 255, (16, 16))
    assert np.abs(denoise(detail, method, 0.1, effort="fast").image - detail).max() < 1


@every_method
def test_clipped_noise_does_not_lift_the_blacks(method):
    truth = np.repeat([[0.0, 128]], 48, axis=0).repeat(24, axis=1)
    clipped = add_noise(truth, 25).round().clip(0, 255).astype(np.uint8)
    assert clipped[:, :20].mean() > 8
    assert 0 <= restore("denoise", clipped, method).image[:, :20].mean() < 4


@every_method
@every_task
def test_progress_rises_to_one_on_the_callers_thread_and_cancels(task, method):
    reports = []
    restore(task, NOISY, method, progress=lambda report: reports.append((report, threading.get_ident())))
    fractions = [report.fraction for report, _ in reports]
    assert fractions[-1] == 1
    assert np.diff([0, *fractions]).min() > -1e-9
    assert {thread for _, thread in reports} == {threading.get_ident()}
    assert {report.preview.shape for report, _ in reports if report.preview is not None} == {(40, 40, 1)}
    atoms = {report.atoms.shape for report, _ in reports if report.atoms is not None}
    assert atoms == (set() if method == "groups" else {(256, 8, 8, 1)})

    def cancel(report):
        if 0.1 < report.fraction < 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        restore(task, NOISY, method, progress=cancel)


@every_method
@every_task
def test_inputs_are_not_written_to_and_results_repeat(task, method):
    image = add_noise(COLOUR[:16, :16], 10).astype(np.float32)
    image.flags.writeable = False
    np.testing.assert_array_equal(restore(task, image, method).image, restore(task, image, method).image)


@every_task
def test_the_seed_fixes_the_samplers_result_on_any_number_of_threads(task, monkeypatch):
    monkeypatch.setattr(overlap, "TILE_PATCHES", 8)
    results = []
    for threads, seed in [(1, 0), (2, 0), (1, 1)]:
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            results.append(restore(task, NOISY, "bpfa", seed=seed).image)
    assert np.array_equal(results[0], results[1])
    assert not np.array_equal(results[0], results[2])


@pytest.mark.parametrize("task", ["denoise", "inpaint"])
def test_tiles_of_coded_patches_leave_no_seams(task, monkeypatch):
    whole = restore(task, NOISY, "dct").image
    monkeypatch.setattr(overlap, "TILE_PATCHES", 3)
    assert np.abs(restore(task, NOISY, "dct").image - whole).mean() < 0.01


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: inpaint(GRAY, np.zeros(GRAY.shape)), "No pixel is observed"),
        (lambda: inpaint(GRAY * np.nan), "No pixel is observed"),
        (lambda: inpaint(GRAY, np.ones((5, 5))), "mask has shape"),
        (lambda: denoise(GRAY, "bm3d"), "Choose one of"),
        (lambda: denoise(GRAY, effort="most"), "Choose one of"),
        (lambda: denoise(GRAY, sigma=-1), "sigma cannot be"),
        (lambda: denoise(GRAY, sigma=np.nan), "sigma cannot be"),
        (lambda: denoise(GRAY, seed=-1), "seed cannot be"),
        (lambda: recover(GRAY), "not measurements"),
        (lambda: Measurements(np.full((1, 1, 1, 9), np.nan), (8, 8), 0), "NaN or infinity"),
        (lambda: Measurements(np.ones((1, 1, 1, 9)), (8, 16), 0), r"\(1, 2, 1, per_block\)"),
        (lambda: make_mask(GRAY, "pixels", 0.5), "not the shape"),
        (lambda: make_mask((8.5, 8), "pixels", 0.5), "not the shape"),
        (lambda: psnr(GRAY, GRAY, None), "peak cannot be"),
        (lambda: psnr([], [], 255), "no images"),
        (lambda: recover(measure(GRAY), dictionary=np.ones((5, 50))), "one square atom"),
        (lambda: recover(measure(GRAY), dictionary=np.zeros((5, 64))), "all zero"),
        (lambda: recover(measure(GRAY), dictionary="haar"), "Choose one of"),
        (lambda: recover(measure(GRAY), "groups", dictionary="dct"), "uses no dictionary"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_default_method_is_groups_unless_a_dictionary_is_given():
    assert {restore(task, NOISY, None).method for task in ("denoise", "inpaint", "recover")} == {"groups"}
    assert restore("recover", GRAY, None, dictionary="dct").method == "bpfa"
