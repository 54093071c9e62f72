"""One search of a whole image as a value, which is run for its result and printed as the Python that repeats it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from patchcore import Defects, Matches, Regions, Specimen, find_defects, find_matches, find_regions
from patchscope.recipes.calls import Call, Name

Mode = Literal["matches", "regions", "defects"]
Found = Matches | Regions | Defects
FINDERS: dict[Mode, Callable[..., Found]] = {"matches": find_matches, "regions": find_regions, "defects": find_defects}

HELP = {
    "size": "The side of the patch, in pixels. It should just hold the thing that you look for.",
    "rotate": "Also find copies that are turned.",
    "mirror": "Also find mirror images.",
    "threshold": "The least score of a match: 1 is a perfect copy, and 0 no more alike than a blank patch.",
    "n_regions": "How many regions to find. Left open, as many as are clearly distinct.",
    "false_alarms": "How many places may be flagged, on average, in an image that has no defect.",
    "scale": "Sample the image every so many pixels. Left open, as coarsely as its structure allows.",
}


@dataclass(frozen=True)
class Search:
    mode: Mode
    bands: tuple[int, ...] | None
    options: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, mode: Mode, bands: tuple[int, ...] | None, **options: Any) -> "Search":
        return cls(mode, bands, tuple(options.items()))

    def step(self, specimen: Specimen) -> Callable[..., Found]:
        """The work, which takes only `progress`."""
        return partial(FINDERS[self.mode], specimen, **dict(self.options))

    def calls(self, **more: Any) -> list[Call]:
        return [
            Call("image", Specimen.of, Name("picture.pixels"), Name("picture.observed"), bands=self.bands),
            Call(self.mode, FINDERS[self.mode], Name("image"), **dict(self.options) | more),
        ]
