"""A version space with several terms and noise as an answer set program, counted by clingo.

Each term chooses at most one condition per attribute. A `#sum` bounds the errors, and the terms are
in lexicographic order of the values that they exclude, so there is one answer set per member.
"""

import time
from collections import Counter

import clingo

PROGRAM = """
term(1..terms).
{ used(T) } :- term(T).
:- used(T), T > 1, not used(T - 1).
{ test(T, A, C) : condition(A, C) } 1 :- used(T), attribute(A).
tested(T, A) :- test(T, A, _).
:- term(T), #count { A : tested(T, A) } > max_attributes.
excludes(T, V) :- test(T, A, C), outside(A, C, V).

rejects(T, R) :- excludes(T, V), has(R, V).
accepted(R) :- used(T), row(R), not rejects(T, R).
:- #sum { W, R, n : accepted(R), negatives(R, W);
          W, R, p : not accepted(R), positives(R, W) } > noise.

exceeds(T, U) :- term(T), excludes(U, V), not excludes(T, V).
:- used(T), used(U), T != U, not exceeds(T, U).

tied(T, 0) :- used(T + 1), term(T).
tied(T, V + 1) :- tied(T, V), excludes(T, V), excludes(T + 1, V).
tied(T, V + 1) :- tied(T, V), value(V), not excludes(T, V), not excludes(T + 1, V).
:- tied(T, V), excludes(T, V), not excludes(T + 1, V).
"""


def iter_facts(problem):
    schema, dataset = problem.schema, problem.dataset
    max_attributes = len(schema) if problem.max_attributes is None else problem.max_attributes
    yield f"#const terms={problem.terms}. #const noise={problem.noise}."
    yield f"#const max_attributes={max_attributes}."
    yield f"attribute(0..{len(schema) - 1}). value(0..{schema.offsets[-1] - 1})."
    for index, (attribute, offset) in enumerate(zip(schema, schema.offsets, strict=False)):
        masks = (mask for mask in attribute.iter_value_sets() if mask != attribute.full_mask)
        for condition, mask in enumerate(masks):
            yield f"condition({index},{condition})."
            excluded_codes = (code for code in range(attribute.size) if not mask >> code & 1)
            yield from (f"outside({index},{condition},{offset + code})." for code in excluded_codes)
    instances = list(map(tuple, (dataset.codes + schema.offsets[:-1]).tolist()))
    row_indices = {instance: row for row, instance in enumerate(dict.fromkeys(instances))}
    for instance, row in row_indices.items():
        yield f"row({row}). has({row},({';'.join(map(str, instance))}))."
    for (instance, label), count in Counter(zip(instances, dataset.labels, strict=True)).items():
        yield f"{'positives' if label else 'negatives'}({row_indices[instance]},{count})."


def count_answer_sets(problem, timeout):
    """Return the seconds for grounding and solving, and the count; None after `timeout`."""
    text = PROGRAM + "\n".join(iter_facts(problem))
    start = time.perf_counter()
    control = clingo.Control(["--models=0", "--warn=none"])
    control.add(text)
    control.ground()
    with control.solve(async_=True) as handle:
        if not handle.wait(max(0, timeout - (time.perf_counter() - start))):
            handle.cancel()
            return timeout, None
    return time.perf_counter() - start, int(control.statistics["summary"]["models"]["enumerated"])
