"""Dictionary encoding of columns."""

from satvs.tables.table import Column


def test_concatenation_separates_texts_with_equal_hashes():
    class CollidingText(str):
        def __hash__(self):
            return 0

    batches = [Column.from_cells("", list(map(CollidingText, texts))) for texts in ("ab", "cb")]
    column = Column.concatenate(batches)
    assert (column.texts, column.codes.tolist()) == (["a", "b", "c"], [0, 1, 2, 1])
