"""`patchscope denoise`, `inpaint`, `sense` and `recover`."""

import os
from argparse import Namespace, _SubParsersAction
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from patchcore import InputError
from patchcore.box import Box
from patchcore.restore.methods import METHODS
from patchscope import files, measurements, recipes
from patchscope.cli import console, pieces, restore_options
from patchscope.cli.paths import Paths
from patchscope.cluster.workers import Pending, Workers, workers_at
from patchscope.exports import python
from patchscope.files import AmbiguousFile, Picture, TooLarge
from patchscope.marking import mask_for
from patchscope.recipes import AtomSource, Attachment, Damage, Outcome, Recipe, Scoring, Trial, run_recipe
from patchscope.recipes.recipe import noise_levels
from patchscope.recipes.trial import as_reference
from patchscope.source import Source

BUILT_IN_ATOMS: dict[str, AtomSource] = {"dct": "dct", "samples": "samples"}
Finish = Callable[[], list[str]]
"""Waits for a file's result and saves it. Returns what to tell the user."""


@dataclass(frozen=True)
class Batch:
    """What all the inputs of one command share."""

    chosen: Namespace
    paths: Paths
    mask: Picture | None
    reference: Picture | None
    dictionary: AtomSource
    workers: Workers


def add_commands(commands: _SubParsersAction) -> None:
    restore_options.add_commands(commands, run)


def run(chosen: Namespace) -> int:
    """One bad file does not stop the others."""
    mask, reference = _read_beside(chosen.mask, "mask"), _read_beside(chosen.reference, "reference")
    dictionary = _dictionary(chosen.dictionary)
    others = [Path(path) for path in (chosen.mask, chosen.reference, chosen.dictionary, chosen.projections) if path]
    paths = Paths.of(chosen.inputs, chosen.output, chosen.force, others)
    restore_options.check(chosen, len(paths.inputs))
    status = 0
    with workers_at(chosen.scheduler) as workers:
        batch = Batch(chosen, paths, mask, reference, dictionary, workers)
        for path, finish in workers.ahead((path, _start(path, batch)) for path in paths.inputs):
            try:
                for line in finish():
                    console.say(line)
            except console.FAILURES as error:
                status = console.complain(error, about=path if len(paths.inputs) > 1 else None)
    return status


def _start(path: Path, batch: Batch) -> Finish:
    """Read a file and hand its work over. A failure is raised when the file's turn comes to finish."""
    try:
        if read := _read(path, batch.chosen):
            return _start_whole(path, *read, batch)
        return partial(pieces.denoise, path, batch.chosen, batch.paths, batch.workers)
    except console.FAILURES as error:
        return partial(_raise, error)


def _raise(error: Exception) -> NoReturn:
    raise error


def _start_whole(path: Path, source: Source, own: Attachment | None, batch: Batch) -> Finish:
    chosen, paths = batch.chosen, batch.paths
    picture, recipe = source.picture, _recipe(source, batch, own)
    # Refused before the work. In a folder, the name can still change if the result needs floats.
    target = paths.target(path, files.result_name(path.name, picture, chosen.dtype))
    format = files.output_format(target, picture, chosen.dtype)
    if chosen.report:
        if os.path.realpath(chosen.report) == os.path.realpath(target):
            raise InputError("The report would replace the result. Choose another name.")
        console.require_free(chosen.report, chosen.force, [*paths.inputs, *paths.spared])
    reference = _fitted(batch.reference, chosen.reference, as_reference, picture)
    scoring = Scoring(reference, chosen.dtype, None if paths.to_folder else format)
    trial = Trial.of(picture, recipe, source.peak, scoring)
    if recipe.task == "inpaint" and not trial.missing_share:
        remedy = "The mask needs black holes on white." if chosen.mask else "Give --mask, --hole or --remove."
        raise InputError(f"Nothing is missing in this image. {remedy}")
    return partial(_finish_whole, path, source, trial, target, batch.workers.start(run_recipe, trial, recipe), batch)


