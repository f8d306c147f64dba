"""What unordered rules and ordered rule lists share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

from satvs.files import PathLike
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.export import Dialect
from satvs.model.schema import Schema, Term
from satvs.tables.options import FileOptions, TableSource
lazy from satvs.rule_learning.prediction.redaction import redact_schema
lazy from satvs.rule_learning.prediction.results import PredictionSequence
lazy from satvs.rule_learning.prediction.serialization import save_rules
lazy from satvs.tables.row_encoder import EncodedRows, read_encoded_rows


class LabelledRule(NamedTuple):
    """A term, and the class that it predicts."""

    term: Term
    label: str


@dataclass(frozen=True)
class RulePredictor(ABC):
    """Rules over `schema` that predict the column `target`."""

    schema: Schema
    target: str
    labels: tuple[str, ...]
    """Every training label, with or without rules."""
    rules: tuple[LabelledRule, ...]
    _: KW_ONLY
    input_paths: tuple[Path, ...] = ()
    """The files that no output may overwrite."""

    @cached_property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        """The condition of each of `rules`."""
        return tuple(Hypothesis(self.schema, (rule.term,)) for rule in self.rules)

    def redact(self) -> Self:
        """Return the same rules over a schema that has only the values that they need.

        The value codes change, so rows must be encoded under the new schema.
        """
        schema, terms = redact_schema(self.schema, [rule.term for rule in self.rules])
        rules = map(LabelledRule, terms, (rule.label for rule in self.rules), strict=True)
        return replace(self, schema=schema, rules=tuple(rules))

    def save(self, path: PathLike) -> None:
        """Write the rules to `path` as JSON, with only the attributes that they test."""
        model = self.redact()
        model_keys = {"target": self.target, "labels": self.labels, **model._serialize_rules()}
        save_rules(model_keys, model.schema, path, self.input_paths)

    def _read_rows(self, source: TableSource, options: FileOptions) -> EncodedRows:
        return read_encoded_rows(source, self.schema, options, self.target, use_thresholds=True)

    def _iter_rule_texts(self) -> Iterator[tuple[str, str]]:
        """Yield the logic and the label of each rule."""
        for hypothesis, rule in zip(self.hypotheses, self.rules, strict=True):
            yield hypothesis.logic, rule.label

    @abstractmethod
    def _serialize_rules(self) -> dict[str, Any]:
        """Return the keys of the saved file that hold the rules."""

    @abstractmethod
    def apply(self, rows: TableSource, **options: Unpack[FileOptions]) -> PredictionSequence[Any]:
        """Return the prediction for each of `rows`, which need only the tested columns."""

    @abstractmethod
    def to_sql(self, dialect: Dialect | None = None) -> str:
        """Return the rules as SQL: portable, or in the plain form of `dialect`."""

    @abstractmethod
    def to_python(self) -> str:
        """Return the rules as Python source, over a row that is indexed by column name."""
