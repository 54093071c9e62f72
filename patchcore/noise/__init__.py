"""What noise an image has, found from the image alone."""
