"""Conversion of a formula to disjunctive normal form, by distribution and absorption."""

from collections.abc import Iterable, Iterator

from satvs import limits
from satvs.deadline import check_deadline
from satvs.formulas.coarsening import Coarsening, Cube
from satvs.model.formula import And, Condition, Formula, Iff, Not, Or
from satvs.model.schema import Schema, Term
from satvs.tuning import TUNING


def expand_to_dnf(formula: Formula, schema: Schema) -> list[Term]:
    """Return cubes whose disjunction is `formula`. A mask may be any non-empty set of codes."""
    coarsening = Coarsening(schema, [formula])
    cubes = _DnfExpander(coarsening).expand_formula(coarsening.formulas[0], True)
    limits.LITERALS.check(len(cubes) * len(schema), "formula")
    terms = []
    for cube in cubes:
        check_deadline()
        term = list(schema.top)
        for attribute_index, mask in coarsening.decode_cube(cube).items():
            term[attribute_index] = mask
        terms.append(tuple(term))
    return terms


class _DnfExpander:
    def __init__(self, coarsening: Coarsening) -> None:
        self._coarsening = coarsening
        # ↔ needs each operand in both polarities. Without a cache, each nesting doubles the work.
        self._cache: dict[tuple[int, bool], list[Cube]] = {}

    def expand_formula(self, formula: Formula, polarity: bool) -> list[Cube]:
        """Return a cover of the instances on which `formula` evaluates to `polarity`."""
        key = (id(formula), polarity)
        if key not in self._cache:
            self._cache[key] = self._expand_uncached(formula, polarity)
        return self._cache[key]

    def _expand_uncached(self, formula: Formula, polarity: bool) -> list[Cube]:
        match formula:
            case Condition(attribute_index):
                field = self._coarsening.field_masks[attribute_index]
                cube = self._coarsening.encode_cube(formula) ^ (0 if polarity else field)
                return [] if cube == field else [cube]
            case Not(operand):
                return self.expand_formula(operand, not polarity)
            case Iff(left, right):
                covers = []
                for left_polarity in (True, False):
                    left_cover = self.expand_formula(left, left_polarity)
                    right_cover = self.expand_formula(right, left_polarity == polarity)
                    covers.append(self._multiply_covers([left_cover, right_cover]))
            case And(operands) | Or(operands):
                covers = [self.expand_formula(operand, polarity) for operand in operands]
                if isinstance(formula, And) == polarity:
                    return self._multiply_covers(covers)
        return _absorb_cubes(cube for cover in covers for cube in cover)

    def _multiply_covers(self, covers: list[list[Cube]]) -> list[Cube]:
        product = [0]
        for cover in sorted(covers, key=len):
            product = _absorb_cubes(self._iter_intersections(product, cover))
        return product

    def _iter_intersections(
        self, left_cover: list[Cube], right_cover: list[Cube]
    ) -> Iterator[Cube]:
        """Yield the non-empty pairwise intersections of the cubes of two covers."""
        right_fields = [self._coarsening.find_constrained_fields(right) for right in right_cover]
        for left in left_cover:
            check_deadline()
            intersections = [left | right for right in right_cover]
            if left in intersections:
                yield left
                continue
            for cube, fields in zip(intersections, right_fields, strict=True):
                if all(field & ~cube for field in fields):
                    yield cube


def _absorb_cubes(cubes: Iterable[Cube]) -> list[Cube]:
    """Remove duplicate `cubes` and, up to `TUNING.absorption_max_cubes`, subsumed ones."""
    distinct_cubes: dict[Cube, None] = {}
    for cube in cubes:
        distinct_cubes[cube] = None
        limits.NORMAL_FORM.check(len(distinct_cubes), "formula")
    if len(distinct_cubes) > TUNING.absorption_max_cubes:
        return list(distinct_cubes)
    return [
        cube
        for cube in distinct_cubes
        if not any(cube & other == other != cube for other in distinct_cubes)
    ]
