"""What `explore` and `find` read: one plane of a file, and the bands in which to see it."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from patchcore import InputError
from patchscope.cli.console import whole_numbers
from patchscope.files import read_image
from patchscope.source import Source


def add_plane_options(command: ArgumentParser, verb: str) -> None:
    help = f"{verb} a cube in these bands, not in its principal components."
    command.add_argument("--bands", type=whole_numbers(1, 2, 3), metavar="B,B,B", help=help)
    for axis, what in (("t", "frame"), ("z", "slice")):
        command.add_argument(f"--{axis}", type=int, default=0, metavar="N", help=f"Of a stack, which {what}, from 0.")


def read_plane(chosen: Namespace) -> Source:
    picture = read_image(chosen.image, variable=chosen.variable, axes=chosen.axes)
    axes = chosen.axes
    if chosen.bands and picture.has_unnamed_pages and picture.is_stack:  # --bands says what the pages are
        picture, axes = picture.with_axes("C"), "C"
    file = Source(picture, chosen.variable, axes=axes)
    plane = {axis: getattr(chosen, axis) for axis in "tz" if axis.upper() in picture.axes}
    for axis in "tz":
        if getattr(chosen, axis) and axis not in plane:
            raise InputError(f"The image has no axis {axis.upper()}. Leave out --{axis}, or name its axes with --axes.")
    return replace(file, picture=picture.plane(**plane), stack=file, plane=plane) if plane else file
