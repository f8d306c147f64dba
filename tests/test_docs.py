"""Runs the examples in the README and the manual, and checks their output and exit status.

A `console` block holds `$` commands and their output, in which `...` matches any text. A command
must exit with status 0, unless it ends in the shell comment `# exit status N`. A `pycon` block is
a doctest. A block opened with `file=NAME` is written to that file.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from satvs import limits
from satvs.cli.main import COMMANDS
from satvs.cli.options import TABLE_OPTIONS
from satvs.messages import Message, Option

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.M | re.S)
EXIT_STATUS_COMMENT = re.compile(r" # exit status (\d+)$")
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console_block(text):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONUNBUFFERED": "1",
    }
    for example in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, _, expected = example.replace("\\\n", "").partition("\n")
        for program in ("picosat", "cadical", "sqlite3"):
            if program in command.split() and not shutil.which(program):
                pytest.skip(f"{program} is not installed")
        process = subprocess.run(
            command,
            shell=True,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if not doctest.OutputChecker().check_output(expected, process.stdout, DOCTEST_FLAGS):
            assert process.stdout == expected, command
        comment = EXIT_STATUS_COMMENT.search(command)
        assert process.returncode == (int(comment[1]) if comment else 0), command


@pytest.mark.skipif(os.name == "nt", reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, file, text in CODE_BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        elif language == "console":
            run_console_block(text)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, namespace, page.name, str(page), 0)
            assert (
                not doctest.DocTestRunner(optionflags=DOCTEST_FLAGS)
                .run(test, clear_globs=False)
                .failed
            )
            namespace = test.globs


@pytest.mark.skipif(os.name == "nt", reason="the examples are written for a POSIX shell")
def test_exit_status_must_match_the_comment():
    run_console_block("$ exit 3  # exit status 3\n")
    for block in ["$ exit 3\n", "$ exit 0  # exit status 3\n"]:
        with pytest.raises(AssertionError):
            run_console_block(block)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text(encoding="utf-8")), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_relative_links_resolve():
    for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "encodings/README.md"]:
        prose = CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)", re.sub("`[^`]*`", "", prose)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {link}"
            assert not anchor or anchor in list_anchors(target), f"{page.name}: {link}"


def test_reference_lists_every_command_option_and_limit():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    words = [f"`{name}" for name in COMMANDS] + [f"--{o.replace('_', '-')}" for o in TABLE_OPTIONS]
    assert [word for word in words if word not in reference] == []
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    declared_limits = (limit for limit in vars(limits).values() if isinstance(limit, limits.Limit))
    rows = (
        f"| {Message(limit.description).render(Option.format_flag)} | {limit.maximum:,} |"
        for limit in declared_limits
    )
    assert [row for row in rows if row not in page.replace("`", "")] == []
