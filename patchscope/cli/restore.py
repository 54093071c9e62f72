"""`patchscope denoise`, `inpaint` and `sense`."""

import os
from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path
from typing import get_args

from patchcore import InputError
from patchcore.box import Box
from patchcore.restore.degrade import MaskKind
from patchcore.restore.methods import METHODS
from patchcore.restore.result import Effort
from patchscope.cli import console
from patchscope.figures.views import Look
from patchscope.files import (
    AmbiguousFile,
    Picture,
    as_mask,
    encode_image,
    output_format,
    read_dictionary,
    read_image,
    writable_formats,
    write_atomically,
)
from patchscope.files.saving import SUFFIXES
from patchscope.recipes import AtomSource, Attachment, Damage, Recipe, Task, Trial, describe, run_recipe, usual_share
from patchscope.source import Source

ABOUT: dict[Task, str] = {
    "denoise": "Remove noise.",
    "inpaint": "Fill in what is masked, transparent, NaN or no-data.",
    "sense": "Reduce an image to random projections, and recover it from them.",
}


def add_commands(commands: _SubParsersAction) -> None:
    denoise, inpaint, sense = (_command(commands, task) for task in ABOUT)
    for command in (denoise, inpaint):
        command.add_argument(
            "--sigma", type=float, help="The noise's standard deviation in the file's units. Default: estimated."
        )
        command.add_argument(
            "--add-noise",
            type=float,
            default=0.0,
            metavar="SIGMA",
            help="Experiment: add this much noise, in the file's units, and score the result.",
        )
    inpaint.add_argument(
        "--mask", type=Path, metavar="FILE", help="An image of the same size: black is a hole, white is kept."
    )
    inpaint.add_argument("--invert-mask", action="store_true", help="The mask's white parts are the holes.")
    inpaint.add_argument(
        "--hole",
        type=console.whole_numbers(4),
        action="append",
        default=[],
        metavar="L,T,R,B",
        help="A rectangle to fill in. May be repeated.",
    )
    inpaint.add_argument(
        "--remove", choices=get_args(MaskKind), help="Experiment: remove this pattern, and score the result."
    )
    inpaint.add_argument(
        "--observed",
        type=float,
        metavar="SHARE",
        help="The share that --remove keeps. Default: 0.2 of pixels or values, else 0.8.",
    )
    sense.add_argument(
        "--per-block",
        type=int,
        default=Recipe.per_block,
        metavar="N",
        help="Measurements for each 8×8 block. Default: %(default)s.",
    )
    sense.add_argument(
        "--dictionary",
        metavar="FILE",
        help='A .npy file of atoms, "dct", or "samples" (learned from the bundled photographs). '
        "Default: learned from the measurements.",
    )


def _command(commands: _SubParsersAction, task: Task) -> ArgumentParser:
    command = commands.add_parser(task, help=ABOUT[task], description=ABOUT[task])
    command.add_argument("inputs", type=Path, nargs="+", metavar="IN")
    command.add_argument("output", metavar="OUT", help="A .png, .tif or .npy file; a folder for several inputs.")
    command.add_argument("--method", choices=list(METHODS), help="Default: the one that measures best.")
    command.add_argument("--effort", choices=get_args(Effort), default=Recipe.effort, help="Default: %(default)s.")
    command.add_argument("--seed", type=int, default=0, metavar="N", help="The same seed gives the same result.")
    command.add_argument(
        "--crop", type=console.whole_numbers(4), metavar="L,T,R,B", help="Work on this rectangle alone."
    )
    console.add_file_options(command)
    unused = dict.fromkeys(["sigma", "mask", "remove", "observed", "dictionary"])
    command.set_defaults(
        run=run, task=task, add_noise=0.0, invert_mask=False, hole=[], per_block=Recipe.per_block, **unused
    )
    return command


def run(chosen: Namespace) -> int:
    """One bad file does not stop the others."""
    output, several = Path(chosen.output), len(chosen.inputs) > 1
    _check_options(chosen)
    mask, dictionary = chosen.mask and _read_mask(chosen.mask), _dictionary(chosen.dictionary)
    folder = several or output.is_dir() or chosen.output.endswith(("/", "\\"))
    if folder:
        _make_folder(output)
    results: list[Path] = []
    inputs = [Path(path) for path in (*chosen.inputs, chosen.mask, chosen.dictionary) if path]
    status = 0
    for path in chosen.inputs:
        try:
            source = Source(read_image(path, variable=chosen.variable, axes=chosen.axes), chosen.variable)
            target = output / _name_for(path, source.picture) if folder else output
            console.require_free(target, chosen.force, [*results, *(other for other in inputs if other != path)])
            if chosen.report:
                if os.path.realpath(chosen.report) == os.path.realpath(target):
                    raise InputError("The report would replace the result. Choose another name.")
                console.require_free(chosen.report, chosen.force, inputs)
            recipe = _recipe(source, chosen, mask, dictionary)
            print(console.printable(f"{path} -> {target}: {_restore(source, recipe, target, chosen)}"), flush=True)
            results.append(target)
        except console.FAILURES as error:
            status = console.complain(error, about=path if several else None)
    return status


