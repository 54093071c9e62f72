"""The coordinate search behind the schedules of patchcore/restore/methods/groups.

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

from benchmarks.harness import benchmark_image, on_one_thread, real_pairs, score
from benchmarks.inputs.image_sets import colour_sets, gray_sets, middle
from patchcore import Restoration, add_noise, denoise, estimate_noise, inpaint, make_mask, measure, recover
from patchcore.restore.methods.groups import noise_schedules, schedules
from patchcore.restore.methods.groups.annealing import plans

# Twice the time must buy this many decibels.
PRICE_OF_DOUBLING = 0.15
FACTORS = (0.75, 1.33)
SIDE = 128
REAL_SETS = {"LIGHT": ["cc"], "HEAVY": ["sidd"]}


def _inpainted(image: np.ndarray) -> Restoration:
    return inpaint(image, make_mask(image.shape, "values", 0.3), sigma=0)


def _with_holes(image: np.ndarray) -> Restoration:
    return inpaint(image, make_mask(image.shape, "blocks", 0.85))


def _recovered(image: np.ndarray) -> Restoration:
    return recover(measure(image, 20))


def _denoised(image: np.ndarray) -> Restoration:
    return denoise(add_noise(image, 25), sigma=25)


def _cases(name: str) -> list[tuple[Callable[[], Restoration], np.ndarray]]:
    """Each restoration with its truth."""
    if name in REAL_SETS:
        pairs = [pair for folder in REAL_SETS[name] for pair in real_pairs(folder).values()]
        return [(partial(denoise, middle(x, SIDE), noise=estimate_noise(x)), middle(truth, SIDE)) for x, truth in pairs]
    if name == "CUBE":
        cube = benchmark_image("urban.npy")
        images = [middle(cube, SIDE // 2) * (255 / cube.max())]
    else:
        images = [middle(x, SIDE) for x in (colour_sets() if "COLOUR" in name else gray_sets())["tuned on"].values()]
    tasks = {"SENSED": _recovered, "DENOISING": _denoised, "HOLES": _with_holes}
    return [(partial(tasks.get(name.split("_")[0], _inpainted), image), image) for image in images]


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
    """`name` is a constant of the plans or of the noise's schedules, or DENOISING or DENOISING_COLOUR."""
    cases, module = _cases(name), noise_schedules if name in REAL_SETS else plans
    if "DENOISING" in name:
        with patch.object(schedules, "denoising", wraps=schedules.denoising) as spy:
            cases[0][0]()
        best: Any = schedules.denoising(*spy.call_args.args)
    else:
        best = getattr(module, name)

    def merit(schedule: Any) -> float:
        target = (schedules, "denoising", lambda _: schedule) if "DENOISING" in name else (module, name, schedule)
        with patch.object(*target):
            runs = [(truth, *on_one_thread(restore)) for restore, truth in cases]
        quality = np.mean([score(truth, result.image) for truth, result, _ in runs])
        return float(quality - PRICE_OF_DOUBLING * np.log2(sum(seconds for *_, seconds in runs)))

    record = merit(best)
    while better := next(((found, other) for other in neighbours(best) if (found := merit(other)) > record), None):
        record, best = better
        print(f"{record:.3f}: {best}", flush=True)


if __name__ == "__main__":
    tune(sys.argv[1])
