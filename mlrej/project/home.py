"""The folder that holds all of a user's projects."""

import os
import re
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, get_args

from mlrej.errors import ProjectError
from mlrej.project import backup
from mlrej.project.jobs import Name
from mlrej.project.project import Project
from mlrej.project.store import database
from mlrej.project.uploads import Uploads
from mlrej.utils import temporary_files
from mlrej.utils.folders import home_path
from mlrej.utils.progress import Progress, silent
from mlrej.vocabulary import fold

_ID = re.compile("[a-z0-9][a-z0-9-]*")
_RESERVE_BYTES = 2**20
"""Opening a project needs a little space, so this much is set aside for when the disk is full."""


class Listing(NamedTuple):
    projects: list[Project]
    """Newest first."""
    deleted: list[Project]
    unreadable: list[tuple[str, str]]
    """Each folder's name, and why it does not open."""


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
        listing = Listing([], [], [])
        for file in self._folder.glob(f"[!.]*/{database.FILE}"):
            try:
                project = self.open(file.parent.name, deleted=True)
            except ProjectError as error:
                listing.unreadable.append((file.parent.name, str(error)))
            else:
                (listing.deleted if project.deleted else listing.projects).append(project)
        listing.projects.sort(key=lambda project: -project.created)
        return listing

    def open(self, project_id: str, deleted: bool = False) -> Project:
        """The project with this ID. A deleted one opens only with `deleted`."""
        if not _ID.fullmatch(project_id) or not (self._folder / project_id).is_dir():
            raise ProjectError("There is no such project.")
        if project_id not in self._open:
            if shutil.disk_usage(self.path).free < _RESERVE_BYTES:
                self._reserve.unlink(missing_ok=True)
            self._open[project_id] = Project(self._folder / project_id)
        project = self._open[project_id]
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

    def _staging(self) -> AbstractContextManager[Path]:
        """A folder in which to put a project together, unseen until `_publish`."""
        return temporary_files.scratch(self._folder)

    def _publish(self, folder: Path, name: str) -> Project:
        if self._most_projects and len(list(self._folder.glob("[!.]*"))) >= self._most_projects:
            raise ProjectError(f"Only {self._most_projects} projects fit here. Erase one first.")
        # The random part keeps a browser's unsent tags out of a later project of the same name.
        words = re.findall("[a-z0-9]+", fold(name))[:4]
        project_id = "-".join([*(word[:20] for word in words), token_hex(3)])
        folder.rename(self._folder / project_id)
        return self.open(project_id, deleted=True)

    def delete(self, project: Project) -> None:
        """Hide a project. `undelete` brings it back; only `erase` removes its files."""
        project.deleted = True
        for name in get_args(Name):
            project.job(name).cancel()

    def undelete(self, project: Project) -> None:
        project.deleted = False

    def erase(self, project: Project) -> None:
        """Remove a deleted project's files, and its items' vectors in the embedding cache."""
        from mlrej.features.encoders import encoder

        if not project.deleted:
            raise ProjectError("Delete the project before erasing it.")
        if any(project.job(name).state().status == "running" for name in get_args(Name)):
            raise ProjectError("This project is still busy. Try again when that has finished.")
        encoder.forget(item for _, item in project.items.stream(with_removed=True))
        project.close()
        self._open.pop(project.id, None)
        with self._staging() as staging:
            project.folder.rename(staging / "erased")
