"""A set of instances as a bit row."""

from collections.abc import Sequence
from typing import override

import numpy as np

from satvs.bitset import mask_to_bools
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.negated_hypothesis import negate_terms
from satvs.model.instance_space import InstanceSpace
from satvs.model.term import make_minterm
from satvs.version_space.backends.batch import BitLayout, HypothesisBatch


class InstanceBitLayout(BitLayout):
    """One bit per instance, in the order of the exported variables. It has no term fields.

    A row decodes to the disjunction of the instances that it accepts or, if `is_negated`, to the
    negated disjunction of those that it rejects.
    """

    def __init__(self, instances: InstanceSpace, is_negated: bool = False) -> None:
        super().__init__(instances.schema, [[]])
        self._instances = instances
        self._is_negated = is_negated

    @override
    def decode_row(self, row: int) -> Hypothesis:
        indices = np.flatnonzero(mask_to_bools(row, self._instances.size) != self._is_negated)
        minterms = tuple(map(make_minterm, self._instances.decode_indices(indices).tolist()))
        return (negate_terms if self._is_negated else Hypothesis)(self.schema, minterms)

    def make_batch(self, rows: Sequence[int]) -> HypothesisBatch:
        """Pack `rows`, each the bitset of the accepted instances."""
        word_count = -(-self._instances.size // 64)
        packed = b"".join(row.to_bytes(8 * word_count, "little") for row in rows)
        return HypothesisBatch(self, np.frombuffer(packed, np.uint64).reshape(-1, word_count))
