"""Products, small inverses, colour bases, tiles and threads: what the rest of the core computes with."""
