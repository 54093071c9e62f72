import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from patchcore import add_noise, explore, explore_places

RNG = np.random.default_rng(0)
PURE = {
    "white": RNG.normal(1000, 7, (128, 128)),
    "colour": RNG.normal(0, [1, 2, 4], (128, 128, 3)),
    "shot": RNG.poisson(20, (128, 128)),
    "one count": RNG.poisson(1, (128, 128)),
    "cube": RNG.normal(size=(96, 96, 12)),
}
GRID = 8 + 12 * np.indices((20, 20)).reshape(2, -1).T


@pytest.mark.parametrize(
    "options", [{}, {"centers": "all"}, {"centers": "all", "scale": 2}, {"normalize_variance": True}]
)
@pytest.mark.parametrize("image", PURE.values(), ids=PURE)
def test_pure_noise_is_called_that(image, options):
    e = explore(image, (48, 48), **options)
    assert e.verdict.signal_dimension == 0
    assert e.verdict.sparsity.startswith("Pure noise")
    assert e.verdict.sparsity.endswith(f"the dimension is {e.pca.dimension}.")


@pytest.mark.parametrize(("offset", "share"), [(0, 1), (0.5, 1 / 4)], ids=["on pixels", "between four"])
def test_the_floor_has_the_variance_that_interpolation_leaves(offset, share):
    e = explore_places(RNG.normal(0, 3, (256, 256)), GRID + offset, 7, mirrored=np.arange(len(GRID)) % 2)
    assert e.verdict.noise_floor.variances.mean() == pytest.approx(9 * share, rel=0.1)
    np.testing.assert_allclose(e.verdict.noise_floor.variances, e.pca.variances, rtol=0.3)


@pytest.mark.parametrize("rank", [0, 3, 8])
def test_a_planted_dimension_is_found_under_noise(rank):
    rng, image = np.random.default_rng(rank), np.zeros((256, 256))
    waves = np.cos(np.pi / 7 * np.outer(np.arange(3), np.arange(7) + 0.5))
    patterns = np.kron(waves, waves)[1:] / np.linalg.norm(np.kron(waves, waves)[1:], axis=1, keepdims=True)
    for x, y in GRID:
        patch = 15 * patterns[0] + 4 * rng.normal(size=rank) @ patterns[:rank]
        image[y - 3 : y + 4, x - 3 : x + 4] = patch.reshape(7, 7)
    e = explore_places(add_noise(image, 1), GRID, 7)
    assert e.verdict.signal_dimension == rank < 20 < e.pca.dimension
    assert ("one pattern" in e.verdict.sparsity) == (rank == 0)


def test_without_noise_the_signal_dimension_is_the_papers():
    e = explore(ndimage.gaussian_filter(data.camera()[100:228, 200:328].astype(float), 1.5), (64, 64))
    assert e.verdict.signal_dimension == e.pca.dimension
    assert e.verdict.sparsity.endswith(
        f"{e.pca.dimension} dimensions hold 95% of the variance, in patches of 64 pixels."
    )
