"""The images on which restoration is measured: those that the methods were tuned on, and others."""

import numpy as np
from PIL import Image
from skimage import data

from benchmarks.harness import benchmark_image

LUMA = [0.299, 0.587, 0.114]
# Averages of many shots, from Xu, Li, Liang, Zhang and Zhang's PolyU data set (2018).
POLYU = {
    "bicycle": "Canon5D2_5_160_6400_bicycle_10",
    "fruit": "Canon5D2_5_200_3200_fruit_11",
    "toy": "Canon600D_4-5_125_1600_toy_11",
    "plant": "Sony_4-5_125_3200_plant_10",
}


def gray(image: np.ndarray) -> np.ndarray:
    return np.round(image @ LUMA).astype(np.uint8) if image.ndim == 3 else image


def middle(image: np.ndarray, side: int = 256) -> np.ndarray:
    top, left = ((length - side) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side]


def halved(image: np.ndarray) -> np.ndarray:
    """Photographs at full size have little detail from pixel to pixel."""
    return np.asarray(Image.fromarray(image).reduce(2))


def held_out() -> dict[str, np.ndarray]:
    """Colour images of 256² that no test and no tuning may use. They were chosen before any was restored."""
    whole = {
        "motorcycle": data.stereo_motorcycle()[0],
        "tissue": data.immunohistochemistry(),
        "retina": halved(data.retina()),
        "galaxies": data.hubble_deep_field(),
    }
    for name, shot in POLYU.items():
        whole[name] = halved(benchmark_image(f"{shot}_mean.JPG", "real/polyu"))
    return {name: middle(image) for name, image in whole.items()}


def gray_sets() -> dict[str, dict[str, np.ndarray]]:
    papers = ("house", "cameraman", "barbara", "monarch")
    return {
        "tuned on": {name: benchmark_image(f"{name}256.png") for name in papers},
        "held out": {name: gray(image) for name, image in held_out().items()},
    }


def colour_sets() -> dict[str, dict[str, np.ndarray]]:
    papers, others = ("castle", "traffic", "dice"), ("motorcycle", "tissue", "fruit", "toy")
    return {
        "tuned on": {name: middle(benchmark_image(f"{name}.png")) for name in papers},
        "held out": {name: image for name, image in held_out().items() if name in others},
    }
