"""Find-S: the most specific conjunction that covers the positive rows.

T. Mitchell, Machine Learning (1997), section 2.4.

    h ← the most specific hypothesis
    for each positive row x:
        replace each constraint of h that x fails by the next more general one that x satisfies

Example: `satvs.trace(example="enjoysport", algorithm="find-s")`
"""

from collections.abc import Iterator

from satvs.formulas.notation.vector import format_vector_entry
from satvs.model.dataset import Dataset
from satvs.model.schema import Schema, Term
from satvs.model.term import covers_instance
from satvs.textbook.steps import (
    Reason,
    Step,
    generalise_to_instance,
    iter_labelled_instances,
    make_bottom_term,
    make_conjunction,
)


def run_find_s(dataset: Dataset) -> Iterator[Step]:
    """Yield the initial state, then one step for each row of `dataset`."""
    schema = dataset.schema
    h = make_bottom_term(schema)
    step = Step((Reason("The most specific hypothesis."),), hypothesis=make_conjunction(schema, h))
    yield step
    for x, is_positive in iter_labelled_instances(dataset):
        if not is_positive:
            remark = ", although h accepts this one" if covers_instance(h, x) else ""
            yield step.copy_unchanged(f"Find-S ignores negative rows{remark}.")
        elif covers_instance(h, x):
            yield step.copy_unchanged("h accepts the row already.")
        else:
            old_term, h = h, generalise_to_instance(schema, h, x)
            step = Step(
                (_explain_generalisation(schema, old_term, h),),
                hypothesis=make_conjunction(schema, h),
            )
            yield step


def _explain_generalisation(schema: Schema, old_term: Term, new_term: Term) -> Reason:
    if old_term == make_bottom_term(schema):
        return Reason("h rejects the row, and becomes the row itself.")
    changes = "; ".join(
        f"{attribute.name}: {format_vector_entry(attribute, old_mask)}"
        f" → {format_vector_entry(attribute, new_mask)}"
        for attribute, old_mask, new_mask in zip(schema, old_term, new_term, strict=True)
        if old_mask != new_mask
    )
    return Reason(f"h rejects the row, so generalise {changes}.")
