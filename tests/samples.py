"""The sample tables and files that several test modules use."""

from pathlib import Path

ENJOYSPORT_ARGUMENTS = ("--example", "enjoysport")

ENJOYSPORT_ATTRIBUTES = ["Sky", "Temp", "Humidity", "Wind", "Water", "Forecast"]

RELEASED = Path(__file__).parent / "released" / "0.1.0"
