"""The kinds of figure, and the one palette."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Spec = dict[str, Any]

# Okabe and Ito's colour-blind-safe palette, then three of Paul Tol's.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442"]
PALETTE += ["#AA4499", "#999933", "#882255"]
BLUE, RED, GREEN, SKY = (PALETTE[index] for index in (0, 1, 2, 5))
GRAY = "#8A8F98"


@dataclass(frozen=True, eq=False)
class Plate:
    title: str
    pixels: np.ndarray
    """uint8 RGB or RGBA, already enlarged."""
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    spec: Spec
    """Vega-Lite, with its tables under "datasets"."""
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: Mapping[str, Sequence[str]]
    caption: str = ""


Figure = Plate | Chart | Table


@dataclass(frozen=True, eq=False)
class Section:
    """A part of a page or a report: an answer in words, and what shows it."""

    heading: str
    answer: str
    figures: Sequence[Figure]
