"""Models of a group of patches: PCA, Gaussian mixture, normality, and the verdicts on them."""
