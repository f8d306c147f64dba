"""Diagnosis of inconsistent datasets: conflicts (MUSes), repairs, label noise and relaxations."""
