import numpy as np
import pytest
from scipy import ndimage

from patchcore import explore
from patchcore.models.surrogates import _border_trend, surrogate_areas


def field(seed, blur, side=96):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(side, side)), blur, mode="wrap")


def test_surrogates_keep_the_spectrum_of_the_periodic_part():
    area = explore(np.dstack([field(0, 1), field(0, 2)]), (48, 48), window=41).group.candidates.area
    trend, copy = _border_trend(area.pixels), next(surrogate_areas(area, 0))
    before, after = (np.fft.fft2(pixels - trend, axes=(0, 1)) for pixels in (area.pixels, copy.pixels))
    np.testing.assert_allclose(after[..., :1] * after.conj(), before[..., :1] * before.conj(), atol=1e-6)
    assert abs(np.corrcoef(area.pixels.ravel(), copy.pixels.ravel())[0, 1]) < 0.3


def test_gaussian_fields_pass_where_the_textbook_test_rejects_them():
    groups = [explore(field(seed, 3), (48, 48), window=60, neighbors=99, patch_size=6) for seed in range(30)]
    assert sum(e.normality.p_values[:9].min() < 0.05 / 9 for e in groups) >= 15
    assert sum(e.verdict.p_value <= 0.05 for e in groups) <= 4
    assert sum(e.verdict.n_components > 1 for e in groups[:10]) <= 1


def test_a_black_and_white_texture_is_rejected():
    verdict = explore(field(0, 2) > 0, (48, 48), window=60).verdict
    assert verdict.p_value == 0.01
    assert verdict.gaussianity.startswith("Not Gaussian (p ≤ 0.01)")


def test_the_suggested_size_is_that_of_a_planted_cluster():
    rng = np.random.default_rng(0)
    image = rng.normal(0, 1, (80, 100))
    image[:, 30:] += 100
    image[:, 70:] += 100
    options = {"window": 200, "patch_size": 5, "normalize_orientation": False, "canny_threshold": 60}
    on_the_edge = 80 - 4
    assert explore(image, (30, 40), **options).verdict.suggested_neighbors == on_the_edge - 1
    assert explore(image, (30, 40), neighbors=on_the_edge - 1, **options).verdict.coherence.startswith(
        "A closed cluster"
    )
    assert explore(image, (30, 40), neighbors=100, **options).verdict.coherence.startswith("Not coherent")
    assert explore(image, (30, 40), neighbors=100, **options).verdict.n_components > 1


def test_pure_noise_has_no_real_neighbours():
    assert "no clear limit" in explore(field(0, 0), (48, 48), centers="all").verdict.coherence


def test_a_lone_faint_edge_still_gets_a_verdict():
    image = np.random.default_rng(0).normal(0, 0.3, (200, 200))
    image[:, 60:] += 12
    image[180:, 180:] = 100
    test = explore(image, (60, 60)).verdict.simulation()
    assert len(test.surrogates) >= 19
    assert test.example.candidates.options.canny_threshold == 0
    assert test.p_value > 0.05  # noise along a straight edge is Gaussian


@pytest.mark.parametrize(("image", "neighbors"), [(np.ones((40, 40)), 199), (field(0, 1), 18)])
def test_flat_or_small_groups_are_not_testable(image, neighbors):
    verdict = explore(image, (20, 20), centers="all", neighbors=neighbors).verdict
    assert verdict.p_value is verdict.n_components is verdict.suggested_neighbors is None
    assert all(sentence.startswith("Not testable") for sentence in verdict.sentences.values())


def test_twenty_patches_get_a_verdict():
    verdict = explore(field(0, 1), (20, 20), neighbors=19).verdict
    assert not any(sentence.startswith("Not testable") for sentence in verdict.sentences.values())


def test_the_callback_cancels_the_simulation():
    def cancel(report):
        raise KeyboardInterrupt

    verdict = explore(field(0, 1), (20, 20)).verdict
    with pytest.raises(KeyboardInterrupt):
        verdict.simulation(cancel)
    assert verdict.p_value == explore(field(0, 1), (20, 20)).verdict.p_value
