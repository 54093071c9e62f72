"""Denoising stacks, beside BM4D and beside their planes one by one."""

import os
from functools import partial
from pathlib import Path

import bm4d
import numpy as np
import tifffile
from PIL import Image

from benchmarks.harness import Rows, on_one_thread, print_table
from benchmarks.inputs.stack_sets import stack_sets
from patchcore import add_noise, denoise, psnr

SIGMA = 25


def peer(noisy: np.ndarray) -> np.ndarray:
    profile = bm4d.BM4DProfile()
    profile.num_threads = 1
    return 255 * bm4d.bm4d(noisy / 255, SIGMA / 255, profile)


def together(noisy: np.ndarray) -> np.ndarray:
    return denoise(noisy, axes="TYX").image


def plane_by_plane(noisy: np.ndarray) -> np.ndarray:
    return np.array([denoise(plane).image for plane in noisy])


def simulated_rows(stacks: dict[str, np.ndarray]) -> Rows:
    for name, truth in stacks.items():
        noisy = add_noise(truth, SIGMA, axes="TYX")
        results, seconds = zip(
            *(on_one_thread(partial(way, noisy)) for way in (plane_by_plane, peer, together)), strict=True
        )
        planes, theirs, ours = (psnr(truth, result, 255) for result in results)
        figures = f"{planes:.2f}", f"{theirs:.2f}", f"{ours:.2f}", f"{ours - theirs:+.2f}"
        yield (
            f"{name}, {len(truth)}×{truth.shape[1]}²",
            *figures,
            f"{seconds[2]:.2f}",
            f"{seconds[1] / seconds[2]:.1f}×",
        )


def real_rows() -> Rows:
    folder = Path(os.environ["PATCHSCOPE_DATA"], "real", "fluorescence")
    frames = tifffile.imread(folder / "WideField_BPAE_B_four_frames.tif")
    truth = np.broadcast_to(np.asarray(Image.open(folder / "WideField_BPAE_B_mean.png")), frames.shape)
    yield [f"{psnr(truth, result, 255):.2f}" for result in (frames, plane_by_plane(frames), together(frames))]


def main() -> None:
    header = ["Stack", "Plane by plane", "bm4d, told σ", "Patchscope", "Against bm4d", "CPU s", "Speed"]
    print_table(f"Stacks at σ = {SIGMA}, blind: PSNR", header, simulated_rows(stack_sets()["held out"]))
    print_table("Four real widefield frames: PSNR", ["Noisy", "Frame by frame", "Together"], real_rows())
