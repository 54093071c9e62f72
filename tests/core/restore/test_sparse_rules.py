"""The rules of the core, and awkward images, for the dictionary methods."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from patchcore.restore.api import denoise, inpaint, recover
from patchcore.restore.dictionaries import overlap
from patchcore.restore.sensing import measure

RNG = np.random.default_rng(0)
EDGES = 60.0 + 120 * (np.add.outer(np.arange(32), 2 * np.arange(40)) // 14 % 2)
NOISY = EDGES + RNG.normal(0, 10, EDGES.shape)

TASKS = {
    "denoise": lambda image, method, **options: denoise(image, method, effort="fast", **options),
    "inpaint": lambda image, method, **options: inpaint(
        image, np.random.default_rng(1).random(image.shape) < 0.6, method, effort="fast", **options
    ),
    "recover": lambda image, method, **options: recover(measure(image), method, effort="fast", **options),
}
every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def sparks():
    image = np.full((24, 24), 1e-3)
    image[[3, 10, 20], [5, 18, 9]] = 1
    return image


AWKWARD = {
    "one patch": NOISY[:8, :8],
    "one patch high": NOISY[:8],
    "half constant": np.hstack([NOISY[:16, :16], np.zeros((16, 16))]),
    "sparks": sparks(),
    "all-zero band": np.dstack([NOISY[:12, :12], np.zeros((12, 12)), NOISY[12:24, :12]]),
    "gray as colour": np.dstack(3 * [NOISY[:12, :12]]),
}


@every_task
@pytest.mark.parametrize("method", ["bpfa", "ksvd"])
@pytest.mark.parametrize("image", AWKWARD.values(), ids=AWKWARD)
def test_awkward_images_give_finite_results_near_their_range(task, method, image):
    result = task(image, method)
    assert result.image.shape == image.shape
    assert np.abs(result.image - image).max() < 1.5 * np.ptp(image)
    assert result.spread is None or np.isfinite(result.spread).all()


@pytest.mark.parametrize("task", ["denoise", "inpaint"])
@pytest.mark.parametrize("method", ["bpfa", "mod"])
def test_a_cube_of_one_patch_with_an_empty_band_is_restored(task, method):
    cube = NOISY[:8, :8, None] * np.linspace(1, 2, 5) + np.random.default_rng(2).normal(0, 5, (8, 8, 5))
    damaged = cube * [1, 1, np.nan, 1, 1]
    assert np.abs(TASKS[task](damaged, method).image - cube).mean() < 0.3 * cube.std()


@pytest.mark.parametrize("method", ["bpfa", "ksvd", "dct"])
def test_noise_free_detail_survives_though_no_short_code_holds_it(method):
    detail = np.random.default_rng(3).uniform(0, 255, (16, 16))
    assert np.abs(denoise(detail, method, 0.1, effort="fast").image - detail).max() < 1


@every_task
def test_units_and_a_large_offset_do_not_matter(task):
    image = NOISY.round()
    plain, shifted = task(image, "dct").image, task(16 * image + 60_000, "dct").image
    assert np.abs((shifted - 60_000) / 16 - plain).mean() < 0.05


@every_task
def test_the_seed_fixes_the_result_on_any_number_of_threads(task, monkeypatch):
    monkeypatch.setattr(overlap, "TILE_PATCHES", 8)
    image, results = NOISY.copy(), []
    image.flags.writeable = False
    for threads, seed in [(1, 0), (2, 0), (1, 1)]:
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            results.append(task(image, "bpfa", seed=seed).image)
    assert np.array_equal(results[0], results[1])
    assert not np.array_equal(results[0], results[2])


@pytest.mark.parametrize("task", ["denoise", "inpaint"])
def test_tiles_leave_no_seams(task, monkeypatch):
    whole = TASKS[task](NOISY, "dct").image
    monkeypatch.setattr(overlap, "TILE_PATCHES", 3)
    assert np.abs(TASKS[task](NOISY, "dct").image - whole).mean() < 0.01


@every_task
def test_progress_rises_and_shows_atoms_and_the_picture(task):
    reports = []
    task(NOISY, "bpfa", progress=reports.append)
    fractions = [report.fraction for report in reports]
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == 1
    assert {report.atoms.shape for report in reports if report.atoms is not None} == {(256, 8, 8, 1)}
    assert {report.preview.shape for report in reports if report.preview is not None} == {(32, 40, 1)}
