"""Brute-force cases as satvs receives them: with awkward names, shuffled columns or bins."""

import csv
import math
from dataclasses import replace
from fractions import Fraction

from tests.brute import MISSING, UNSEEN

SPECIAL_NAMES = [
    "v",
    "or",
    "missing",
    'a"b',
    "c\\d",
    "e f",
    "∧",
    "Ø",
    "p-1",
    "<g>",
    "h,i",
    "E",
    "é",
]


def restrict_to_observed_values(case):
    """Remove the values that occur in no row, except from declared domains."""
    columns = []
    for index, column in enumerate(case.columns):
        seen = {row[index] for row in case.rows}
        values = [value for value in column.values if value in seen]
        kind = column.kind if values or column.kind not in ("open", "numeric") else "closed"
        values = values if kind in ("open", "numeric") else column.values
        columns.append(replace(column, kind=kind, values=values, missing=MISSING in seen))
    cubes = (
        tuple(allowed & set(c.domain) for allowed, c in zip(cube, columns, strict=True))
        for cube in case.forbidden
    )
    return replace(case, columns=columns, forbidden=[cube for cube in cubes if all(cube)])


def bin_case(case, bin_count):
    """Return `case` with each bin named by its last value, and each column's bin of each value."""
    columns, bin_maps = [], []
    for index, column in enumerate(case.columns):
        bins = {value: value for value in column.domain}
        if column.kind in ("numeric", "integers") and len(column.values) > bin_count:
            ranks = sorted(column.values.index(r[index]) for r in case.rows if r[index] != MISSING)
            quantiles = (
                ranks[math.ceil(Fraction(part * len(ranks), bin_count)) - 1] if ranks else 0
                for part in range(1, bin_count)
            )
            last_rank = len(column.values) - 1
            ends = sorted({min(rank, last_rank - 1) for rank in quantiles} | {last_rank})
            for rank, value in enumerate(column.values):
                bins[value] = column.values[min(end for end in ends if end >= rank)]
            column = replace(column, values=[column.values[end] for end in ends])
        columns.append(column)
        bin_maps.append(bins)
    rows = [tuple(map(dict.get, bin_maps, row, strict=True)) for row in case.rows]
    forbidden = [
        tuple(
            frozenset(map(bins.get, allowed)) for bins, allowed in zip(bin_maps, cube, strict=True)
        )
        for cube in case.forbidden
    ]
    return replace(case, columns=columns, rows=rows, forbidden=forbidden), bin_maps


def quote_name(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class RenamedCase:
    """A case with renamed attributes and values and shuffled columns, as satvs receives it."""

    def __init__(self, case, rng):
        self.case = case
        self.names = rng.sample(SPECIAL_NAMES, len(case.columns))
        self.spellings = [
            dict(zip(column.values, rng.sample(SPECIAL_NAMES, len(column.values)), strict=True))
            if column.kind not in ("integers", "numeric")
            else {value: value for value in column.values}
            for column in case.columns
        ]
        self.order = rng.sample(range(len(case.columns)), len(case.columns))

    def make_row(self, instance):
        special = {MISSING: None, UNSEEN: "never seen"}
        return {
            self.names[index]: (self.spellings[index] | special)[instance[index]]
            for index in self.order
        }

    def write_table(self, path, rows):
        """Write the case's `rows` to `path` as CSV, and return the options for reading it."""
        case = self.case
        lines = [[*(self.names[index] for index in self.order), "label"]]
        lines += [
            [*self.make_row(case.rows[n]).values(), "yes" if case.labels[n] else "no"] for n in rows
        ]
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(lines)
        declared = {name: self.make_declaration(index) for index, name in enumerate(self.names)}
        given = f"not ({self.format_formula(case.forbidden)})" if case.forbidden else None
        return {
            "schema": {name: entry for name, entry in declared.items() if entry},
            "nominal": [name for name, entry in declared.items() if not entry],
            "header": True,
            "delimiter": ",",
            "language": case.language,
            "max_attributes": case.max_attributes,
            "given": given,
        }

    def make_declaration(self, index):
        column, spelling = self.case.columns[index], self.spellings[index]
        values = list(spelling.values())
        if column.kind == "tree":
            low, left, right = (
                [spelling[leaf] for leaf in column.nodes.get(node, [])]
                for node in ("low", "left", "right")
            )
            inner = {"low": low} | {f"only {leaf}": [leaf] for leaf in left if leaf not in low}
            return {"tree": ({"left": inner} if left else {}) | ({"right": right} if right else {})}
        if column.kind == "integers":
            return {"integers": [int(values[0]), int(values[-1])]}
        kinds = {"closed": values, "order": {"order": values}, "numeric": {"numeric": True}}
        return kinds.get(column.kind)

    def format_atom(self, index, value):
        name, column = quote_name(self.names[index]), self.case.columns[index]
        if value == MISSING:
            return f"{name}=missing"
        if column.kind != "numeric":
            return f"{name}={quote_name(self.spellings[index][value])}"
        # The outermost intervals are unbounded.
        low = "-inf" if value == column.values[0] else value
        high = "inf" if value == column.values[-1] else value
        return f"{low} <= {name} <= {high}"

    def format_formula(self, terms):
        def format_condition(index, allowed):
            negated = UNSEEN in allowed
            values = [v for v in self.case.columns[index].domain if (v in allowed) != negated]
            disjunction = " | ".join(self.format_atom(index, value) for value in values) or "false"
            return f"{'~' * negated}({disjunction})"

        return (
            " or ".join(" & ".join(format_condition(*pair) for pair in enumerate(t)) for t in terms)
            or "false"
        )

    def decode_hypothesis(self, hypothesis):
        def decode_value_set(index, term):
            attribute_index = hypothesis.schema.attribute_indices[self.names[index]]
            attribute = hypothesis.schema[attribute_index]
            original = {new: old for old, new in self.spellings[index].items()}
            domain = [original[value] for value in attribute.values]
            domain += [MISSING] * attribute.has_missing + [UNSEEN] * attribute.is_open
            return frozenset(
                v for value_code, v in enumerate(domain) if term[attribute_index] >> value_code & 1
            )

        return frozenset(
            tuple(decode_value_set(index, term) for index in range(len(self.names)))
            for term in hypothesis.terms
        )
