"""Orthogonal matching pursuit beside SPAMS and scikit-learn."""

import numpy as np
import spams
from sklearn.linear_model import orthogonal_mp

from benchmarks.harness import benchmark_image, on_all_cores, on_one_thread, print_table
from patchcore.patches.grid import patch_view
from patchcore.restore.learn import learn_dictionary
from patchcore.sparse.omp import omp
from patchcore.sparse.pursuit import unit_atoms

# scikit-learn is too slow to code every patch.
EVERY = 50
PAIRS = 7


def main() -> None:
    patches = patch_view(benchmark_image("barbara256.png")[..., None] / 255, 8).reshape(-1, 64)
    patches = patches - patches.mean(axis=1, keepdims=True)
    atoms = unit_atoms(learn_dictionary(benchmark_image("house256.png"), "ksvd").atoms.astype(np.float64))
    print_table(
        f"OMP: {len(patches):,} patches of 8×8 on 256 atoms, in patches a second",
        ["Type", "Atoms", "Patchscope", "SPAMS", "Ratio", "scikit-learn", "Same codes", "All cores"],
        (_row(patches.astype(dtype), atoms.astype(dtype), n) for dtype in ("float64", "float32") for n in (5, 10)),
    )


def _row(patches: np.ndarray, atoms: np.ndarray, n: int) -> list[object]:
    def peer() -> None:
        # Left out, eps and lambda1 may stop SPAMS early in float32.
        codes = spams.omp(patches.T, atoms.T, L=n, eps=0.0, lambda1=0.0, numThreads=1)
        assert codes.nnz > 0.99 * n * len(patches)

    times = [(on_one_thread(lambda: omp(patches, atoms, n))[1], on_one_thread(peer)[1]) for _ in range(PAIRS)]
    ours, theirs = np.median(times, axis=0)
    few = patches[::EVERY]
    expected, slow = on_one_thread(lambda: orthogonal_mp(atoms.T, few.T, n_nonzero_coefs=n, precompute=True))
    codes, wall = on_all_cores(lambda: omp(patches, atoms, n), 3)
    same = np.abs(codes[::EVERY].toarray() - expected.T).max(axis=1) < 1e-4
    rates = [
        f"{rate:,.0f}" for rate in (len(patches) / ours, len(patches) / theirs, len(few) / slow, len(patches) / wall)
    ]
    return [patches.dtype, n, *rates[:2], f"{theirs / ours:.2f}×", rates[2], f"{same.mean():.1%}", rates[3]]
