"""Python source for a lambda on a row, which reads each cell as the row encoder does.

The lambda needs no imports: it receives the helpers that it calls as default arguments.
"""

import unicodedata
from collections.abc import Sequence
from functools import partial

from satvs.formulas.notation.base import Notation, memoise_formatter
from satvs.formulas.notation.row_predicate import (
    RangePredicate,
    build_value_predicate,
    exceeds_float_precision,
)
from satvs.model.attributes import Attribute, format_number
from satvs.model.formula import Formula
from satvs.model.schema import Schema
from satvs.tables.date_parsing import TIME_SUFFIX, has_hour_directive
from satvs.tables.number_parsing import get_number_syntax
from satvs.tables.value_spellings import TextSet

_ISO_DATE = r"\d{4}-\d\d-\d\d"
# A number whose point cannot separate thousands.
_POINT_FRACTION = r"[+-]?(0?\.\d+|\d{4,}\.\d+|\d+\.(\d{1,2}|\d{4,}))"
_HELPERS = {
    "text": "lambda v: '' if not isinstance(v, str) and str(v) in ('None', 'nan', '<NA>', 'NaT') "
    "else ' '.join(__import__('unicodedata').normalize('NFC', str(v)).split())",
    "exact": "__import__('decimal').Decimal",
    "number": "lambda t: __import__('decimal').Decimal(t) "
    r"if __import__('re').fullmatch(r'[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?', t) else None",
    # It returns the UTC time in whole seconds, and the fraction of a second.
    "instant": "lambda t, f='%Y-%m-%d', re=__import__('re'), dt=__import__('datetime'): ("
    f"(m := re.search({TIME_SUFFIX.pattern + '|$'!r}, t, re.I)) and "
    f"dt.datetime.strptime(t[:m.start()], '%Y-%m-%d' if re.match({_ISO_DATE!r}, t) else f) + "
    "dt.timedelta(hours=int(m['hour']) % 12 + 12 * (m['half'] in 'pP') if m['half'] "
    "else int(m['hour'] or 0), minutes=int(m['minute'] or 0), seconds=int(m['second'] or 0)) - "
    "int((m['sign'] or '') + '1') * dt.timedelta(hours=int(m['offset_hours'] or 0), "
    "minutes=int(m['offset_minutes'] or 0)), float('0.' + (m['fraction'] or '')))",
    "iso": f"lambda t, f: t if __import__('re').match({_ISO_DATE!r}, t) "
    "else __import__('datetime').datetime.strptime(t, f).isoformat()",
}


def format_python_predicate(schema: Schema, formula: Formula) -> str:
    """Return the source of a lambda that evaluates `formula` on a row indexed by column name."""
    return _format_lambda(_PYTHON.format_formula(schema, formula))


def format_python_classifier(
    schema: Schema, branches: Sequence[tuple[Formula, str]], default_label: str
) -> str:
    """Return the source of a lambda that gives the label of the first true formula."""
    lines = [f"{label!r} if {_PYTHON.format_formula(schema, f)} else" for f, label in branches]
    return _format_lambda("\n    ".join(["(", *lines, repr(default_label)]) + "\n)")


def _format_lambda(body: str) -> str:
    helpers = (f", {name}={source}" for name, source in _HELPERS.items() if f"{name}(" in body)
    return f"lambda row{''.join(helpers)}: {body}"


@memoise_formatter
def _format_condition(attribute: Attribute, mask: int) -> str:
    predicate = build_value_predicate(attribute, mask)
    cell = f"row[{attribute.column_name!r}]"
    if not isinstance(predicate, RangePredicate):
        return _format_membership(cell, predicate.texts, predicate.is_negated)
    format_comparison = _compare_dates if attribute.is_temporal else _compare_numbers
    test = predicate.format_intervals(_PYTHON, partial(format_comparison, attribute, cell))
    if any(predicate.rejected_texts):
        guard = _format_membership(cell, predicate.rejected_texts, is_negated=True)
        test = _PYTHON.format_conjunction([guard, test])
    if any(predicate.accepted_texts):
        guard = _format_membership(cell, predicate.accepted_texts, is_negated=False)
        test = _PYTHON.format_disjunction([guard, test])
    return test


def _format_membership(cell: str, texts: TextSet, is_negated: bool) -> str:
    items_by_operand = {
        f"text({cell})": [repr(_normalize_text(text)) for text in texts.exact],
        f"text({cell}).casefold()": [repr(_normalize_text(t).casefold()) for t in texts.caseless],
        f"number(text({cell}))": [f"number({format_number(n)!r})" for n in texts.numbers],
    }
    tests = []
    for operand, items in items_by_operand.items():
        if len(items := list(dict.fromkeys(items))) == 1:
            tests.append(f"{operand} {'!=' if is_negated else '=='} {items[0]}")
        elif items:
            tests.append(f"{operand} {'not in' if is_negated else 'in'} ({', '.join(items)})")
    return _PYTHON.format_conjunction(tests) if is_negated else _PYTHON.format_disjunction(tests)


def _normalize_text(text: str) -> str:
    """Return what the helper `text` returns."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _compare_numbers(attribute: Attribute, cell: str, operator: str, bound: str) -> str:
    operator = "==" if operator == "=" else operator
    number = cell
    if syntax := get_number_syntax(attribute.source):
        removals = [(".", "")] * syntax.has_group_points
        replacements = "".join(f".replace{pair!r}" for pair in (*removals, *syntax.replacements))
        text = f"{cell}.strip()"
        number = f"'-' * {text}.endswith('-') + {text}{replacements}.rstrip('-')"
        is_localized = f"isinstance({cell}, str)"
        if syntax.has_group_points:
            is_localized += f" and not __import__('re').fullmatch({_POINT_FRACTION!r}, {text})"
        number = f"{number} if {is_localized} else {cell}"
    if exceeds_float_precision(bound):
        return f"exact(text({number})) {operator} exact({bound!r})"
    return f"float({number}) {operator} {bound}"


def _compare_dates(attribute: Attribute, cell: str, operator: str, bound: str) -> str:
    arguments = f"text({cell})"
    if date_format := attribute.source.date_format:
        arguments += f", {date_format!r}"
        arguments = f"iso({arguments})" if has_hour_directive(date_format) else arguments
    return f"instant({arguments}) {'==' if operator == '=' else operator} instant({bound!r})"


_PYTHON = Notation(_format_condition, " and ", " or ", "True", "False")
