"""Figures as files."""

import re
from collections.abc import Iterable
from io import BytesIO
from zipfile import ZipFile

import vl_convert

from patchscope.figures.figure import Chart, Figure, Spec, Table
from patchscope.figures.raster import png


def slug(title: str) -> str:
    """A title as a part of a file's name."""
    return re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")


def svg(chart: Chart) -> str:
    return vl_convert.vegalite_to_svg(_on_paper(chart), allowed_base_urls=[])


def pictures_zip(figures: Iterable[Figure]) -> bytes:
    stream = BytesIO()
    with ZipFile(stream, "w") as archive:
        for number, figure in enumerate((one for one in figures if not isinstance(one, Table)), 1):
            picture = vl_convert.svg_to_png(svg(figure), scale=2) if isinstance(figure, Chart) else png(figure.pixels)
            archive.writestr(f"{number:02}-{slug(figure.title)}.png", picture)
    return stream.getvalue()


def _on_paper(chart: Chart) -> Spec:
    style = {"axis": {"gridColor": "#eee", "titleFontWeight": "normal", "titleFontSize": 12}, "view": {"stroke": None}}
    return chart.spec | {"config": style} | ({} if "facet" in chart.spec else {"width": 380})
