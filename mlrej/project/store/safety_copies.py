"""Automatic copies of a project's database: one for each of the last few days of work."""

import shutil
import time
from contextlib import suppress
from datetime import date
from pathlib import Path

from filelock import FileLock

from mlrej.project.store.database import Database, StorageError, log_size
from mlrej.project.store.staging import Staging
from mlrej.utils.atomic import PARTIAL

FOLDER = "copies"
KEPT = 3
_SECONDS_BETWEEN = 15 * 60
_GROWTH = 1.1
"""A database that has grown by this much is copied at once, as it holds a new import."""


def listed(project: Path) -> list[Path]:
    """Newest first. They are numbered, since a clock can be wrong."""
    return sorted((project / FOLDER).glob("[0-9]" * 6 + "-*.sqlite"), reverse=True)


def refresh(db: Database, staging: Staging) -> None:
    """Make a copy if one is due and there is room. A damaged database displaces no copy."""
    project = db.path.parent
    with suppress(OSError, StorageError):
        if db.unwritable or not _is_due(db):
            return
        db.check_undamaged()
        staging.check_idle()  # A copy with most of an import in it would put off the next one.
        (project / FOLDER).mkdir(exist_ok=True)
        with FileLock(project / FOLDER / "lock", timeout=0):
            for left_by_a_crash in (project / FOLDER).glob(PARTIAL):
                left_by_a_crash.unlink()
            if shutil.disk_usage(project).free > 3 * _size(db):
                db.copy_to(_todays(project))
            for old in listed(project)[KEPT:]:
                old.unlink()


def _is_due(db: Database) -> bool:
    if not (copies := listed(db.path.parent)):
        return True
    last = copies[0].stat()
    files = [db.path, *([db.path.with_name(f"{db.path.name}-wal")] if log_size(db.path) else [])]
    has_changed = max(file.stat().st_mtime for file in files) > last.st_mtime
    age = time.time() - last.st_mtime
    is_stale = has_changed and age > _SECONDS_BETWEEN
    return is_stale or age < -_SECONDS_BETWEEN or _size(db) > _GROWTH * last.st_size


def _size(db: Database) -> int:
    return int(db.one("PRAGMA page_count") * db.one("PRAGMA page_size"))


def _todays(project: Path) -> Path:
    ending, copies = f"-{date.today()}.sqlite", listed(project)
    if copies and copies[0].name.endswith(ending):
        return copies[0]
    return project / FOLDER / f"{int(copies[0].name[:6]) + 1 if copies else 1:06}{ending}"
