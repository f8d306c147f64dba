import pytest

from satvs.tables.loading import read_dataset


@pytest.fixture
def load_text(write_file):
    """Return a function that writes `content` to a file and reads it as a dataset."""
    return lambda content, **options: read_dataset(write_file(content), options)