def _check_options(chosen: Namespace) -> None:
    """An option that could have no effect is a mistake, and would go unnoticed."""
    if len(chosen.inputs) > 1 and chosen.report:
        raise InputError("A report is of one image. Give one input with --report.")
    if chosen.invert_mask and not chosen.mask:
        raise InputError("There is no mask to invert. Give --mask with --invert-mask.")
    if chosen.observed is not None and not chosen.remove:
        raise InputError("--observed is the share that --remove keeps. Give --remove with it.")


def _restore(source: Source, recipe: Recipe, target: Path, chosen: Namespace) -> str:
    format = output_format(target, source.picture)
    trial = Trial.of(source.picture, recipe.damage, source.peak)
    if recipe.task == "inpaint" and trial.is_complete:
        remedy = "The mask needs black holes on white." if chosen.mask else "Give --mask, --hole or --remove."
        raise InputError(f"Nothing is missing in this image. {remedy}")
    with console.progress_bar() as progress:
        outcome = run_recipe(trial, recipe, progress)
    write_atomically(target, encode_image(outcome.restoration.image, trial.original, format), force=chosen.force)
    name = METHODS[outcome.restoration.method].label
    if chosen.report:
        from patchscope.exports import report  # Altair is slow to import
        from patchscope.figures.comparison import Comparison

        middle = (trial.box.left + trial.box.right) // 2, (trial.box.top + trial.box.bottom) // 2
        look = Look.of(source.picture.pixels, source.picture.observed, source.picture.colour)
        comparison = Comparison(trial, recipe, {name: outcome}, look, middle)
        console.write_report(chosen.report, report.of_restoration(source, comparison), chosen.force)
    return describe(name, outcome, trial)


def _recipe(source: Source, chosen: Namespace, mask: Picture | None, dictionary: AtomSource) -> Recipe:
    shape, holes = source.picture.pixels.shape, tuple(Box(*hole) for hole in chosen.hole)
    for hole in holes:
        if not (hole.left < min(hole.right, shape[1]) and hole.top < min(hole.bottom, shape[0])):
            raise InputError(
                f"The hole {tuple(hole)} covers nothing of the {shape[1]}×{shape[0]} image. "
                "Give its left, top, right and bottom, not its width and height."
            )
    damage = Damage(
        crop=chosen.crop and Box(*chosen.crop),
        noise=chosen.add_noise,
        mask=chosen.remove,
        observed_share=usual_share(chosen.remove) if chosen.observed is None else chosen.observed,
        mask_file=Attachment.of(str(chosen.mask), as_mask(mask, shape)) if mask else None,
        invert_mask=chosen.invert_mask,
        holes=holes,
        seed=chosen.seed,
    )
    return Recipe(chosen.task, damage, chosen.method, chosen.sigma, chosen.effort, chosen.per_block, dictionary)


def _read_mask(path: Path) -> Picture:
    try:
        return read_image(path)
    except AmbiguousFile as error:  # --variable is the image's, and cannot answer this
        raise InputError(f"The mask {path.name} can be read in several ways. Save it alone, as PNG or TIFF.") from error


def _dictionary(name: str | None) -> AtomSource:
    if name is None or name == "dct" or name == "samples":
        return name  # type: ignore[return-value]
    return Attachment.of(name, read_dictionary(Path(name).read_bytes()))


def _name_for(path: Path, picture: Picture) -> str:
    """The input's own name, with another suffix if its format cannot hold the result exactly."""
    formats = writable_formats(picture)
    return path.name if SUFFIXES.get(path.suffix.lower()) in formats else f"{path.stem}.{formats[0]}"


def _make_folder(folder: Path) -> None:
    if folder.suffix.lower() in SUFFIXES and not folder.is_dir():
        raise InputError(f"Several inputs go to a folder, and {folder} names an image. Name a folder last.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {folder} as a folder. {error.strerror}. Name a folder last.") from error
