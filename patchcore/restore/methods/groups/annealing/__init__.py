"""Inpainting and sensing: the solver's steps, while the noise that they assume falls."""

from patchcore.restore.methods.groups.annealing.steps import reconstruct

__all__ = ["reconstruct"]
