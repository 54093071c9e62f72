"""Compressive sensing: measurements of blocks, their noise, and what the solver needs to recover an image."""
