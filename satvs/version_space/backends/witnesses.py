"""Queries that return one witness: a member or an instance.

>>> import satvs
>>> from satvs.model.formula import make_dnf
>>> problem = satvs.learn(example="enjoysport").problem
>>> terms = find_member(problem)
>>> find_equivalent_member(problem, make_dnf(problem.schema, terms)) == terms
True
"""

from satvs.diagnosis.lgg_conflicts import find_lgg_hypothesis, is_decided_by_lgg
from satvs.encoding.consistency_oracle import ConsistencyOracle
from satvs.formulas.instance_variables import InstanceVariables
from satvs.model.connectives import TRUE_FORMULA
from satvs.model.formula import Formula, Not, make_dnf
from satvs.model.problem import Problem
from satvs.model.schema import Instance, Term
from satvs.solvers.cnf import Cnf
from satvs.solvers.sat import Solver, is_true_in_model


def find_member(problem: Problem) -> tuple[Term, ...] | None:
    """Return the terms of any member, or None if the version space is empty."""
    if is_decided_by_lgg(problem):
        return find_lgg_hypothesis(problem.dataset)
    return ConsistencyOracle(problem).find_hypothesis()


def find_disputed_instance(problem: Problem, constraint: Formula = TRUE_FORMULA) -> Instance | None:
    """Return an instance that satisfies `constraint` and on which two members disagree, or None."""
    oracle = ConsistencyOracle(problem)
    if (terms := oracle.find_hypothesis()) is None:
        return None
    instance = InstanceVariables(oracle.cnf, problem.schema)
    members_agree = oracle.cnf.define_iff(
        instance.encode_formula(make_dnf(problem.schema, terms)),
        oracle.hypothesis.define_symbolic_acceptance(instance),
    )
    if not oracle.solve([-members_agree, instance.encode_formula(constraint)]):
        return None
    return instance.decode_model(oracle.get_model())


def find_equivalent_member(problem: Problem, formula: Formula) -> tuple[Term, ...] | None:
    """Return the terms of a member that is equivalent to `formula`, or None.

    Counterexample-guided inductive synthesis (CEGIS): the oracle proposes a member, and the
    verifier finds an instance on which it differs from `formula`. That instance, labelled by
    `formula`, becomes a constraint of the oracle.
    """
    oracle = ConsistencyOracle(problem)
    verifier = Solver(Cnf(), problem.solver)
    instance = InstanceVariables(verifier.cnf, problem.schema)
    formula_accepts = instance.encode_formula(formula)
    while True:
        oracle.set_phases(-variable for variable in oracle.hypothesis.input_variables)
        if (terms := oracle.find_hypothesis()) is None:
            return None
        member_rejects = instance.encode_formula(Not(make_dnf(problem.schema, terms)))
        if not (
            verifier.solve([formula_accepts, member_rejects])
            or verifier.solve([-formula_accepts, -member_rejects])
        ):
            return terms
        model = verifier.get_model()
        label = is_true_in_model(formula_accepts, model)
        oracle.hypothesis.require_label(instance.decode_model(model), label)
