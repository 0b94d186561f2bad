"""One folder that holds a collection, its tags and its models."""

import time
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Self

from mlrej.errors import InputError, ProjectError
from mlrej.project.store import database, safety_copies
from mlrej.project.store.batches import Batches
from mlrej.project.store.dismissals import Dismissals
from mlrej.project.store.edits import Edits
from mlrej.project.store.flags import Flags
from mlrej.project.store.guesses import Guesses
from mlrej.project.store.history import History
from mlrej.project.store.imports import Imports
from mlrej.project.store.items import Items
from mlrej.project.store.labels import Labels
from mlrej.project.store.models import Models
from mlrej.project.store.overview import Overview
from mlrej.project.store.questions import Questions
from mlrej.project.store.queue import Queue
from mlrej.project.store.removals import Removals
from mlrej.project.store.search_index import SearchIndex
from mlrej.project.store.staging import Staging
from mlrej.project.store.tags import Tags
from mlrej.reject.time_model import TimeModel

LONGEST_NAME = 200
_TIMED = 2000
"""The pace comes from this many of the latest tags and screens."""


class Store:
    """Safe to share between threads, and to open from several processes at once."""

    def __init__(self, folder: Path) -> None:
        if not (folder / database.FILE).is_file():
            if safety_copies.listed(folder):
                raise database.DamageError(folder)
            raise ProjectError("There is no such project.")
        self.folder, self.id = folder, folder.name
        self.db = db = database.Database(folder / database.FILE)
        self.history = History(db)
        self.labels = Labels(db, self.history)
        self.items = Items(db, self.labels)
        self.tags = Tags(db, self.labels)
        self.questions = Questions(db, self.labels)
        self.edits = Edits(db, self.labels)
        self.dismissals = Dismissals(db)
        self.guesses = Guesses(folder)
        self.flags, self.imports = Flags(db), Imports(db)
        self.staging = Staging(db)
        self.queue, self.models = Queue(db), Models(db)
        self.batches = Batches(db, self.models)
        self.overview, self.search_index = Overview(db), SearchIndex(db)
        self.removals = Removals(
            db, self.labels, self.tags, self.batches, self.models, self.staging
        )

    @classmethod
    def create(cls, folder: Path, name: str) -> Self:
        name = _checked(name)
        folder.mkdir(0o700, parents=True)
        database.Database.create(folder / database.FILE)
        store = cls(folder)
        store.begin_as(name)
        return store

    def begin_as(self, name: str) -> None:
        """Start life as a new project, also after coming out of a backup."""
        self.db.run("PRAGMA journal_mode = WAL")
        with self.writing():
            self.name, self.deleted = name, False
            self.db.set("created", time.time())
            self.db.run("DELETE FROM leases")

    def writing(self) -> AbstractContextManager[None]:
        """All of the block's changes or none. Blocks may nest."""
        return self.db.writing()

    def trying(self) -> AbstractContextManager[None]:
        """Let the block make its changes, and then take them all back."""
        return self.db.trying()

    def snapshot(self) -> AbstractContextManager[None]:
        """Read one moment's state, while others go on writing."""
        return self.db.snapshot()

    def copy_database(self, path: Path) -> None:
        self.db.copy_to(path)

    def check_undamaged(self) -> None:
        """Raise if damage to the database has come to light, and has not been mended."""
        self.db.check_undamaged()

    def keep_safety_copy(self) -> None:
        """Bring the automatic copies of the database up to date, if that is due."""
        safety_copies.refresh(self.db, self.staging)

    def close(self) -> None:
        self.db.close()

    @property
    def name(self) -> str:
        return str(self.db.get("name", ""))

    @name.setter
    def name(self, name: str) -> None:
        self.db.set("name", _checked(name))

    @property
    def created(self) -> float:
        return float(self.db.get("created", 0))

    @property
    def deleted(self) -> bool:
        return bool(self.db.get("deleted"))

    @deleted.setter
    def deleted(self, deleted: bool) -> None:
        self.db.set("deleted", deleted)

    @property
    def version(self) -> tuple[object, ...]:
        """Changes with anything that a batch's figures depend on."""
        logs = self.tags.last, self.questions.last, self.db.one("SELECT max(id) FROM history")
        return self.labels.version, self.batches.version, self.removals.version, *logs

    @property
    def has_own_times(self) -> bool:
        return bool(self.db.get("times"))

    @property
    def times(self) -> TimeModel:
        """The review times: the user's own figures, else the measured pace, else assumptions."""
        if chosen := self.db.get("times"):
            return TimeModel(**chosen | {"measured": ()})
        return TimeModel().fitted(self.tags.timings(_TIMED), self.questions.timings(_TIMED))

    @times.setter
    def times(self, times: TimeModel | None) -> None:
        self.db.set("times", times and asdict(times))


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME:
        raise InputError(f"A project needs a name of 1 to {LONGEST_NAME} characters.")
    return name.strip()
