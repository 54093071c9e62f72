"""Restoration by Gaussian groups: gather similar patches, fit their Gaussian, estimate each from it."""

from patchcore.restore.methods.groups.annealing import reconstruct
from patchcore.restore.methods.groups.denoising import denoise

__all__ = ["denoise", "reconstruct"]
