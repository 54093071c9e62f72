"""Section 3 of Lisani and Morel, on their own image."""

import numpy as np
import pytest
from PIL import Image

from patchcore import add_noise, explore, map_dimensions


@pytest.fixture(scope="module")
def traffic(data_folder):
    return np.asarray(Image.open(data_folder / "images" / "traffic.png"))


@pytest.fixture(scope="module")
def zones(traffic):
    foliage = [explore(traffic, at, neighbors=399) for at in [(141, 70), (270, 104), (401, 138)]]
    return explore(traffic, (366, 209)), explore(traffic, (505, 228), neighbors=399), foliage


def test_dimension_rises_from_edge_to_bellows_to_foliage(zones):
    edge, bellows, foliage = zones
    assert edge.pca.dimension <= 6 < bellows.pca.dimension < 40 <= foliage[0].pca.dimension
    assert (edge.normality.p_values[:6] < 0.05).all()
    assert (foliage[0].normality.p_values[:9] < 0.05).sum() <= 4


def test_only_the_foliage_is_one_gaussian(zones):
    edge, bellows, foliage = zones
    assert edge.verdict.p_value == bellows.verdict.p_value == 0.01
    assert edge.verdict.n_components > 1
    assert [e.verdict.n_components for e in foliage] == [1, 1, 1]
    assert sum(e.verdict.p_value > 0.05 for e in foliage) >= 2


def test_the_atlas_tells_foliage_from_the_buss_edges(traffic):
    atlas = map_dimensions(traffic, 32)
    foliage = atlas.dimensions[64 // 32 : 128 // 32, 96 // 32 : 288 // 32]
    edge = atlas.dimensions[209 // 32, 304 // 32 : 464 // 32]
    assert np.median(foliage) >= 3 * np.median(edge)


def test_under_noise_the_edge_is_still_sparse_and_the_foliage_is_not(traffic):
    edge, foliage = (explore(add_noise(traffic, 10), at) for at in [(366, 209), (141, 70)])
    assert edge.verdict.signal_dimension <= 6 < 40 < edge.pca.dimension
    assert foliage.verdict.signal_dimension >= 35
    assert edge.verdict.sparsity.startswith("Sparse")
