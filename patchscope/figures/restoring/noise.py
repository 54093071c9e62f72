"""The noise that was found: its level against brightness, its spectrum, and its level in each band."""

import altair as alt
import numpy as np

from patchcore import NoiseModel
from patchscope.figures.charts import ROWS, line, series, template
from patchscope.figures.figure import BLUE, GREEN, PALETTE, RED, Chart, Figure, Table
from patchscope.figures.raster import spaced_bands
from patchscope.figures.restoring import spectra
from patchscope.files import Picture

HEIGHT = 220
FREQUENCY, AMPLITUDE = "Cycles per pixel", "Relative amplitude"
# With more bands than this, their levels are a curve, and only three get a line against brightness.
MOST_BARS = 6


def charts(noise: NoiseModel, picture: Picture) -> list[Chart]:
    if noise.is_none:
        return []
    by_band = [_level_by_band(noise, picture)] if len(noise.band_sigma) > 1 else []
    curves = [_level_curve(noise, picture), _spectrum(noise)]
    return by_band + curves if len(noise.band_sigma) > MOST_BARS else curves + by_band


def table(noise: NoiseModel, picture: Picture) -> Table:
    """The levels in the file's units, a row for each band and brightness."""
    names, (knots, bands) = _band_names(picture, len(noise.band_sigma)), noise.levels.shape
    columns = {
        "Band": [name for name in names for _ in range(knots)],
        "Brightness": [f"{value:.6g}" for value in noise.brightness.T.flat],
        "σ": [f"{value:.4g}" for value in noise.levels.T.flat],
    }
    return Table("Noise levels", columns) if bands <= MOST_BARS else _band_table(noise, names)


def figures(noise: NoiseModel, picture: Picture) -> list[Figure]:
    return [*charts(noise, picture), table(noise, picture)] if not noise.is_none else []


def _band_table(noise: NoiseModel, names: list[str]) -> Table:
    return Table("Noise levels", {"Band": names, "σ": [f"{value:.4g}" for value in noise.band_sigma]})


def _band_names(picture: Picture, count: int) -> list[str]:
    if picture.colour:
        return ["Red", "Green", "Blue"]
    named = picture.channel_names if len(set(picture.channel_names)) == count else ()
    return list(named) or (["Gray"] if count == 1 else [f"Band {band}" for band in range(count)])


def _colours(picture: Picture) -> tuple[str, ...]:
    return (RED, GREEN, BLUE) if picture.colour else tuple(PALETTE)


def _level_curve(noise: NoiseModel, picture: Picture) -> Chart:
    count = len(noise.band_sigma)
    bands, names = range(count) if count <= MOST_BARS else sorted(spaced_bands(count)), _band_names(picture, count)
    rows = [{"Brightness": noise.brightness[:, b], "σ": noise.levels[:, b], "series": names[b]} for b in bands]
    spec = _curves("Brightness", "σ", tuple(names[band] for band in bands), _colours(picture), rows=rows)
    return Chart("Noise level against brightness", spec)


def _spectrum(noise: NoiseModel) -> Chart:
    frequencies, amplitudes, names = noise.radial_spectrum()
    shown = dict(zip(names[:MOST_BARS], amplitudes.T, strict=False))
    rows = [{FREQUENCY: frequencies, AMPLITUDE: values, "series": name} for name, values in shown.items()]
    spec = _curves(FREQUENCY, AMPLITUDE, tuple(shown), tuple(PALETTE), rows=rows)
    return Chart("Noise spectrum", spec, "White noise is flat. Coarse grain falls to the right.")


@template
def _curves(x: str, y: str, names: tuple[str, ...], colours: tuple[str, ...]) -> alt.TopLevelMixin:
    colour = [series(names, colours, 3 if max(map(len, names)) < 9 else 2)] * (len(names) > 1)
    return line(alt.X(f"{x}:Q").scale(zero=False, nice=False), alt.Y(f"{y}:Q").scale(zero=True), *colour, height=HEIGHT)


def _level_by_band(noise: NoiseModel, picture: Picture) -> Chart:
    title, levels = "Noise level by band", np.asarray(noise.band_sigma)
    if len(levels) > MOST_BARS:
        return spectra.by_band(title, picture, "σ", {"Noise": levels})
    names = _band_names(picture, len(levels))
    return Chart(title, _bars(tuple(names), _colours(picture), rows={"series": names, "σ": levels}))


@template
def _bars(names: tuple[str, ...], colours: tuple[str, ...]) -> alt.TopLevelMixin:
    x = alt.X("series:N", title="Band", sort=None).axis(labelAngle=0)
    bars = ROWS.mark_bar(tooltip=True).encode(x, series(names, colours).legend(None), y="σ:Q")
    return bars.properties(height=HEIGHT)
