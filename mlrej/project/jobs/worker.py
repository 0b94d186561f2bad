"""The process behind a `Job`: `python -m mlrej.project.jobs.worker FOLDER JOB TASK`."""

import json
import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from filelock import Timeout

from mlrej.errors import MlrejError, explain
from mlrej.formats import ReadOptions
from mlrej.project import archive_checks, backup
from mlrej.project.jobs import Job, Name, State
from mlrej.project.store.store import Store
from mlrej.project.workflows import finding, importing, main_terms, results
from mlrej.scorers import SCORERS
from mlrej.settings import Settings
from mlrej.utils.atomic import replacing
from mlrej.utils.garbage import collect_seldom
from mlrej.utils.progress import Progress, span

_FOLLOWER_IDLE_SECONDS = 300


def import_files(
    store: Store,
    progress: Progress,
    upload: str,
    options: dict[str, Any],
    test: bool,
    person: str = "",
) -> None:
    """Import the contents of an upload's folder, and remove it once they are stored."""
    paths = sorted(Path(upload).iterdir())
    importing.import_files(store, paths, ReadOptions.from_json(options), test, progress, person)
    shutil.rmtree(upload, ignore_errors=True)


def train(store: Store, progress: Progress, use: bool = True, **settings: Any) -> int:
    from mlrej.project.workflows import training

    earlier = (model.settings for model in store.models.all())
    checked = archive_checks.checked(Settings(**settings), earlier)
    return training.train(store, checked, progress, use).id


def train_to_compare(store: Store, progress: Progress, **settings: Any) -> int:
    from mlrej.project.workflows import training

    if isinstance(scorer := SCORERS.find(settings["scorer"], importing=False), str):
        return train(store, progress, use=False, **settings)
    return training.train(
        store, Settings(settings["preset"], scorer=scorer), progress, use=False
    ).id


def repeat_runs(store: Store, progress: Progress, contenders: list[Any], runs: int) -> None:
    from mlrej.project import comparing, repeating

    repeating.repeat(store, [comparing.Contender(*each) for each in contenders], runs, progress)


def train_on_main_terms(store: Store, progress: Progress, source: str) -> int:
    original = Store(Path(source))
    main_terms.copy_with_main_terms(original, store, span(progress, 0, 0.2))
    return train(store, span(progress, 0.2, 1))


def label(store: Store, progress: Progress) -> None:
    from mlrej.project.workflows import training

    training.label(store, progress)


def learning_curve(store: Store, progress: Progress, model: int) -> None:
    from mlrej.project.workflows import training

    training.draw_learning_curve(store, store.models.info(model), progress)


def follow(store: Store, progress: Progress) -> None:
    """Until people stop working, or the server that started it has gone."""
    from mlrej.project.workflows.following import Follower

    follower, server, last_work = Follower(store, progress), os.getppid(), time.monotonic()
    training = Job(store.folder, "train")
    while time.monotonic() - last_work < _FOLLOWER_IDLE_SECONDS and os.getppid() == server:
        # The first training embeds the same items, and should have the processor to itself.
        gives_way = not store.models.in_use and training.state().status == "running"
        if not gives_way and follower.step():
            last_work = time.monotonic()
        else:
            time.sleep(0.3)


def find_groups(store: Store, progress: Progress) -> list[Any]:
    from mlrej.project.workflows import grouping

    return grouping.groups(store, progress)


def describe_photos(store: Store, progress: Progress) -> None:
    while finding.prepare(store, finding.Query(order="phrase"), progress) < 1:
        pass


def export(
    store: Store, progress: Progress, format: str, path: str, rows: list[int] | None = None
) -> str:
    results.export(store, format, Path(path), progress, rows)
    return Path(path).name


def pack(store: Store, progress: Progress, path: str) -> State:
    notes = backup.pack(store, Path(path), progress)
    return State("done", " ".join(notes), result=Path(path).name)


def main(folder: Path, name: Name, task: str) -> None:
    collect_seldom()
    job, arguments = Job(folder, name), json.loads(sys.stdin.readline())
    try:
        job.file.parent.mkdir(exist_ok=True)
        job.lock.acquire(timeout=0.5)
        job.cancel_file.unlink(missing_ok=True)
        _report(job, task, State("running", "Starting"))
    except OSError as error:
        reason = "That is already under way." if isinstance(error, Timeout) else explain(error)
        os.write(1, f"{reason}\n".encode())
        return
    os.write(1, b"started\n")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_stop_when_cancelled, args=(job,), daemon=True).start()
    last_report = 0.0

    def progress(step: str, done: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > 0.2:
            last_report = time.monotonic()
            with suppress(OSError):  # The work matters more than the report of it.
                _report(job, task, State("running", step, float(done)))

    try:
        store = Store(folder)
        job.clean_up(store)
        result = TASKS[task](store, progress, **arguments)
        state = result if isinstance(result, State) else State("done", result=result)
    except (MlrejError, OSError, MemoryError) as error:
        state = State("failed", explain(error), error=type(error).__name__)
    with suppress(FileNotFoundError):  # The project has been removed meanwhile.
        _report(job, task, state)


def _report(job: Job, task: str, state: State) -> None:
    with replacing(job.file) as partial:
        partial.write_text(json.dumps(state._replace(task=task)), "utf-8")


def _stop_when_cancelled(job: Job) -> None:
    while not job.cancel_file.exists():
        time.sleep(0.1)
    # Safe at any moment: transactions roll back, and files appear only when whole.
    os._exit(1)


TASKS: dict[str, Any] = {
    task.__name__: task
    for task in (
        import_files,
        train,
        train_to_compare,
        repeat_runs,
        train_on_main_terms,
        label,
        learning_curve,
        follow,
        find_groups,
        describe_photos,
        export,
        pack,
    )
}

if __name__ == "__main__":
    main(Path(sys.argv[1]), cast(Name, sys.argv[2]), sys.argv[3])
