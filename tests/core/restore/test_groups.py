import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from skimage import data
from skimage.restoration import denoise_nl_means, inpaint_biharmonic

from patchcore import denoise, inpaint, measure, recover
from patchcore.numerics.linalg import ridge_inverse
from patchcore.patches.grid import extract
from patchcore.progress import silent
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.methods.groups.annealing.fourier import removed_by_shrinkage
from patchcore.restore.methods.groups.estimator import estimate_image, estimate_patches
from patchcore.restore.methods.groups.matching import BRIGHTNESS_IGNORED, find_groups
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.quality import psnr
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import linear_estimate

GRAY = data.camera()[100:196, 200:296].astype(float)
COLOUR = data.astronaut()[60:124, 170:234].astype(float)


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("size", [1, 3, 12, 13, 49])
def test_ridge_inverse_is_numpys(size):
    factors = random(5, size, size // 2 + 1)
    grams = factors @ factors.mT
    np.testing.assert_allclose(ridge_inverse(grams.copy(), 2), np.linalg.inv(grams + 2 * np.eye(size)), atol=1e-5)


def test_with_a_pilot_the_estimate_is_the_gaussian_posterior_mean():
    patches, pilot = random(2, 3, 30, 9)
    estimates = estimate_patches(patches.copy(), pilot.copy(), 3, 0.7, Shrinkage(1, 0, mean_noise=0))
    for group, clean, estimate in zip(patches, pilot, estimates, strict=True):
        covariance, mean = np.cov(clean.T, bias=True), group.mean(axis=0)
        expected = mean + (covariance @ np.linalg.solve(covariance + 0.49 * np.eye(9), (group - mean).T)).T
        np.testing.assert_allclose(estimate, expected, atol=1e-4)


@pytest.mark.parametrize("members", [10, 40])
def test_without_a_pilot_steep_gains_truncate_the_svd(members):
    group = 0.1 * random(members, 25) + 3 * random(members, 2) @ random(2, 25)
    left, strengths, right = np.linalg.svd(group - group.mean(axis=0))
    expected = group.mean(axis=0) + left[:, :2] * strengths[:2] @ right[:2]
    estimate = estimate_patches(group[None].copy(), None, 5, 0.1, Shrinkage(3, 4, mean_noise=0))
    np.testing.assert_allclose(estimate[0], expected, atol=0.01)


def test_groups_are_the_nearest_patches_by_brute_force():
    guide = random(20, 23)
    (groups,) = find_groups(guide, Grouping(4, 6, 8, reach=30, nearness=0.1), 1.0, 0, None, silent)
    rows, columns = np.indices((17, 20)).reshape(2, -1)
    patches = extract(guide[..., None], 4, rows, columns)
    patches -= BRIGHTNESS_IGNORED * patches.mean(axis=1, keepdims=True)
    features = np.column_stack([patches, 0.4 * rows, 0.4 * columns])
    seeds = np.isin(rows, [0, 8, 16]) & np.isin(columns, [0, 8, 16, 19])
    nearest = np.argsort(cdist(features[seeds], features))[:, :6]
    assert np.sort(groups.corners[..., 0]).tolist() == np.sort((rows * 23 + columns)[nearest]).tolist()


@pytest.mark.parametrize("turn", range(3))
def test_groups_cover_every_pixel_across_tiles_and_fold_back_to_the_image(turn):
    image = random(83, 131, 2)
    found = find_groups(image[..., 0], Grouping(4, 3, 4, 5, 0.1), 1.0, turn, None, silent)
    assert len(found) > 1
    covered = np.zeros(image.shape[:2], bool)
    for groups in found:
        part = covered[groups.window]
        for row, column in zip(*np.divmod(groups.corners.ravel().astype(int), part.shape[1]), strict=True):
            part[row : row + 4, column : column + 4] = True
        covered[groups.window] = part
    assert covered.all()
    np.testing.assert_allclose(estimate_image(image, None, found, 4, 1e-4, Shrinkage(), silent), image, atol=0.01)


@pytest.mark.parametrize("image", [GRAY, COLOUR], ids=["gray", "colour"])
def test_denoising_beats_non_local_means_and_improves_with_effort(image):
    noisy = add_noise(image, 25)
    peer = denoise_nl_means(noisy, 5, 6, h=17, sigma=25, channel_axis=2 if image.ndim == 3 else None)
    fast, normal, best = (psnr(image, denoise(noisy, effort=e).image, 255) for e in ("fast", "normal", "best"))
    assert psnr(image, peer, 255) + 0.5 < fast < normal < best


@pytest.mark.parametrize(("kind", "share"), [("pixels", 0.3), ("lines", 0.5), ("text", 0.75), ("blocks", 0.85)])
def test_inpainting_beats_biharmonic(kind, share):
    brick = data.brick()[:80, :80].astype(float)
    observed = make_mask(brick.shape, kind, share)
    peer = inpaint_biharmonic(brick, ~observed)
    assert psnr(brick, inpaint(brick, observed).image, 255) > psnr(brick, peer, 255) + 0.5


@pytest.mark.parametrize("period", [5, 7])
def test_regular_texture_is_continued_across_a_wide_hole(period):
    rows, columns = np.indices((96, 96))
    board = 200.0 * ((rows // period + columns // period) % 2)
    holed = board.copy()
    holed[30:62, 33:65] = np.nan
    assert (inpaint(holed).image - board)[np.isnan(holed)].std() < 10


def test_holes_far_apart_are_filled_as_well_as_in_the_whole_image(monkeypatch):
    image, reports = data.camera()[:301, :500].astype(float), []
    holed = image.copy()
    holed[120:132, 20:32] = holed[290:, 488:] = np.nan
    apart = inpaint(holed, progress=reports.append).image
    assert "Filling holes" in {report.stage for report in reports}
    assert {report.preview.shape for report in reports if report.preview is not None} == {(301, 500, 1)}
    monkeypatch.setattr("patchcore.restore.methods.groups.annealing.repairs.WORTHWHILE", 0)
    assert psnr(image, apart, 255) > psnr(image, inpaint(holed).image, 255) - 1


@pytest.mark.parametrize("wanted", [None, random(70, 300) > 3])
def test_fourier_shrinkage_removes_all_detail_or_none_across_tiles(wanted):
    waves = np.cos(np.pi / 2 * np.arange(300, dtype=np.float32))[:, None] * np.ones((70, 1, 2), np.float32)
    inside = np.zeros((70, 300), bool)
    inside[:, :280] = True if wanted is None else wanted[:, :280]
    everything, nothing = (removed_by_shrinkage(5 + waves, level, 16, 0.5, 3, wanted, silent) for level in (1e3, 1e-4))
    np.testing.assert_allclose(everything[inside], waves[inside], atol=1e-3)
    np.testing.assert_allclose(nothing, 0, atol=1e-3)


def test_a_few_missing_pixels_hardly_change_the_denoising_of_the_rest():
    noisy, observed = add_noise(COLOUR, 25), make_mask(COLOUR.shape, "blocks", 0.95)
    whole, holed = ((denoise(noisy, observed=mask).image - COLOUR)[observed].std() for mask in (None, observed))
    assert holed < 1.04 * whole


def test_blind_denoising_of_an_incomplete_image():
    observed = make_mask(GRAY.shape, "pixels", 0.5)
    result = denoise(add_noise(GRAY, 20), observed=observed)
    assert result.sigma == pytest.approx(20, rel=0.15)
    assert (result.image - GRAY)[observed].std() < 12


@pytest.mark.parametrize("image", [GRAY[:45, :50], COLOUR[:32, :32]], ids=["gray", "colour"])
def test_recovery_beats_the_linear_estimate(image):
    measurements = measure(image, 20)
    linear = linear_estimate(Equations.of(measurements, silent), 0, silent)[: len(image), : image.shape[1]]
    assert psnr(image, recover(measurements).image, 255) > psnr(image, linear, 255) + 1


def test_recovery_agrees_with_the_measurements():
    measurements = measure(COLOUR[:16, :24], 12)
    again = measure(recover(measurements, effort="fast").image, 12)
    np.testing.assert_allclose(again.values, measurements.values, atol=0.01)


def test_threads_do_not_change_the_result(monkeypatch):
    noisy, results = add_noise(data.camera()[100:164, 100:300], 20), []
    for threads in (1, 3):
        monkeypatch.setattr("patchcore.numerics.threads.thread_count", lambda threads=threads: threads)
        results.append(denoise(noisy).image)
    np.testing.assert_array_equal(*results)


def test_tiles_leave_no_seams():
    ramp = np.add.outer(np.arange(200.0), np.arange(200)) / 2
    error = denoise(add_noise(ramp, 20), sigma=20).image - ramp
    for axis in (0, 1):
        steps = np.abs(np.diff(error, axis=axis)).mean(axis=1 - axis)[8:-8]
        assert steps.max() < 1.6 * np.median(steps)


def test_the_papers_images(data_folder):
    house = np.asarray(Image.open(data_folder / "images/house256.png"))
    result = denoise(add_noise(house, 25))
    assert result.sigma == pytest.approx(25, rel=0.02)
    assert psnr(house, result.image, 255) > 32.86  # BM3D, told σ
    urban = np.load(data_folder / "images/urban.npy")
    observed = make_mask(urban.shape, "values", 0.02)
    restored = inpaint(urban, observed).image
    assert psnr(urban, restored, urban.max()) > 35
    np.testing.assert_array_equal(restored[observed], urban[observed])
