"""A whole project as one file: the backup, and the way to another machine.

It is a ZIP file of the database, the photos and the models. Nothing in it is trusted.
"""

import hashlib
import re
import shutil
import stat
import zlib
from collections import deque
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from mlrej.errors import InputError, LimitError, MlrejError, ProjectError
from mlrej.formats.source.archives import open_zip
from mlrej.project import archive_checks
from mlrej.project.cut_short import with_listing
from mlrej.project.store import copies, database
from mlrej.project.store.imports import ImportReport
from mlrej.project.store.store import Store
from mlrej.project.workflows import damage
from mlrej.project.workflows.results import results
from mlrej.settings import Settings
from mlrej.utils.arrays import is_sound
from mlrej.utils.atomic import is_stream, replacing
from mlrej.utils.progress import Progress, silent, span

SUFFIX = ".mlrej"
_PHOTO = re.compile(r"images/([0-9a-f]{2})/\1[0-9a-f]{62}")
_MODEL = re.compile(r"models/[0-9a-f]{16}/[a-z0-9-]{1,40}\.npz")
_DAMAGE = BadZipFile, EOFError, NotImplementedError, RuntimeError, UnicodeError, zlib.error
_FOREIGN = (
    "A model in the archive was damaged or named an encoder that is not mlrej's own, "
    "and was left out. Its suggestions are kept."
)


def pack(store: Store, path: Path, progress: Progress = silent) -> list[str]:
    """Write the project as it stands at one moment. People may go on tagging.

    Damaged photos and models are left out. Returns sentences that name them, and any missing ones.
    """
    progress("Copying the database", 0)
    # Beside the archive, since the project's own disk may be full or read-only.
    beside = None if is_stream(path) else path.parent
    with TemporaryDirectory(".partial", ".", beside) as folder:
        store.copy_database(copy := Path(folder, database.FILE))
        wanted = copies.references(copy)
        files, left_out = _files(store, wanted), set()
        with replacing(path) as partial, ZipFile(partial, "w", strict_timestamps=False) as archive:
            archive.write(copy, database.FILE, ZIP_DEFLATED, compresslevel=1)
            for done, file in enumerate(files):
                progress("Packing photos and models", 0.2 + 0.8 * done / len(files))
                if _is_whole(file):
                    archive.write(file, file.relative_to(store.folder).as_posix())
                else:
                    left_out.add(file.name)
    return damage.lost_photos(store, left_out) + damage.lost_models(store)


def unpack(path: Path, folder: Path, progress: Progress = silent) -> str:
    """Make `folder` the project of a backup, and return its name; or refuse the backup.

    Damaged photos and models are left out, with a note among the project's import reports.
    """
    with open_zip(with_listing(path, folder.with_suffix(".zip")), path.name) as archive:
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
    for number in set(wanted.models) - store.models.pruned:
        folder = store.models.info(number).folder
        # Decisions made after the copy may be on items that it lacks.
        batches = {store.models.decisions_path(folder, number) for number in wanted.scored_batches}
        saved = sorted((store.models.folder / folder).glob("*.npz"))
        files += [path for path in saved if path in batches or not path.match("decisions-*")]
    return files


def _is_whole(path: Path) -> bool:
    """A photo is named by its hash."""
    try:
        if path.suffix:
            return is_sound(path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == path.name
    except OSError:
        return False


def _restore(archive: ZipFile, folder: Path, progress: Progress) -> str:
    """Unpack and check everything. Returns the project's name."""
    # The database comes first, since a newer format may hold files that this one does not know.
    _extract(archive, archive.getinfo(database.FILE), folder)
    progress("Checking the database", 0.1)
    copies.check_untrusted(folder / database.FILE)
    entries = [e for e in archive.infolist() if e.filename != database.FILE and not e.is_dir()]
    for done, entry in enumerate(entries):
        progress("Unpacking photos and models", 0.3 + 0.4 * done / len(entries))
        with suppress(*_DAMAGE):
            _extract(archive, entry, folder)
        path = folder / entry.filename
        if not (_is_whole(path) and (not path.suffix or archive_checks.is_plain(path))):
            path.unlink(missing_ok=True)
    with closing(Store(folder)) as store:
        _adopt(store, span(progress, 0.7, 1))
        return store.name


def _extract(archive: ZipFile, entry: ZipInfo, folder: Path) -> None:
    name = entry.filename
    if not (_PHOTO.fullmatch(name) or _MODEL.fullmatch(name) or name == database.FILE):
        raise InputError(f"{name[:100]!r} is no part of a project.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError(f"{name} is a link.")
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(f"{name} is packed by an unusual method.")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with archive.open(entry) as packed, (folder / name).open("wb") as file:
        shutil.copyfileobj(packed, file)


def _adopt(store: Store, progress: Progress) -> None:
    store.begin_as(store.name)
    progress("Checking the models", 0)
    models = store.models.folder.glob("*/model.npz")
    dropped = [path for path in models if not archive_checks.file_is_self_contained(path)]
    with store.writing():
        for model in store.models.all():
            if not archive_checks.is_self_contained(old := model.settings):
                plain = Settings(old.preset, old.objective, old.beta, seed=old.seed)
                store.models.set_settings(model, plain)
        for path in dropped:
            path.unlink()
        notes = damage.losses(store)
        if dropped:
            notes.insert(0, _FOREIGN)
        if notes:
            store.imports.add(ImportReport("The archive", notes=notes))
    # Whatever cannot be read is refused now, not on some page later.
    progress("Checking the items", 0.3)
    store.imports.all()
    deque(results(store), maxlen=0)
