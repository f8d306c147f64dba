"""The base estimator: validation and encoding of `X` and `y`."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from satvs.errors import InputError
from satvs.messages import format_suggestion
from satvs.model.dataset import Dataset
from satvs.model.schema import Language, Schema
from satvs.tables.cell_text import format_value
from satvs.tables.layout.header_detection import ColumnHints
from satvs.tables.loading import infer_features
from satvs.tables.readers.dispatch import read_table
from satvs.tables.row_encoder import EncodedRows, read_encoded_rows


class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Reads `X` as the command line reads a table, except that a numeric dtype stays numeric."""

    language: Language
    positive: object
    nominal: Sequence[str | int] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _load_dataset(self, X: Any, y: Any) -> Dataset:
        """Validate the training data, and set `classes_` and `class_prior_`.

        The classes of the result are the texts of `classes_`, in the same order.
        """
        columns = self._validate_columns(X, y, reset=True)
        target = getattr(y, "name", None)
        y = column_or_1d(y, warn=True)
        check_array(y, ensure_2d=False, dtype=None, input_name="y", estimator=self)
        check_classification_targets(y)
        check_consistent_length(X, y)
        self.classes_, class_codes = np.unique(y, return_inverse=True)
        self.class_prior_ = np.bincount(class_codes) / len(class_codes)
        table = read_table(columns, {}, ColumnHints())
        nominal_names = self._resolve_nominal_names(dict(zip(columns, table.names, strict=True)))
        schema, codes = infer_features(table, class_codes, nominal_names)
        if not isinstance(target, str) or not target:
            target = "label"
        while target in table.names:
            target += "_"
        return Dataset(
            schema.with_language(self.language),
            codes,
            tuple(map(format_value, self.classes_.tolist())),
            class_codes,
            None,
            np.arange(1, len(codes) + 1),
            target=target,
        )

    def _encode_rows(self, X: Any, schema: Schema) -> EncodedRows:
        """Validate `X`, and encode the columns that `schema` needs."""
        columns = self._validate_columns(X, reset=False)
        names = [attribute.column_name for attribute in schema if not attribute.is_placeholder]
        row_count = len(next(iter(columns.values())))
        # Without any column, the table would have no row count.
        selected = {name: columns[name] for name in names} or {"row": np.zeros(row_count, np.uint8)}
        return read_encoded_rows(selected, schema, {}, use_thresholds=True)

    def _find_positive_index(self) -> int:
        labels: list[object] = self.classes_.tolist()
        if len(labels) != 2 or self.positive not in labels:
            raise InputError(
                f"positive must be one of exactly two classes, got {self.positive!r} "
                f"for the classes {labels}"
            )
        return labels.index(self.positive)

    def _validate_columns(self, X: Any, y: Any = "no_validation", *, reset: bool) -> dict[str, Any]:
        """Validate `X` and return its columns by name. A frame's columns keep their dtypes."""
        if not hasattr(X, "columns"):
            X = check_array(X, dtype=None, ensure_all_finite="allow-nan", estimator=self)
        elif not all(X.shape):
            raise InputError(f"X must have at least one row and one column, got shape {X.shape}")
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(X.shape[1])])
        if hasattr(X, "iloc"):
            return dict(zip(names, (column for _, column in X.items()), strict=True))
        return dict(zip(names, X.T if isinstance(X, np.ndarray) else X.get_columns(), strict=True))

    def _resolve_nominal_names(self, attribute_names: dict[str, str]) -> set[str]:
        """Return the attribute names that `nominal` selects, given that of each feature name."""
        names_by_key: dict[str | int, str] = dict(enumerate(attribute_names.values()))
        names_by_key |= attribute_names.items()
        keys = [self.nominal] if isinstance(self.nominal, str | int) else self.nominal
        names = set()
        for key in () if keys is None else keys:
            if key not in names_by_key:
                hint = format_suggestion(str(key), attribute_names)
                raise InputError(f"nominal: X has no column {key!r}{hint}")
            names.add(names_by_key[key])
        return names


def warn_timeout(consequence: str) -> None:
    """Issue the `ConvergenceWarning` of a search that was cut short."""
    warnings.warn(f"out of time, so {consequence}; increase timeout", ConvergenceWarning, 3)
