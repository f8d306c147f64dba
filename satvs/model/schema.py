"""The attributes of a table, in column order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

from satvs.errors import InputError
from satvs.messages import Option, format_suggestion
from satvs.model.attributes import Attribute, Nominal, NominalSubset

type Language = Literal["conjunction", "sets", "unbiased"]

type Term = tuple[int, ...]
"""A conjunction: for each attribute, the non-empty mask of the allowed value codes."""

type Instance = tuple[int, ...]
"""One value code per attribute."""

type ConditionTuple = tuple[int, int]
"""An attribute index and the mask of the allowed value codes."""

_NOMINAL_KINDS = {"conjunction": Nominal, "sets": NominalSubset}


@dataclass(frozen=True)
class Schema:
    attributes: tuple[Attribute, ...]

    def __len__(self) -> int:
        return len(self.attributes)

    def __iter__(self) -> Iterator[Attribute]:
        return iter(self.attributes)

    def __getitem__(self, index: int) -> Attribute:
        return self.attributes[index]

    @cached_property
    def attribute_indices(self) -> dict[str, int]:
        """The index of each attribute, by name."""
        return {attribute.name: index for index, attribute in enumerate(self)}

    @cached_property
    def top(self) -> Term:
        """The term ⊤, which accepts every instance."""
        return tuple(attribute.full_mask for attribute in self)

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """The start of each attribute in a one-hot encoding, followed by the total width."""
        return tuple(accumulate((attribute.size for attribute in self), initial=0))

    def count_instances(self) -> int | None:
        """Return the size of the instance space, or None if a domain is open or continuous."""
        if any(attribute.is_open or attribute.is_continuous for attribute in self):
            return None
        return math.prod(attribute.size for attribute in self)

    def count_terms(self) -> int:
        return math.prod(attribute.count_value_sets() for attribute in self)

    def with_language(self, language: Language) -> Schema:
        """Return the same domains, with the nominal attributes converted to `language`."""
        if language == "unbiased":
            raise InputError(
                t"{Option('language', language)} is only for learn, count, member, classify, "
                t"suggest, trace, check, draw and export"
            )
        if language not in _NOMINAL_KINDS:
            hint = format_suggestion(str(language), [*_NOMINAL_KINDS, "unbiased"])
            raise InputError(
                t"{Option('language')} must be conjunction or sets, got {language!r}{hint}"
            )
        kind = _NOMINAL_KINDS[language]

        def convert_attribute(a: Attribute) -> Attribute:
            if not a.is_nominal or type(a) is kind:
                return a
            return kind(
                a.name,
                a.values,
                has_missing=a.has_missing,
                is_open=a.is_open,
                aliases=a.aliases,
                source=a.source,
            )

        attributes = tuple(map(convert_attribute, self))
        return self if attributes == self.attributes else Schema(attributes)
