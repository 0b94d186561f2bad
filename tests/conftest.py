import pytest

from benchmarks.data import DATA


@pytest.fixture(scope="session")
def data():
    """The folder of real collections."""
    if not DATA.is_dir():
        pytest.skip("set MLREJ_DATA to the folder of real collections")
    return DATA
