"""What a restoration did, in words."""

from collections.abc import Mapping

import numpy as np

from patchcore.box import Box
from patchscope.recipes.running import Outcome
from patchscope.recipes.trial import Trial


def number(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    if value and not 1e-5 <= abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value:.0f}" if abs(value) >= 100 else np.format_float_positional(value, 3, False, False, "-")


def part_of(image: Box, box: Box, plane: Mapping[str, int]) -> str:
    """A crop and a plane of an image. Empty for all of it."""
    indices = " and ".join(f"{axis.upper()} = {index}" for axis, index in plane.items())
    crop = f"the {box.shape[1]}×{box.shape[0]} crop at ({box.left}, {box.top})"
    return " of ".join([crop] * (box != image) + [f"the plane {indices}"] * bool(plane))


def describe(who: str, outcome: Outcome, trial: Trial) -> str:
    recipe, scores, took = outcome.recipe, outcome.scores(trial), f"in {outcome.seconds:.1f} s"
    against = " against your reference" * bool(trial.scoring.reference)
    if recipe.task == "sense":
        done = f"{who} recovered the image from {recipe.per_block} measurements per 64 pixels"
        error = f" with a relative error of {scores['error']:.3f} ({scores['psnr']:.1f} dB){against}" if scores else ""
        return f"{done}{error}, {took}."
    removed = outcome.restoration.removed
    if recipe.task == "inpaint":
        reached = f" and reached {scores['psnr']:.2f} dB{against}" if scores else ""
        rest = f"The other values changed by {number(removed)} (rms)." if removed else "No other value changed."
        return f"{who} filled in the missing {trial.missing}{reached}, {took}. {rest}"
    if not (removed and outcome.differs_as_saved(trial)):
        return f"Nothing was removed: {_why_unchanged(outcome)}, so the result is the image as it was."
    kept = f" The missing {trial.missing} stay missing." * bool(trial.missing_share)
    if scores:
        return f"{who} took the image from {scores['before']:.1f} dB to {scores['psnr']:.2f} dB{against}, {took}.{kept}"
    before, after = outcome.means
    # A share means nothing for a mean near zero.
    moved = f"{100 * abs(after / before - 1):.2f}%" if abs(before) > removed / 100 else number(abs(after - before))
    return f"{who} changed the values by {number(removed)} (rms), {took}. Their mean moved by {moved}.{kept}"


def _why_unchanged(outcome: Outcome) -> str:
    recipe, noise = outcome.recipe, outcome.restoration.noise
    if outcome.restoration.removed:
        return "the changes are smaller than the steps between the file's values"
    if recipe.sigma is not None or not recipe.strength:
        return "σ is too small" if recipe.strength else "the strength is 0"
    return "fine texture could not be told from noise" if noise and noise.doubtful else "no noise was found"
