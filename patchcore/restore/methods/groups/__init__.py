"""Restoration by Gaussian groups: gather similar patches, fit their Gaussian, estimate each from it."""

from patchcore.restore.methods.groups.tasks import denoise, reconstruct

__all__ = ["denoise", "reconstruct"]
