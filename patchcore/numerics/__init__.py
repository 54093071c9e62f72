"""Products, small inverses, colour bases, grids, tiles and threads: what the rest of the core computes with."""
