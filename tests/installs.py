"""Installs satvs as users do, each time in a new environment, and runs it outside the checkout.

python -m tests.installs
"""

import json
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND_TIMEOUT_SECONDS = 900


def run_command(*command, cwd=None):
    process = subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=COMMAND_TIMEOUT_SECONDS
    )
    assert not process.returncode, f"{command}\n{process.stdout}{process.stderr}"
    return process.stdout


def build_wheel(directory):
    run_command(sys.executable, "-m", "build", "--outdir", directory, ROOT)
    (wheel,) = directory.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "satvs/py.typed" in names
    assert {name.split("/")[0].split("-")[0] for name in names} == {"satvs"}
    return wheel


def check_installation(source, directory):
    venv.create(directory, with_pip=True)
    scripts_directory = directory / ("Scripts" if sys.platform == "win32" else "bin")
    run_command(scripts_directory / "python", "-m", "pip", "install", source)

    def run_satvs(*arguments):
        return run_command(scripts_directory / "satvs", *arguments, cwd=directory)

    assert json.loads(run_satvs("learn", "--example", "enjoysport", "--json"))["count"] == 6
    assert run_satvs("count", "--example", "enjoysport", "--terms", "2") == "5867\n"
    assert run_satvs("simplify", "a | (a & b)") == "a\n"
    run_satvs("report", "--example", "enjoysport", "-o", "page.html")
    assert "<svg" in (directory / "page.html").read_text(encoding="utf-8")
    print(f"installed and ran: {source}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        check_installation(
            build_wheel(Path(temporary_directory, "dist")), Path(temporary_directory, "wheel")
        )
        check_installation(f"git+{ROOT.as_uri()}", Path(temporary_directory, "git"))
