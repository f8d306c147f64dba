"""What the solutions of `rules` with `all=True` share, shown before a long list of them."""

from collections import Counter

from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import format_count
from satvs.model.term import iter_conditions
from satvs.render.document import Block, Formula, Indent, Omitted, Paragraph, Section
from satvs.render.usage import iter_usage_blocks
from satvs.rule_learning.result import EvaluatedRuleSet

_MIN_SUMMARISED_SOLUTIONS = 6
_MAX_LISTED_RULES = 20


def describe_rule_set_agreement(rule_set: EvaluatedRuleSet) -> list[Block]:
    """Return the attributes and rules that the solutions share; nothing if they are few."""
    solutions, schema = rule_set.solutions, rule_set.dataset.schema
    if len(solutions) < _MIN_SUMMARISED_SOLUTIONS:
        return []
    term_counts = Counter(term for solution in solutions for term in solution.terms)
    tested_indices = {term: [i for i, _ in iter_conditions(schema, term)] for term in term_counts}
    index_counts = Counter(
        index
        for solution in solutions
        for index in {index for term in solution.terms for index in tested_indices[term]}
    )
    usage = {name: index_counts[index] for name, index in schema.attribute_indices.items()}
    shared_terms = [term for term, count in term_counts.items() if count == len(solutions)]
    listed_rules = (Hypothesis(schema, (term,)) for term in shared_terms[:_MAX_LISTED_RULES])
    rule_count = format_count(len(term_counts), "different rule")
    suffix = f"{len(shared_terms):,} in all of them:" if shared_terms else "none in all of them."
    blocks = [
        *iter_usage_blocks(usage, len(solutions)),
        Paragraph(f"They use {rule_count}, {suffix}"),
        Indent(
            [
                *(Paragraph(Formula(rule.logic)) for rule in listed_rules),
                Omitted(len(shared_terms) - _MAX_LISTED_RULES),
            ]
        ),
    ]
    scope = " that were found" if rule_set.has_more else ""
    return [
        Section(f"What the {len(solutions):,} solutions{scope} share:", blocks, is_spaced=False)
    ]
