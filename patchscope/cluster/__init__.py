"""Stacks that do not fit in memory, denoised in overlapping pieces: on this machine, or on a Dask cluster."""

from patchscope.cluster.arrays import denoise

__all__ = ["denoise"]
