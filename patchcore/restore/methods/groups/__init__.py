"""Restoration by Gaussian groups: gather similar patches, fit their Gaussian, estimate each from it."""

from patchcore.restore.methods.groups.tasks import denoise, inpaint, recover

__all__ = ["denoise", "inpaint", "recover"]
