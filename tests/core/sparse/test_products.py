import numpy as np
import pytest

from patchcore.sparse.products import inner_products


@pytest.mark.parametrize(("rows", "columns", "length"), [(130, 200, 64), (64, 5, 64), (0, 3, 4), (7, 9, 5000)])
def test_blocks_and_their_edges_make_the_whole_product(rows, columns, length):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(rows, length)), rng.normal(size=(columns, length))
    np.testing.assert_allclose(inner_products(left, right), left @ right.T, atol=1e-10)
