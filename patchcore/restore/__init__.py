"""Degradations, the methods that undo them, and measures of quality."""
