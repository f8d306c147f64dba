"""Corrupted formulas, boundaries and saved rules give a result or an `InputError`."""

import json
import random

import pytest

import satvs
from tests.fuzzing import run_fuzz_cases
from tests.untidy_tables import make_column_kinds

TOKENS = [
    *"()[]{}<>⟨⟩,;:?'\"\\=≤≥&|^~⊕Ø-. \n",
    *(" xor ", " in ", "->", "..", "missing", "inf", "1e999999999", "-0", "٣", "²", "\0", "\ud800"),
    *(
        "2024-02-30",
        "0000-01-01",
        "9999-12-31T23:59:59-12:00",
        "T25:00",
        "Z",
        "day",
        "size",
        "kind",
    ),
]
FORMULAS = [
    "day > 2024-02-03 xor kind(a)",
    "2024-02-01T10:30:00+01:00 <= day < 2024-02-05 & ~(size in (1.5, 3.5])",
    "kind in {a, b} -> size ≤ 2.5 ⊕ kind = missing",
    "<[2024-02-02, 2024-02-04], ?, a>",
    "['?', '?', 'b']",
    "{(?, [1.5, 2.5], a), (?, ?, b)}",
]
BOUNDARIES = [
    "G2 = {<?, ?, a>,\n <?, [1.5, 2.5], ?>}",
    "Final General_h:\n[['?' '?' 'a']\n ['?' '?' 'b']]",
    "array([[np.str_('?'), '?', 'a']], dtype=object)",
    "day > 2024-02-03; size ≤ 2.5 ∧ kind(b)",
    "[None, None, None]",
]
ROWS = [
    {"day": f"2024-02-0{n + 1}", "size": 3 * n % 5 + 0.5, "kind": "abb"[n % 3], "hit": n == 3}
    for n in range(5)
]


def corrupt_text(rng, text):
    for _ in range(rng.choice([0, 1, 1, 1, 1, 2])):
        index = rng.randrange(len(text) + 1)
        text = text[:index] + rng.choice(["", *TOKENS]) + text[index + rng.choice([0, 0, 1, 4]) :]
    return text


def test_corrupted_formulas():
    space = satvs.learn(ROWS, terms=2, language="sets")

    def run_case(rng):
        text = corrupt_text(rng, rng.choice(FORMULAS))
        if rng.random() < 0.5:
            space.member(text)
        else:
            assert satvs.compare(text, satvs.simplify(text).logic).relation == "equivalent"

    assert run_fuzz_cases(run_case)["rejected"]


def test_corrupted_boundaries():
    dataset = satvs.learn(ROWS).problem.dataset
    assert run_fuzz_cases(
        lambda rng: str(satvs.check(dataset, general=corrupt_text(rng, rng.choice(BOUNDARIES))))
    )["rejected"]


def list_entries(container):
    """Return the container and the key of every value nested in the JSON `container`."""
    keys = container if isinstance(container, dict) else range(len(container))
    children = [container[key] for key in keys if isinstance(container[key], dict | list)]
    return [(container, key) for key in keys] + [e for c in children for e in list_entries(c)]


@pytest.mark.parametrize("learn_rules", [satvs.rules, satvs.fit])
def test_edited_saved_rules(tmp_path, learn_rules):
    rng, path = random.Random(0), tmp_path / "rules.json"
    kinds = make_column_kinds(rng)
    kinds = {name: kinds[name] for name in ("words", "euros", "short years", "yes/no")}
    rows = []
    for _ in range(150):
        ranks = {name: rng.randrange(len(kind.values)) for name, kind in kinds.items()}
        row = {name: k.spell(rng, sorted(k.values)[ranks[name]]) for name, k in kinds.items()}
        is_hit = (
            ranks["euros"] > 8 and ranks["yes/no"] if ranks["words"] else ranks["short years"] > 9
        )
        rows.append(row | {"hit": "yes" if is_hit else "no"})
    learn_rules(rows, positive="yes").save(path)
    original = path.read_text("utf-8")

    def run_case(rng):
        document = json.loads(original)
        container, key = rng.choice(list_entries(document))
        if rng.random() < 0.2:
            del container[key]
        elif isinstance(container[key], str) and rng.random() < 0.7:
            container[key] = corrupt_text(rng, container[key])
        else:
            container[key] = rng.choice(
                [None, -1, True, "", "x", "date", [], ["x"], {}, {"x": "y"}]
            )
        path.write_text(json.dumps(document))
        rules = satvs.load(path)
        compile(rules.to_python(), "rules", "eval")
        rules.to_sql().encode()
        assert len(rules.apply(rows[:5])) == 5

    assert run_fuzz_cases(run_case)["rejected"]
