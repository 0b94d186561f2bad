"""Mending a project whose database is damaged."""

import shutil
from collections import deque
from contextlib import closing
from datetime import datetime
from pathlib import Path
from secrets import token_hex

from filelock import FileLock

from mlrej.errors import ProjectError
from mlrej.project.store import copies, database, format1, safety_copies, salvage, search_index
from mlrej.project.store.imports import ImportReport
from mlrej.project.store.store import Store
from mlrej.project.workflows.results import results
from mlrej.utils.temporary_files import scratch
from mlrej.utils.words import count


def recover(folder: Path) -> list[str]:
    """Keep all that can be read, and take the rest from an automatic copy. Says what was lost.

    This process must have closed the project. The damaged files are kept in its folder.
    """
    path, mark = folder / database.FILE, folder / database.DAMAGE_MARK
    with FileLock(folder / "upgrade.lock"):
        if salvage.is_undamaged(path, "mode=ro") and _is_readable(folder):
            mark.unlink(missing_ok=True)
            return ["The database is sound, and was left as it is."]
        mark.touch()
        sound = (x for x in safety_copies.listed(folder) if salvage.is_undamaged(x, "immutable=1"))
        copy = next(sound, None)
        # If what the damaged file gives makes no sense, the copy alone is left.
        for damaged in (path, None):
            with scratch(folder) as new:
                if notes := _rebuilt(new, damaged, copy):
                    _replace(folder, new / database.FILE)
                    mark.unlink()
                    return notes
    raise ProjectError(
        "Too little of this project's database can be read, and there is no automatic copy of it. "
        "Its files were left as they are. Restore a backup."
    )


def _rebuilt(folder: Path, damaged: Path | None, copy: Path | None) -> list[str] | None:
    try:
        losses = salvage.rebuild(folder, damaged, copy)
        with closing(Store(folder)) as store, store.writing():
            _read_everything(store)
            notes = _notes(losses, copy)
            store.imports.add(ImportReport("The recovery", notes=notes))
    except (database.StorageError, OSError):
        raise
    except Exception:  # Damaged values can fail in any way.
        return None
    return notes


def _is_readable(folder: Path) -> bool:
    try:
        with closing(Store(folder)) as store:
            _read_everything(store)
    except Exception:  # Damage inside a value passes SQLite's own check.
        return False
    return True


def _read_everything(store: Store) -> None:
    store.imports.all()
    store.models.all()
    deque(results(store), maxlen=0)


def _notes(losses: salvage.Losses, copy: Path | None) -> list[str]:
    if not losses.any_rows:
        return ["The database was mended. Nothing was lost."]
    since = datetime.fromtimestamp(copy.stat().st_mtime) if copy else None
    when = f" made since the automatic copy of {since:%d %b %Y, %H:%M}" if since else ""
    notes = ["The database was mended."]
    if losses.peoples_work:
        notes.append(f"Some of the tags, answers and edits{when} may be lost, and other changes.")
    else:
        notes.append(f"All tags, answers and edits were kept. Other changes{when} may be lost.")
    if losses.items:
        notes.append(
            f"{count(losses.items, 'item')} could not be read. "
            "Import their files again, to get them back with their tags."
        )
    if losses.later_items:
        notes.append("Check that your latest imports are there.")
    if losses.label_names:
        notes.append("Some labels' names could not be read. Rename each that is called Lost label.")
    return notes


def _replace(folder: Path, sound: Path) -> None:
    (kept := folder / f"damaged-{token_hex(3)}").mkdir()
    for path in folder.glob(f"{database.FILE}*"):
        if not path.name.endswith("-shm"):
            shutil.copy(path, kept)
    # A later batch will take the number of one that was lost.
    decisions = {f"decisions-{n}.npz" for n in copies.references(sound).scored_batches}
    for path in folder.glob("models/*/decisions-*.npz"):
        if path.name not in decisions:
            path.unlink()
    for path in folder.glob(f"{search_index.FILE}*"):
        path.unlink()
    with format1.converted(folder / "models"):
        salvage.put_in_place(sound, folder / database.FILE)
