"""Keeping other accounts on this computer out of a user's files."""

import ctypes
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_WINDOWS_ACCESS_LIST = 4  # DACL_SECURITY_INFORMATION


def make_private(path: Path) -> None:
    """Only for what mlrej made. A disk without permissions, or a read-only one, stays as it is."""
    with suppress(OSError):
        if sys.platform != "win32" and (mode := path.stat().st_mode) & _OTHERS:
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)


def copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access list of `old`, as far as the system allows."""
    if sys.platform == "win32":
        windows, size = ctypes.windll.advapi32, ctypes.c_ulong()
        access = ctypes.create_string_buffer(2**17)
        kind = _WINDOWS_ACCESS_LIST
        if windows.GetFileSecurityW(str(old), kind, access, len(access), ctypes.byref(size)):
            windows.SetFileSecurityW(str(new), kind, access)
        return
    with suppress(OSError):
        before = old.stat()
        for owner, group in ((-1, before.st_gid), (before.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
        shutil.copystat(old, new)
        os.utime(new)
        if new.stat().st_gid != before.st_gid:
            new.chmod(stat.S_IMODE(before.st_mode) & ~stat.S_IRWXG)
