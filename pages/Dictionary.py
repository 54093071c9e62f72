"""Learn the atoms that the image's patches are made of."""

from functools import partial
from typing import Any

import streamlit as st

import patchcore
import patchscope
from patchcore.restore.methods import METHODS
from patchscope import budget
from patchscope.exports import python, report
from patchscope.exports.pictures import pictures_zip
from patchscope.exports.tables import array_npy
from patchscope.figures import dictionary
from patchscope.figures.raster import mosaic_index
from patchscope.figures.views import Overview
from patchscope.ui import link
from patchscope.ui.components import display, downloads, inputs, picker
from patchscope.ui.explore import explorer
from patchscope.ui.restore import region, runs, settings
from patchscope.ui.session import jobs, visitor
from patchscope.ui.sidebar import images
from patchscope.ui.sidebar import options as explorer_options

PAGE = "dictionary"

source = images.current()
with st.sidebar:
    help = "BPFA infers how many atoms it needs. The DCT is fixed: only its use is measured."
    labels = {name: METHODS[name].label for name in ("bpfa", "ksvd", "mod", "dct")}
    method = inputs.choice("learner", "Method", list(labels), "bpfa", help, format_func=labels.get, widget=st.pills)
    help = "The most that may be used."
    n_atoms = inputs.select("atoms", "Atoms", [16, 36, 64, 100, 144, 256, 400], 256, help)
    crop, effort = region.choose_crop(source), settings.choose_effort()
    with st.expander("Advanced"):
        for name in ("patch_size", "seed"):
            explorer_options.control(name)

view = explorer.Explorer.from_sidebar()
box, look, options = crop or source.box, region.look(source), view.options
picture = patchscope.crop(source.picture, box)
arguments: dict[str, Any] = {
    "method": method,
    "n_atoms": n_atoms,
    "patch_size": options.patch_size,
    "effort": effort,
    "seed": options.seed,
}
key = (PAGE, source.digest, box, *arguments.values())
budget.require_job_fits(picture.pixels.shape)
job, learned = jobs.running(PAGE), jobs.result(key)
remember = visitor.current().remember
overview = remember(
    "region", (source.digest, box, look), lambda: Overview.of(look.colours(picture.pixels, picture.observed), box[:2])
)

if learned is None:
    with st.container(horizontal=True):
        display.headline(f"Learn up to {n_atoms} atoms, of which a few at a time add up to any patch of this image.")
        if (job is None or job.keys != [key]) and st.button("Learn", type="primary"):
            step = partial(patchcore.learn_dictionary, picture.pixels, observed=picture.observed, **arguments)
            jobs.start(PAGE, {key: step})
            st.rerun()
    with st.container():  # fixed, so that the picture below is not reloaded
        region.note(source, box)
        jobs.watch(PAGE, job, [key], runs.show_preview)
    picker.clickable(overview.pixels, f"region-{source.digest}", partial(explorer.move_within, box))
    st.stop()

with st.container(horizontal=True):
    display.headline(dictionary.headline(learned))
    with st.container(width="content", key="tools"):
        code = python.for_dictionary(source, crop, arguments)
        files: downloads.Files = {
            "The atoms, one a row (.npy)": ("dictionary.npy", partial(array_npy, learned.atoms)),
            "Report (HTML)": ("report.html", partial(report.of_dictionary, source, learned, code)),
            "This page's pictures (PNG, zipped)": ("pictures.zip", lambda: pictures_zip(dictionary.figures(learned))),
        }
        downloads.menu(source, code, files)
region.note(source, box)

count = len(learned.atoms)


def pick(across: float, down: float) -> None:
    if (index := mosaic_index(across, down, count, dictionary.columns_for(count))) is not None:
        link.update(atom=1 + index)


atoms, uses = st.columns(2, gap="medium")
with uses:
    where = st.container()
    atom = inputs.number("atom", "Atom", 1, count, 1, "By use, from 1. Or click one.") - 1
    strength = remember(
        "atom map", (key, atom), lambda: patchcore.atom_map(picture.pixels, learned, atom, picture.observed)
    )
    with where:
        display.show(dictionary.uses(learned, atom, overview, strength))
with atoms:
    mosaic = dictionary.atoms(dictionary.pictures(learned), atom)
    display.title(mosaic.title)
    picker.clickable(mosaic.pixels, "mosaic", pick, lossless=True)
display.row(dictionary.charts(learned), 2)

x, y = (int(coordinate) for coordinate in view.explore().group.centers[0])
parts = patchcore.decompose(source.picture.pixels, learned, (x, y), source.picture.observed)
display.headline(f"The explorer's seed at ({x}, {y}), upright, is its mean plus {len(parts.atoms)} of these atoms.")
display.row(dictionary.decomposition(learned, parts, look), 1)
