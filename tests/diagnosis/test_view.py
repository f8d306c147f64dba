import re

import pytest

import satvs
from satvs.diagnosis.run import run_diagnosis
from satvs.diagnosis.view import build_document, make_uniform_limits
from satvs.model.problem import Problem
from satvs.render.writers import to_text
from tests.diagnosis.planted import evaluate_one_term, flip_labels, make_concept_dataset


def test_python_text_spells_relaxations_as_keywords():
    text = to_text(satvs.diagnose(example="sky").to_document())
    assert "satvs.learn(..., language='sets')" in text
    assert "--" not in text


def test_limits_truncate_lists_and_mark_them():
    text = to_text(build_document(satvs.diagnose(example="sky"), make_uniform_limits(2)))
    assert "to leave out (2 shown, and there may be more):\n  row 1\n  row 2\n\n" in text
    assert "Conflicts, shortest first (1):" in text


def test_multiclass_document_has_a_line_for_each_class(tmp_path):
    path = tmp_path / "fruit.csv"
    path.write_text("colour,fruit\nred,apple\ngreen,apple\nyellow,banana\nblue,plum\n")
    text = to_text(satvs.diagnose(path).to_document())
    assert "No hypothesis fits 1 of the 3 classes." in text
    assert re.search(r"apple +1 row +\{1, 2, 3\} +language='sets'\n +banana +none needed", text)
    assert "satvs.diagnose(..., positive='apple')" in text


def test_row_table_fits_the_terminal_with_wide_characters(cli, tmp_path):
    header = ",".join(f"属性属性属性{index}" for index in range(12))
    rows = (",".join([value] * 12) + f",{label}" for value, label in zip("abc", "yyn", strict=True))
    path = tmp_path / "table.csv"
    path.write_text("\n".join([f"{header},label", *rows, ""]), encoding="utf-8")
    lines = cli("diagnose", path, "--positive", "y").out.splitlines()
    (header_line,) = (line for line in lines if "属性0" in line and line.endswith("label"))
    assert len(header_line) + header_line.count("属") + header_line.count("性") <= 100


@pytest.mark.parametrize(
    ("flip_count", "expected"), [(1, "Wrong labels, or rare rules"), (20, "Probably wrong labels")]
)
def test_cause_does_not_overstate_a_few_suspects(flip_count, expected):
    dataset, _ = flip_labels(make_concept_dataset(1000, 12, evaluate_one_term), flip_count, seed=0)
    assert f"Cause: {expected}" in to_text(run_diagnosis(Problem(dataset)).to_document())
