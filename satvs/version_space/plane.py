"""The content of the plane: the rows as points, and the concepts of S and G as rectangles."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, Decimal

from satvs.bitset import find_distinct_rows, iter_runs
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import format_count
from satvs.model.attributes import Attribute, Bound
from satvs.model.attributes.numeric import format_number
from satvs.model.dataset import Dataset
from satvs.render.diagram import Axis, Plane, Rectangle
from satvs.version_space.concepts import ConceptList
from satvs.version_space.summary import Summary

_MAX_POINTS_PER_LABEL = 2000
_MAX_TICK_INTERVALS = 12
_MAX_TICK_CHARACTERS = 44


def build_plane(dataset: Dataset, summary: Summary) -> Plane | None:
    """Return the plane, or None unless `dataset` has exactly two attributes, both of numbers."""
    if len(dataset.schema) != 2 or not all(a.is_numeric and a.values for a in dataset.schema):
        return None
    rows = dataset.unbinned
    scales = list(map(_Scale, rows.schema))
    is_complete = (rows.codes < [len(attribute.values) for attribute in rows.schema]).all(axis=1)
    points, omitted_count = [], 0
    for is_selected in (rows.labels, ~rows.labels):
        codes = rows.codes[is_selected & is_complete]
        codes = codes[find_distinct_rows(codes)[0]] if len(codes) else codes
        sample = codes[:: -(-len(codes) // _MAX_POINTS_PER_LABEL) or 1].tolist()
        points.append([(scales[0].locate_code(x), scales[1].locate_code(y)) for x, y in sample])
        omitted_count += len(codes) - len(sample)
    boundaries = summary.specific_concepts, summary.general_concepts
    incomplete_count = int((~is_complete).sum())
    is_truncated = any(b.omitted_count or b.count is None for b in boundaries)
    caption = [
        "The positive (+) and negative (−) rows, with S and G.",
        "Not all of S and G is drawn." * is_truncated,
        f"{format_count(omitted_count, 'point')} not drawn." * bool(omitted_count),
        f"{format_count(incomplete_count, 'row')} with a missing value not drawn."
        * bool(incomplete_count),
    ]

    def list_rectangles(boundary: ConceptList) -> list[list[Rectangle]]:
        return [list(_iter_rectangles(each.hypothesis, scales)) for each in boundary.concepts]

    return Plane(
        " ".join(filter(None, caption)),
        x_axis=scales[0].build_axis(),
        y_axis=scales[1].build_axis(),
        unit=min(scale.unit for scale in scales),
        positives=points[0],
        negatives=points[1],
        specific=list_rectangles(boundaries[0]),
        general=list_rectangles(boundaries[1]),
    )


def _iter_rectangles(hypothesis: Hypothesis, scales: list[_Scale]) -> Iterator[Rectangle]:
    for term in hypothesis.terms:
        x_ranges, y_ranges = (
            [
                scale.locate_range(*attribute.get_range(*run))
                for run in iter_runs(mask & attribute.known_values_mask)
            ]
            for scale, attribute, mask in zip(scales, hypothesis.schema, term, strict=True)
        )
        label = Hypothesis(hypothesis.schema, (term,)).logic
        yield from (Rectangle(x, y, label) for x in x_ranges for y in y_ranges)


class _Scale:
    """Maps the numbers of `attribute` to fractions of an axis, with a margin at both ends."""

    def __init__(self, attribute: Attribute) -> None:
        self._attribute = attribute
        self._minimum, self._maximum = Decimal(attribute.values[0]), Decimal(attribute.values[-1])
        margin = (self._maximum - self._minimum) / 16 or abs(self._minimum) or Decimal(1)
        self._origin = self._minimum - margin
        self._length = self._maximum - self._minimum + 2 * margin
        self.unit = float(1 / self._length) if attribute.is_integer_range else 0.0
        """The distance between consecutive integers, or 0 on a continuous axis."""

    def locate_code(self, value_code: int) -> float:
        return self._locate_number(Decimal(self._attribute.values[value_code]))

    def locate_range(self, low: Bound | None, high: Bound | None) -> tuple[float, float]:
        """An infinite bound reaches the frame, or the last integer of a declared range."""
        ends = (self.locate_code(0), self.locate_code(-1)) if self.unit else (0.0, 1.0)
        return (
            ends[0] if low is None else self._locate_number(Decimal(low.value)),
            ends[1] if high is None else self._locate_number(Decimal(high.value)),
        )

    def build_axis(self) -> Axis:
        """Place ticks at the multiples of the least step 1, 2 or 5 × 10ⁿ whose labels fit."""
        exponent = (self._length / _MAX_TICK_INTERVALS).adjusted()
        exponent = max(exponent, 0) if self.unit else exponent
        for factor in (1, 2, 5, 10, 20, 50):
            step = Decimal(factor).scaleb(exponent)
            first = (self._origin / step).to_integral_value(ROUND_CEILING) * step
            tick_count = int((self._origin + self._length - first) / step) + 1
            numbers = [first + index * step for index in range(tick_count)]
            if self.unit:
                numbers = [n for n in numbers if self._minimum <= n <= self._maximum]
            labels = list(map(format_number, numbers))
            width = len(labels) * (max(map(len, labels), default=0) + 1)
            if len(labels) <= _MAX_TICK_INTERVALS + 1 and width <= _MAX_TICK_CHARACTERS:
                break
        ticks = zip(map(self._locate_number, numbers), labels, strict=True)
        return Axis(self._attribute.name, list(ticks))

    def _locate_number(self, number: Decimal) -> float:
        return float((number - self._origin) / self._length)
