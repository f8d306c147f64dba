"""Compilation of LaTeX fragments in tests."""

import shutil
import subprocess

import pytest

PREAMBLE = r"\documentclass{article}\usepackage[T1]{fontenc}"


def compile_latex(body, directory, packages=()):
    """Assert that pdflatex compiles `body` in `directory`. Skip the test if it is absent."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    preamble = PREAMBLE + "".join(rf"\usepackage{{{name}}}" for name in packages)
    source = f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}"
    (directory / "fragment.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "fragment.tex"]
    result = subprocess.run(command, cwd=directory, capture_output=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stdout.decode(errors="replace")
