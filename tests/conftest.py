import os
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    """The tests run side by side, and BLAS's idle threads spin."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def unavailable():
    """Skips on a developer's machine; in CI, where everything is installed, fails."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def data_folder(unavailable):
    """The folder with the papers' images (`images/`) and the corpus of file formats (`files/`)."""
    if "PATCHSCOPE_DATA" not in os.environ:
        unavailable("PATCHSCOPE_DATA does not name the folder of benchmark data")
    return Path(os.environ["PATCHSCOPE_DATA"])
