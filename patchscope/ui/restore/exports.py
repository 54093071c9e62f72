"""Where a result can go: into a file, or into the Explore pages."""

from functools import partial

import streamlit as st

from patchscope.exports import python, report
from patchscope.exports.pictures import pictures_zip
from patchscope.figures.comparison import Comparison
from patchscope.figures.figure import Figure
from patchscope.files import Picture, encode_image, writable_formats
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import downloads
from patchscope.ui.sidebar import images


def menu(source: Source, comparison: Comparison, name: str, charts: list[Figure]) -> None:
    like, outcome = comparison.trial.original, comparison.outcomes[name]
    ending = outcome.restoration.method + "-crop" * (comparison.trial.box != source.box)
    image = partial(encode_image, outcome.restoration.image, like)
    files: downloads.Files = {
        **{
            f"{name}, as {like.pixels.dtype} {format.upper()}": (f"{ending}.{format}", partial(image, format))
            for format in writable_formats(like)
        },
        "Report (HTML)": ("report.html", lambda: report.of_restoration(source, comparison, charts)),
        "This page's pictures (PNG, zipped)": ("pictures.zip", lambda: pictures_zip([*comparison.figures(), *charts])),
    }
    downloads.menu(source, python.for_restoration(source, outcome.recipe), files)


def explorer_links(source: Source, comparison: Comparison, name: str) -> None:
    """Buttons that open the point on Select, in the file or in the result `name`."""
    (x, y), trial, outcome = comparison.point, comparison.trial, comparison.outcomes[name]

    def open_at(at: tuple[int, int]) -> None:
        link.open_page("Select", at=at)

    def open_restored() -> None:
        picture = Picture(outcome.restoration.image, None, f"{source.stem} ({name})", trial.original.colour, None)
        images.add(Source(picture, recipe_code=python.for_restoration(source, outcome.recipe)))
        open_at((x - trial.box.left, y - trial.box.top))

    st.button(f"Open ({x}, {y}) in the microscope", on_click=open_at, args=((x, y),))
    st.button("Open it in the restored image", on_click=open_restored, help="The result joins the list of images.")
