"""One printer for each formula notation."""
