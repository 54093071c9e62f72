"""The coordinate search behind patchcore/restore/methods/groups/schedules.py.

It also tunes the constants of annealing/plans.py:

    python -m benchmarks.tune_schedules GRAY

It changes one figure at a time, and keeps a change that raises PSNR by more than its time costs. It sees only the
"tuned on" images, and prints each better schedule.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.harness import benchmark_image, on_one_thread, score
from benchmarks.image_sets import colour_sets, gray_sets, middle
from patchcore import Restoration, add_noise, denoise, inpaint, make_mask, measure, recover
from patchcore.restore.methods.groups import schedules
from patchcore.restore.methods.groups.annealing import plans

# Twice the time must buy this many decibels.
PRICE_OF_DOUBLING = 0.15
FACTORS = (0.75, 1.33)
SIDE = 128

Task = Callable[[np.ndarray], Restoration]


def _inpainted(image: np.ndarray) -> Restoration:
    return inpaint(image, make_mask(image.shape, "values", 0.3), sigma=0)


def _with_holes(image: np.ndarray) -> Restoration:
    return inpaint(image, make_mask(image.shape, "blocks", 0.85))


def _recovered(image: np.ndarray) -> Restoration:
    return recover(measure(image, 20))


def _denoised(image: np.ndarray) -> Restoration:
    return denoise(add_noise(image, 25), sigma=25)


def _cases(name: str) -> tuple[Task, list[np.ndarray]]:
    if name == "CUBE":
        cube = benchmark_image("urban.npy")
        return _inpainted, [middle(cube, SIDE // 2) * (255 / cube.max())]
    images = (colour_sets() if "COLOUR" in name else gray_sets())["tuned on"].values()
    task = _recovered if "SENSED" in name else _denoised if "DENOISING" in name else _inpainted
    return _with_holes if name == "HOLES" else task, [middle(image, SIDE) for image in images]


def neighbours(value: Any) -> Iterator[Any]:
    """Copies of a number, a sequence or a dataclass, in which one number is larger or smaller."""
    if is_dataclass(value) and not isinstance(value, type):
        for field in fields(value):
            yield from (replace(value, **{field.name: other}) for other in neighbours(getattr(value, field.name)))
    elif isinstance(value, tuple | list):
        for index, part in enumerate(value):
            yield from (type(value)([*value[:index], other, *value[index + 1 :]]) for other in neighbours(part))
    elif isinstance(value, float):
        yield from (round(value * factor, 5) for factor in FACTORS if value)
    elif not isinstance(value, bool):
        yield from sorted({max(1, round(value * factor)) for factor in FACTORS} - {value})


def tune(name: str) -> None:
    """`name` is a constant of the plans, or DENOISING or DENOISING_COLOUR for the passes at σ = 25."""
    task, images = _cases(name)
    if "DENOISING" in name:
        with patch.object(schedules, "denoising", wraps=schedules.denoising) as spy:
            task(images[0])
        best: Any = schedules.denoising(*spy.call_args.args)
    else:
        best = getattr(plans, name)

    def merit(schedule: Any) -> float:
        target = (schedules, "denoising", lambda _: schedule) if "DENOISING" in name else (plans, name, schedule)
        with patch.object(*target):
            runs = [on_one_thread(partial(task, image)) for image in images]
        quality = np.mean([score(image, result.image) for image, (result, _) in zip(images, runs, strict=True)])
        return float(quality - PRICE_OF_DOUBLING * np.log2(sum(seconds for _, seconds in runs)))

    record = merit(best)
    while better := next(((found, other) for other in neighbours(best) if (found := merit(other)) > record), None):
        record, best = better
        print(f"{record:.3f}: {best}", flush=True)


if __name__ == "__main__":
    tune(sys.argv[1])
