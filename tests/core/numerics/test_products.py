import numpy as np
import pytest

from patchcore.numerics.products import product


@pytest.mark.parametrize(("rows", "columns", "length"), [(130, 200, 64), (64, 5, 64), (0, 3, 4), (7, 9, 5000)])
def test_blocks_and_their_edges_make_the_whole_product(rows, columns, length):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(rows, length)), rng.normal(size=(columns, length))
    np.testing.assert_allclose(product(left, right.T), left @ right.T, atol=1e-10)


@pytest.mark.parametrize("right_shape", [(90, 95), (2, 90, 95), (2, 90, 300)])
def test_a_batch_in_blocks_is_the_batch_of_products(right_shape):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(2, 101, 90)), rng.normal(size=right_shape)
    np.testing.assert_allclose(product(left, right), left @ right, atol=1e-10)
