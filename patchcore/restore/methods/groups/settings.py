"""What one use of the estimator can vary."""

from dataclasses import dataclass, replace
from math import prod

# Each turn shifts a grid down and across by these shares of its spacing. They are the plastic number's sequence,
# which spreads successive shifts evenly in two dimensions.
TURN_SHIFTS = 0.7549, 0.5698


@dataclass(frozen=True)
class Grouping:
    """Which patches form a group."""

    size: int
    """The side of a patch."""
    members: int
    stride: int
    """The distance between seeds. Each seed has one group."""
    reach: int
    """How far from its seed a member is sought, at least."""
    nearness: float
    """What a pixel of distance from the seed adds to the difference in each value, in σ."""
    cell: int = 4
    """A cell of so many seeds along each axis shares one search window, which makes the search a matrix product."""
    planes: tuple[int, int] = (1, 1)
    """How many planes the image holds, one below the other, along a stack's outer and inner axes."""
    depth: int = 1
    """The planes that a patch spans, along the inner axis."""
    plane_stride: int = 1
    """The distance between seeds along the inner axis."""
    plane_reach: int = 0
    """How many planes from its seed a member is sought, at least."""

    def within(self, shape: tuple[int, ...]) -> "Grouping":
        """The same, with patches small enough for an image to have many, and seeds that cover it."""
        size = min(self.size, min(shape[0] // prod(self.planes), shape[1]) // 2)
        depth = min(self.depth, self.planes[1])
        return replace(
            self, size=size, stride=min(self.stride, size), depth=depth, plane_stride=min(self.plane_stride, depth)
        )


@dataclass(frozen=True)
class Shrinkage:
    """How a group's patches are drawn towards their Gaussian."""

    strength: float = 1.0
    """A factor on the noise's variance."""
    steepenings: int = 2
    """0 is the Wiener filter. More come closer to keeping each principal component whole or not at all."""
    bands_together: int = 1
    """The bands that share one Gaussian. All bands share the groups."""
    relative_ridge: float = 0.0
    """The share of a group's energy that counts as noise, since errors are largest where there is contrast."""
    mean_noise: float = 1.0
    """A factor on σ² / members, the noise of a group's mean. Members overlap, so their noise is shared."""
