import numpy as np
import pytest


@pytest.fixture
def noise():
    """Makes arrays that use their type's whole range, so that a lost byte or a swapped axis shows."""
    rng = np.random.default_rng(0)

    def make(*shape, dtype=np.uint8):
        if np.dtype(dtype).kind == "f":
            return rng.random(shape).astype(dtype)
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    return make


@pytest.fixture
def path(tmp_path):
    """A file without a suffix: formats go by signature."""
    return tmp_path / "image"
