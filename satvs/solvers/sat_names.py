"""The supported SAT solvers: those of python-sat that can stop at a deadline.

Kissat and Lingeling cannot be interrupted, and MapleSAT crashes on a formula without clauses.
"""

SOLVERS = ("glucose4", "glucose3", "glucose42", "minisat22", "cadical195")
DEFAULT_SOLVER = SOLVERS[0]
