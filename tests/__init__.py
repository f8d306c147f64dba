"""A regular package, since a benchmark peer installs one named `tests` that would win otherwise."""
