import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from mlrej.errors import ProjectError
from mlrej.project import Home
from mlrej.project.jobs import DIED
from mlrej.project.store import schema
from mlrej.utils import temporary_files
from mlrej_ui.paths import ROOT
from testkit import corpus
from tests.project.steps import work
from tests.server.accounts import posix


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def finished(job):
    until(lambda: job.state().status != "running")
    return job.state()


def worker_of(project):
    children = (each for each in psutil.Process().children() if each.status() != "zombie")
    return next(each for each in children if str(project.folder) in each.cmdline())


@posix
def test_kills_lose_nothing():
    # In a process of its own, since forking one with threads is not safe.
    command = [sys.executable, "-m", "benchmarks.faults", "--kills", "12"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| All | 12 |" in done.stdout


def test_a_dead_training_says_so_and_leaves_nothing_behind(project):
    before, job = sorted(project.models.folder.iterdir()), project.job("train")
    job.start("train")
    worker = worker_of(project)
    with project.db.writing():  # The worker cannot publish its model while this is held.
        until(lambda: len(list(project.models.folder.glob("*/model.npz"))) == 2)
        with pytest.raises(ProjectError, match="already under way"):
            job.start("train")
        worker.kill()
        assert finished(job)[:2] == ("failed", DIED)
    until(lambda: sorted(project.models.folder.iterdir()) == before)
    assert len(project.models.history()) == 1
    assert len(work(project)) == 40


def test_a_page_cannot_name_a_folder_to_train_with(project, tmp_path):
    project.job("train").start("train", encoder=str(tmp_path))
    assert "own encoders only" in finished(project.job("train")).message


def test_work_under_way_is_not_swept(tmp_path):
    (tmp_path / "0123456789abcdef").mkdir()
    with temporary_files.building(tmp_path) as live:
        temporary_files.sweep(tmp_path)
        assert [path for path in tmp_path.iterdir() if path.is_dir()] == [live]


_ON_A_FULL_DISK = """
set -e
mount -t tmpfs -o size=12m tmpfs "$1"
cp -r "$2"/. "$1"
dd if=/dev/zero of="$1/filler" bs=4k 2>/dev/null || true
exec "$3" -m tests.server.full_disk "$1" "$4"
"""


@posix
def test_a_full_disk_gives_a_message_and_a_project_that_opens(reviewed, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    trial = [*private, "mount", "-t", "tmpfs", "tmpfs", disk]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("a small file system of the test's own needs Linux user namespaces")
    more = corpus.write(tmp_path / "more.jsonl", corpus.records(2000, seed=2))
    command = [*private, "sh", "-c", _ON_A_FULL_DISK, "sh", disk, reviewed, sys.executable, more]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def closed(project, script=""):
    project.db.close()
    with closing(sqlite3.connect(project.db.path)) as connection:
        connection.executescript(script)
    return project.db.path.read_bytes()


def test_a_newer_project_is_refused_untouched(home, project):
    content = closed(project, "PRAGMA user_version = 99")
    listing = Home(home.path).listing()
    assert not listing.projects
    assert "newer mlrej" in dict(listing.unreadable)[project.id]
    assert project.db.path.read_bytes() == content


def test_an_older_project_is_backed_up_and_then_migrated(home, project, monkeypatch):
    work(project, 5)
    closed(project)
    version = len(schema.STEPS)
    monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, "DELETE FROM queue; NOT SQL"])
    with pytest.raises(ProjectError, match="cannot be read"):
        Home(home.path).open(project.id)
    schema.STEPS[-1] = "CREATE TABLE later AS SELECT item FROM queue"
    migrated = Home(home.path).open(project.id)
    assert migrated.db.one("SELECT count(*) FROM later") == 40
    assert migrated.db.one("PRAGMA user_version") == version + 1
    with closing(sqlite3.connect(project.folder / f"backup-format-{version}.sqlite")) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (version,)
        assert backup.execute("SELECT count(*) FROM tags").fetchone() == (5,)


def test_a_damaged_project_does_not_hide_the_others(home, project):
    other = home.create("Other")
    closed(other)
    other.db.path.write_bytes(b"not a database" * 100)
    listing = Home(home.path).listing()
    assert [each.id for each in listing.projects] == [project.id]
    assert "cannot be read" in dict(listing.unreadable)[other.id]


def test_deleting_can_be_undone_until_the_project_is_erased(home, project):
    work(project, 5)
    with pytest.raises(ProjectError, match="Delete the project before"):
        home.erase(project)
    home.delete(project)
    with pytest.raises(ProjectError, match="deleted"):
        home.open(project.id)
    home.undelete(home.listing().deleted[0])
    assert home.open(project.id).tags.last == 5
    home.delete(project)
    home.erase(project)
    assert not [path for path in home.path.glob("projects/*") if path.is_dir()]
