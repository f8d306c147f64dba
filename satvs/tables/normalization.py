"""Merging of values that differ only in letter case, such as `Warm` and `warm`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from satvs.bitset import BoolArray, IndexArray, find_distinct_rows
from satvs.messages import format_list, log_warning
from satvs.model.boolean_words import is_yes_no
from satvs.model.dataset import CodeArray, Dataset
from satvs.tables.column_types import has_significant_zeros
from satvs.tables.name_matching import casefold_nfkc
from satvs.tables.number_parsing import is_decimal_literal, is_number
from satvs.tables.table import MISSING_TEXTS, Column, remap_codes

type SpellingMerges = dict[str, str]
"""Maps each less frequent spelling to the spelling that replaces it."""

MAX_BOOLEAN_SPELLINGS = 20
"""A column with more distinct texts is not tested for Boolean words."""

_MIN_CASE_INSENSITIVE_LENGTH = 3
# The 99.5% quantile of the chi-squared distribution with one degree of freedom.
_MIN_G_STATISTIC = 7.88
_MIN_SPELLING_ROWS = 2


def get_spelling_key(text: str) -> str:
    """Return a key shared by the spellings of one value. Short codes (`Aa`) are case-sensitive."""
    return text if len(text) < _MIN_CASE_INSENSITIVE_LENGTH else casefold_nfkc(text)


def _is_boolean_column(column: Column) -> bool:
    return len(column.texts) <= MAX_BOOLEAN_SPELLINGS and is_yes_no(
        list(set(map(casefold_nfkc, column.values)))
    )


def find_merges(column: Column, get_key: Callable[[str], Hashable] | None = None) -> SpellingMerges:
    """Map each text of `column` to the most frequent text with the same key, if that differs."""
    texts = column.texts
    if get_key is None:
        get_key = casefold_nfkc if _is_boolean_column(column) else get_spelling_key
    keys = list(map(get_key, texts))
    if len(set(keys)) == len(keys):
        return {}
    counts = column.count_texts()
    canonical: dict[Hashable, str] = {}
    for code in sorted(range(len(texts)), key=lambda code: -counts[code]):
        canonical.setdefault(keys[code], texts[code])
    return {
        text: canonical[key]
        for text, key in zip(texts, keys, strict=True)
        if canonical[key] != text and not (is_number(text) and not is_number(canonical[key]))
    }


def find_number_merges(column: Column) -> SpellingMerges:
    """Merge `1`, `1.0` and `1.00`, if all values of `column` are numbers and none is a code."""
    values = column.values
    if not all(map(is_decimal_literal, values)) or has_significant_zeros(values):
        return {}
    return find_merges(column, lambda text: text if text in MISSING_TEXTS else Decimal(text))


def apply_merges(column: Column, merges: SpellingMerges) -> Column:
    if not merges:
        return column
    return column.replace_texts([merges.get(text, text) for text in column.texts])


def find_consistent_merges(
    columns: Sequence[Column], mergeable_names: set[str], class_codes: CodeArray
) -> dict[str, SpellingMerges]:
    """Return the merges in the `mergeable_names` columns that lose no evidence on the labels.

    A merge is rejected if it creates contradictory rows, or its spellings predict different labels.
    """
    merges_by_name = {
        column.name: merges
        for column in columns
        if column.name in mergeable_names and (merges := find_merges(column))
    }
    if rejected := _remove_lossy_merges(columns, merges_by_name, class_codes):
        log_warning(f"not merged, as they have different labels: {format_list(rejected, 5)}")
    log_merges(merges_by_name)
    return merges_by_name


def retry_rejected_merges(dataset: Dataset, is_training: BoolArray) -> Dataset:
    """Merge the spellings in `dataset` that the labels of the `is_training` rows do not separate.

    The schema is unchanged. Cross-validation uses this, so that no held-out label splits a value.
    """
    if (domain_spec := dataset.domain_spec) is None:
        return dataset
    fixed_names = domain_spec.declared.keys() | domain_spec.nominal
    columns, merges_by_name = [], {}
    for attribute, codes in zip(dataset.schema, dataset.unbinned.codes.T, strict=True):
        is_mergeable = attribute.is_nominal and attribute.name not in fixed_names
        # Texts without a training row are included: new rows also match in any letter case.
        texts = (*attribute.values, "") if is_mergeable else ()
        columns.append(Column(attribute.name, texts, codes[is_training]))
        if is_mergeable and (merges := find_merges(columns[-1])):
            merges_by_name[attribute.name] = merges
    if not merges_by_name:
        return dataset
    _remove_lossy_merges(columns, merges_by_name, dataset.class_codes[is_training])
    codes = dataset.codes.copy(order="F")
    for name, merges in merges_by_name.items():
        index = dataset.schema.attribute_indices[name]
        text_codes = {text: code for code, text in enumerate(columns[index].texts)}
        mapping = [text_codes[merges.get(text, text)] for text in text_codes]
        codes[:, index] = remap_codes(codes[:, index], mapping)
    return replace(dataset, codes=codes, binning=None)


def _remove_lossy_merges(
    columns: Sequence[Column], merges_by_name: Mapping[str, SpellingMerges], class_codes: CodeArray
) -> list[str]:
    """Delete from `merges_by_name` the merges that lose evidence, and describe each of them."""
    if not merges_by_name:
        return []
    merged_codes = [apply_merges(c, merges_by_name.get(c.name, {})).codes for c in columns]
    first_rows, inverse_indices = find_distinct_rows(np.array(merged_codes).T)
    representatives = first_rows[inverse_indices]
    is_contradictory = np.isin(
        inverse_indices, inverse_indices[class_codes != class_codes[representatives]]
    )
    rejected = []
    for column in columns:
        # `YES` means `yes`, whatever the labels of their rows are.
        if (merges := merges_by_name.get(column.name, {})) and not _is_boolean_column(column):
            differs = column.codes != column.codes[representatives]
            texts = (
                column.texts[code] for code in np.unique(column.codes[is_contradictory & differs])
            )
            case_sensitive = {merges.get(text, text) for text in texts}
            case_sensitive |= _find_predictive_values(column, merges, class_codes)
            for spelling, value in list(merges.items()):
                if value in case_sensitive:
                    rejected.append(f"{spelling!r} and {value!r} in {column.name}")
                    del merges[spelling]
    return rejected


def _find_predictive_values(
    column: Column, merges: SpellingMerges, class_codes: CodeArray
) -> set[str]:
    """Return the values in `merges` whose majority class differs from that of another spelling.

    The difference must be significant in a G-test of the two spellings and the two classes.
    """
    text_codes = {text: code for code, text in enumerate(column.texts)}
    class_count = int(class_codes.max()) + 1
    order = np.argsort(column.codes, kind="stable")
    starts = np.append(0, np.cumsum(column.count_texts()))

    def count_classes(text: str) -> IndexArray:
        code = text_codes[text]
        return np.bincount(
            class_codes[order[starts[code] : starts[code + 1]]], minlength=class_count
        )

    values = set()
    for spelling, value in merges.items():
        counts = np.array([count_classes(spelling), count_classes(value)])
        majority_classes = counts.argmax(axis=1)
        if majority_classes[0] != majority_classes[1] and counts[0].max() >= _MIN_SPELLING_ROWS:
            observed = counts[:, majority_classes]
            expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
            if 2 * np.sum(observed * np.log(observed.clip(1) / expected)) >= _MIN_G_STATISTIC:
                values.add(value)
    return values


def log_merges(merges_by_name: Mapping[str, SpellingMerges]) -> None:
    descriptions = [
        f"{spelling!r} as {value!r} in {name}"
        for name, merges in merges_by_name.items()
        for spelling, value in merges.items()
    ]
    if descriptions:
        log_warning(f"merged spellings: read {format_list(descriptions, 5)}")
