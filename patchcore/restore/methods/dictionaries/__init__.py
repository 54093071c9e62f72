"""Restoration with a dictionary: BPFA, K-SVD, MOD and the DCT."""
