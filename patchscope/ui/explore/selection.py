"""Patches that were clicked or brushed: enlarged, lit up on the image, and ready to become the seed."""

import numpy as np
import streamlit as st

from patchcore import Exploration
from patchscope.figures import group
from patchscope.figures.figure import Chart
from patchscope.ui.components import display
from patchscope.ui.sidebar import images

MOST_SHOWN = 60


def linked(e: Exploration, chart: Chart, key: str) -> None:
    """A chart whose rows have a "rank", beside what is selected in it."""
    left, right = st.columns(2, gap="medium")
    with left:
        selection = display.show(chart, key=key)
    ranks = {point["rank"] for point in selection.get("click", [])}
    if brush := selection.get("brush"):
        rows = chart.spec["datasets"]["rows"]
        # A histogram's brick spans from its field to "end"; touching it is enough.
        ranks = {
            row["rank"]
            for row in rows
            if all(min(span) <= row.get("end", row[field]) and row[field] <= max(span) for field, span in brush.items())
        }
    with right:
        if ranks:
            panel(e, np.array(sorted(ranks)))
        else:
            st.info("Click a patch in the chart, or drag across several, to see them and where they lie.")


def panel(e: Exploration, ranks: np.ndarray) -> None:
    patches, place = st.columns(2)
    with place:
        display.show(group.highlighted(e.group, ranks))
    with patches:
        shown = ranks[:MOST_SHOWN]
        title = f"Neighbour {ranks[0]}" if len(ranks) == 1 else f"{len(ranks)} patches selected"
        more = f"The {MOST_SHOWN} closest to the seed." * (len(ranks) > MOST_SHOWN)
        columns = max(2, int(np.ceil(np.sqrt(1.5 * len(shown)))))
        display.show(group.strip(title, e.group, e.group.patches[shown], columns, 400, more))
        rank = ranks[0] if len(ranks) == 1 else st.selectbox("Neighbour", ranks.tolist(), help="Its rank in the group.")
        x, y = e.group.centers[rank]
        st.caption(f"At ({x:g}, {y:g}), distance {e.group.distances[rank]:.4g} from the seed.")
        st.button("Make it the seed", disabled=bool(rank == 0), on_click=images.move_to, args=((int(x), int(y)),))
