"""Learn the atoms that the image's patches are made of."""

from functools import partial
from typing import Any

import streamlit as st

import patchcore
import patchscope
from patchcore import InputError
from patchcore.box import Box
from patchcore.restore.methods import METHODS, dictionary_methods
from patchscope import budget
from patchscope.exports import python
from patchscope.exports.pictures import slug
from patchscope.exports.tables import array_npy
from patchscope.figures.raster import mosaic_index
from patchscope.figures.restoring import dictionary
from patchscope.figures.views import Overview
from patchscope.ui import link
from patchscope.ui.components import display, inputs, picker
from patchscope.ui.components.sheet import Sheet
from patchscope.ui.restore import region, runs, settings
from patchscope.ui.session import jobs, visitor
from patchscope.ui.sidebar import images
from patchscope.ui.sidebar import options as explorer_options
from patchscope.ui.viewer import viewer
from patchscope.ui.viewer.tiles import Layer

PAGE = "dictionary"

source = images.current()
with st.sidebar:
    help = "BPFA infers how many atoms it needs. The DCT is fixed: only its use is measured."
    labels = {name: METHODS[name].label for name in dictionary_methods()}
    method = inputs.choice("learner", "Method", list(labels), "bpfa", help, format_func=labels.get, widget=st.pills)
    n_atoms = inputs.select("atoms", "Atoms", [16, 36, 64, 100, 144, 256, 400], 256, "The most that may be used.")
    crop = region.choose_crop(source)
    with settings.advanced():
        effort = settings.choose_effort()
        for name in ("patch_size", "seed"):
            explorer_options.control(name)

box, look, options = crop or source.box, region.look(source), explorer_options.current()
picture, (x, y) = patchscope.crop(source.picture, box), images.point()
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


def show_image(reserve: int, *outlines: Box) -> None:
    layers = [Layer("Click for another patch" if outlines else "The image", picture.pixels, picture.observed, look)]
    viewer.show("viewer-atoms", layers, box, point=(x, y), outlines=outlines, on_click=images.move_to, reserve=reserve)


if learned is None:
    with st.container(horizontal=True):
        display.headline(f"Learn up to {n_atoms} atoms, of which a few at a time add up to any patch of this image.")
        if (job is None or job.keys != [key]) and runs.start_button("Learn", job, type="primary"):
            step = partial(patchcore.learn_dictionary, picture.pixels, observed=picture.observed, **arguments)
            jobs.start(PAGE, {key: step})
            st.rerun()
    with st.container():  # fixed, so that the picture below is not reloaded
        region.note(source, box)
        jobs.watch(PAGE, job, [key], runs.show_preview)
    show_image(270)
    st.stop()

name = f"dictionary {labels[method]} {n_atoms} {region.tag(source, box)}"
sheet, count, remember = Sheet(source, name, region.words(source, box)), len(learned.atoms), visitor.current().remember
with st.container(horizontal=True):
    with st.container():
        sheet.headline(dictionary.headline(learned), "Dictionary")
    tools = st.container(width="content", key="tools")
region.note(source, box)


def pick(across: float, down: float) -> None:
    if (index := mosaic_index(across, down, count, dictionary.columns_for(count))) is not None:
        link.update(atom=index + 1)


atoms, uses = st.columns(2, gap="medium")
where = uses.container()
with uses:
    atom = inputs.number("atom", "Atom", 1, count, 1, "By use, from 1. Or click one.") - 1
with atoms:
    sheet.add(mosaic := dictionary.atoms(dictionary.pictures(learned), atom))
    picker.plate(mosaic, "mosaic", pick)
with where:
    colours = partial(look.colours, picture.pixels, picture.observed)
    overview = remember("region", (source.digest, box, look), lambda: Overview.of(colours(), box[:2]))
    strength = remember(
        "atom map", (key, atom), lambda: patchcore.atom_map(picture.pixels, learned, atom, picture.observed)
    )
    sheet.show(dictionary.uses(learned, atom, overview, strength))
sheet.row(dictionary.charts(learned), 2)
sheet.add(dictionary.usage_table(learned))

answer, (place, terms) = st.container(), st.columns([1, 2], gap="medium")
decompose, at = partial(patchcore.decompose, source.picture.pixels, learned, observed=source.picture.observed), (x, y)
try:
    if not len((parts := decompose(at)).atoms):
        parts = decompose(at := dictionary.busiest_near(source.picture, at, options.patch_size))
    with answer:
        sheet.headline(dictionary.decomposition_headline(parts, at, (x, y)), "One patch")
    with terms:
        sheet.row(dictionary.decomposition(learned, parts, look), 1)
except InputError as error:
    answer.warning(display.literal(str(error)))
with place:
    show_image(500, Box.around(at, options.patch_size, source.box.shape))

files = {"The atoms, one a row (.npy)": (f"{slug(name)}.npy", partial(array_npy, learned.atoms))}
sheet.export(tools, python.for_dictionary(source, crop, arguments), files)
