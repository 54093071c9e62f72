import numpy as np
import pytest

from patchcore.sparse.signals import Signals


@pytest.fixture(params=["complete", "masked", "projected", "by pixel"])
def observe(request):
    """values, noise, rng -> (Signals, Φ as (n, d, d), y), for each form of ΦᵀΦ. About 3/4 is measured."""

    def observe(values, sigma, rng):
        n, length = values.shape
        side = {"projected": length, "by pixel": 4}.get(request.param, 1)
        blocks = length // side
        if side == 1:
            pieces = (rng.random((n, blocks, 1, 1)) < (0.75 if request.param == "masked" else 1)) * 1.0
        else:
            pieces = rng.normal(size=(n, blocks, side, side)) / np.sqrt(side)
            pieces[:, :, : side // 4] = 0
        projections = np.einsum("npij,pq->npiqj", pieces, np.eye(blocks)).reshape(n, length, length)
        used = projections.any(axis=2)
        measured = np.matvec(projections, values) + sigma * rng.normal(size=values.shape) * used
        backprojection, energy = np.vecmat(measured, projections), np.vecdot(measured, measured)
        gram = None if request.param == "complete" else (pieces.mT @ pieces).astype(np.float32)
        return (
            Signals(backprojection.astype(np.float32), energy.astype(np.float32), used.sum(axis=1), gram),
            projections,
            measured,
        )

    return observe


@pytest.fixture
def recovered():
    """The share of the planted atoms that some learned atom matches."""

    def recovered(planted, learned):
        planted, learned = (atoms / np.linalg.norm(atoms, axis=1, keepdims=True) for atoms in (planted, learned))
        return np.mean(np.abs(planted @ learned.T).max(axis=1) > 0.95)

    return recovered
