"""The learner of short ordered rule lists for noisy tables."""
