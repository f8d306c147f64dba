"""Fixtures of the command-line tests."""

import random

import pytest


@pytest.fixture
def intractable_table(tmp_path):
    """Return a table whose count and G boundary are intractable."""
    rng = random.Random(0)
    rows = [["a"] * 150 + ["yes"]]
    rows += [[*rng.choices("ab", [9, 1], k=149), "b", "no"] for _ in range(400)]
    lines = [[f"x{n}" for n in range(150)] + ["y"], *rows]
    (tmp_path / "hard.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    return tmp_path / "hard.csv"
