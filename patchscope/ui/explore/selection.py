"""Patches that were clicked or brushed: enlarged, lit up on the image, and ready to become the seed."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from patchscope.figures import group
from patchscope.figures.figure import RED, Chart, Plate
from patchscope.figures.raster import mosaic, mosaic_index
from patchscope.ui import state
from patchscope.ui.components import display, picker
from patchscope.ui.explore.page import Page
from patchscope.ui.sidebar import images

MOST_SHOWN = 60


def linked(page: Page, name: str) -> None:
    """A chart whose rows have a "rank", beside what is selected in it."""
    [chart] = page.figures(name)
    assert isinstance(chart, Chart)
    left, right = st.columns(2, gap="medium")
    with left:
        selection = display.show(chart, key=f"{name}-{page.explorer.key}-{chart.title}")
    ranks = {point["rank"] for point in selection.get("click", [])}
    if brush := selection.get("brush"):
        rows = chart.spec["datasets"]["rows"]
        # A histogram's cell spans from its field to "end"; touching it is enough.
        ranks = {
            row["rank"]
            for row in rows
            if all(min(span) <= row.get("end", row[field]) and row[field] <= max(span) for field, span in brush.items())
        }
    with right:
        if ranks:
            panel(page, sorted(ranks))
        else:
            st.info("Click a patch in the chart, or drag across several, to see them and where they lie.")


def pick(page: Page, ranks: Sequence[int], columns: int, across: float, down: float) -> None:
    """Takes a click on a mosaic of these ranks."""
    if (index := mosaic_index(across, down, len(ranks), columns)) is not None:
        state.memory().picked = page.explorer.key, ranks[index]


def panel(page: Page, ranks: list[int]) -> None:
    patches, picked = page.e.group, page.questions.choices.picked
    shown = ranks[:MOST_SHOWN]
    rank, columns = picked if picked in shown else shown[0], max(2, int(np.ceil(np.sqrt(1.5 * len(shown)))))
    plate = Plate(
        f"Neighbour {rank}" if len(ranks) == 1 else f"{len(ranks)} patches selected",
        mosaic(group.pictures(patches, patches.patches[shown]), columns, 400, {shown.index(rank): RED}),
        f"The {MOST_SHOWN} closest to the seed. " * (len(ranks) > MOST_SHOWN)
        + "Click to choose one." * (len(ranks) > 1),
    )
    where = group.highlighted(patches, np.array(ranks))
    page.add("selected", lambda: [plate, where])

    left, right = st.columns(2)
    with right:
        display.show(where)
    with left:
        picker.plate(plate, "selected", partial(pick, page, shown, columns))
        x, y = patches.centers[rank]
        st.caption(f"At ({x:g}, {y:g}), rank {rank}, distance {patches.distances[rank]:.4g} from the seed.")
        st.button("Make it the seed", disabled=rank == 0, on_click=images.move_to, args=((int(x), int(y)),))
