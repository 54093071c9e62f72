"""The whole image at once: the places like one, its regions, and its defects."""
