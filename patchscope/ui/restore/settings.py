"""The sidebar controls that the Restore pages share."""

from dataclasses import replace
from typing import get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from patchcore import InputError
from patchcore.restore.methods import METHODS
from patchcore.restore.result import Effort
from patchscope.files import read_dictionary
from patchscope.recipes import AtomSource, Attachment, Recipe, trial
from patchscope.recipes.recipe import noise_levels
from patchscope.source import Source
from patchscope.ui.components import display, inputs
from patchscope.ui.restore import attachments

EXPERIMENT = "Experiment"
OWN_ATOMS, SAMPLE_ATOMS = "Learned from this image", "Learned from other images"


def advanced() -> DeltaGenerator:
    """With state, so that it stays open when controls above it come and go."""
    return st.expander("Advanced", key="advanced", on_change="rerun")


def choose_mode(key: str, own: str, experiment: bool) -> bool:
    """True for an experiment. `experiment` is the default."""
    modes, more = [EXPERIMENT, own], {"widget": st.radio, "label_visibility": "collapsed"}
    return inputs.select(key, "Mode", modes, EXPERIMENT if experiment else own, None, **more) == EXPERIMENT


def choose_methods() -> list[str]:
    help = "Gaussian groups measures best. BPFA also infers its own uncertainty."
    return inputs.choices("methods", "Methods", METHODS, "groups", help, format_func=lambda name: METHODS[name].label)


def choose_effort() -> Effort:
    return inputs.choice("effort", "Effort", get_args(Effort), "normal", "More effort is slower, and a little better.")


def choose_seed() -> int:
    help = "Of the noise, the mask, the projections and the method. The same seed gives the same result."
    return inputs.number("trial_seed", "Random seed", 0, 9999, 0, help)


def choose_strength() -> float:
    help = "Below 1, some grain stays, and more fine detail. Above 1, the result is smoother."
    return inputs.slider("strength", "Strength", 0.25, 2.0, 1.0, help, step=0.05)


def choose_sigma(source: Source) -> float | tuple[float, ...] | None:
    help = "If you know it: the standard deviation of white noise in the file's units, or one for each band."
    try:
        text = inputs.text("own_sigma", "σ", help, placeholder="Estimate the noise")
        return noise_levels(text, source.bands) if text.strip() else None
    except InputError as error:
        st.warning(display.literal(f"{error} Until then the noise is estimated."))
        return None


def choose_reference(source: Source) -> Attachment | None:
    help = "A clean image of the same scene, such as a long exposure. The results are scored against it."
    return attachments.attach_image("reference_file", "Reference to score against", source, trial.as_reference, help)


def own_dictionary(source: Source) -> Attachment | None:
    def read(files: dict[str, bytes]) -> Attachment:
        [(name, data)] = files.items()
        trial.require_atoms_fit(atoms := read_dictionary(data), source.picture)
        return Attachment.of(name, atoms)

    help = "A .npy file with one square atom a row, as Dictionary saves it."
    if file := attachments.attach("dictionary_file", "Your own dictionary", read, help):
        try:
            trial.require_atoms_fit(file.content, source.picture)
        except InputError as error:  # it was uploaded for another image
            st.warning(display.literal(f"It is not used. {error}"))
            return None
    return file


def choose_dictionary(source: Source, methods: list[str]) -> AtomSource:
    """Offered only if one of the methods can use it."""
    if not any(METHODS[name].uses_dictionary for name in methods):
        return None
    if own := own_dictionary(source):
        return own
    help = "The atoms that BPFA, K-SVD and MOD work with."
    chosen = inputs.select("atoms_from", "Dictionary", [OWN_ATOMS, SAMPLE_ATOMS], OWN_ATOMS, help)
    return "samples" if chosen == SAMPLE_ATOMS else None


def recipes_for(base: Recipe, methods: list[str], dictionary: AtomSource) -> dict[str, Recipe]:
    """By the name that the page shows. The DCT is a dictionary itself, and takes no other."""
    recipes = {}
    for name in methods:
        atoms = dictionary if METHODS[name].uses_dictionary and name != "dct" else None
        origin = "" if atoms is None else " (other images)" if atoms == "samples" else " (your dictionary)"
        recipes[METHODS[name].label + origin] = replace(base, method=name, dictionary=atoms)
    return recipes
