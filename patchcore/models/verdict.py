"""The paper's four questions about a group, each answered with its figures and in one sentence."""

from math import inf

from patchcore.box import Box
from patchcore.display import shown
from patchcore.lazy import lazy
from patchcore.models.coherence import OverlapCurve, overlap_curve
from patchcore.models.mixture import RESTARTS, SUBSPACE
from patchcore.models.noise_floor import NoiseFloor
from patchcore.models.pca import PCA
from patchcore.models.selection import Selection, select_components
from patchcore.models.surrogates import SurrogateTest, surrogate_test
from patchcore.options import SCALES
from patchcore.patches.group import LEAST_PATCHES, Group
from patchcore.patches.pyramid import period_of
from patchcore.patches.specimen import Specimen
from patchcore.progress import Callback, silent

SIGNIFICANCE = 0.05
# Overlap beyond chance. A group cut from a continuous cloud scores about 0.3 to 0.5, a closed cluster 1.
COHERENCE = [(0.7, "A closed cluster"), (0.5, "Coherent"), (0.2, "Loosely coherent"), (-inf, "Not coherent")]
# A peak of that overlap below this marks no real edge of the cluster.
DISTINCT = 0.6
# Effective dimension as a share of the patch's pixels. Colours add values, but hardly any freedom.
SPARSE, RICH = 0.1, 1 / 3
# A significant departure smaller than this multiple of a surrogate's is hard to see in a histogram.
SLIGHT = 2.0
# The side of the square in which a period is sought: three times the widest patch.
PERIOD_CROP = 384


