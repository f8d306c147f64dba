"""Which attributes the hypotheses of a set test: the same summary for version spaces and rules."""

from collections.abc import Iterator, Mapping

from satvs.messages import format_list
from satvs.render.document import Block, Paragraph

_MAX_LISTED_NAMES = 12


def format_percentage(part: int, total: int) -> str:
    """Round `part / total` to a percentage that is 0% or 100% only if that is exact.

    >>> [format_percentage(part, 10**6) for part in (0, 1, 12_345, 500_000, 999_999)]
    ['0%', '<0.1%', '1.2%', '50%', '>99.9%']
    """
    if 0 < part < total and not total <= 1000 * part <= 999 * total:
        return "<0.1%" if 2 * part < total else ">99.9%"
    return f"{round(100 * part / total, 1):g}%"


def iter_usage_blocks(usage: Mapping[str, int], total: int) -> Iterator[Block]:
    """Group the attributes by whether all, some or none of `total` hypotheses test them."""
    by_count = sorted(usage.items(), key=lambda item: -item[1])
    groups = {
        "All test": [name for name, count in by_count if count == total],
        "Some test": [
            f"{name} ({format_percentage(count, total)})"
            for name, count in by_count
            if 0 < count < total
        ],
        "None tests": [name for name, count in by_count if not count],
    }
    if not groups["All test"]:
        yield Paragraph("No attribute is tested by all.")
    for title, names in groups.items():
        if names:
            yield Paragraph(f"{title}: {format_list(names, _MAX_LISTED_NAMES)}")
