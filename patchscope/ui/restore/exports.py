"""Where a result can go: into a file, or into the Explore pages."""

from dataclasses import replace
from functools import partial
from io import BytesIO
from zipfile import ZipFile

import streamlit as st

from patchscope.exports import python
from patchscope.exports.pictures import slug
from patchscope.figures.restoring.comparison import Comparison
from patchscope.files import RESULT_FORMATS, Picture, encode_result, output_paths, result_formats
from patchscope.files.saving.preparing import prepare
from patchscope.recipes import Attachment, Outcome, Scoring
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import display, downloads, inputs
from patchscope.ui.restore import region
from patchscope.ui.sidebar import images

DTYPES = {"auto": "Automatic", "same": "As the input", "float32": "float32"}


def scoring(picture: Picture, reference: Attachment | None) -> Scoring:
    """For the format and type that are chosen under Export."""
    dtype = link.choice("dtype", DTYPES, "auto")
    format = link.choice("format", result_formats(picture, dtype), "")
    return Scoring(reference, dtype, format or None)


def result_files(source: Source, comparison: Comparison, shown: str | None) -> downloads.Files:
    """Draw the choice of format and type, with what they would lose. Returns a file for each method."""
    if shown is None:
        return {}
    trial, filled = comparison.trial, comparison.recipe.fills
    like, image = trial.original, comparison.outcomes[shown].restoration.image
    help = "Automatic is the input's type, or float32 where rounding to it would lose signal."
    dtype = inputs.choice("dtype", "Type", list(DTYPES), "auto", help, format_func=DTYPES.get)
    formats, help = result_formats(like, dtype, image), "The first keeps most of what the input's file held."
    format = inputs.select(
        "format", "Format", formats, formats[0], help, format_func=lambda one: RESULT_FORMATS[one].title
    )
    title, suffix = RESULT_FORMATS[format].title, RESULT_FORMATS[format].suffixes[0]
    suffix = suffix if len(output_paths(f"result{suffix}")) == 1 else ".zip"
    files, notes = {}, {}
    for name, outcome in comparison.outcomes.items():
        taken = like.taken_as(outcome.restoration.axes)
        result, notes[name] = prepare(outcome.restoration.image, taken, format, dtype, filled)
        ending = slug(f"{comparison.recipe.task} {name} {region.tag(source, trial.box)}")
        encode = partial(_encoded, outcome, taken, format, dtype, f"{source.stem}-{ending}")
        files[f"{name}, as {result.dtype} {title}"] = ending + suffix, encode
    for note in notes[shown]:
        st.caption(display.literal(note))
    return files


def _encoded(outcome: Outcome, like: Picture, format: str, dtype: str, stem: str) -> bytes:
    """A header and its data are zipped."""
    files = encode_result(
        outcome.restoration.image, like, format, dtype=dtype, filled=outcome.recipe.fills, stem=stem
    ).files
    if len(files) == 1:
        return next(iter(files.values()))
    with ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def explorer_links(source: Source, comparison: Comparison, name: str) -> None:
    """Buttons that open the point on Select, in the file or in the result `name`."""
    (x, y), trial, outcome = comparison.point, comparison.trial, comparison.outcomes[name]

    def open_restored() -> None:
        picture = trial.saved(outcome.restoration.image, outcome.recipe.fills)
        code = python.for_restored_picture(source, outcome.recipe, **trial.saving(outcome.restoration.image))
        plane = images.current().plane if picture.is_stack else {}
        images.add(Source(replace(picture, name=f"{source.stem} ({name})"), recipe_code=code), **plane)
        if picture.pixels.dtype != trial.original.pixels.dtype:
            st.toast(f"The result is opened as {picture.pixels.dtype}, as it would be saved. Export has the choice.")
        link.open_page("Select", at=(x - trial.box.left, y - trial.box.top))

    if outcome.recipe.measurements is None:
        st.button(
            f"Open ({x}, {y}) in the microscope", on_click=link.open_page, args=("Select",), kwargs={"at": (x, y)}
        )
    st.button("Open it in the restored image", on_click=open_restored, help="The result joins the list of images.")