@shown("at", "group")
class Verdict:
    """Each answer is computed on first use. Its figures are None for a group that is not testable."""

    def __init__(self, specimen: Specimen, group: Group, pca: PCA, at: tuple[int, int], seed: int = 0) -> None:
        self.specimen, self.group, self.pca, self.at, self.seed = specimen, group, pca, at, seed
        self._simulated: list[SurrogateTest | None] = []

    @property
    def obstacle(self) -> str | None:
        """Why the group is not testable, if so."""
        if len(self.pca.variances) == 0:
            return f"Not testable: all {len(self.group)} patches are identical. Click where the image varies."
        if len(self.group) < LEAST_PATCHES:
            return (
                f"Not testable: the group has {len(self.group)} patches and needs {LEAST_PATCHES}. "
                "Ask for more neighbours, widen the window, or use all centres."
            )
        return None

    @lazy
    def overlap(self) -> OverlapCurve | None:
        return None if self.obstacle or self.group.candidates.given else overlap_curve(self.group)

    @lazy
    def selection(self) -> Selection | None:
        if self.obstacle:
            return None
        return select_components(
            self.pca.project(self.group.patches, SUBSPACE),
            self.group.centers / self.group.candidates.area.step,
            self.seed,
        )

    @lazy
    def noise_floor(self) -> NoiseFloor:
        return NoiseFloor(self.specimen, self.group, self.pca.variances)

    @property
    def signal_dimension(self) -> int | None:
        """The effective dimension once the noise is taken out."""
        return None if self.obstacle else self.noise_floor.signal_dimension

    def simulation(self, progress: Callback = silent) -> SurrogateTest | None:
        """The calibrated test: the one slow answer, hence its callback. It runs once."""
        if not self._simulated:
            self._simulated.append(None if self.obstacle else surrogate_test(self.group, self.at, self.seed, progress))
        return self._simulated[0]

    @property
    def suggested_neighbors(self) -> int | None:
        return None if self.overlap is None else self.overlap.suggested

    @lazy
    def period(self) -> float | None:
        """After how many pixels the image repeats around the point; None if it does not."""
        values, _ = self.specimen.crop(Box.fitted(self.at, PERIOD_CROP, self.specimen.pixels.shape))
        return period_of(self.specimen.scale.to_unit(values))

    @property
    def suggested_scale(self) -> int | None:
        """The finest scale at which a patch holds one period."""
        if self.period is None:
            return None
        return next((scale for scale in SCALES if scale * self.group.patch_shape[0] >= self.period), SCALES[-1])

    @property
    def scale_advice(self) -> str:
        """A sentence if the image calls for another scale than the one in use, and otherwise empty."""
        scale = self.suggested_scale
        if scale is None or scale == self.group.candidates.area.step or self.group.candidates.given:
            return ""
        return (
            f"The image repeats about every {self.period:.0f} pixels here. "
            f"Try scale {scale}, at which a patch is {scale * self.group.patch_shape[0]} pixels wide."
        )

    @property
    def n_components(self) -> int | None:
        return None if self.selection is None else int(self.selection.kept[self.selection.best])

    @property
    def p_value(self) -> float | None:
        test = self.simulation()
        return None if test is None else test.p_value

    @property
    def coherence(self) -> str:
        if self.overlap is None:
            return self.obstacle or "Not tested: these patches were given, so there are no others to rank them among."
        curve, last = self.overlap, len(self.group) - 2
        if last >= len(curve.excess):
            return (
                f"Undecided: the group takes {len(self.group)} of the {len(self.group.ranking)} eligible "
                f"patches, so its lists overlap by necessity, and {_advice(curve)}."
            )
        answer = next(words for least, words in COHERENCE if curve.excess[last] >= least)
        return (
            f"{answer}: the last patches find {curve.smoothed[last]:.0%} of their own neighbours in the "
            f"group ({curve.chance[last]:.0%} by chance), and {_advice(curve)}."
        )

    @property
    def sparsity(self) -> str:
        if self.obstacle:
            return self.obstacle
        signal, whole, pixels = self.noise_floor.signal_dimension, self.pca.dimension, self.group.patch_shape[0] ** 2
        beside = f"With the noise, as the paper counts, the dimension is {whole}."
        if self.noise_floor.is_pure_noise:
            return f"Pure noise: nothing in these patches stands above the noise floor. {beside}"
        if signal == 0:
            return f"Sparse: the patches are one pattern, and differ only by noise. {beside}"
        if signal > RICH * pixels:
            answer = "Not sparse"
        elif 2 * signal >= len(self.group):
            answer = "Undecided, in so small a group"
        else:
            answer = "Sparse" if signal <= max(1, SPARSE * pixels) else "Fairly sparse"
        holds = "1 dimension holds" if signal == 1 else f"{signal} dimensions hold"
        held = "the variance" if signal == whole else "the variance above the noise"
        sentence = f"{answer}: {holds} 95% of {held}, in patches of {pixels} pixels."
        return sentence if signal == whole else f"{sentence} {beside}"

    @property
    def modality(self) -> str:
        if self.selection is None:
            return str(self.obstacle)
        several = self.n_components != 1
        shown = self.selection.best if several else 1
        agreeing = self.selection.agreeing[shown]
        stability = "stable" if 2 * agreeing > RESTARTS else "not stable"
        stability += f" (found by {agreeing} of {RESTARTS} restarts)"
        if several:
            return f"Several Gaussians: {self.n_components} fit best, and that split is {stability}."
        return f"One Gaussian: no mixture of 2 to 10 fits better, and a forced split in two is {stability}."

    @property
    def gaussianity(self) -> str:
        test = self.simulation()
        if test is None:
            return self.obstacle or "Not testable: Gaussian windows like this have too few centres. Use all."
        if test.p_value > SIGNIFICANCE:
            answer = "Consistent with a Gaussian"
        else:
            answer = "Not Gaussian" if test.departure >= SLIGHT else "Not quite Gaussian"
        relation = "≤" if test.statistic > test.surrogates.max() else "="
        null = "a Gaussian sample" if self.group.candidates.given else "the same selection from a Gaussian texture"
        return (
            f"{answer} (p {relation} {test.p_value:.2f}): the group departs from normality "
            f"{test.departure:.1f} times as much as {null}."
        )

    @property
    def sentences(self) -> dict[str, str]:
        """All four questions, with their answers."""
        return {
            "Is the group coherent?": self.coherence,
            "Is it sparse?": self.sparsity,
            "One Gaussian or several?": self.modality,
            "Is it Gaussian?": self.gaussianity,
        }


def _advice(curve: OverlapCurve) -> str:
    size = curve.suggested
    if size > len(curve.excess):
        return "there are too few to tell how many are real neighbours"
    if curve.excess[size - 1] < DISTINCT:
        return f"similarity fades with no clear limit; about {size} neighbours hold together best"
    return f"this seed has about {size} real neighbours"
