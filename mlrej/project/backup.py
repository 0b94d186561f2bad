"""A whole project as one file: the backup, and the way to another machine.

It is a ZIP file of the database, the photos and the models. Nothing in it is trusted.
"""

import hashlib
import re
import shutil
import stat
from collections import deque
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from mlrej.errors import InputError, LimitError, MlrejError, ProjectError
from mlrej.formats.source.archives import open_zip
from mlrej.project import archive_checks
from mlrej.project.store import copies, database
from mlrej.project.store.imports import ImportReport
from mlrej.project.store.store import Store
from mlrej.project.workflows.results import results
from mlrej.settings import Settings
from mlrej.utils.atomic import replacing
from mlrej.utils.progress import Progress, silent, span
from mlrej.utils.temporary_files import scratch

SUFFIX = ".mlrej"
_PHOTO = re.compile(r"images/([0-9a-f]{2})/(\1[0-9a-f]{62})")
_MODEL = re.compile(r"models/[0-9a-f]{16}/[a-z0-9-]{1,40}\.npz")


def pack(store: Store, path: Path, progress: Progress = silent) -> None:
    """Write the project as it stands at one moment. People may go on tagging."""
    progress("Copying the database", 0)
    with scratch(store.folder) as folder:
        store.copy_database(folder / database.FILE)
        files = _files(store, copies.references(folder / database.FILE))
        with replacing(path) as partial, ZipFile(partial, "w", strict_timestamps=False) as archive:
            archive.write(folder / database.FILE, database.FILE, ZIP_DEFLATED, compresslevel=1)
            for done, file in enumerate(files):
                progress("Packing photos and models", 0.2 + 0.8 * done / len(files))
                archive.write(file, file.relative_to(store.folder).as_posix())


def unpack(path: Path, folder: Path, progress: Progress = silent) -> str:
    """Make `folder` the project of a backup, and return its name; or refuse the backup."""
    with open_zip(path, path.name) as archive:
        if database.FILE not in archive.namelist():
            raise InputError(f"{path.name} is not a project archive. Those end in {SUFFIX}.")
        size = sum(entry.file_size for entry in archive.infolist())
        if size > shutil.disk_usage(folder.parent).free:
            raise ProjectError(f"The disk is too full to unpack {path.name}. Free some space.")
        folder.mkdir(0o700)
        try:
            return _restore(archive, folder, progress)
        except (LimitError, OSError):
            raise
        except Exception as error:  # A forged file can fail in any way.
            if str(error) == database.NEWER:
                raise
            reason = error if isinstance(error, MlrejError) else "its contents cannot be read"
            raise InputError(
                f"{path.name} is damaged or was altered, and was not opened: {reason}"
            ) from error


def _files(store: Store, wanted: copies.References) -> list[Path]:
    """The files that a copy of the database refers to. None changes once it is written."""
    files = [store.items.photo_path(digest) for digest in wanted.photos]
    for folder in wanted.model_folders:
        # Decisions made after the copy may be on items that it lacks.
        batches = {store.models.decisions_path(folder, number) for number in wanted.scored_batches}
        saved = sorted((store.models.folder / folder).glob("*.npz"))
        files += [path for path in saved if path in batches or not path.match("decisions-*")]
    return [path for path in files if path.exists()]


def _restore(archive: ZipFile, folder: Path, progress: Progress) -> str:
    """Unpack and check everything. Returns the project's name."""
    # The database comes first, since a newer format may hold files that this one does not know.
    _extract(archive, archive.getinfo(database.FILE), folder)
    progress("Checking the database", 0.1)
    copies.check_untrusted(folder / database.FILE)
    entries = [e for e in archive.infolist() if e.filename != database.FILE and not e.is_dir()]
    for done, entry in enumerate(entries):
        progress("Unpacking photos and models", 0.3 + 0.4 * done / len(entries))
        _extract(archive, entry, folder)
    for path in folder.glob("models/*/*"):
        archive_checks.check_size(path)
    with closing(Store(folder)) as store:
        _adopt(store, span(progress, 0.7, 1))
        return store.name


def _extract(archive: ZipFile, entry: ZipInfo, folder: Path) -> None:
    name = entry.filename
    photo = _PHOTO.fullmatch(name)
    if not (photo or _MODEL.fullmatch(name) or name == database.FILE):
        raise InputError(f"{name[:100]!r} is no part of a project.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError(f"{name} is a link.")
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(f"{name} is packed by an unusual method.")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with archive.open(entry) as packed, (folder / name).open("w+b") as file:
        shutil.copyfileobj(packed, file)
        file.seek(0)
        if photo and hashlib.file_digest(file, "sha256").hexdigest() != photo[2]:
            raise InputError("a photo is not the one that was imported.")


def _adopt(store: Store, progress: Progress) -> None:
    store.begin_as(store.name)
    progress("Checking the models", 0)
    models = store.models.folder.glob("*/model.npz")
    dropped = [path for path in models if not archive_checks.file_is_self_contained(path)]
    with store.writing():
        for model in store.models.history():
            if not archive_checks.is_self_contained(old := model.settings):
                plain = Settings(old.preset, old.objective, old.beta, seed=old.seed)
                store.models.set_settings(model, plain)
        for path in dropped:
            path.unlink()
        if dropped:
            note = (
                "A model in the archive was damaged or named an encoder that is not mlrej's own, "
                "and was left out. Its suggestions are kept. Train again for new items."
            )
            store.imports.add(ImportReport("The archive", notes=[note]))
    # Whatever cannot be read is refused now, not on some page later.
    progress("Checking the items", 0.3)
    store.imports.all()
    deque(results(store), maxlen=0)
