"""Tables as CSV, and an exploration's numbers as CSV, NPZ and JSON."""

import csv
import re
from dataclasses import asdict
from io import BytesIO, StringIO
from typing import Any

import numpy as np

from patchcore import Exploration
from patchscope.figures.figure import Table

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
FORMULA = re.compile(r"(?![+-][\d.e+-]+$)[=+@\t\r-]")


def table_csv(table: Table) -> bytes:
    """With a byte-order mark, without which Excel garbles σ."""
    stream, rows = StringIO(), [table.columns, *zip(*table.columns.values(), strict=True)]
    csv.writer(stream).writerows(["'" + cell if FORMULA.match(cell) else cell for cell in row] for row in rows)
    return stream.getvalue().encode("utf-8-sig", errors="replace")


def group_csv(e: Exploration) -> str:
    """One row a patch. Components count from 1, as on the pages; the others from 0."""
    group = e.group
    columns = {
        "rank": np.arange(len(group)),
        "x": group.centers[:, 0],
        "y": group.centers[:, 1],
        "distance": group.distances,
        "mirrored": group.mirrored,
        "overlap": e.coherence.overlaps,
        "gaussian": e.mixture.labels + 1,
    }
    return _csv(columns | {f"score_{index}": scores for index, scores in enumerate(e.scores.T, 1)})


def components_csv(e: Exploration) -> str:
    """One row a principal component."""
    variances = e.pca.variances
    tests = _tests(e) if len(e.normality.p_values) else {}
    return _csv(
        {"component": np.arange(len(variances)) + 1, "variance": variances, "cumulative": e.pca.cumulative} | tests
    )


def arrays_npz(e: Exploration) -> bytes:
    group, stream = e.group, BytesIO()
    np.savez_compressed(
        stream,
        centers=group.centers,
        patches=group.patches.reshape(-1, *group.patch_shape),
        distances=group.distances,
        candidates=group.candidates.centers,
        lists=e.coherence.lists,
        positions=e.coherence.positions,
        normalized_positions=e.coherence.normalized_positions,
        mean=e.pca.mean,
        variances=e.pca.variances,
        components=e.pca.components,
        scores=e.scores,
        labels=e.mixture.labels,
        weights=e.mixture.weights,
        responsibilities=e.mixture.responsibilities,
        p_values=e.normality.p_values,
    )
    return stream.getvalue()


def array_npy(array: np.ndarray) -> bytes:
    stream = BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def summary(e: Exploration) -> dict[str, Any]:
    """What `patchscope explore --json` prints, under the names that the Python result uses."""
    verdict, test = e.verdict, e.verdict.simulation()
    return {
        "at": e.at,
        "options": asdict(e.options),
        "group": {
            "candidates": len(e.group.ranking),
            "centers": e.group.centers.tolist(),
            "distances": e.group.distances.tolist(),
        },
        "pca": {"dimension": e.pca.dimension, "std": e.pca.std, "variances": e.pca.variances.tolist()},
        "mixture": {"weights": e.mixture.weights.tolist(), "labels": e.mixture.labels.tolist()},
        "normality": {name: values.tolist() for name, values in _tests(e).items()},
        "verdict": {
            "suggested_neighbors": verdict.suggested_neighbors,
            "signal_dimension": verdict.signal_dimension,
            "noise_floor": verdict.noise_floor.variances.tolist(),
            "period": verdict.period,
            "suggested_scale": verdict.suggested_scale,
            "n_components": verdict.n_components,
            "p_value": verdict.p_value,
            "departure": None if test is None else test.departure,
            "sentences": verdict.sentences,
        },
    }


def _tests(e: Exploration) -> dict[str, np.ndarray]:
    return {name: getattr(e.normality, name) for name in ("statistics", "p_values", "chi2_statistics", "chi2_p_values")}


def _csv(columns: dict[str, np.ndarray]) -> str:
    stream = StringIO()
    np.savetxt(stream, np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments="")
    return stream.getvalue()
