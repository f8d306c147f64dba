"""Count each CNF of the JSON list on stdin. Runs in pyganak's virtual environment."""

import json
import sys
import time

from pyganak import Counter


def count_models(variable_count, clauses):
    start = time.perf_counter()
    counter = Counter()
    counter.new_vars(variable_count)
    counter.add_clauses(clauses)
    model_count = counter.count()
    return time.perf_counter() - start, hex(model_count)


count_models(3, [[1, 2], [2, 3]])  # Warm-up.
results = [count_models(*cnf) for cnf in json.load(sys.stdin)]
# Ganak also writes to stdout; the parent parses only the last line.
print("\n" + json.dumps(results))
