"""Wall time of each feature through Python and the command line, on small and large inputs."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import patchcore
from benchmarks.harness import benchmark_image, on_all_cores, print_table
from benchmarks.inputs.photos import photo

COMMAND = Path(sys.executable).with_name("patchscope")
EXTREME: dict[str, Any] = {
    "patch_size": 16,
    "interpolation": "cubic",
    "centers": "all",
    "neighbors": 1000,
    "n_components": 10,
}


def seconds(work: Callable[..., object]) -> str:
    return f"{on_all_cores(work)[1]:.2f}"


def command(*arguments: object) -> str:
    return seconds(partial(subprocess.run, [COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL))


def exploring(images: dict[str, np.ndarray], folder: Path) -> Iterator[list[object]]:
    for name, image in images.items():
        np.save(folder / "in.npy", image)
        for label, options in {"default": {}, "extreme": EXTREME}.items():
            flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
            e, group = on_all_cores(partial(patchcore.explore, image, (50, 50), **options))
            stages = seconds(lambda e=e: (e.coherence, e.mixture.components, e.normality))
            verdicts = seconds(lambda e=e: e.verdict.sentences)
            whole = command("explore", folder / "in.npy", "--at=50,50", *flags)
            yield [name, label, f"{group:.2f}", stages, verdicts, whole]


def restoring(images: dict[str, np.ndarray], folder: Path) -> Iterator[list[object]]:
    files = folder / "in.npy", folder / "out.npy", "--force"
    for name, image in images.items():
        noisy = patchcore.add_noise(image, 0.1 * float(np.ptp(image)))
        damaged = np.where(patchcore.make_mask(image.shape, "values", 0.2), image, np.nan)
        row: list[object] = [name]
        tasks: list[tuple[str, np.ndarray, Callable[..., object]]] = [
            ("denoise", noisy, patchcore.denoise),
            ("inpaint", damaged, patchcore.inpaint),
            ("sense", image, lambda clean: patchcore.recover(patchcore.measure(clean))),
        ]
        for task, given, work in tasks:
            np.save(files[0], given)
            row.append(f"{seconds(partial(work, given))} / {command(task, *files)}")
        yield [*row, seconds(partial(patchcore.learn_dictionary, image))]


def main() -> None:
    images = {
        "Gray, 0.07 MP": photo(0.07)[..., 0],
        "RGB, 0.3 MP": photo(0.3),
        "Cube, 100×80×162": benchmark_image("urban.npy"),
    }
    with TemporaryDirectory() as folder:
        header = ["Image", "Options", "Group", "Other stages", "Four verdicts", "Command"]
        print_table("Exploring (s)", header, exploring(images | {"RGB, 12 MP": photo(12)}, Path(folder)))
        header = ["Image", "Denoise", "Inpaint", "Sense", "Learn a dictionary"]
        print_table("Restoring by default, Python / command (s)", header, restoring(images, Path(folder)))
