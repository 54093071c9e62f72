"""The inpainters and the solver for sensing that ours are compared with."""

import cv2
import numpy as np
import pylops
from skimage.restoration import inpaint_biharmonic

from patchcore import Measurements
from patchcore.restore.sensing.measurements import as_blocks, from_blocks


def fsr(damaged: np.ndarray, observed: np.ndarray, *, best: bool = False) -> np.ndarray:
    cv2.setNumThreads(1)
    restored, mode = np.zeros_like(damaged), cv2.xphoto.INPAINT_FSR_BEST if best else cv2.xphoto.INPAINT_FSR_FAST
    cv2.xphoto.inpaint(damaged, observed.astype(np.uint8) * 255, restored, mode)
    return restored


def total_variation(measurements: Measurements) -> np.ndarray:
    """PyLops' split Bregman solver, for a gray 8-bit image of whole blocks."""
    rows, values = measurements.projections(np.s_[:, :]) / np.float64(8), measurements.values / 8
    shape = measurements.shape

    def project(image: np.ndarray) -> np.ndarray:
        return np.matvec(rows, as_blocks(image.reshape(*shape, 1))).ravel()

    def backproject(misfit: np.ndarray) -> np.ndarray:
        return from_blocks(np.vecmat(misfit.reshape(values.shape), rows)).ravel()

    operator = pylops.FunctionOperator(project, backproject, values.size, int(np.prod(shape)))
    slopes = [pylops.FirstDerivative(shape, axis=axis, kind="forward") for axis in (0, 1)]
    # The best of a dozen settings, on three of the tuned-on images.
    settings = {"niter_outer": 100, "niter_inner": 1, "mu": 1.0, "epsRL1s": [0.5, 0.5], "iter_lim": 10}
    return pylops.optimization.sparsity.splitbregman(operator, values.ravel(), slopes, **settings)[0].reshape(shape)


def band_by_band(damaged: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return np.dstack([inpaint_biharmonic(damaged[..., b], ~observed[..., b]) for b in range(damaged.shape[2])])
