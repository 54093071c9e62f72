"""Inpainting and compressive sensing."""
