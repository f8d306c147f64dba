"""The spellings of true and false in attribute values and class labels, in folded case."""

from collections.abc import Sequence

BOOLEAN_PAIRS = (("yes", "no"), ("true", "false"), ("1", "0"))
"""The (true, false) pairs that make an attribute Boolean."""

_SHORT_PAIRS = (("y", "n"), ("t", "f"), ("1.0", "0.0"))

TRUE_WORDS, FALSE_WORDS = map(frozenset, zip(*BOOLEAN_PAIRS, *_SHORT_PAIRS, strict=True))
"""The synonyms of each truth value in a label column."""

LABEL_PAIRS = BOOLEAN_PAIRS + tuple(
    tuple(pair.split("/"))
    for pair in """
        +/- positive/negative y/n t/f p/n pos/neg +ve/-ve 1/-1 +1/-1 1.0/0.0 1.0/-1.0 +/− ja/nein
        oui/non si/no sí/no sì/no sim/não ja/nee wahr/falsch vrai/faux verdadero/falso да/нет 是/否
        ✓/✗
        """.split()  # noqa: SIM905
)
"""The (positive, negative) class labels. A single label belongs to the first pair that has it."""


def is_yes_no(values: Sequence[str]) -> bool:
    """Return whether `values` are exactly the two words of one of the `BOOLEAN_PAIRS`."""
    if len(values) != 2:
        return False
    first, second = (value.casefold() for value in values)
    return (first, second) in BOOLEAN_PAIRS or (second, first) in BOOLEAN_PAIRS
