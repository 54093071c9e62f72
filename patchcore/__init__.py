"""The mathematics of Patchscope."""
