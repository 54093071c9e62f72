"""Time and memory against the input's size."""
