"""The rounds of one search: from the clicked patch to the average of its copies, and on to the whole image."""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np

from patchcore.box import Box
from patchcore.errors import InputError
from patchcore.find.field import Field
from patchcore.find.matches.alignment import mean_and_deviation
from patchcore.find.matches.correlation import BLUR, BLUR_REACH, Places, Template, scan
from patchcore.find.matches.instances import ALIKE, choose_threshold, one_for_each
from patchcore.lazy import lazy
from patchcore.progress import Callback, portion, silent

# The template is the average of the best matches in a square of this many samples around the click, found twice.
NEIGHBOURHOOD = 232
ROUNDS = 2
ENOUGH, MOST_IN_TEMPLATE = 12, 100
MOST_DRIFT = 1.0
LEAST_OBSERVED = 0.6
# A patch whose values vary by less than this share of their size holds only rounding.
FLAT = 1e-5
# Noise alone puts two blank patches √2 apart. From here on, over half of the clicked patch's contrast is noise.
FAINT = 1.0


class Scan(NamedTuple):
    places: Places
    """The click first, then by distance."""
    squared: np.ndarray
    noise: float
    """The distance that noise alone gives a copy."""
    farthest: float
    """The greatest distance of a match."""

    def best(self) -> Places:
        """The better half of the matches, if they differ by little but noise: others would change what is sought."""
        distances = self.places.distances
        copies = np.count_nonzero(distances <= np.hypot(ALIKE, 1.5 * self.noise))
        return self.places[: min(np.count_nonzero(distances <= self.farthest) // 2 + 1, copies, MOST_IN_TEMPLATE)]


@dataclass(frozen=True, eq=False)
class Search:
    """A click, in the samples of a field."""

    field: Field
    at: np.ndarray
    diameter: float
    rotate: bool
    mirror: bool

    @property
    def faint(self) -> bool:
        """Whether the clicked patch hardly stands out from the noise."""
        return self._template(self.seed)[1] > FAINT

    def run(self, progress: Callback) -> Scan:
        members, whole = self.seed, Box(0, 0, *self.field.shape[::-1])
        if not self._well_observed(members)[0]:
            raise InputError("Most of the patch at this point is missing. Choose another point.")
        near = Box.fitted((int(self.at[0]), int(self.at[1])), NEIGHBOURHOOD, self.field.shape)
        for _ in range(ROUNDS):
            members = self._scan(members, near, silent).best()
        # A rare motif needs the whole image to give its template enough copies.
        rare = len(members) < ENOUGH and near != whole
        if rare:
            members = self._scan(members, whole, portion(progress, 0, 0.5)).best()
        return self._scan(members, whole, portion(progress, 0.5 * rare, 1))

    @property
    def seed(self) -> Places:
        return Places(self.at[None], np.zeros(1), np.zeros(1, bool), np.zeros(1, np.float32))

    def _template(self, members: Places) -> tuple[Template, float]:
        """The average of some places, and the distance from it that noise alone gives a copy."""
        field, side = self.field, 2 * (ceil(self.diameter / 2 - 0.5) + BLUR_REACH) + 1
        surroundings = mean_and_deviation(field.values, None, members, side)[0].astype(np.float32)
        template = Template.of(surroundings, self.diameter)
        values = template.window.sum() * surroundings.shape[2]
        if template.energy <= values * (FLAT * np.abs(surroundings).max()) ** 2:
            raise InputError("The patch at this point is flat, so there is nothing to look for. Choose another point.")
        return template, float(np.sqrt(field.noise_variance(BLUR) * values * (1 + 1 / len(members)) / template.energy))

    def _scan(self, members: Places, box: Box, progress: Callback) -> Scan:
        field, (template, noise) = self.field, self._template(members)
        found, squared = scan(
            field.values[box.slices], template, rotate=self.rotate, mirror=self.mirror, progress=progress
        )
        found.centers[:] += box[:2]
        # The average may have drifted from the click. Where it finds the click itself tells by how much.
        offsets = self.at - found.centers[found.upright]
        for offset in offsets[np.hypot(*offsets.T) < MOST_DRIFT][:1]:
            found = replace(found, centers=found.points(offset))
        # Past the box's edge the scan saw the last pixels repeated.
        inside = box.grown(1 - int(self.diameter / 2), field.shape).holds(found.centers)
        found = found[inside & self._well_observed(found)]
        # A fine lattice can pass for noise. Many places that lie nearer than noise allows show that it has.
        if len(found) > 2 * ENOUGH:
            noise = min(noise, 1.3 * float(np.partition(found.distances, 2 * ENOUGH)[2 * ENOUGH]))
        places = one_for_each(Places.joined([self.seed, found]), template, noise)
        return Scan(places, squared, noise, choose_threshold(places.distances[1:], noise))

    def _well_observed(self, places: Places) -> np.ndarray:
        x, y = np.rint(places.centers).astype(np.intp).T
        return self._usable[y.clip(0, len(self._usable) - 1), x.clip(0, self._usable.shape[1] - 1)]

    @lazy
    def _usable(self) -> np.ndarray:
        return self.field.well_observed(int(self.diameter * 0.7) | 1, LEAST_OBSERVED)
