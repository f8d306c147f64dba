"""Resolution of the classes of a table and of its positive label."""

import re
from collections.abc import Sequence

from satvs.errors import InputError
from satvs.messages import Option, format_list, format_suggestion, log_warning
from satvs.model.boolean_words import FALSE_WORDS, TRUE_WORDS
from satvs.model.dataset import Dataset
from satvs.tables.cell_text import clean_text, format_value
from satvs.tables.column_types import MAX_CATEGORY_COUNT, MIN_NUMERIC_VALUES
from satvs.tables.name_matching import (
    MAX_SUGGESTION_CANDIDATES,
    casefold_nfkc,
    find_boolean_pair,
    is_one_edit_apart,
)
from satvs.tables.normalization import (
    MAX_BOOLEAN_SPELLINGS,
    apply_merges,
    find_merges,
    find_number_merges,
    log_merges,
)
from satvs.tables.number_parsing import is_number
from satvs.tables.table import Column

_FRACTION = re.compile(r"[.,]\d*[1-9]")


def check_discrete_labels(column: Column, source: str) -> None:
    """Raise `InputError` if the labels in `column` are measurements, as for a regression."""
    label_count = len(column.values)
    is_mostly_distinct = label_count >= MIN_NUMERIC_VALUES and 2 * label_count > len(column)
    has_many_labels = label_count > MAX_CATEGORY_COUNT or is_mostly_distinct
    if (
        has_many_labels
        and all(map(is_number, column.values))
        and any(map(_FRACTION.search, column.values))
    ):
        raise InputError(
            t"{source}: the label column {column.name!r} has {label_count:,} distinct numbers "
            t"with fractions, but satvs learns classes; {Option('target')} names another "
            t"column, and {Option('nominal', column.name)} makes each number a class"
        )


def merge_label_spellings(column: Column) -> Column:
    """Give each label one spelling. Unlike attribute values, `y`, `Y` and `yes` are merged."""
    words = set(map(casefold_nfkc, column.texts[:MAX_BOOLEAN_SPELLINGS]))
    if len(column.texts) > MAX_BOOLEAN_SPELLINGS:
        merges = find_merges(column)
    elif words <= TRUE_WORDS | FALSE_WORDS and any(len(word) > 1 for word in words):
        merges = find_merges(column, lambda text: casefold_nfkc(text) in TRUE_WORDS)
    elif not find_boolean_pair(words) and (number_merges := find_number_merges(column)):
        merges = number_merges
    else:
        merges = find_merges(column, casefold_nfkc if find_boolean_pair(words) else None)
    log_merges({column.name: merges})
    return apply_merges(column, merges)


def resolve_classes(
    column: Column, declared_labels: Sequence[str], requested: object, source: str
) -> tuple[tuple[str, ...], str | None]:
    """Return the classes, those of `column` first, and the positive label or None.

    `requested` is the value of the `positive` option.
    """
    classes = list(dict.fromkeys([*column.texts, *declared_labels]))
    if not classes and requested is None:
        return ("no", "yes"), "yes"
    positive = true_label = _infer_true_label(classes)
    if requested is not None:
        text = clean_text(format_value(requested))
        positive = _match_label(requested, text, classes, true_label)
        if positive is None:
            counts = dict(zip(column.texts, column.count_texts(), strict=True))
            descriptions = (f"{label} ({counts.get(label, 0):,})" for label in classes)
            candidates = [*classes[:MAX_SUGGESTION_CANDIDATES], *filter(None, [true_label])]
            raise InputError(
                f"{source}: {column.name!r} has no label {text!r}, only "
                f"{format_list(descriptions, max_items=50)}{format_suggestion(text, candidates)}"
            )
    if positive is not None and positive not in classes:
        if classes and positive != true_label:
            log_warning(f"no row is labelled {positive!r}, so all are negative")
        classes.append(positive)
    return tuple(classes), positive


def _match_label(
    requested: object, text: str, classes: Sequence[str], true_label: str | None
) -> str | None:
    """Return the label that `requested`, formatted as `text`, refers to, or None."""
    if text in classes:
        return text
    case_variants = [label for label in classes if casefold_nfkc(label) == casefold_nfkc(text)]
    if len(case_variants) == 1:
        return case_variants[0]
    if true_label is not None and not isinstance(requested, str):
        if requested == 1:
            return true_label
        if requested == 0 and true_label in classes and len(classes) == 2:
            return classes[1 - classes.index(true_label)]
    return text if _is_absent_class(text, classes, true_label) else None


def _infer_true_label(classes: Sequence[str]) -> str | None:
    """Return the label that means true, which no row need have; None unless all are Boolean."""
    if len(classes) > 2:
        return None
    if pair := find_boolean_pair(classes):
        true_labels = [label for label in classes if casefold_nfkc(label) == pair[0]]
        if len(true_labels) == 1 or len(classes) == 1:
            return true_labels[0] if true_labels else _copy_case(pair[0], classes[0])
    words = set(map(casefold_nfkc, classes))
    is_boolean = len(words & TRUE_WORDS) == len(words & FALSE_WORDS) == 1
    if is_boolean and any(len(word) > 1 for word in words):
        return next(label for label in classes if casefold_nfkc(label) in TRUE_WORDS)
    return next((label for label in classes if f"not {label}" in classes), None)


def _is_absent_class(label: str, classes: Sequence[str], true_label: str | None) -> bool:
    """Return whether `label` is a second class for at most one of `classes`, and not a typo."""
    if not label or len(classes) > 1:
        return False
    if true_label is not None or find_boolean_pair([label]):
        return find_boolean_pair([label, *classes]) is not None
    return not any(
        len(existing) > 2 and is_one_edit_apart(casefold_nfkc(label), casefold_nfkc(existing))
        for existing in classes
    )


def _copy_case(word: str, template: str) -> str:
    return word.upper() if template.isupper() else word.title() if template.istitle() else word


def get_negative_label(dataset: Dataset) -> str:
    """Return the label to write for a new negative row of `dataset`."""
    positive = dataset.get_positive_label()
    negative_labels = [label for label in dataset.classes if label != positive]
    if len(negative_labels) == 1:
        return negative_labels[0]
    if not negative_labels and (pair := find_boolean_pair([positive])):
        return _copy_case(pair[casefold_nfkc(positive) == pair[0]], positive)
    return f"not {positive}"
