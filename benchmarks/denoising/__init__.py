"""Denoising of images and stacks, and the sparse coding behind the dictionary methods."""
