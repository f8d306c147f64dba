"""The result of `compare`, and its presentation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from satvs.formulas import compare
from satvs.formulas.lexical import MISSING_KEYWORD, format_name, format_value
from satvs.formulas.truth_table import TruthTableRow
from satvs.messages import format_count
from satvs.model.attributes import PythonValue
from satvs.render.document import Block, Document, Indent, Omitted, Paragraph, Section, Table
from satvs.render.notebook import NotebookMixin

_RELATION_DESCRIPTIONS = {
    "equivalent": "both accept the same instances",
    "more-general": "the first accepts all that the second does, and more",
    "more-specific": "the second accepts all that the first does, and more",
    "disjoint": "no instance is accepted by both",
    "overlapping": "some instances are accepted by both, and each accepts others too",
}
_MAX_NOTEBOOK_ROWS = 256


@dataclass(frozen=True)
class Comparison(compare.Comparison, NotebookMixin):
    """A relation with its witnesses and, on request, the truth table of all differences."""

    table: Sequence[TruthTableRow] | None = field(default=None, repr=False)

    def to_json(self, limit: int | None = None) -> dict[str, object]:
        """Return the object that the command line prints, with up to `limit` rows of `table`."""
        result = compare.Comparison(self.relation, self.only_first, self.only_second).to_json()
        if self.table is not None:
            rows = [row._asdict() for row in self.table[:limit]]
            result |= {"table": rows, "truncated": len(rows) < len(self.table)}
        return result

    def to_document(self) -> Document:
        """Return the relation and the witnesses as one table, for a notebook."""
        rows = [["relation", self._describe_relation()], *map(list, self._iter_witnesses())]
        return Document([Table(rows), *self._iter_table_blocks(_MAX_NOTEBOOK_ROWS)])

    def to_terminal_document(self, limit: int | None = None) -> Document:
        """Return the relation, and the witnesses or up to `limit` rows of `table`."""
        details = list(self._iter_table_blocks(limit)) or [
            Indent(Paragraph(f"{f'{name}:':16} {text}") for name, text in self._iter_witnesses())
        ]
        return Document([Paragraph(self._describe_relation(), "heading"), *details])

    def _describe_relation(self) -> str:
        return f"{self.relation}: {_RELATION_DESCRIPTIONS[self.relation]}"

    def _iter_witnesses(self) -> Iterator[tuple[str, str]]:
        for name, witness in ("first", self.only_first), ("second", self.only_second):
            if witness is not None:
                entries = (
                    f"{format_name(k)}={_format_witness_value(v)}" for k, v in witness.items()
                )
                yield f"only the {name}", f"<{', '.join(entries)}>"

    def _iter_table_blocks(self, limit: int | None) -> Iterator[Block]:
        if self.table:
            rows = [
                [*instance.values(), str(first).lower(), str(second).lower()]
                for instance, first, second in self.table[:limit]
            ]
            table = Table(rows, [*self.table[0].instance, "first", "second"])
            title = f"They differ in {format_count(len(self.table), 'case')}:"
            yield Section(title, [table, Omitted(len(self.table) - len(rows))])


def _format_witness_value(value: PythonValue) -> str:
    if isinstance(value, str):
        return format_value(value)
    return MISSING_KEYWORD if value is None else str(value).lower()
