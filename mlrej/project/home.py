"""The folder that holds all of a user's projects."""

import os
import re
import shutil
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

from platformdirs import user_data_path

from mlrej.errors import ProjectError
from mlrej.project import database
from mlrej.project.project import Project
from mlrej.project.uploads import Uploads
from mlrej.vocabulary import fold

_ID = re.compile("[a-z0-9][a-z0-9-]*")


class Listing(NamedTuple):
    projects: list[Project]
    """Newest first."""
    deleted: list[Project]
    unreadable: list[tuple[str, str]]
    """Each folder's name, and why it does not open."""


class Home:
    def __init__(self, path: Path | None = None) -> None:
        """The default is MLREJ_HOME, else the user's data directory."""
        self.path = Path(path or os.environ.get("MLREJ_HOME") or user_data_path("mlrej")).resolve()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.uploads = Uploads(self.path / "uploads")
        self._folder = self.path / "projects"
        self._open: dict[str, Project] = {}

    def listing(self) -> Listing:
        listing = Listing([], [], [])
        for file in self._folder.glob(f"[!.]*/{database.FILE}"):
            try:
                project = self.open(file.parent.name, deleted=True)
            except ProjectError as error:
                listing.unreadable.append((file.parent.name, str(error)))
            else:
                (listing.deleted if project.db.get("deleted") else listing.projects).append(project)
        listing.projects.sort(key=lambda project: -project.db.get("created", 0))
        return listing

    def open(self, project_id: str, deleted: bool = False) -> Project:
        if not _ID.fullmatch(project_id) or not (self._folder / project_id).is_dir():
            raise ProjectError("There is no such project.")
        if project_id not in self._open:
            self._open[project_id] = Project(self._folder / project_id)
        project = self._open[project_id]
        if not deleted and project.db.get("deleted"):
            raise ProjectError("This project has been deleted.")
        return project

    def create(self, name: str) -> Project:
        folder = self.staging()
        Project.create(folder, name).db.close()
        return self.publish(folder, name)

    def staging(self) -> Path:
        """Where to put a project together, unseen until `publish`."""
        return self._folder / f".{token_hex(8)}"

    def publish(self, folder: Path, name: str) -> Project:
        # The random part keeps a browser's unsent tags out of a later project of the same name.
        words = re.findall("[a-z0-9]+", fold(name))[:4]
        project_id = "-".join([*(word[:20] for word in words), token_hex(3)])
        folder.rename(self._folder / project_id)
        return self.open(project_id, deleted=True)

    def delete(self, project: Project) -> None:
        """Hide a project. `restore` brings it back; only `erase` removes its files."""
        project.db.set("deleted", True)

    def restore(self, project: Project) -> None:
        project.db.set("deleted", False)

    def erase(self, project: Project) -> None:
        if not project.db.get("deleted"):
            raise ProjectError("Delete the project before erasing it.")
        project.db.close()
        self._open.pop(project.id, None)
        shutil.rmtree(project.folder.rename(self.staging()))
