"""`python -m tests.benchmarks [NAME ...]` runs `main` of each bench_NAME.py here."""

import subprocess
import sys
from pathlib import Path

from tests.conftest import SHARED_DATA_DIRECTORY

if not SHARED_DATA_DIRECTORY.is_dir():
    sys.exit("skipped: the benchmarks need the public tables in ../shared/data")
files = sorted(Path(__file__).parent.glob("bench_*.py"))
for name in sys.argv[1:] or [file.stem.removeprefix("bench_") for file in files]:
    # One process per benchmark, because a child inherits its parent's peak RSS.
    source = f"from tests.benchmarks.bench_{name} import main; main()"
    subprocess.run([sys.executable, "-c", source], check=True)
