"""A page's one list of answers, figures and tables. The screen, the report and the downloads all come from it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from streamlit.delta_generator import DeltaGenerator

from patchscope.exports import report
from patchscope.exports.pictures import pictures_zip, slug
from patchscope.exports.tables import table_csv
from patchscope.figures.figure import Figure, Section, Table
from patchscope.source import Source
from patchscope.ui.components import display, downloads

Entry = Figure | Callable[[], Iterable[Figure]]
"""A function is called only for a download, outside the page's run, so it must not use Streamlit."""


class Sheet:
    def __init__(self, source: Source, name: str, part: str = "") -> None:
        """`name`, such as the page's, goes into the files' names. `part` is a crop or a plane, in words."""
        self.source, self.name, self.part = source, name, part
        self._sections: list[tuple[str, str, list[Entry]]] = [("", "", [])]

    def section(self, answer: str, heading: str = "") -> None:
        """Start a section without drawing it. Only the report shows its `heading`."""
        self._sections.append((heading, answer, []))

    def headline(self, answer: str, heading: str = "") -> None:
        self.section(answer, heading)
        display.headline(answer)

    def add(self, *entries: Entry) -> None:
        """Record what is folded away, or what the page draws in another way."""
        self._sections[-1][2].extend(entries)

    def show(self, figure: Figure, **how: Any) -> Any:
        self.add(figure)
        return display.show(figure, **how)

    def row(self, figures: Sequence[Figure], columns: int | None = None) -> None:
        self.add(*figures)
        display.row(figures, columns)

    def sections(self) -> list[Section]:
        return [
            Section(heading, answer, [one for entry in entries for one in (entry() if callable(entry) else [entry])])
            for heading, answer, entries in self._sections
            if answer or entries
        ]

    def export(
        self, place: DeltaGenerator, code: str, files: downloads.Files, first: Callable[[], downloads.Files] = dict
    ) -> None:
        """Draw the Export menu in `place`: see `downloads.menu`. Call it when the page is complete."""
        tables = [entry for *_, entries in self._sections for entry in entries if isinstance(entry, Table)]
        name = slug(self.name)
        shared: downloads.Files = {
            "Report (HTML)": (
                f"{name}-report.html",
                lambda: report.of_sections(self.source, self.sections(), code, self.part),
            ),
            "This page's pictures (PNG, zipped)": (
                f"{name}-pictures.zip",
                lambda: pictures_zip(figure for section in self.sections() for figure in section.figures),
            ),
            **{f"{one.title} (CSV)": (f"{name}-{slug(one.title)}.csv", partial(table_csv, one)) for one in tables},
        }
        with place:
            downloads.menu(self.source, code, {**files, **shared}, first)
