"""The attribute kinds. Code outside this package uses only the interface of `Attribute`.

To add a kind, subclass the closest existing one and export it here. Register it in
`ATTRIBUTE_KINDS` if a stored schema can contain it.
"""

from satvs.model.attributes.base import (
    Attribute,
    Bound,
    ChainDecomposition,
    MaskDescription,
    MaskPart,
    PythonValue,
    ValueRange,
)
from satvs.model.attributes.column_source import ColumnSource, DecimalMark
from satvs.model.attributes.nominal import (
    Nominal,
    NominalSubset,
    Proposition,
    UndeclaredNominal,
    make_placeholder,
    make_proposition,
)
from satvs.model.attributes.numeric import (
    IntegerRange,
    NumberAttribute,
    Numeric,
    RealLine,
    format_number,
)
from satvs.model.attributes.ordered import Ordered
from satvs.model.attributes.taxonomy import Taxonomy
from satvs.model.attributes.temporal import Temporal, TimeLine, is_timestamp

__all__ = [
    "ATTRIBUTE_KINDS",
    "Attribute",
    "Bound",
    "ChainDecomposition",
    "ColumnSource",
    "DecimalMark",
    "IntegerRange",
    "MaskDescription",
    "MaskPart",
    "Nominal",
    "NominalSubset",
    "NumberAttribute",
    "Numeric",
    "Ordered",
    "Proposition",
    "PythonValue",
    "RealLine",
    "Taxonomy",
    "Temporal",
    "TimeLine",
    "UndeclaredNominal",
    "ValueRange",
    "format_number",
    "is_timestamp",
    "make_placeholder",
    "make_proposition",
]

ATTRIBUTE_KINDS: dict[str, type[Attribute]] = {
    kind.stored_kind: kind
    for kind in (Nominal, NominalSubset, Ordered, IntegerRange, Numeric, Temporal, Taxonomy)
}
"""The class for each value of the key `kind` in a stored schema."""
