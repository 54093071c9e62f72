"""Stacks: what their axes mean, and how alike their planes are."""

from patchcore.stack.layout import Layout, as_tall, trailing_axes

__all__ = ["Layout", "as_tall", "trailing_axes"]
