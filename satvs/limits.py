"""The input sizes above which satvs raises `LimitError`. docs/limits.md lists them."""

from dataclasses import dataclass

from satvs.errors import LimitError
from satvs.messages import MessageText, Option


@dataclass(frozen=True)
class Limit:
    description: MessageText
    """The unit that is counted, as a plural noun phrase."""
    maximum: int
    remedy: MessageText = ""
    """The options that reduce the size, appended to the message."""

    def check(self, size: int, context: MessageText = "") -> None:
        """Raise `LimitError` if `size` exceeds the maximum. `context` prefixes the message."""
        if size > self.maximum:
            prefix = t"{context}: " if context else ""
            suffix = t"; {self.remedy}" if self.remedy else ""
            message = t"past the limit of {self.maximum:,} {self.description}"
            raise LimitError(prefix, message, suffix)


COLUMNS = Limit("columns in a table", 20_000)
VALUES = Limit("distinct values in a column", 2_000_000)
INTEGER_RANGE = Limit("integers in a declared range", 1_000_000)
DECLARED_INTEGERS = Limit("integers in all declared ranges together", 10_000_000)
TREE_DEPTH = Limit("levels in a taxonomy", 50)
TREE_LEAVES = Limit("values in a taxonomy", 20_000)
WORKBOOK_BYTES = Limit("bytes in an unpacked workbook", 500_000_000)
SHEET_CELLS = Limit("cells between the corners of a sheet", 10_000_000)
PARQUET_CELLS = Limit("cells in a Parquet file", 2_000_000_000)
LINE_LENGTH = Limit("characters in a line of a table", 10_000_000)
FORMULA_LENGTH = Limit("characters in a formula", 1_000_000)
FORMULA_DEPTH = Limit("levels of nesting in a formula", 100)
NUMBER_DIGITS = Limit("digits of a number in a formula, written out", 1_000)
NORMAL_FORM = Limit("terms or clauses when a formula is multiplied out", 100_000)
COUNT_OPTION = Limit("for an integer option", 5 * 10**18)
TERMS = Limit(t"terms in a hypothesis ({Option('terms')})", 200)
NOISE = Limit(t"errors allowed ({Option('noise')})", 10**12)
JOBS = Limit(t"workers ({Option('jobs')})", 1_024)
LITERALS = Limit("literals in an encoding", 50_000_000)
PRIME_SEARCH = Limit(
    t"tests times distinct rows in a search for prime terms (rules {Option('all', True)})",
    50_000_000,
)
LISTED_PRIMES = Limit(
    t"64-bit words to hold the prime terms (rules {Option('all', True)})", 20_000_000
)
RULE_SETS = Limit(t"rule sets in a list (rules {Option('all', True)})", 100_000)
FIT_CLASSES = Limit("classes for fit", 1000)
BDD_INPUTS = Limit("values times terms, for counting with this bias", 50_000)
HYPERGRAPH = Limit("pairs of a negative row and a test that could reject it", 4_000_000_000)
LABEL_SCORES = Limit("rows times classes in a diagnosis", 100_000_000)
COMBINATIONS = Limit("combinations of settings for teach to cover", 500_000_000)
SAMPLES = Limit(t"members in a sample ({Option('sample')})", 1_000_000)
LISTED_HYPOTHESES = Limit("hypotheses for List-Then-Eliminate", 1_000_000)
UNBIASED_INSTANCES = Limit(t"instances ({Option('language', 'unbiased')})", 100_000)
GROUPED_HYPOTHESES = Limit("members of a boundary that are grouped into concepts", 50_000)
TRUTH_TABLE_ROWS = Limit("combinations of values", 65_536)
DRAWN_HYPOTHESES = Limit("hypotheses in a picture", 500)

_FEWER_TERMS = t"set or lower {Option('bins')} or {Option('max_attributes')}"
EXTENT_CONDITIONS = Limit(
    "possible tests in a search over terms",
    300_000,
    t"set or lower {Option('bins')}, or use {Option('language', 'conjunction')}",
)
EXTENT_TERMS = Limit("possible terms in a search over terms", 4 * 10**18, _FEWER_TERMS)
EXTENT_WORDS = Limit("64-bit words for the rows that terms accept", 30_000_000, _FEWER_TERMS)
EXTENT_EDGES = Limit("edges in the diagram of terms", 30_000_000, _FEWER_TERMS)
SHORT_MEMBER_WORDS = Limit(
    "64-bit words for the members with fewer terms than allowed", 30_000_000, _FEWER_TERMS
)
BOUNDARY_TERMS = Limit("members times terms, for S and G", 30_000_000, _FEWER_TERMS)
