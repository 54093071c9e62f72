"""A learned dictionary: its atoms, how much they are used, and how the learning went."""

import altair as alt
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from patchcore import Dictionary
from patchcore.box import Box
from patchcore.restore.learn import Decomposition
from patchscope.figures.charts import line, template, whole
from patchscope.figures.figure import BLUE, RED, Chart, Figure, Plate, Table
from patchscope.figures.raster import mosaic, rgb, signed, spaced_bands
from patchscope.figures.views import Look, Overview
from patchscope.files import Picture

MOST_TERMS = 11
SHARE = "Share of patches"


def columns_for(count: int) -> int:
    return int(np.ceil(np.sqrt(count)))


def pictures(dictionary: Dictionary) -> np.ndarray:
    return dictionary.atoms.reshape(-1, *dictionary.patch_shape)


def atoms(patches: np.ndarray, picked: int | None = None, title: str = "Atoms, the most used first") -> Plate:
    """(K, size, size, C) atoms, each stretched to its own contrast."""
    shown = patches[..., spaced_bands(patches.shape[3])]
    return Plate(
        title, mosaic(signed(shown), columns_for(len(patches)), 700, None if picked is None else {picked: RED})
    )


def uses(dictionary: Dictionary, atom: int, overview: Overview, strength: np.ndarray) -> Plate:
    """`strength` covers the overview, perhaps coarsely."""
    pixels = overview.tinted(
        strength / (np.quantile(strength, 0.999) or 1), overview.box.shape[0] / len(strength)
    ).pixels
    return Plate(
        f"Where atom {atom + 1} is used",
        pixels,
        f"{dictionary.usage[atom]:.1%} of the patches use it. Yellow: strongly.",
    )


def decomposition(dictionary: Dictionary, parts: Decomposition, look: Look) -> list[Plate]:
    """The atoms above, and beneath each the sum so far; then the patch itself."""
    shown = parts.atoms[:MOST_TERMS]
    sums = [parts.base, *parts.partial_sums[: len(shown)], *parts.partial_sums[len(shown) :][-1:], parts.patch]
    # On the patch's own range: in a dark or flat place the image's would show nothing.
    values = np.stack(sums)[..., list(look.bands)]
    colours = rgb((values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values) or 1)) / 255
    stretch = f"Black is {np.nanmin(values):.4g}, and white {np.nanmax(values):.4g}."
    terms = signed(
        pictures(dictionary)[shown][..., look.bands] * np.sign(parts.coefficients[: len(shown), None, None, None])
    )
    columns = max(len(sums), 7)
    above = mosaic(np.concatenate([colours[:1], rgb(terms) / 255]), columns, 1200)
    caption = "Atoms " + ", ".join(
        f"{atom + 1} (×{abs(weight):.3g})" for atom, weight in zip(shown, parts.coefficients, strict=False)
    )
    beneath = mosaic(colours, columns, 1200, {len(sums) - 1: BLUE})
    return [
        Plate("The mean, then each atom with its sign", above, caption * bool(len(shown))),
        Plate("The sum so far, and last the patch itself", beneath, stretch),
    ]


def decomposition_headline(parts: Decomposition, at: tuple[int, int], wanted: tuple[int, int]) -> str:
    """`at` differs from `wanted` if the patch there needs no atom."""
    flat = f"The patch at {wanted} is flat to within the noise, and needs no atom."
    if not len(parts.atoms):
        return f"{flat} Click another place in the image."
    which = f"The patch at {at}" if at == wanted else f"{flat} The one at {at}, nearby,"
    return f"{which} is its mean plus {len(parts.atoms)} of these atoms."


def busiest_near(picture: Picture, at: tuple[int, int], size: int) -> tuple[int, int]:
    """The centre of the patch with most contrast, within a few patches of a point."""
    box = Box.fitted(at, 6 * size, picture.pixels.shape)
    gray = np.atleast_3d(picture.pixels[box.slices]).mean(axis=2, dtype=float)
    if picture.observed is not None:
        gray[~np.atleast_3d(picture.observed[box.slices]).all(axis=2)] = np.nan
    contrast = np.nan_to_num(np.ptp(sliding_window_view(gray, (size, size)), axis=(2, 3)))
    top, left = np.unravel_index(contrast.argmax(), contrast.shape)
    return box.left + int(left) + size // 2, box.top + int(top) + size // 2


def usage_table(dictionary: Dictionary) -> Table:
    numbers = [str(atom + 1) for atom in range(len(dictionary.usage))]
    return Table("Use of the atoms", {"Atom": numbers, SHARE: [f"{share:.5f}" for share in dictionary.usage]})


def headline(dictionary: Dictionary) -> str:
    per_patch = np.average(np.arange(len(dictionary.atoms_per_patch)), weights=dictionary.atoms_per_patch)
    return (
        f"The image uses {dictionary.in_use_trace[-1]:.0f} of {len(dictionary.atoms)} atoms, {per_patch:.1f} for "
        f"an average patch, and leaves noise of σ = {dictionary.sigma_trace[-1]:.3g}."
    )


def charts(dictionary: Dictionary) -> list[Chart]:
    curves = [
        ("How often each atom is used (πₖ)", "Atom", SHARE, dictionary.usage, 1),
        ("Atoms per patch", "Atoms", SHARE, dictionary.atoms_per_patch, 0),
        ("Noise level while learning", "Sweep", "σ", dictionary.sigma_trace, 1),
        ("Atoms in use while learning", "Sweep", "Atoms in use", dictionary.in_use_trace, 1),
    ]
    return [
        Chart(title, _curve(x, y, len(values) < 30, rows={x: np.arange(len(values)) + first, y: values}))
        for title, x, y, values, first in curves
        if len(values) > 1 or x != "Sweep"  # the DCT learns nothing
    ]


@template
def _curve(x: str, y: str, points: bool) -> alt.TopLevelMixin:
    up = alt.Y(f"{y}:Q").axis(format="%") if y == SHARE else alt.Y(f"{y}:Q").scale(zero=y != "σ")
    curve = line(whole(x), up, height=220, point=points)
    return curve.mark_bar(color=BLUE, tooltip=True) if x == "Atoms" else curve


def figures(dictionary: Dictionary) -> list[Figure]:
    return [atoms(pictures(dictionary)), *charts(dictionary)]
