"""What a file's pages are, and which frame and slice of a stack is shown."""

from dataclasses import replace
from functools import partial
from itertools import permutations

import streamlit as st

from patchscope.files import Picture
from patchscope.files.picture import AXIS_WORDS
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import inputs
from patchscope.ui.session import visitor


def controls(file: Source) -> None:
    picture = file.picture
    with st.container(key="inline-planes"):
        if options := _namings(picture):
            help = "The file does not say what its pages are. Frames and slices are restored as a stack."
            described = partial(_described, picture)
            guess = f"{described(picture.axes[2:])}?"
            inputs.select("axes", "Pages are", options, None, help, format_func=described, placeholder=guess)
        for axis, size in _stack_sizes(_named(file).picture).items():
            inputs.slider(
                axis, axis.upper(), 0, size - 1, 0, f"Which of the {AXIS_WORDS[axis.upper()]}, counted from 0."
            )


def shown(file: Source) -> Source:
    """The plane that the link chooses; the file itself if it is no stack."""
    stack = _named(file)
    if not (plane := {axis: link.number(axis, 0, size - 1, 0) for axis, size in _stack_sizes(stack.picture).items()}):
        return stack
    return visitor.current().remember(
        "plane",
        (stack, *plane.values()),
        lambda: replace(stack, picture=stack.picture.plane(**plane), stack=stack, plane=plane),
    )


def _named(file: Source) -> Source:
    """With the axes that the user says it has."""
    if (axes := link.choice("axes", _namings(file.picture), None)) is None:
        return file
    return visitor.current().remember(
        "named", (file, axes), lambda: replace(file, picture=file.picture.with_axes(axes), axes=axes)
    )


def _stack_sizes(picture: Picture) -> dict[str, int]:
    return {axis.lower(): size for axis, size in picture.sizes.items() if axis in "TZ"}


def _namings(picture: Picture) -> list[str]:
    """The ways to name the axes after rows and columns, if the file leaves them open. Colours stay colours."""
    if not picture.axes_guessed:
        return []
    namings = ("".join(letters) for letters in permutations("TZC", len(picture.axes) - 2))
    return [axes for axes in namings if axes.endswith("C") or not (picture.colour or picture.alpha is not None)]


def _described(picture: Picture, axes: str) -> str:
    return " × ".join(f"{size} {AXIS_WORDS[axis]}" for axis, size in zip(axes, picture.pixels.shape[2:], strict=True))
