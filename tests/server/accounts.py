"""Acting as an account without rights, which root can do."""

import os
import shutil
import subprocess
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


def without_rights():
    """What to put before a command so that permissions hold for it, even if root runs it."""
    if os.geteuid():
        return []
    if not shutil.which("unshare") or subprocess.run(["unshare", "--user", "true"]).returncode:
        pytest.skip("root can give up its rights only in a Linux user namespace")
    return ["unshare", "--user"]
