"""Warnings about how a table was interpreted: at most one line of each kind."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

import numpy as np

from satvs.messages import Option, format_count, format_list, log_warning
from satvs.model.attributes import Attribute, Nominal
from satvs.model.dataset import CodeArray, Dataset, DomainSpec
from satvs.tables.column_types import MAX_CATEGORY_COUNT, MIN_NUMERIC_VALUES
from satvs.tables.name_matching import casefold_nfkc, is_one_edit_apart
from satvs.tables.number_parsing import is_decimal_literal, is_number, is_quantity

_MAX_COMPARED_VALUES = 500


def log_data_warnings(dataset: Dataset, domain_spec: DomainSpec) -> None:
    """Log the inferred types, missing values and likely data errors of `dataset`."""
    if dataset.positive is None and not 1 < len(dataset.classes) <= len(dataset) // 2 + 1:
        log_warning(
            t"the labels are read from {dataset.target!r}; {Option('target')} names another column"
        )
    columns = list(zip(dataset.schema, dataset.codes.T, strict=True))
    inferred = [(a, codes) for a, codes in columns if a.name not in domain_spec.declared]
    _log_continuous_types([attribute for attribute, _ in inferred])
    _log_negative_labels(dataset)
    missing_counts = {a.name: np.sum(c == len(a.values)) for a, c in columns if a.has_missing}
    if missing_counts:
        total = format_count(int(sum(missing_counts.values())), "missing value")
        log_warning(
            t"{total} in {format_list(missing_counts, 5)}, read as one more value "
            t"({Option('missing', 'drop')} leaves those rows out)"
        )
    nominal = [(a, c) for a, c in inferred if a.is_nominal and a.name not in domain_spec.nominal]
    labels = Nominal(dataset.target, dataset.classes), dataset.class_codes
    if typos := [t for a, codes in [*nominal, labels] for t in _describe_typos(dataset, a, codes)]:
        log_warning(f"possible typo, read as it stands: {format_list(typos, 3)}")
    _log_nominal_warnings([attribute for attribute, _ in nominal], len(dataset))


def _log_continuous_types(attributes: Sequence[Attribute]) -> None:
    """Log which of the inferred `attributes` are numbers or dates."""
    names_by_type: dict[str, list[str]] = {}
    for attribute in attributes:
        if attribute.is_continuous:
            date_format = attribute.source.date_format
            date_type = f"dates in the format {date_format}" if date_format else "dates"
            type_name = date_type if attribute.is_temporal else "numeric"
            names_by_type.setdefault(type_name, []).append(attribute.name)
    for type_name, names in names_by_type.items():
        log_warning(
            t"read as {type_name}: {format_list(names, 8)} "
            t"({Option('nominal', names[0])} reads that column as names)"
        )


def _log_negative_labels(dataset: Dataset) -> None:
    """Log the labels that count as negative, if there are several."""
    if dataset.positive is not None and len(dataset.classes) > 2:
        counts = dataset.count_classes()
        labels = [
            f"{label} ({n:,})" for label, n in counts.items() if n and label != dataset.positive
        ]
        if len(labels) > 1:
            log_warning(
                f"only {dataset.positive!r} is positive, so these labels count as negative: "
                + format_list(labels)
            )


def _log_nominal_warnings(attributes: Sequence[Attribute], row_count: int) -> None:
    """Log the inferred nominal `attributes` that may be numbers or identifiers."""
    equal_numbers = [(a.name, pair) for a in attributes for pair in _describe_equal_numbers(a)]
    if equal_numbers:
        log_warning(
            t"read as different values, unless {Option('numeric', equal_numbers[0][0])} is given: "
            t"{format_list((pair for _, pair in equal_numbers), 3)}"
        )
    # Two values have one threshold, so they give the same rules as names and as numbers.
    samples = {a.name: a.values[:_MAX_COMPARED_VALUES] for a in attributes if len(a.values) > 2}
    number_counts = {name: sum(map(is_number, sample)) for name, sample in samples.items()}
    if names := [name for name, count in number_counts.items() if count == len(samples[name])]:
        log_warning(
            t"the numbers in {format_list(names, 5)} are read as names "
            t"({Option('numeric', names[0])} orders that column)"
        )
    if names := [
        n for n, count in number_counts.items() if MIN_NUMERIC_VALUES <= count < len(samples[n])
    ]:
        log_warning(
            t"read as names, since they mix numbers and text: {format_list(names, 5)} "
            t"({Option('na')} reads a text as missing, and "
            t"{Option('ignore', names[0])} leaves that column out)"
        )
    high_cardinality = [a for a in attributes if len(a.values) > MAX_CATEGORY_COUNT]
    if names := [a.name for a in high_cardinality if all(map(is_quantity, a.values))]:
        log_warning(f"read as names, since the numbers have units: {format_list(names, 5)}")
    if names := [a.name for a in high_cardinality if 10 * len(a.values) > 9 * row_count]:
        log_warning(
            t"nearly every row has its own value in {format_list(names, 5)}, so that rules can fit "
            t"any labels with it ({Option('ignore', names[0])} leaves that column out)"
        )


def _describe_typos(dataset: Dataset, attribute: Attribute, codes: CodeArray) -> Iterator[str]:
    """Describe each rare value of `attribute` that is one edit away from a frequent one."""
    values = attribute.values
    pairs = _find_similar_pairs(values) if 1 < len(values) <= _MAX_COMPARED_VALUES else []
    if not pairs:
        return
    counts = np.bincount(codes, minlength=len(values))
    for pair in pairs:
        rare, frequent = sorted(pair, key=counts.__getitem__)
        # Counts of 1 against 2, 3 against 54 or 10 against 2,000 are rare; 36 against 7,000 is not.
        if 0 < 2 * int(counts[rare]) ** 3 <= counts[frequent]:
            row = dataset.describe_row(int(np.argmax(codes == rare)))
            yield f"{values[rare]!r} for {values[frequent]!r} in {attribute.name}, {row}"


def _find_similar_pairs(values: Sequence[str]) -> list[tuple[int, int]]:
    """Return the index pairs of the `values` at edit distance 1.

    Candidates come from a symmetric-delete index, so most tables need no distance computation.
    """
    indices_by_deletion: dict[str, list[int]] = {}
    words = [casefold_nfkc(value) for value in values]
    for index, word in enumerate(words):
        if 3 <= len(word) <= 40 and not any(map(str.isdigit, word)):
            for deletion in {word[:i] + word[i + 1 :] for i in range(len(word) + 1)}:
                indices_by_deletion.setdefault(deletion, []).append(index)
    pairs = {pair for indices in indices_by_deletion.values() for pair in combinations(indices, 2)}
    # Between three-letter words, only a transposition indicates a typo.
    return sorted(
        (i, j)
        for i, j in pairs
        if (len(words[i] + words[j]) > 6 or sorted(words[i]) == sorted(words[j]))
        and is_one_edit_apart(words[i], words[j])
    )


def _describe_equal_numbers(attribute: Attribute) -> Iterator[str]:
    """Describe the values of `attribute` that are different spellings of one number."""
    spellings: dict[Decimal, str] = {}
    for value in filter(is_decimal_literal, attribute.values[:_MAX_COMPARED_VALUES]):
        if (first_spelling := spellings.setdefault(Decimal(value), value)) != value:
            yield f"{first_spelling} and {value} in {attribute.name}"
