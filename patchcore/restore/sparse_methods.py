"""Restoration with a dictionary: BPFA, K-SVD, MOD and the DCT."""

from patchcore.restore.dictionaries.denoising import denoise
from patchcore.restore.dictionaries.inpainting import inpaint
from patchcore.restore.dictionaries.recovery import recover

__all__ = ["denoise", "inpaint", "recover"]
