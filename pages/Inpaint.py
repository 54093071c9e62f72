"""Fill in what is missing: the image's own holes, or as an experiment with a known truth."""

from dataclasses import replace

import streamlit as st

from patchcore.restore.degrade import MaskKind
from patchscope.recipes import Damage, Recipe, usual_share
from patchscope.ui.components import inputs
from patchscope.ui.restore import holes, region, settings, workbench
from patchscope.ui.sidebar import images

KINDS: dict[MaskKind, str] = {
    "pixels": "Random pixels",
    "values": "Random values, per band",
    "lines": "Scan lines",
    "text": "Text",
    "blocks": "Blocks",
}

source, reference = images.current(), None
with st.sidebar:
    experiment = settings.choose_mode("holes_are", "My image has holes", source.sample is not None)
    source = region.choose_planes(source)
    if experiment:
        help = "The pattern of what goes missing."
        kind = inputs.select("mask", "Remove", list(KINDS), "pixels", help, format_func=KINDS.get)
        usual = round(100 * usual_share(kind))
        key = "observed" if usual < 50 else "uncovered"
        percent = inputs.slider(key, "Observed, %", 1, 99, usual, "The share that is kept.")
        damage = Damage(mask=kind, observed_share=percent / 100)
    else:
        damage = holes.choose(source)
    methods, crop = settings.choose_methods(), region.choose_crop(source)
    with settings.advanced():
        if experiment:
            noise = inputs.slider("noise_on_top", "Noise on top, σ in 255ths", 0, 50, 0, "Gray levels, in 8 bits.")
            damage = replace(damage, noise=(source.stack or source).peak / 255 * noise)
        else:
            reference = settings.choose_reference(source)
        help = "Otherwise their noise is removed too."
        exact = inputs.checkbox("exact", "Never change observed values", help, default=not damage.noise)
        dictionary = settings.choose_dictionary(source, methods)
        effort, seed = settings.choose_effort(), settings.choose_seed()

base = Recipe("inpaint", replace(damage, crop=crop, seed=seed), effort=effort, also_denoise=not exact)
bench = workbench.Workbench(source, base, settings.recipes_for(base, methods, dictionary), reference)

trial = bench.comparison.trial
missing = f"{trial.missing} of the values are missing"
if not trial.missing_share:
    bench.heading("Nothing is missing yet: drag across the image to cut a hole, or upload a mask.", None)
elif experiment:
    bench.heading(f"Experiment: {missing}, and the result is scored.", "Inpaint")
else:
    bench.heading(f"{missing}, shown in magenta.", "Inpaint")
bench.pictures(on_rectangle=None if experiment else holes.add_rectangle)
bench.details()
bench.export()
