"""One Gaussian: its eigenpatches, its spectrum, and the group in its coordinates."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from patchcore import Exploration
from patchcore.models.pca import EFFECTIVE_SHARE, PCA
from patchcore.patches.group import Group
from patchscope.figures import vega
from patchscope.figures.figure import BLUE, GRAY, RED, Chart, Figure, Plate, Spec
from patchscope.figures.group import strip
from patchscope.figures.raster import mosaic, signed

SpectrumScale = Literal["linear", "log", "cumulative"]

# Few ticks, or a logarithmic axis draws every one of its minor lines.
VARIANCE_AXIS = {"labelExpr": "format(datum.value, ',~g')", "tickCount": 5}


def eigenpatches(group: Group, pca: PCA, count: int, columns: int = 10, width: int = 600) -> Plate:
    shown = signed(pca.components[:count].reshape(-1, *group.patch_shape))
    return Plate(f"The first {len(shown)} eigenpatches", mosaic(shown, columns, width))


def simulated(e: Exploration, pca: PCA, columns: int = 10) -> Plate:
    return strip("Ten simulated patches", e.group, pca.sample(10, e.options.seed), columns)


def rebuilt(e: Exploration, count: int) -> Plate:
    seed = e.group.patches[0]
    patches = np.stack([e.pca.mean, e.pca.rebuild(seed, count), seed])
    return strip(f"The mean, the seed from {count} components, the seed", e.group, patches, 3)


def spectrum(pca: PCA, scale: SpectrumScale = "linear") -> Chart:
    values, y = pca.variances, vega.number("Variance", axis=VARIANCE_AXIS)
    marks = vega.rule("x", pca.dimension, f"dimension {pca.dimension}", RED, 60)
    if scale == "cumulative":
        values, y = pca.cumulative, vega.number("Share of the variance", axis={"format": "%"})
        marks += vega.rule("y", EFFECTIVE_SHARE, "", GRAY)
    elif scale == "log":
        y |= {"scale": {"type": "log"}}
    rows = vega.data({"Component": np.arange(1, len(values) + 1), y["field"]: values})
    line = vega.layer("line", {"x": vega.count("Component"), "y": y}, point={"color": BLUE, "size": 22})
    return Chart(f"Spectrum, {scale}", vega.chart(rows, line, *marks, height=440))


def spectra(variances: Mapping[str, np.ndarray], colours: Sequence[str], label: str = "Variance") -> Chart:
    """Several spectra, as far as any has more than a speck of the largest variance."""
    floor = 1e-5 * max(values.max(initial=0) for values in variances.values())
    shown = {name: values[values > floor] for name, values in variances.items()}
    curves = {name: {"Component": np.arange(len(values)) + 1, label: values} for name, values in shown.items()}
    y = vega.number(label, scale={"type": "log"}, axis=VARIANCE_AXIS)
    return Chart("Spectra", vega.lines(curves, colours, vega.count("Component"), y))


def projection(e: Exploration, across: int, down: int) -> Chart:
    """The group on two components, counted from 1."""
    x, y = f"Component {across}", f"Component {down}"
    rows = vega.data({"rank": np.arange(len(e.group)), x: e.scores[:, across - 1], y: e.scores[:, down - 1]})
    seed = "datum.rank == 0"
    encoding = {
        "x": vega.number(x),
        "y": vega.number(y),
        "color": {"condition": {"test": seed, "value": BLUE}, "value": RED},
        "size": {"condition": {"test": seed, "value": 260}, "value": 70},
        "tooltip": [vega.number("rank")],
    }
    spec = {"data": rows, "height": 360, "params": vega.selections("x", "y")} | vega.layer("circle", encoding)
    return Chart(f"The group on components {across} and {down}", spec)


def cloud(e: Exploration, axes: Sequence[int], parts: Mapping[str, tuple[np.ndarray, str]]) -> Spec:
    """A Plotly figure of the group on three components. `parts` gives named ranks and their colours."""
    traces = [
        dict(zip("xyz", (e.scores[ranks, axis - 1].tolist() for axis in axes), strict=True))
        | {"type": "scatter3d", "mode": "markers", "name": name, "text": ranks.tolist()}
        | {"marker": {"size": 4 if len(ranks) > 1 else 8, "color": colour}, "hovertemplate": "rank %{text}"}
        for name, (ranks, colour) in parts.items()
    ]
    scene: Spec = {
        f"{name}axis": {"title": {"text": f"Component {axis}"}} for name, axis in zip("xyz", axes, strict=True)
    }
    scene["camera"] = {"eye": {"x": 1.45, "y": 1.45, "z": 0.7}, "center": {"z": -0.15}}
    layout = {
        "scene": scene | {"aspectmode": "cube"},
        "height": 520,
        "margin": dict.fromkeys("lrtb", 0),
        "uirevision": "kept",
    }
    return {"data": traces, "layout": layout | {"legend": {"y": 0.9, "itemsizing": "constant"}}}


def seed_and_neighbors(e: Exploration) -> dict[str, tuple[np.ndarray, str]]:
    return {"Neighbours": (np.arange(1, len(e.group)), RED), "The seed": (np.arange(1), BLUE)}


def figures(e: Exploration) -> list[Figure]:
    rank = len(e.pca.variances)
    shown: list[Figure] = [rebuilt(e, e.pca.dimension), simulated(e, e.pca)]
    if rank:
        shown += [
            eigenpatches(e.group, e.pca, 60),
            *(spectrum(e.pca, scale) for scale in ("linear", "log", "cumulative")),
        ]
    return [*shown, projection(e, 1, 2)] if rank > 1 else shown
