"""The `draw` command."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from satvs.cli.options import CommandOptions, Data, Output
from satvs.cli.output import print_raw
from satvs.cli.status import ExitStatus
from satvs.errors import EmptySpaceError, InputError
from satvs.files import open_atomic
lazy from satvs.api.spaces import learn
lazy from satvs.render.diagram import Lattice
lazy from satvs.render.dot import render_dot
lazy from satvs.render.svg import render_svg
lazy from satvs.version_space.diagram import build_diagram

Format = Annotated[
    Literal["svg", "dot"] | None,
    Option("--format", help="Default: dot where -o ends in .dot or .gv, and otherwise svg."),
]
Limit = Annotated[
    int | None,
    Option(
        "--limit",
        min=0,
        metavar="N",
        help="Draw each member up to N of them (default 64); past that, S, G and level counts.",
    ),
]


def run_command(
    options: CommandOptions,
    data: Data = None,
    output: Output = None,
    format: Format = None,
    limit: Limit = None,
) -> ExitStatus:
    """Draw the version space: S on top, G below, and the members between.

    Example: satvs draw --example enjoysport -o space.svg
    """
    suffix = Path(output or "").suffix.lower()
    if format is None and suffix in (".png", ".jpg", ".jpeg", ".pdf"):
        raise InputError(f"draw writes SVG or DOT, not {suffix}; use the suffix .svg or .dot")
    space = learn(data, **options)
    diagram = build_diagram(space, limit)
    if isinstance(diagram, Lattice) and not diagram.nodes:
        raise EmptySpaceError
    as_dot = format == "dot" or (format is None and suffix in (".dot", ".gv"))
    text = render_dot(diagram) if as_dot else render_svg(diagram)
    if output is None:
        # A terminal may not be UTF-8, and both formats accept character references.
        print_raw(text.encode("ascii", "xmlcharrefreplace").decode())
    else:
        with open_atomic(output, space.problem.dataset.input_paths) as file:
            file.write(text)
    is_partial = not isinstance(diagram, Lattice) and diagram.is_partial
    return ExitStatus.TIMEOUT if is_partial else ExitStatus.SUCCESS
