"""A viewer that zooms and pans several pictures in step, down to single pixels."""
