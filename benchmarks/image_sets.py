"""The images on which restoration is measured: those that the methods were tuned on, and others."""

import numpy as np
from skimage import data

from benchmarks.harness import benchmark_image

LUMA = [0.299, 0.587, 0.114]


def gray(image: np.ndarray) -> np.ndarray:
    return np.round(image @ LUMA).astype(np.uint8) if image.ndim == 3 else image


def middle(image: np.ndarray, side: int = 256) -> np.ndarray:
    top, left = ((length - side) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side]


def gray_sets() -> dict[str, dict[str, np.ndarray]]:
    papers = ("house", "cameraman", "barbara", "monarch")
    others = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "gravel", "rocket")
    return {
        "tuned on": {name: benchmark_image(f"{name}256.png") for name in papers},
        "held out": {name: gray(middle(getattr(data, name)())) for name in others},
    }


def colour_sets() -> dict[str, dict[str, np.ndarray]]:
    papers, others = ("castle", "traffic", "dice"), ("astronaut", "chelsea", "coffee", "rocket")
    return {
        "tuned on": {name: middle(benchmark_image(f"{name}.png")) for name in papers},
        "held out": {name: middle(getattr(data, name)()) for name in others},
    }
