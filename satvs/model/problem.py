"""The definition of a version space, and the validation of its options."""

from dataclasses import dataclass
from numbers import Integral

from satvs import limits
from satvs.errors import InputError
from satvs.messages import Option, format_list, format_suggestion
from satvs.model.dataset import Dataset
from satvs.model.schema import Schema, Term
from satvs.solvers.sat_names import DEFAULT_SOLVER, SOLVERS


@dataclass(frozen=True, eq=False)
class Problem:
    """A dataset, whose schema defines the hypothesis language, and the inductive bias."""

    dataset: Dataset
    terms: int = 1
    """The maximum number of terms in a hypothesis."""
    noise: int = 0
    """The maximum number of misclassified rows."""
    max_attributes: int | None = None
    """The maximum number of conditions in a term."""
    forbidden_cubes: tuple[Term, ...] = ()
    """The cubes in which the background constraint `given` is false. No term may intersect one."""
    solver: str = DEFAULT_SOLVER
    jobs: int = 1
    """The number of joblib workers that a search may use. No result depends on it."""

    def __post_init__(self) -> None:
        counts = {
            "terms": validate_count("terms", self.terms, minimum=1),
            "noise": validate_count("noise", self.noise),
        }
        if self.max_attributes is not None:
            counts["max_attributes"] = validate_count("max_attributes", self.max_attributes)
        vars(self).update(counts)  # The dataclass is frozen; this stores numpy integers as int.
        limits.TERMS.check(self.terms)
        limits.NOISE.check(self.noise)
        validate_solver(self.solver)

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @property
    def is_noise_free_conjunction(self) -> bool:
        """One term, no noise and no forbidden cubes. `max_attributes` may have any value."""
        return self.terms == 1 and not self.noise and not self.forbidden_cubes


def validate_solver(name: str) -> str:
    """Return `name`, or raise `InputError` if it is not a supported SAT solver."""
    if name not in SOLVERS:
        hint = format_suggestion(str(name), SOLVERS)
        raise InputError(
            t"{Option('solver')} must be one of {format_list(SOLVERS)}, got {name!r}{hint}"
        )
    return name


def validate_count(option: str, value: object, minimum: int = 0) -> int:
    """Return `value` as an `int` >= `minimum`, or raise an `InputError` that names `option`.

    >>> validate_count("terms", 0, minimum=1)
    Traceback (most recent call last):
    satvs.errors.InputError: terms must be an integer >= 1, got 0
    """
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < minimum:
        raise InputError(t"{Option(option)} must be an integer >= {minimum}, got {value!r}")
    limits.COUNT_OPTION.check(int(value), t"{Option(option)}")
    return int(value)


def validate_limit(limit: int | None) -> int | None:
    """Return the validated option `limit`, with None for 0: both request whole lists."""
    return None if limit is None else validate_count("limit", limit) or None
