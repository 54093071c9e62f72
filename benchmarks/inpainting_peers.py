"""The inpainters that ours are compared with."""

import cv2
import numpy as np
from skimage.restoration import inpaint_biharmonic


def fsr(damaged: np.ndarray, observed: np.ndarray) -> np.ndarray:
    cv2.setNumThreads(1)
    restored = np.zeros_like(damaged)
    cv2.xphoto.inpaint(damaged, observed.astype(np.uint8) * 255, restored, cv2.xphoto.INPAINT_FSR_FAST)
    return restored


def band_by_band(damaged: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return np.dstack([inpaint_biharmonic(damaged[..., b], ~observed[..., b]) for b in range(damaged.shape[2])])
