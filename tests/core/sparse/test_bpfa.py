from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import chi2, multivariate_normal

from patchcore.sparse import bpfa
from patchcore.sparse.bpfa import SufficientStatistics, sweep
from patchcore.sparse.coding import Model, draw_codes
from patchcore.sparse.learners import IN_USE, BetaProcess, Noise
from patchcore.sparse.pursuit import unit_atoms
from patchcore.sparse.signals import Signals

SIGMA = 0.05
N_PLANTED = 16


def enumerated_posterior(model, projection, measured):
    """The probability of each support, numbered in binary, and the posterior mean of the weights."""
    supports = np.array(list(product([False, True], repeat=len(model.atoms))))
    projected, masses, means = model.atoms @ projection.T, [], []
    for support in supports:
        variances = support / model.weight_precision
        covariance = projected.T * variances @ projected + model.sigma**2 * np.eye(len(measured))
        prior = np.prod(np.where(support, model.usage, 1 - model.usage))
        masses.append(prior * multivariate_normal(cov=covariance).pdf(measured))
        means.append(variances * (projected @ np.linalg.solve(covariance, measured)))
    probabilities = np.divide(masses, np.sum(masses))
    return probabilities, probabilities @ means


def test_frequencies_match_the_enumerated_posterior(observe):
    rng, chains = np.random.default_rng(0), 20_000
    atoms = (rng.normal(size=(4, 8)) / 3).astype(np.float32)
    atoms[1] += atoms[0]  # correlated atoms compete for the signal
    model = Model(atoms, np.array([0.2, 0.3, 0.5, 0.4]), np.array([1.0, 2.0, 0.5, 3.0]), 0.4)
    one, projections, measured = observe(atoms[:1] - 0.5 * atoms[2], model.sigma, rng)
    signals, codes = one[np.zeros(chains, int)], csr_array((chains, 4), dtype=np.float32)
    for _ in range(30):
        codes = draw_codes(signals, codes, model, rng)
    probabilities, mean = enumerated_posterior(model, projections[0], measured[0])
    weights = codes.toarray()
    counts = np.bincount((weights != 0) @ [8, 4, 2, 1], minlength=16)
    assert np.sum((counts - chains * probabilities) ** 2 / (chains * probabilities)) < chi2(15).ppf(0.999)
    assert np.all(np.abs(weights.mean(axis=0) - mean) < 4 * weights.std(axis=0) / np.sqrt(chains))


def test_an_atom_is_drawn_from_its_conditional_over_two_partitions(observe, monkeypatch):
    """Many atoms, each with the same six users of its own, are as many independent draws."""
    monkeypatch.setattr(bpfa, "draw_codes", lambda signals, codes, model, rng: codes)
    rng, copies, sigma = np.random.default_rng(1), 4000, 0.3
    weights = rng.normal(size=6).astype(np.float32)
    users, projections, measured = observe(np.outer(weights, rng.normal(size=8)), sigma, rng)
    model = Model(np.ones((copies, 8), np.float32), np.full(copies, 0.5), np.ones(copies), sigma)
    statistics = SufficientStatistics()
    for rows in (np.arange(3), np.arange(3, 6)):
        codes = csr_array((np.tile(weights[rows], copies), np.arange(copies).repeat(3), np.arange(3 * copies + 1)))
        state = sweep(users[np.tile(rows, copies)], codes, model, statistics, rng)
        model, statistics = replace(state.model, sigma=sigma), state.posterior
    precision = 8 * np.eye(8) + np.einsum("n,nij,nik->jk", weights**2, projections, projections) / sigma**2
    mean = np.linalg.solve(precision, weights @ np.vecmat(measured, projections) / sigma**2)
    white = (model.atoms - mean) @ np.linalg.cholesky(precision)
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=4 / np.sqrt(copies))
    np.testing.assert_allclose(np.cov(white.T), np.eye(8), atol=6 / np.sqrt(copies))


def drawn_from_the_model(n, rng, length=32):
    atoms = rng.normal(size=(N_PLANTED, length)) / np.sqrt(length)
    used = rng.random((n, N_PLANTED)) < rng.uniform(0.05, 0.2, N_PLANTED)
    return atoms, used * rng.normal(size=used.shape) @ atoms


def learned(partitions, sweeps, rng):
    """From three times too many random atoms and four times too much noise."""
    start = unit_atoms(rng.standard_normal((3 * N_PLANTED, partitions[0].backprojection.shape[1]), np.float32))
    learner = BetaProcess(start, sweeps[0])
    for partition, learner.sweeps in zip(partitions, sweeps, strict=True):
        learner.learn(partition, Noise(4 * SIGMA, inferred=True), 1.0, rng)
    return learner


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("sweeps", [[130], [130] + 7 * [10]], ids=["one batch", "eight partitions"])
def test_planted_atoms_their_number_and_the_noise_are_recovered(sweeps, seed, recovered):
    rng = np.random.default_rng(seed)
    planted, values = drawn_from_the_model(4800, rng)
    noisy = (values + SIGMA * rng.normal(size=values.shape)).astype(np.float32)
    partitions = [Signals.complete(part) for part in np.split(noisy, len(sweeps))]
    learner = learned(partitions, sweeps, rng)
    in_use = learner.atoms[learner.usage > IN_USE]
    assert recovered(planted, in_use) >= 0.9
    assert len(in_use) == learner.in_use_trace[-1] == pytest.approx(N_PLANTED, rel=0.2)
    assert learner.sigma_trace[-1] == pytest.approx(SIGMA, rel=0.05)


def test_atoms_and_noise_are_recovered_from_every_form_of_measurement(observe, recovered):
    rng = np.random.default_rng(2)
    planted, values = drawn_from_the_model(1200, rng, length=24)
    learner = learned([observe(values, SIGMA, rng)[0]], [70], rng)
    assert recovered(planted, learner.atoms) >= 0.9
    assert learner.sigma_trace[-1] == pytest.approx(SIGMA, rel=0.1)
