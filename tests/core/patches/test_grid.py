import numpy as np
import pytest
from sklearn.feature_extraction.image import extract_patches_2d

from patchcore.patches.grid import extract, fold_at, patch_table

IMAGE = np.random.default_rng(0).random((9, 12, 3))


def test_patches_are_scikit_learns():
    expected = extract_patches_2d(IMAGE, (4, 4)).reshape(6 * 9, -1)
    np.testing.assert_array_equal(extract(IMAGE, 4, *np.indices((6, 9))), expected)
    np.testing.assert_array_equal(patch_table(IMAGE, 4).reshape(6 * 9, -1), expected)


@pytest.mark.parametrize(("width", "size"), [(12, 1), (12, 4), (9, 9)])
def test_extracting_and_folding_is_the_identity(width, size):
    image = IMAGE[:, :width]
    rows, columns = np.indices((10 - size, width + 1 - size)).reshape(2, -1)
    patches, corners = extract(image, size, rows, columns), rows * width + columns
    counts = fold_at(image.shape, np.ones_like(patches), corners)
    np.testing.assert_allclose(fold_at(image.shape, patches, corners) / counts, image)


def test_patches_at_one_corner_add_up():
    total = fold_at((3, 3, 1), np.array([[1.0, 2, 3, 4]] * 2), np.array([4, 4]))
    assert total[..., 0].tolist() == [[0, 0, 0], [0, 2, 4], [0, 6, 8]]
