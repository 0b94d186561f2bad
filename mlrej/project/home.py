"""The folder that holds all of a user's projects."""

import gc
import os
import re
import shutil
from contextlib import AbstractContextManager, suppress
from itertools import chain
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, get_args

from mlrej.collection import Item
from mlrej.errors import ProjectError, explain
from mlrej.project import backup, recovery
from mlrej.project.jobs import Name
from mlrej.project.project import Project
from mlrej.project.store import database, safety_copies
from mlrej.project.uploads import Uploads
from mlrej.utils import temporary_files
from mlrej.utils.atomic import patiently
from mlrej.utils.folders import home_path
from mlrej.utils.progress import Progress, silent
from mlrej.vocabulary import description, fold

_ID = re.compile("[a-z0-9][a-z0-9-]*")
_RESERVE_BYTES = 2**20
"""Opening a project needs a little space, so this much is set aside for when the disk is full."""


class Listing(NamedTuple):
    projects: list[Project]
    """Newest first."""
    deleted: list[Project]
    unreadable: list[tuple[str, str]]
    """Each folder's name, and why it does not open."""
    damaged: list[str]
    """The names among those that `Home.recover` can mend."""


class Home:
    """The folder of a user's projects.

    Parameters
    ----------
    path : Path, optional
        By default MLREJ_HOME, or else the user's data directory.
    most_projects : int, optional
    """

    def __init__(self, path: Path | None = None, most_projects: int | None = None) -> None:
        self.path = home_path(path)
        self.uploads = Uploads(self.path / "uploads")
        self._folder = self.path / "projects"
        self._open: dict[str, Project] = {}
        self._most_projects = most_projects
        self._reserve = self.path / "reserve"
        if not self._reserve.exists() and shutil.disk_usage(self.path).free > 4 * _RESERVE_BYTES:
            with suppress(OSError):
                self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))

    def listing(self) -> Listing:
        listing = Listing([], [], [], [])
        for folder in self._folder.iterdir() if self._folder.exists() else ():
            try:
                is_project = (folder / database.FILE).exists() or safety_copies.listed(folder)
                if folder.name.startswith(".") or not is_project:
                    continue
                project = self.open(folder.name, deleted=True)
                project.check_undamaged()
                (listing.deleted if project.deleted else listing.projects).append(project)
            except (ProjectError, OSError) as error:
                listing.unreadable.append((folder.name, explain(error)))
                if isinstance(error, database.DamageError):
                    listing.damaged.append(folder.name)
        listing.projects.sort(key=lambda project: -project.created)
        return listing

    def open(self, project_id: str, deleted: bool = False) -> Project:
        """The project with this ID. A deleted one opens only with `deleted`."""
        folder = self._folder_of(project_id)
        if (project := self._open.get(project_id)) is None:
            if shutil.disk_usage(self.path).free < _RESERVE_BYTES:
                with suppress(OSError):
                    self._reserve.unlink()
            project = Project(folder)
            if not project.db.unwritable:  # Next time there may be room again.
                self._open[project_id] = project
        if not deleted and project.deleted:
            raise ProjectError("This project has been deleted.")
        return project

    def create(self, name: str) -> Project:
        """Make an empty project."""
        with self._staging() as staging:
            Project.create(staging / "new", name).close()
            return self._publish(staging / "new", name)

    def restore(self, path: Path, progress: Progress = silent) -> Project:
        """Add a backup as a new project, or refuse it and change nothing."""
        with self._staging() as staging:
            return self._publish(staging / "new", backup.unpack(path, staging / "new", progress))

    def recover(self, project_id: str) -> list[str]:
        """Mend a project's damaged database. Returns sentences on what was lost."""
        folder = self._folder_of(project_id)
        self._close(project_id)
        return recovery.recover(folder)

    def keep_safety_copies(self) -> None:
        """Of the projects that have been opened, where one is due."""
        for project in list(self._open.values()):
            project.keep_safety_copy()

    def close(self) -> None:
        """Let go of the projects' files, which Windows cannot remove while they are open."""
        self._close(*self._open)

    def _folder_of(self, project_id: str) -> Path:
        if not _ID.fullmatch(project_id) or not (self._folder / project_id).is_dir():
            raise ProjectError("There is no such project.")
        return self._folder / project_id

    def _close(self, *project_ids: str) -> None:
        for each in project_ids:
            if project := self._open.pop(each, None):
                project.close()
        gc.collect()  # Closes the connections that other threads had.

    def _staging(self) -> AbstractContextManager[Path]:
        """A folder in which to put a project together, unseen until `_publish`."""
        return temporary_files.scratch(self._folder)

    def _publish(self, folder: Path, name: str) -> Project:
        if self._most_projects and len(list(self._folder.glob("[!.]*"))) >= self._most_projects:
            raise ProjectError(f"Only {self._most_projects} projects fit here. Erase one first.")
        # The random part keeps a browser's unsent tags out of a later project of the same name.
        words = re.findall("[a-z0-9]+", fold(name))[:4]
        project_id = "-".join([*(word[:20] for word in words), token_hex(3)])
        patiently(lambda: folder.rename(self._folder / project_id))
        return self.open(project_id, deleted=True)

    def delete(self, project: Project) -> None:
        """Hide a project. `undelete` brings it back; only `erase` removes its files."""
        project.deleted = True
        for name in get_args(Name):
            project.job(name).cancel()

    def undelete(self, project: Project) -> None:
        project.deleted = False

    def erase(self, project: Project) -> None:
        """Remove a deleted project's files, and its vectors in the embedding cache."""
        from mlrej.features.encoders import encoder

        if not project.deleted:
            raise ProjectError("Delete the project before erasing it.")
        if any(project.job(name).state().status == "running" for name in get_args(Name)):
            raise ProjectError("This project is still busy. Try again when that has finished.")
        items = (item for _, item in project.items.stream(with_removed=True))
        labels = (Item("", text=description(label)) for label in project.labels.all())
        encoder.forget(chain(items, labels))

        def move_away(staging: Path) -> None:
            project.close()
            self._close(project.id)
            project.folder.rename(staging / "erased")

        with self._staging() as staging:
            patiently(lambda: move_away(staging))
