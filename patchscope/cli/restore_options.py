"""The options of `patchscope denoise`, `inpaint`, `sense` and `recover`."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from patchcore import InputError
from patchcore.restore.degrade import MaskKind, NoiseKind
from patchcore.restore.methods import METHODS
from patchcore.restore.result import Effort
from patchscope.cli import console
from patchscope.files import DTYPES
from patchscope.recipes import Recipe

ABOUT = {
    "denoise": "Remove noise.",
    "inpaint": "Fill in what is masked, transparent, NaN or no-data.",
    "sense": "Reduce an image to random projections, and recover it from them.",
    "recover": "Recover an image from your own projections and measurements.",
}
# For the commands that do not have them.
DEFAULTS = {
    **dict.fromkeys(["sigma", "mask", "remove", "observed", "reference", "crop", "projections", "noise_kind"]),
    **{"add_noise": 0.0, "strength": 1.0, "invert_mask": False, "denoise": False, "hole": []},
    "per_block": Recipe.per_block,
    "scheduler": None,
}


def add_commands(commands: _SubParsersAction, run: Callable[[Namespace], int]) -> None:
    denoise, inpaint, sense, recover = (_command(commands, name, run) for name in ABOUT)
    for command in (denoise, inpaint, sense):
        help = "Work on this rectangle alone."
        command.add_argument("--crop", type=console.whole_numbers(4), metavar="L,T,R,B", help=help)
    for command in (denoise, inpaint, recover):
        help = "A clean image of the same scene. The result is scored against it."
        command.add_argument("--reference", type=Path, metavar="FILE", help=help)
    _denoise_options(denoise)
    _inpaint_options(inpaint)
    help = "Measurements for each 8×8 block. Default: %(default)s."
    sense.add_argument("--per-block", type=int, default=Recipe.per_block, metavar="N", help=help)
    _recover_options(recover)


def check(chosen: Namespace, inputs: int) -> None:
    """An option that could have no effect is a mistake, and would go unnoticed."""
    mistakes = {
        "A report is of one image. Give one input with --report.": inputs > 1 and chosen.report,
        "There is no mask to invert. Give --mask with --invert-mask.": chosen.invert_mask and not chosen.mask,
        "--observed is the share that --remove keeps. Give --remove with it.": (
            chosen.observed is not None and not chosen.remove
        ),
        "--noise-kind is that of the noise to add. Give --add-noise with it.": (
            chosen.noise_kind and not chosen.add_noise
        ),
    }
    if found := [message for message, made in mistakes.items() if made]:
        raise InputError(found[0])


def _command(commands: _SubParsersAction, name: str, run: Callable[[Namespace], int]) -> ArgumentParser:
    command = commands.add_parser(name, help=ABOUT[name], description=ABOUT[name])
    command.set_defaults(run=run, command=name, **DEFAULTS)
    help = "An .npz file with the arrays values (rows, columns, m) and projections (m, 64), for 8×8 blocks."
    command.add_argument(
        "inputs", type=Path, nargs="+", metavar="IN", help=help if name == "recover" else "Files, or a pattern."
    )
    help = "A .tif, .ome.tif, .png, .jpg, .npy, .mrc or .hdr (ENVI) file; a folder for several inputs."
    help += " Or a .zarr or .ome.zarr store." * (name == "denoise")
    command.add_argument("output", metavar="OUT", help=help)
    command.add_argument("--method", choices=list(METHODS), help="Default: the one that measures best.")
    command.add_argument("--effort", choices=get_args(Effort), default=Recipe.effort, help="Default: %(default)s.")
    help = 'A .npy file of atoms, "dct", or "samples" (learned from the bundled photographs). Default: learned anew.'
    command.add_argument("--dictionary", metavar="FILE", help=help)
    command.add_argument("--seed", type=int, default=0, metavar="N", help="The same seed gives the same result.")
    help = "The result's type. \"auto\", the default, is the input's, or float32 where rounding would lose signal."
    command.add_argument("--dtype", choices=DTYPES, default="auto", help=help)
    console.add_file_options(command)
    return command


def _noise_options(command: ArgumentParser, default: str) -> None:
    help = f"The standard deviation of white noise in the file's units, or one for each band, as 9,4,7. {default}"
    command.add_argument("--sigma", help=help)
    help = "Experiment: add this much noise, in the file's units, and score the result."
    command.add_argument("--add-noise", type=float, metavar="SIGMA", help=help)
    command.add_argument("--noise-kind", choices=get_args(NoiseKind), help="That of --add-noise. Default: white.")


def _denoise_options(command: ArgumentParser) -> None:
    _noise_options(command, "Default: the noise is estimated, whatever its kind.")
    help = "Below 1, some grain stays, and more fine detail. Above 1, the result is smoother."
    command.add_argument("--strength", type=float, metavar="FACTOR", help=help)
    help = "Run on the Dask cluster at this address, such as tcp://127.0.0.1:8786. Default: on this machine."
    command.add_argument("--scheduler", metavar="ADDRESS", help=help)


def _inpaint_options(command: ArgumentParser) -> None:
    help = "An image of the same size: black is a hole, white is kept."
    command.add_argument("--mask", type=Path, metavar="FILE", help=help)
    command.add_argument("--invert-mask", action="store_true", help="The mask's white parts are the holes.")
    help = "A rectangle to fill in. May be repeated."
    command.add_argument("--hole", type=console.whole_numbers(4), action="append", metavar="L,T,R,B", help=help)
    command.add_argument("--denoise", action="store_true", help="Also remove the noise of the observed values.")
    _noise_options(command, "Default: no observed value changes.")
    help = "Experiment: remove this pattern, and score the result."
    command.add_argument("--remove", choices=get_args(MaskKind), help=help)
    help = "The share that --remove keeps. Default: 0.2 of pixels or values, else 0.8."
    command.add_argument("--observed", type=float, metavar="SHARE", help=help)


def _recover_options(command: ArgumentParser) -> None:
    help = "A .npy file with the projections, if IN is a .npy file with the values alone."
    command.add_argument("--projections", type=Path, metavar="FILE", help=help)
    command.add_argument("--sigma", help="The standard deviation of one measurement's noise. Default: estimated.")
