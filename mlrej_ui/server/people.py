"""Who may use a shared server. Each has one secret token, of which only a hash is kept."""

import hashlib
import json
import secrets
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from mlrej.errors import InputError, ProjectError
from mlrej.utils.atomic import patiently, replacing
from mlrej.utils.folders import home_path

if TYPE_CHECKING:
    from mlrej.project import Project

Role = Literal["manager", "tagger", "program"]
"""A manager may do everything, a tagger may tag, and a program may call the suggest API."""
LONGEST_NAME = 100


class Person(NamedTuple):
    name: str
    role: Role
    invited: float
    digest: str


class People:
    """The file is read for every question, so a change counts at once in every process."""

    def __init__(self, home: Path | None = None) -> None:
        self._file = home_path(home) / "people.json"

    def all(self) -> list[Person]:
        try:
            return list(_parsed(patiently(self._file.read_bytes)))
        except FileNotFoundError:
            return []
        except (TypeError, ValueError) as error:
            raise ProjectError(
                f"{self._file} is damaged. Delete it and invite people again; their tags stay."
            ) from error

    def find(self, token: str) -> Person | None:
        digest = _digest(token)
        return next((p for p in self.all() if secrets.compare_digest(p.digest, digest)), None)

    def invite(self, name: str, role: Role) -> str:
        """Returns the token, which cannot be shown again.

        Work belongs to a name, so one that is invited again keeps the spelling that it had.
        """
        name = _tidy(name)
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            raise InputError(f"Give a name of 1 to {LONGEST_NAME} printable characters.")
        name, token = self._as_spelled_before(name), secrets.token_hex(24)
        with self._changing() as people:
            if any(each.name.casefold() == name.casefold() for each in people):
                raise InputError(f"{name} has access already. Renew it, or use another name.")
            people.append(Person(name, role, time.time(), _digest(token)))
        return token

    def renew(self, name: str) -> str:
        """A new token, in place of one that was lost or seen by others."""
        token = secrets.token_hex(24)
        with self._changing() as people:
            at = _position(people, name)
            people[at] = people[at]._replace(invited=time.time(), digest=_digest(token))
        return token

    def named(self, name: str) -> Person:
        people = self.all()
        return people[_position(people, name)]

    def set_role(self, name: str, role: Role) -> None:
        with self._changing() as people:
            at = _position(people, name)
            people[at] = people[at]._replace(role=role)

    def revoke(self, name: str) -> None:
        """End someone's access. Her tags stay."""
        with self._changing() as people:
            person = people.pop(_position(people, name))
        self.release(person.name)

    def release(self, name: str) -> None:
        """Hand back the work that someone holds, in every project."""
        for project in self._projects():
            # In a project that is too busy, the leases lapse by themselves.
            with suppress(ProjectError):
                project.queue.release(name)

    def _as_spelled_before(self, name: str) -> str:
        from mlrej.project.workflows import team

        known = {each for project in self._projects() for each in team.names(project)}
        alike = sorted(each for each in known if each.casefold() == name.casefold())
        return alike[0] if alike and name not in alike else name

    def _projects(self) -> list["Project"]:
        from mlrej.project import Home

        listing = Home(self._file.parent).listing()
        return listing.projects + listing.deleted

    @contextmanager
    def _changing(self) -> Iterator[list[Person]]:
        from filelock import FileLock

        with FileLock(self._file.with_suffix(".lock")):
            yield (people := self.all())
            with replacing(self._file, private=True) as partial:
                content = json.dumps([each._asdict() for each in people], indent=1)
                partial.write_text(content, "utf-8")


def _position(people: list[Person], name: str) -> int:
    for position, each in enumerate(people):
        if each.name.casefold() == _tidy(name).casefold():
            return position
    raise InputError(f"Nobody called {name} has access.")


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


@lru_cache(maxsize=1)
def _parsed(content: bytes) -> tuple[Person, ...]:
    return tuple(Person(**each) for each in json.loads(content))


def _digest(token: str) -> str:
    # A random token of 192 bits cannot be guessed, so it needs no salt and no slow hash.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
