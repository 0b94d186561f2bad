"""Long work in a process of its own, so that it outlives a page and never slows tagging.

A running worker holds a file lock. The system frees it however the worker ends, which tells a dead
job from a slow one without trusting process numbers.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from mlrej.errors import ProjectError

Name = Literal["import", "train", "export"]
DIED = (
    "The work stopped unexpectedly, perhaps for lack of memory or disk space. "
    "The project is as it was before; please try again."
)


class State(NamedTuple):
    status: Literal["idle", "running", "done", "failed"] = "idle"
    message: str = ""
    """The step while running; the reason after failing."""
    done: float = 0.0
    result: Any = None
    error: str = ""
    """The error's class name."""


class Job:
    """One kind of work in one project. It runs at most once at a time."""

    def __init__(self, folder: Path, name: Name) -> None:
        self._folder, self._name = folder, name
        self.file = folder / "jobs" / f"{name}.json"
        self.cancel_file = self.file.with_suffix(".cancel")
        self.lock = FileLock(self.file.with_suffix(".lock"), thread_local=False)

    def start(self, task: str, **arguments: Any) -> None:
        """Run a function of `mlrej.project.worker`. Returns as soon as the worker is under way."""
        if self.state().status == "running":
            raise ProjectError("That is already under way.")
        # The package may be run from a checkout, without being installed.
        paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
        worker = subprocess.Popen(
            [sys.executable, "-Pm", "mlrej.project.worker", str(self._folder), self._name, task],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )
        assert worker.stdin is not None
        assert worker.stdout is not None
        with worker.stdin, worker.stdout:
            worker.stdin.write(json.dumps(arguments).encode() + b"\n")
            worker.stdin.flush()
            answer = worker.stdout.readline().decode().strip()
        threading.Thread(target=worker.wait, daemon=True).start()
        if answer != "started":
            raise ProjectError(answer or DIED)

    def state(self) -> State:
        if not self.file.exists():
            return State()
        # The lock is tested first: a worker writes its last state before letting go.
        alive = self._held()
        try:
            state = State(*json.loads(self.file.read_bytes()))
        except FileNotFoundError:
            return State()
        if state.status == "running" and not alive and not self._held():
            return State() if self.cancel_file.exists() else State("failed", DIED)
        return state

    def cancel(self) -> None:
        self.cancel_file.touch()

    def forget(self) -> None:
        """Clear a finished job's outcome."""
        if self.state().status != "running":
            self.file.unlink(missing_ok=True)

    def _held(self) -> bool:
        try:
            with FileLock(self.lock.lock_file, timeout=0.02, poll_interval=0.005):
                return False
        except Timeout:
            return True
