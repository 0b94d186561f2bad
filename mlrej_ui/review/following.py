"""Keeping a project's follower running while people work in it."""

import os
import threading
import time
from contextlib import suppress

from mlrej.errors import MlrejError
from mlrej.project import Project
from mlrej.project.jobs import Job
from mlrej.project.workflows.guessing import are_stale

_SECONDS_BETWEEN_LOOKS = 10
_last_look: dict[str, float] = {}


def is_on() -> bool:
    """A server that limits its workers keeps them for the work that people wait for."""
    return os.environ.get("MLREJ_FOLLOW") != "0" and Job.most_at_once is None


def keep_up(project: Project) -> None:
    """Returns at once, since a saved tag is waiting for its answer."""
    now, key = time.monotonic(), str(project.folder)
    if is_on() and now - _last_look.get(key, -_SECONDS_BETWEEN_LOOKS) >= _SECONDS_BETWEEN_LOOKS:
        _last_look[key] = now
        threading.Thread(target=_start, args=(project,), daemon=True).start()


def _start(project: Project) -> None:
    with suppress(MlrejError):  # It may be running already.
        if are_stale(project):
            project.job("follow").start("follow")
