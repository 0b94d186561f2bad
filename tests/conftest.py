import os

import pytest

from benchmarks.data import folder

# A follower for every Tag page would double the time of the browser tests.
os.environ["MLREJ_FOLLOW"] = "0"


@pytest.fixture(scope="session")
def data():
    """The folder of real collections."""
    try:
        return folder()
    except SystemExit as reason:
        pytest.skip(str(reason))
