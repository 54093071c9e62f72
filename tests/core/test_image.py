import numpy as np
import pytest

import patchcore
from patchcore.image import as_image

RAGGED = [[1.0, 2.0], [3.0]]


def test_nan_in_a_mask_is_not_observed():
    mask = np.array([[1, np.nan], [0, 0.5]])
    assert as_image(np.ones((2, 2)), mask)[1][..., 0].tolist() == [[True, False], [False, True]]
    assert patchcore.omp([[1.0, 9.0]], np.eye(2), 1, observed=mask[0]).toarray().tolist() == [[1, 0]]


@pytest.mark.parametrize(
    "call",
    [
        lambda: patchcore.denoise(RAGGED),
        lambda: patchcore.inpaint(np.eye(8), RAGGED),
        lambda: patchcore.omp(RAGGED, np.eye(2), 1),
        lambda: patchcore.fit_mixture(RAGGED),
        lambda: patchcore.recover(patchcore.measure(np.eye(8)), "bpfa", dictionary=RAGGED),
    ],
)
def test_rows_of_unequal_length_get_a_sentence(call):
    with pytest.raises(patchcore.InputError, match="rows of one length"):
        call()
