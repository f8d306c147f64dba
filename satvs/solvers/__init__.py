"""Solvers for CNF, BDD, set-cover and hypergraph problems. No module here depends on tables."""
