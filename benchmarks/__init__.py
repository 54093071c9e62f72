"""Each feature beside its peer, in one run."""
