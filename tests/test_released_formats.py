"""Files that released versions wrote must open in every later version."""

import satvs
from tests.samples import RELEASED


def test_saved_rules_classify_their_training_table(cli):
    result = cli("apply", RELEASED / "orders.rules.json", RELEASED / "orders.csv", "--json").json
    assert (len(result["rows"]), result["errors"]) == (120, 0)


def test_schema_file_is_read():
    rule_sets = satvs.rules(RELEASED / "orders.csv", schema=RELEASED / "orders.toml")
    kinds = [attribute.stored_kind for attribute in rule_sets["express"].dataset.schema]
    assert kinds[:5] == ["ordered", "nominal", "integers", "numeric", "tree"]
    assert satvs.apply(rule_sets, RELEASED / "orders.csv").errors == 0


def test_saved_rules_keep_every_rule():
    columns = ("Outlook", "Humidity", "Wind")
    days = [("Overcast", "High", "Strong"), ("Rain", "High", "Weak"), ("Sunny", "Normal", "Strong")]
    rows = [dict(zip(columns, day, strict=True), Temperature="Hot") for day in days]
    predictions = satvs.apply(RELEASED / "playtennis.rules.json", rows)
    assert len({prediction.rules for prediction in predictions}) == 3
    assert all(len(prediction.rules) == 1 for prediction in predictions)


def test_exported_cnf_decodes():
    hypotheses = satvs.decode(RELEASED / "enjoysport.cnf", RELEASED / "enjoysport.models")
    assert len({hypothesis.logic for hypothesis in hypotheses}) == 6


def test_exported_wcnf_decodes():
    hypotheses = satvs.decode(RELEASED / "playtennis.wcnf", RELEASED / "playtennis.models")
    assert [hypothesis.logic for hypothesis in hypotheses] == ["Humidity(Normal)"]
