"""A finite instance space, numbered consecutively: the domain of the unbiased language."""

import math
from functools import reduce

import numpy as np

from satvs import limits
from satvs.bitset import IndexArray
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.dataset import CodeArray
from satvs.model.schema import Instance, Schema

UNBIASED_OPTION = Option("language", "unbiased")


class InstanceSpace:
    """The instances of `schema` in row-major order. Raises `InputError` if they are not finite."""

    def __init__(self, schema: Schema) -> None:
        for attribute in schema:
            _validate_finite_domain(attribute.name, attribute.is_continuous, attribute.is_open)
        self.schema = schema
        self.size = math.prod(attribute.size for attribute in schema)
        limits.UNBIASED_INSTANCES.check(self.size)
        self._sizes = np.array([attribute.size for attribute in schema], np.intp)
        self._strides = self.size // np.cumprod(self._sizes)

    def encode_rows(self, codes: CodeArray) -> IndexArray:
        """Return the instance index of each row of `codes`."""
        return codes.astype(np.intp) @ self._strides

    def encode_completions(self, low_codes: Instance, high_codes: Instance) -> IndexArray:
        """Return the indices of the instances between `low_codes` and `high_codes`, inclusive."""
        offsets = (
            np.arange(low, high + 1) * stride
            for low, high, stride in zip(low_codes, high_codes, self._strides, strict=True)
        )
        return reduce(lambda a, b: np.add.outer(a, b).ravel(), offsets)

    def decode_indices(self, indices: IndexArray) -> CodeArray:
        """Return the value codes of `indices`, one row per instance."""
        return indices[:, np.newaxis] // self._strides % self._sizes


def _validate_finite_domain(name: str, is_continuous: bool, is_open: bool) -> None:
    if is_continuous:
        raise InputError(
            t"{UNBIASED_OPTION} needs finite domains, and {name!r} is continuous: use "
            t"{Option('nominal', name)} with {Option('closed', True)}, or declare its integers "
            t"in a {Option('schema')}"
        )
    if is_open:
        raise InputError(
            t"{UNBIASED_OPTION} needs closed domains, and {name!r} may have unseen values: "
            t"use {Option('closed', True)}, or declare its values in a {Option('schema')}"
        )
