"""Remove noise: from an image that came noisy, or as an experiment with a known truth."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from patchcore import NoiseModel
from patchcore.restore.degrade import NoiseKind
from patchscope.figures.restoring import noise as noise_figures
from patchscope.recipes import Damage, Recipe
from patchscope.recipes.wording import number
from patchscope.samples import SAMPLES
from patchscope.ui.components import inputs
from patchscope.ui.restore import experiments, region, settings, workbench
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import images

source = images.current()
level = (source.stack or source).peak / 255
damage, reference = Damage(), None
with st.sidebar:
    clean = source.sample is not None and not SAMPLES[source.sample].noisy
    if experiment := settings.choose_mode("noise_is", "My image is noisy", clean):
        help = "Shot noise grows with the brightness. A camera's also has coarse, coloured grain."
        kind: NoiseKind = inputs.choice("noise_kind", "Kind of noise", get_args(NoiseKind), "white", help)
        added = inputs.slider("noise", "Noise to add, σ in 255ths", 1, 100, 25, "Gray levels, in an 8-bit image.")
        damage = Damage(noise=level * added, noise_kind=kind)
    else:
        with st.container(key="inline-strength"):
            strength = settings.choose_strength()
    methods, source = settings.choose_methods(), region.choose_planes(source)
    crop = region.choose_crop(source)
    with settings.advanced():
        if not experiment:
            sigma, reference = settings.choose_sigma(source), settings.choose_reference(source)
        else:
            told = inputs.checkbox("told", "Tell the methods σ", "They then take the noise for white.")
            sigma, strength = damage.noise if told else None, settings.choose_strength()
        dictionary = settings.choose_dictionary(source, methods)
        effort, seed = settings.choose_effort(), settings.choose_seed()

base = Recipe("denoise", replace(damage, crop=crop, seed=seed), sigma=sigma, strength=strength, effort=effort)
bench = workbench.Workbench(source, base, settings.recipes_for(base, methods, dictionary), reference)
trial = bench.comparison.trial


def found() -> NoiseModel:
    with st.spinner("Measuring the noise"):
        return visitor.current().remember("noise", (bench.runs.image_key, base.damage), trial.estimate_noise)


if experiment:
    invitation = f"Experiment: {kind} noise of σ = {number(damage.noise)} is added, and each result is scored."
else:
    invitation = found().description if sigma is None else "The noise is taken to be white, with the σ that you gave."
bench.heading(invitation, "Denoise")
if len(bench.comparison.names) == 1 and sigma is None and not found().is_none:
    # The headline is about the noise, so its charts stand beside the image.
    image, charts = st.columns([3, 2], gap="medium")
    with image:
        bench.pictures()
    with charts:
        bench.sheet.row(noise_figures.charts(found(), trial.original), 1)
else:
    bench.pictures()
    bench.details()
    if not found().is_none:
        bench.sheet.headline(found().description, "Noise")
        bench.sheet.row(noise_figures.charts(found(), trial.original), 3 if source.bands > 1 else 2)
if not found().is_none:
    bench.sheet.add(noise_figures.table(found(), trial.original))
if experiment:
    experiments.wrong_sigma(bench, level)
bench.export()