def _finish_whole(
    path: Path, source: Source, trial: Trial, target: Path, work: Pending[Outcome], batch: Batch
) -> list[str]:
    with console.progress_bar() as progress:
        outcome = work(progress)
    chosen, paths, recipe = batch.chosen, batch.paths, outcome.recipe
    image, name = outcome.restoration.image, METHODS[outcome.restoration.method].label
    like = trial.original.taken_as(outcome.restoration.axes)
    if paths.to_folder:
        target = paths.target(path, files.result_name(path.name, like, chosen.dtype, image))
    copied = paths.keep_copy(path)
    saved = files.save_result(target, image, like, dtype=chosen.dtype, filled=recipe.fills, force=chosen.force)
    paths.spared += files.output_paths(target)
    if chosen.report:
        console.write_report(chosen.report, _report(source, trial, name, outcome), chosen.force)
    noise = outcome.restoration.noise if recipe.task == "denoise" and recipe.sigma is None else None
    found = [noise.description] if noise and not noise.is_none else []
    notes = [*like.notes, *found, *saved.notes, *copied]
    return [f"{path} -> {target}: {recipes.describe(name, outcome, trial)}", *(f"  {note}" for note in notes)]


def _read(path: Path, chosen: Namespace) -> tuple[Source, Attachment | None] | None:
    """None for a stack that goes in pieces. For `recover`, the measurements and their linear estimate."""
    if chosen.command != "recover":
        with files.open_image(path, variable=chosen.variable, axes=chosen.axes) as stored:
            try:
                if pieces.is_preferred(stored, chosen):
                    return None
                return Source(stored.read(), chosen.variable, axes=chosen.axes), None
            except TooLarge:
                if chosen.command == "denoise" and stored.is_stack:
                    return None
                raise
    own = Attachment(str(path), str(path), measurements.read_measurements(path, chosen.projections))
    code = python.for_measurements(own, chosen.projections and str(chosen.projections))
    return Source(measurements.linear_picture(own.content, path.name), recipe_code=code), own


def _recipe(source: Source, batch: Batch, own: Attachment | None) -> Recipe:
    chosen, (height, width) = batch.chosen, source.box.shape
    holes = tuple(Box(*hole) for hole in chosen.hole)
    for hole in holes:
        if not (hole.left < min(hole.right, width) and hole.top < min(hole.bottom, height)):
            raise InputError(
                f"The hole {tuple(hole)} covers nothing of the {width}×{height} image. "
                "Give its left, top, right and bottom, not its width and height."
            )
    damage = Damage(
        crop=chosen.crop and Box(*chosen.crop),
        noise=chosen.add_noise,
        noise_kind=chosen.noise_kind or "white",
        mask=chosen.remove,
        observed_share=recipes.usual_share(chosen.remove) if chosen.observed is None else chosen.observed,
        mask_file=_fitted(batch.mask, chosen.mask, mask_for, source.picture),
        invert_mask=chosen.invert_mask,
        holes=holes,
        seed=chosen.seed,
    )
    return Recipe(
        "sense" if own else chosen.command,
        damage,
        chosen.method,
        sigma=None if chosen.sigma is None else noise_levels(chosen.sigma, 1 if own else source.bands),
        strength=chosen.strength,
        effort=chosen.effort,
        dictionary=batch.dictionary,
        also_denoise=chosen.denoise,
        per_block=own.content.per_block if own else chosen.per_block,
        measurements=own,
    )


def _report(source: Source, trial: Trial, name: str, outcome: Outcome) -> str:
    from patchscope.exports.restoration import html  # Altair is slow to import

    return html(source, trial, name, outcome)


def _read_beside(path: Path | None, role: str) -> Picture | None:
    try:
        return files.read_image(path) if path else None
    except AmbiguousFile as error:  # --variable is the image's, and cannot answer this
        raise InputError(f"The {role} {path} can be read in several ways. Save it alone, as PNG or TIFF.") from error


def _fitted(file: Picture | None, path: Path, convert: Callable, picture: Picture) -> Attachment | None:
    return Attachment.of(str(path), convert(file, picture)) if file else None


def _dictionary(name: str | None) -> AtomSource:
    if name is None:
        return None
    if name in BUILT_IN_ATOMS:
        return BUILT_IN_ATOMS[name]
    return Attachment.of(name, files.read_dictionary(Path(name).read_bytes()))
