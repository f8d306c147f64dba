import numpy as np

import satvs


def test_rules_that_exceed_the_error_bound_at_the_timeout_say_so():
    rng = np.random.default_rng(0)
    columns = {f"x{index}": rng.choice(list("abcd"), 600) for index in range(30)}
    columns["label"] = rng.choice(["yes", "no"], 600)
    rule_set = satvs.rules(columns, noise=5, max_attributes=2, timeout=1)
    assert rule_set.errors > 5 and not rule_set.finished
    assert rule_set.to_json()["meets_error_bound"] is False
    assert "No rule set within 5 errors" in str(rule_set)
    assert satvs.rules(example="playtennis", noise=2).meets_error_bound
