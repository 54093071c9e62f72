"""Restoration with a dictionary: BPFA, K-SVD, MOD and the DCT."""

from patchcore.restore.methods.dictionaries.denoising import denoise
from patchcore.restore.methods.dictionaries.inpainting import inpaint
from patchcore.restore.methods.dictionaries.recovery import recover

__all__ = ["denoise", "inpaint", "recover"]
