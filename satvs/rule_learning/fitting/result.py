"""The result of `fit`: a rule list that can be applied, saved and displayed."""

from typing import Unpack

from satvs.budget import allot_time
from satvs.files import PathLike
from satvs.formulas.notation.export import Dialect
from satvs.model.dataset import Dataset
from satvs.render.document import Document
from satvs.render.notebook import NotebookMixin
from satvs.rule_learning.fitting.cross_validation import cross_validate
from satvs.rule_learning.fitting.learner import FitSettings, learn_rule_list
from satvs.rule_learning.fitting.record import FitRecord
from satvs.rule_learning.fitting.weighting import Weighting
from satvs.rule_learning.prediction.rule_list import ListPredictions
from satvs.tables.options import FileOptions, TableSource
from satvs.tuning import TUNING
lazy from satvs.render.writers import to_text
lazy from satvs.rule_learning.fitting.view import build_document


class FittedModel(FitRecord, NotebookMixin):
    """An ordered rule list. The first of `rules` that fires decides; otherwise `default_class`."""

    def apply(self, rows: TableSource, **options: Unpack[FileOptions]) -> ListPredictions:
        """Return the prediction for each of `rows`, and the rule that decided it."""
        return self._rule_list.apply(rows, **options)

    def save(self, path: PathLike) -> None:
        """Write the rules to `path` as JSON, for `satvs.apply`."""
        self._rule_list.save(path)

    def to_sql(self, dialect: Dialect | None = None) -> str:
        """Return the model as one SQL `CASE` expression."""
        return self._rule_list.to_sql(dialect)

    def to_python(self) -> str:
        """Return the source of a function from a row to its class."""
        return self._rule_list.to_python()

    def to_document(self) -> Document:
        return build_document(self)

    def __str__(self) -> str:
        return to_text(self.to_document())

    def __repr__(self) -> str:
        return f"FittedModel(terms={self.terms}, tests={self.tests}, errors={self.errors})"


def fit_model(
    dataset: Dataset, weighting: Weighting, settings: FitSettings, fold_count: int, job_count: int
) -> FittedModel:
    """Learn the list from all rows, and then cross-validate in the time that remains."""
    fold_count = min(fold_count, len(dataset)) if len(dataset) > 1 else 0
    with allot_time(TUNING.fit_search_time_fraction if fold_count else 1):
        learned = learn_rule_list(dataset, weighting.compute_weights(dataset), settings)
    validation, finished = None, learned.finished
    if fold_count:
        validation = cross_validate(dataset, weighting, settings, fold_count, job_count)
        finished &= validation is not None and validation.finished
    return FittedModel(
        dataset, learned, validation, finished=finished, is_weighted=not weighting.is_uniform
    )
