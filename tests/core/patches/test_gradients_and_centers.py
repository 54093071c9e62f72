import numpy as np
import pytest
from scipy import ndimage

from patchcore.patches.centers import canny_points, harris_points
from patchcore.patches.gradients import directions, gradient, smoothed, structure_tensor

IMAGE = np.random.default_rng(0).random((14, 17))


def disc(radius):
    span = range(-radius, radius + 1)
    return [(dx, dy) for dx in span for dy in span if dx**2 + dy**2 <= radius**2]


def naive_tensor(field, x, y, radius):
    vectors = [field[:, y + dy, x + dx] for dx, dy in disc(radius)]
    return np.mean([np.outer(vector, vector) for vector in vectors], axis=0)


@pytest.mark.parametrize(("method", "rows"), [("sobel", [1, 2, 1]), ("scharr", [3, 10, 3])])
def test_masks_are_correlated_with_the_image(method, rows):
    mask = np.outer(rows, [-1, 0, 1]) / sum(rows)
    expected = [ndimage.correlate(IMAGE, kernel, mode="nearest") for kernel in (mask, mask.T)]
    np.testing.assert_allclose(gradient(IMAGE, method), expected, atol=1e-12)


def test_bilinear_gradient_by_hand():
    assert gradient(np.array([[0.0, 2], [4, 10]]), "bilinear")[:, 0, 0].tolist() == [4, 6]


@pytest.mark.parametrize("method", ["sobel", "scharr", "bilinear"])
def test_smooth_gradient_is_equation_4(method):
    field = gradient(IMAGE, method)
    smooth, tensor = smoothed(field, IMAGE), structure_tensor(field, 2)
    for y, x in np.ndindex(10, 13):
        x, y = x + 2, y + 2
        matrix = naive_tensor(field, x, y, 2)
        np.testing.assert_allclose(tensor[:, y, x], [matrix[0, 0], matrix[1, 1], matrix[0, 1]])
        values, vectors = np.linalg.eigh(matrix)
        sign = np.sign(sum(np.sign(vectors[:, 1] @ step) * IMAGE[y + step[1], x + step[0]] for step in disc(2)))
        np.testing.assert_allclose(smooth[:, y, x], sign * np.sqrt(values[1]) * vectors[:, 1], atol=1e-9)


def test_smooth_gradient_does_not_vanish_on_a_ridge():
    ridge = np.zeros((9, 9))
    ridge[4] = 1
    assert np.hypot(*smoothed(gradient(ridge, "sobel"), ridge)[:, 4, 4]) > 0.5


def test_no_gradient_leaves_a_patch_upright():
    assert directions(np.array([[0.0, 0], [3, 4]])).tolist() == [[0, 1], [0.6, 0.8]]


def test_canny_is_algorithm_3():
    field = gradient(IMAGE, "sobel")
    length, found = np.hypot(*field), canny_points(field, 0.3)
    assert found.sum() > 20
    for y, x in np.ndindex(12, 15):
        x, y = x + 1, y + 1
        dx, dy = (round(part) for part in field[:, y, x] / length[y, x])
        assert found[y, x] == (length[y, x] > max(0.3, length[y + dy, x + dx], length[y - dy, x - dx]))


def test_canny_finds_a_perfect_step_once():
    step = np.tile([0.0, 0, 0, 1, 1, 1], (5, 1))
    assert canny_points(gradient(step, "sobel"), 0.1).sum(axis=1).tolist() == [1] * 5


def test_harris_is_algorithm_4_with_the_trace_squared():
    field = gradient(IMAGE, "sobel")
    cornerness = np.zeros(IMAGE.shape)
    for y, x in np.ndindex(12, 15):
        matrix = naive_tensor(field, x + 1, y + 1, 1)
        cornerness[y + 1, x + 1] = np.linalg.det(matrix) - 0.05 * np.trace(matrix) ** 2
    peaks = cornerness > ndimage.maximum_filter(cornerness, footprint=[[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    expected = (peaks & (cornerness >= 0.01 * cornerness.max()))[2:-2, 2:-2]
    assert expected.sum() > 5
    np.testing.assert_array_equal(harris_points(field, cornerness != 0)[2:-2, 2:-2], expected)


def test_harris_finds_a_squares_corners_beside_a_hot_pixel_and_nothing_on_an_edge():
    square, everywhere = np.zeros((30, 30)), np.ones((30, 30), bool)
    square[5:15, 5:15], square[25, 25] = 1, 100
    assert harris_points(gradient(square, "sobel"), everywhere)[:20, :20].sum() == 4
    assert not harris_points(gradient(np.tile(np.arange(30) > 14, (30, 1)) * 1.0, "sobel"), everywhere).any()
