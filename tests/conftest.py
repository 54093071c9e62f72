import os
from pathlib import Path

import pytest


def unavailable(reason):
    """Skip on a developer's machine; in CI, where everything is installed, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data_folder():
    """The folder with the papers' images (`images/`) and the corpus of file formats (`files/`)."""
    if "PATCHSCOPE_DATA" not in os.environ:
        unavailable("PATCHSCOPE_DATA does not name the folder of benchmark data")
    return Path(os.environ["PATCHSCOPE_DATA"])
