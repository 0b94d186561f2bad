"""What Windows does differently, brought about on any system."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from mlrej.project import Home, backup
from mlrej.utils import atomic, folders
from mlrej_ui import cli
from mlrej_ui.paths import ROOT, SAMPLES
from tests.project.steps import work


def open_in(folder):
    """None on Windows, which refuses for itself to move what is open."""
    files = [] if sys.platform == "win32" else psutil.Process().open_files()
    return [each.path for each in files if Path(each.path).is_relative_to(folder)]


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    (path := tmp_path / "state").write_text("old")
    replace, refusals = Path.replace, [PermissionError(13, "Access is denied")] * 3

    def replace_unless_open(partial, target):
        if refusals:
            raise refusals.pop()
        return replace(partial, target)

    monkeypatch.setattr(atomic, "PATIENCE", 60)
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    threading.Timer(0.2, path.open("rb").close).start()
    with atomic.replacing(path) as partial:
        partial.write_text("new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["new"]


_REPORTS_ARE_REFUSED = """
import pathlib, sys
from mlrej.project.jobs import worker
report = worker._report

def refuse(job, task, state):
    if state.status == "running" and state.message != "Starting":
        raise PermissionError(13, "Access is denied")
    report(job, task, state)

worker._report = refuse
worker.main(pathlib.Path(sys.argv[1]), "train", "train")
"""


def test_a_progress_report_that_fails_does_not_end_the_training(project):
    command = [sys.executable, "-c", _REPORTS_ARE_REFUSED, project.folder]
    subprocess.run(command, input=b"{}\n", check=True, cwd=ROOT, stdout=subprocess.PIPE)
    assert project.job("train").state().result == 2


def test_nothing_is_open_in_a_folder_that_is_moved(home, project, tmp_path, monkeypatch):
    rename, moved = Path.rename, set()

    def rename_unless_open(folder, target):
        assert not open_in(folder)
        moved.add(folder)
        return rename(folder, target)

    monkeypatch.setattr(Path, "rename", rename_unless_open)
    has_worked, may_end = threading.Event(), threading.Event()
    threading.Thread(target=lambda: (work(project, 1), has_worked.set(), may_end.wait())).start()
    try:
        has_worked.wait(60)
        Home(home.path).listing()
        backup.pack(project, tmp_path / "a.mlrej")
        home.restore(tmp_path / "a.mlrej")
        home.create("New")
        home.delete(project)
        home.erase(project)
    finally:
        may_end.set()
    assert (len(moved), project.folder.exists()) == (3, False)


def test_an_imported_zip_file_is_not_kept_open(home):
    home.create("Pictures").import_files([SAMPLES / "pictures.zip"])
    assert not open_in(SAMPLES)


def test_redirected_output_is_utf_8_whatever_the_code_page(home):
    home.create("Łódź")
    command = [sys.executable, "-m", "mlrej_ui", "project", "list", "--home", home.path]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Łódź" in printed.decode()


def test_no_text_file_is_read_or_written_in_the_systems_encoding():
    sources = [path for name in ("mlrej", "mlrej_ui") for path in (ROOT / name).rglob("*.py")]
    unnamed = re.compile(r'\.read_text\(\)|\.write_text\((?!.*"utf-8")|\.open\("[rwa]"\)')
    assert not [path for path in sources if unnamed.search(path.read_text("utf-8"))]


def test_names_that_windows_refuses_are_changed(home, monkeypatch):
    monkeypatch.setattr(folders, "sys", SimpleNamespace(platform="win32"))
    names = {"Why?.pdf": "Why_.pdf", "aux.csv": "_aux.csv", ".. /a": ".._/a", "cone": "cone"}
    for given, kept in names.items():
        assert home.uploads.receive("0" * 16, given) == home.uploads.folder("0" * 16) / kept


@pytest.mark.parametrize(
    ("given", "meant"), [("*.csv", ["[1].csv", "b.csv"]), ("[1].*", ["[1].csv"]), ("b*", ["b*"])]
)
def test_patterns_are_expanded_as_a_shell_would(tmp_path, monkeypatch, given, meant):
    monkeypatch.chdir(tmp_path)
    for name in ("b.csv", "[1].csv", "1.txt"):
        (tmp_path / name).touch()
    assert cli._expanded(["add", given]) == ["add", *meant]
