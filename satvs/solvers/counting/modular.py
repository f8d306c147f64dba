"""A residue number system: big integers as residues modulo primes, which numpy can vectorise.

Reference: Knuth, The Art of Computer Programming, volume 2, section 4.3.2.

>>> moduli = get_moduli(10**30)
>>> square = moduli.compute_residues(10**15) ** 2 % moduli.primes
>>> moduli.reconstruct_integers(square[None]).tolist() == [10**30]
True
"""

import math
from functools import lru_cache
from itertools import count, islice

import numpy as np

from satvs.bitset import BigIntArray, IndexArray, Int64Array, find_lowest_bit, iter_chunks
from satvs.deadline import check_deadline

# The primes are between 2³⁰ and 2³¹, so a residue times the sum of two residues fits in an int64.
_PRIME_BITS = 30


class Moduli:
    """The `prime_count` largest primes below 2³¹. Arrays of residues have them on the last axis."""

    def __init__(self, prime_count: int) -> None:
        self._primes = list(islice(filter(_is_prime, count(2**31 - 1, -2)), prime_count))
        self.primes: Int64Array = np.array(self._primes)
        self._product = math.prod(self._primes)
        cofactors = ((self._product // prime, prime) for prime in self._primes)
        self._crt_basis = np.array(
            [cofactor * pow(cofactor, -1, prime) for cofactor, prime in cofactors], object
        )

    def __len__(self) -> int:
        return len(self.primes)

    def compute_residues(self, value: int) -> Int64Array:
        """Return `value` modulo each prime."""
        return np.array([value % prime for prime in self._primes])

    def compute_inverses(self, values: IndexArray) -> Int64Array:
        """Return the modular inverses of the small positive `values`."""
        is_present = np.bincount(values.ravel()) > 0
        table = np.empty((is_present.sum(), len(self)), np.int64)
        for row, value in zip(table, np.flatnonzero(is_present).tolist(), strict=True):
            check_deadline()
            row[:] = [pow(value, -1, prime) for prime in self._primes]
        return table.take((np.cumsum(is_present) - 1).take(values), axis=0)

    def multiply_columns(self, values: IndexArray) -> Int64Array:
        """Return the residues of the product of each column of the small positive `values`."""
        # This many factors fit in 32 bits, and so need only one reduction.
        factor_count = 32 // int(values.max(initial=1)).bit_length()
        products = np.ones((values.shape[1], len(self)), np.int64)
        for start in range(0, len(values), factor_count):
            factors = values[start : start + factor_count].prod(axis=0)
            products = products * factors[:, None] % self.primes
        return products

    def interpolate_polynomial(self, values: Int64Array) -> Int64Array:
        """Return the coefficients of the polynomial with `values` at 0, 1, ... (Newton's form)."""
        primes, differences = self.primes, values.copy()
        for order, inverse in enumerate(self.compute_inverses(np.arange(1, len(values))), 1):
            check_deadline()
            differences[order:] = np.diff(differences[order - 1 :], axis=0) * inverse % primes
        coefficients = np.zeros_like(values)
        for point in reversed(range(len(values))):
            check_deadline()
            shifted = np.vstack([differences[point], coefficients[:-1]])
            coefficients = (shifted - point * coefficients) % primes
        return coefficients

    def reconstruct_integers(self, residues: Int64Array) -> BigIntArray:
        """Return the integer of each row of `residues`, by the Chinese remainder theorem."""
        integers = np.empty(len(residues), object)
        for chunk in iter_chunks(len(residues), len(self) * (1 + len(self) // 16)):
            integers[chunk] = residues[chunk].astype(object) @ self._crt_basis % self._product
        return integers


def compute_exact_product(values: IndexArray) -> int:
    """Return the product of the small `values`, which may number millions, without overflow."""
    exponents = np.bincount(values)
    return math.prod(base ** int(exponents[base]) for base in np.flatnonzero(exponents).tolist())


def get_moduli(max_value: int) -> Moduli:
    """Return cached moduli that represent every integer from 0 to `max_value`."""
    return _get_cached_moduli(max_value.bit_length() // _PRIME_BITS + 1)


_get_cached_moduli = lru_cache(16)(Moduli)


def _is_prime(odd_number: int) -> bool:
    """Run Miller-Rabin with bases that are exact below 4,759,123,141 (Jaeschke, 1993)."""
    minus_one = odd_number - 1
    shifts = range(1, find_lowest_bit(minus_one) + 1)
    return all(
        pow(base, minus_one >> shifts[-1], odd_number) == 1
        or any(pow(base, minus_one >> shift, odd_number) == minus_one for shift in shifts)
        for base in (2, 7, 61)
    )
