"""Each result in a sentence."""

import numpy as np

from patchcore import Defects, Matches, Regions
from patchscope.finding.search import Found

# A match counts as turned from this many degrees on.
TURNED = 5


def answer(found: Found) -> str:
    if isinstance(found, Matches):
        return _matches(found)
    return _regions(found) if isinstance(found, Regions) else _defects(found)


def _matches(matches: Matches) -> str:
    count, (x, y) = len(matches.centers), matches.centers[0]
    patch = f"the {matches.size}-pixel patch at ({x:g}, {y:g})"
    if count == 1:
        return f"No other match: nothing else scores {matches.threshold:.2f} against {patch}."
    poses = {"turned": np.count_nonzero(np.abs(matches.angles) >= TURNED), "mirrored": matches.mirrored.sum()}
    posed = " and ".join(f"{number:,} {pose}" for pose, number in poses.items() if number)
    caveat = " That patch is mostly noise, so they may be chance." * matches.faint
    return f"{count:,} matches: places like {patch}{f', {posed}' if posed else ''}.{caveat}"


def _regions(regions: Regions) -> str:
    if regions.n_regions == 1:
        return "One region: no part of the image is clearly another texture than the rest."
    *first, last = (_share(share) for share in regions.shares)
    return f"{regions.n_regions} regions: they cover {', '.join(first)} and {last} of the image."


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _defects(defects: Defects) -> str:
    if defects.threshold is None:
        return "Ranked only: this image is too irregular to hold a false-alarm rate, so no place is flagged."
    rate = f"at {rate_text(defects.false_alarms)}"
    if defects.n_flagged == 0:
        return f"No defects: the image explains every place, {rate}."
    return f"{defects.n_flagged:,} defect{'s' * (defects.n_flagged > 1)}: unexplained by the rest of the image, {rate}."


def rate_text(false_alarms: float) -> str:
    if false_alarms < 1:
        return f"one false alarm in {1 / false_alarms:,.6g} images"
    return f"{false_alarms:g} false alarm{'s' * (false_alarms > 1)} an image"
