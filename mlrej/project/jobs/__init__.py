"""Long work in a process of its own, so that it outlives a page and never slows tagging.

A running worker holds a file lock, so a job that is "running" without its lock has died.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from filelock import FileLock, Timeout

from mlrej.errors import MlrejError, ProjectError
from mlrej.project.jobs.cleanup import clean_up
from mlrej.project.store.store import Store
from mlrej.utils.atomic import patiently

Name = Literal["import", "train", "export", "follow", "describe"]
DIED = (
    "The work stopped unexpectedly, perhaps for lack of memory or disk space. "
    "The project is as it was before; please try again."
)


class State(NamedTuple):
    status: Literal["idle", "running", "done", "failed"] = "idle"
    message: str = ""
    """The step while running; the reason after failing; any warning when done."""
    done: float = 0.0
    result: Any = None
    error: str = ""
    """The error's class name."""
    task: str = ""


class Job:
    """One kind of work in one project. It runs at most once at a time."""

    most_at_once: ClassVar[int | None] = None
    """A limit on the workers of this process, over all projects."""
    _workers: ClassVar[set[subprocess.Popen[bytes]]] = set()

    def __init__(self, folder: Path, name: Name) -> None:
        self._folder, self._name = folder, name
        self.file = folder / "jobs" / f"{name}.json"
        self.cancel_file = self.file.with_suffix(".cancel")
        self.lock = FileLock(self.file.with_suffix(".lock"), thread_local=False)

    def start(self, task: str, **arguments: Any) -> None:
        """Run a task of `worker.py`. Returns as soon as the worker is under way."""
        if self.state().status == "running":
            raise ProjectError("That is already under way.")
        if self.most_at_once and len(self._workers) >= self.most_at_once:
            raise ProjectError("The server is busy with other people's work. Try again shortly.")
        # The package may be run from a checkout, without being installed.
        paths = [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH", "")]
        worker = subprocess.Popen(
            [
                sys.executable,
                "-Pm",
                "mlrej.project.jobs.worker",
                str(self._folder),
                self._name,
                task,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )
        self._workers.add(worker)
        threading.Thread(target=self._clean_up_after, args=(worker,), daemon=True).start()
        assert worker.stdin is not None
        assert worker.stdout is not None
        answer = ""
        # A broken pipe is a plain OSError on Windows.
        with suppress(OSError), worker.stdin, worker.stdout:
            worker.stdin.write(json.dumps(arguments).encode() + b"\n")
            worker.stdin.flush()
            answer = worker.stdout.readline().decode().strip()
        if answer != "started":
            raise ProjectError(answer or DIED)

    def state(self) -> State:
        if not self.file.exists():
            return State()
        # The lock is tested first: a worker writes its last state before letting go.
        alive = self._held()
        try:
            state = State(*json.loads(patiently(self.file.read_bytes)))
        except (FileNotFoundError, TypeError, ValueError):
            return State()
        if state.status == "running" and not alive and not self._held():
            return State() if self.cancel_file.exists() else State("failed", DIED, task=state.task)
        return state

    def cancel(self) -> None:
        if self.state().status == "running":
            self.cancel_file.touch()

    def forget(self) -> None:
        """Clear a finished job's outcome."""
        if self.state().status != "running":
            patiently(lambda: self.file.unlink(missing_ok=True))

    def clean_up(self, store: Store) -> None:
        """For a worker that holds the lock: remove what earlier workers left half made."""
        with self._cleaning():
            clean_up(store, self._name)

    def _clean_up_after(self, worker: subprocess.Popen[bytes]) -> None:
        """Free the space that a killed or cancelled worker took. The next worker would, too."""
        status = worker.wait()
        self._workers.discard(worker)
        if status and self.file.exists():
            with suppress(MlrejError, OSError), self._cleaning():
                if not self._held():
                    with closing(Store(self._folder)) as store:
                        clean_up(store, self._name)

    def _cleaning(self) -> FileLock:
        # Not the job's own lock, which would make a dead job look alive.
        return FileLock(self.file.with_suffix(".cleaning"))

    def _held(self) -> bool:
        try:
            with FileLock(self.lock.lock_file, timeout=0.02, poll_interval=0.005):
                return False
        except Timeout:
            return True
