"""`patchscope denoise` on a stack that is too large for memory."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from patchcore import InputError
from patchcore.restore.api import DEFAULT_METHOD
from patchcore.restore.methods import METHODS
from patchscope import files
from patchscope.cli import console
from patchscope.cli.paths import Paths
from patchscope.cluster import zarr_writer
from patchscope.cluster.files import denoise_file
from patchscope.cluster.pieces import PIECE_VALUES
from patchscope.cluster.workers import Workers
from patchscope.files.stored import StoredImage
from patchscope.recipes.recipe import noise_levels

# A stack of up to this many values is denoised whole, in under 2 GB.
WHOLE_VALUES = 2 * PIECE_VALUES
# What these options ask for needs the whole stack in memory.
WHOLE_ONLY = ("add_noise", "reference", "report", "crop", "dictionary")


def is_preferred(stored: StoredImage, chosen: Namespace) -> bool:
    """Whether a file goes in pieces even if it can be read whole."""
    if chosen.command != "denoise":
        return False
    large = stored.is_stack and stored.size > (PIECE_VALUES if chosen.scheduler else WHOLE_VALUES)
    return zarr_writer.is_zarr(Path(chosen.output)) or (large and not _whole_only(chosen))


def denoise(path: Path, chosen: Namespace, paths: Paths, workers: Workers) -> list[str]:
    """Returns what to tell the user."""
    with files.open_image(path, variable=chosen.variable, axes=chosen.axes) as stack:
        if options := _whole_only(chosen):
            raise InputError(f"{path.name} is denoised in pieces, which rules out {options}. Leave that out.")
        target, bands = _target(path, stack, chosen, paths), stack.sizes.get("C", 1)
        settings = {name: getattr(chosen, name) for name in ("method", "strength", "effort", "seed")}
        settings["sigma"] = None if chosen.sigma is None else noise_levels(chosen.sigma, bands)
        copied = paths.keep_copy(path)
        with console.progress_bar() as progress:
            run = denoise_file(
                path, stack, target, settings, workers, dtype=chosen.dtype, force=chosen.force, progress=progress
            )
        paths.spared += files.output_paths(target)
        resumed = [f"An earlier run had finished {run.resumed:,} of the pieces."] * bool(run.resumed)
        found = [run.noise.description] if run.noise else []
        notes = [*run.notes, *found, *resumed, *run.saved.notes, *copied]
    pieces = f"{run.pieces:,} pieces" if run.pieces > 1 else "one piece"
    done = f"{METHODS[chosen.method or DEFAULT_METHOD].label}, in {pieces}."
    if (run.noise and run.noise.is_none) or not chosen.strength or not (run.noise or np.any(settings["sigma"])):
        done = "Nothing was removed."
    return [f"{path} -> {target}: {done}", *(f"  {note}" for note in notes)]


def _whole_only(chosen: Namespace) -> str:
    return " and ".join(f"--{name.replace('_', '-')}" for name in WHOLE_ONLY if getattr(chosen, name))


def _target(path: Path, stack: StoredImage, chosen: Namespace, paths: Paths) -> Path:
    """Refused now, if it could not be written after the work."""
    if zarr_writer.is_zarr(paths.output):
        zarr_writer.require_free(paths.output, chosen.force)
        return paths.output
    target = paths.target(path, files.result_name(path.name, stack, chosen.dtype))
    files.output_format(target, stack, chosen.dtype)
    return target
