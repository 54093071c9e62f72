"""A visitor's own images: files, and results that were opened as images."""

from dataclasses import dataclass, field
from itertools import count

import streamlit as st

from patchcore import InputError
from patchscope import budget
from patchscope.files import AmbiguousFile, read_upload
from patchscope.samples import SAMPLES
from patchscope.source import Source
from patchscope.ui.components import display

MOST_IMAGES = 20


@dataclass(eq=False)
class Upload:
    """A file that holds several images keeps its bytes, and `source` is the one last chosen."""

    name: str
    source: Source | None
    files: dict[str, bytes] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)

    def open(self, variable: str) -> Source | None:
        if self.choices and variable not in self.choices:
            return None
        if self.source is None or (self.choices and self.source.variable != variable):
            self.source = Source(read_upload(self.files, variable=variable), variable)
        return self.source

    @property
    def content(self) -> object:
        return self.files or (self.source and self.source.digest)

    @property
    def nbytes(self) -> int:
        return sum(map(len, self.files.values())) + (self.source.picture.pixels.nbytes if self.source else 0)


class Uploads:
    def __init__(self) -> None:
        self.by_name: dict[str, Upload] = {}
        self._refused: dict[str, bytes] = {}

    def read(self, files: dict[str, bytes]) -> Upload:
        """A header and its data may arrive one after the other, so a refused file waits for the next."""
        stems = {name.split(".")[0] for name in files}
        earlier, self._refused = {name: data for name, data in self._refused.items() if name.split(".")[0] in stems}, {}
        for attempt in ([earlier | files] if earlier else []) + [files]:
            try:
                source = Source(read_upload(attempt))
                return Upload(source.picture.name, source)
            except AmbiguousFile as ambiguous:
                return Upload(next(iter(attempt)), None, attempt, list(ambiguous.choices))
            except InputError as error:
                refusal = error
        self._refused = files
        raise refusal

    def add(self, upload: Upload) -> str:
        """Returns its name in the list of images. Other content under a name that is taken gets a number."""
        names = (upload.name if number == 1 else f"{upload.name} ({number})" for number in count(1))
        held = self.by_name
        name = next(name for name in names if name not in SAMPLES and held.get(name, upload).content == upload.content)
        held.pop(name, None)
        held[name] = upload
        while len(held) > 1 and self._is_over_budget():
            del held[oldest := next(iter(held))]
            st.toast(display.literal(f"{oldest} was closed to make room."))
        return name

    def _is_over_budget(self) -> bool:
        size = sum(upload.nbytes for upload in self.by_name.values())
        return len(self.by_name) > MOST_IMAGES or size > budget.IMAGES_GB * budget.GB
