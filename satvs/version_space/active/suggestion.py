"""The result of `suggest`."""

from dataclasses import dataclass
from typing import Any

from satvs.formulas.notation.plain_text import format_member_counts
from satvs.render.document import Block, Document, Paragraph, Section, Table
from satvs.render.notebook import NotebookMixin


@dataclass(frozen=True)
class Suggestion(NotebookMixin):
    """The next query, which `yes` of the `total` members accept."""

    instance: dict[str, Any] | None
    """None if the members agree on every candidate instance."""
    yes: int | None
    total: int
    proved: bool
    """Whether no candidate instance splits the members more evenly."""
    row: int | None = None
    """The 1-based row number of `instance` in the pool."""
    unnamed: tuple[str, ...] = ()
    """The attributes that should take any value that does not occur in the table."""

    @property
    def no(self) -> int | None:
        return None if self.yes is None else self.total - self.yes

    def to_document(self, pool_name: str | None = None, is_constrained: bool = False) -> Document:
        """`pool_name` names the table that the instance was selected from."""
        if self.instance is None or self.yes is None:
            instances = "on every instance" if is_constrained else "everywhere"
            scope = instances if pool_name is None else f"on every complete row of {pool_name}"
            if is_constrained:
                scope += " that is valid"
            verdict = f"Nothing is left to ask: the hypotheses that fit agree {scope}."
            return Document([Paragraph(verdict, "good")])
        subject = "this" if pool_name is None else f"row {self.row} of {pool_name}"
        table = Table(
            [name, "any value not seen yet" if name in self.unnamed else value or "missing"]
            for name, value in self.instance.items()
        )
        counts = (self.total, self.yes, self.total - self.yes)
        total, positive, negative = format_member_counts(*counts)
        blocks: list[Block] = [
            Section(f"Try {subject} next:", [table], is_spaced=False),
            Paragraph(f"Of {total} hypotheses, a yes leaves {positive}, and a no {negative}."),
        ]
        if not self.proved:
            warning = "This is the most even split found; it is not proved to be the best."
            blocks.append(Paragraph(warning, "partial"))
        return Document(blocks)

    def to_json(self) -> dict[str, Any]:
        keys = ("instance", "yes", "no", "total", "proved", "row")
        return {key: getattr(self, key) for key in keys} | {"unnamed": list(self.unnamed)}
