"""Microscopes' own formats. A result is saved as a calibrated TIFF, or again as MRC."""
