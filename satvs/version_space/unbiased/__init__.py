"""The unbiased learner, for which a hypothesis is any set of instances."""
