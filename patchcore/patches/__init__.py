"""Patches: where they are, how they are sampled, compared and folded back."""
