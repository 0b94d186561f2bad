"""Acting as an account without rights, which root can do."""

import os
import sys
from contextlib import contextmanager

import pytest

NOBODY = 65534
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and processes")
needs_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="a second account needs root on Linux"
)


@contextmanager
def as_nobody():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)
