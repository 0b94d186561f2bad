"""An import is stored in parts, and nobody sees any of it until it is whole."""

import subprocess
import sys

import pytest

from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.formats import Report
from mlrej.project import Home, Project
from mlrej.project.store import safety_copies, salvage
from mlrej.project.store.database import StorageError
from mlrej.project.tags import NewTag
from mlrej.project.workflows import history, importing
from mlrej.project.workflows.account import all_statuses
from mlrej.project.workflows.importing import Import
from mlrej.project.workflows.results import results

KILLED = """
import os, sys
from pathlib import Path
from mlrej.collection import Item
from mlrej.formats import Report
from mlrej.project import Project
from mlrej.project.workflows import importing
def items():
    yield from (Item(f"new {n}", text=f"lost {n}", labels=("lost",)) for n in range(25))
    os._exit(9)
importing._STORED_AT_ONCE = 10
importing.Import(Project(Path(sys.argv[1])), "killed").run(items(), Report())
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_STORED_AT_ONCE", 10)
    project = Home(tmp_path).create("Library")
    Import(project, "old").run([Item(f"old {n}", text=f"old {n}") for n in range(5)], Report())
    return project


def seen(project):
    counts = project.items.counts(), all_statuses(project), project.batches.all()
    return list(results(project)), project.labels.all(), project.imports.all(), counts


def add(project, midway=lambda: None):
    def items():
        for n in range(40):
            if n == 25:
                midway()
            yield Item(f"new {n}", text=f"new {n}", labels=("fresh",) if n % 2 else None)

    return Import(project, "new").run(items(), Report())


def test_others_see_nothing_and_save_tags_meanwhile(project):
    other, before = Project(project.folder), seen(project)

    def midway():
        assert other.db.one("SELECT count(*) FROM main.items") == 25
        assert seen(other) == before
        other.tags.save(NewTag("first", 1, ["typed"]))

    assert add(project, midway).new_labels == 1
    assert all_statuses(other) == {"imported": 20, "unlabelled": 24, "tagged": 1}
    assert {label.name for label in other.labels.all()} == {"typed", "fresh"}
    history.undo(project, project.history.all()[0].id)
    assert all_statuses(other) == {"unlabelled": 4, "tagged": 1}
    assert [label.name for label in other.labels.all()] == ["typed"]


def test_a_failed_import_leaves_nothing(project):
    def fail():
        raise InputError("The file is damaged.")

    before = seen(project)
    with pytest.raises(InputError):
        add(project, fail)
    assert seen(project) == before
    assert project.db.one("SELECT count(*) FROM main.items") == 5


def test_a_killed_import_is_never_seen_and_frees_its_ids(project):
    before = seen(project)
    assert subprocess.run([sys.executable, "-c", KILLED, project.folder]).returncode == 9
    assert project.db.one("SELECT count(*) FROM main.items") == 25
    assert seen(project) == before
    report = add(project)
    assert (report.added, report.clashes, project.items.last_row) == (40, 0, 45)
    assert [label.name for label in project.labels.all()] == ["fresh"]


def test_items_do_not_join_a_batch_that_was_scored_meanwhile(project):
    add(project, Project(project.folder).batches.close)
    assert [(x.size, len(project.batches.rows(x.id))) for x in project.batches.all()] == [
        (5, 5),
        (20, 20),
    ]


def test_removed_items_cannot_return_in_the_middle_of_an_import(project):
    other = Project(project.folder)
    with other.writing():
        other.removals.remove([1])

    def midway():
        with pytest.raises(StorageError, match="busy with an import"), other.writing():
            other.removals.restore([1], "old")

    assert add(project, midway).added == 40


def test_repeats_and_clashes_are_found_across_parts(project):
    items = [Item(f"id {n % 15}", text=f"text {n % 30}") for n in range(45)]
    report = Import(project, "repeats").run(items, Report())
    assert (report.added, report.known, report.clashes) == (30, 15, 15)


def test_an_automatic_copy_waits_for_the_import(project):
    def midway():
        Project(project.folder).keep_safety_copy()
        assert not safety_copies.listed(project.folder)

    add(project, midway)
    project.keep_safety_copy()
    assert safety_copies.listed(project.folder)


def test_a_killed_import_never_comes_back_from_a_copy(project, tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, project.folder])
    project.copy_database(copy := tmp_path / "copy.sqlite")
    Import(project, "later").run([Item("later", text="later")], Report())
    page = project.db.one("SELECT rootpage FROM sqlite_master WHERE name = 'items'")
    project.close()
    with project.db.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    (mended := tmp_path / "mended").mkdir()
    assert salvage.rebuild(mended, project.db.path, copy).items == 1
    assert sorted(Project(mended).items.ids()) == [f"old {n}" for n in range(5)]
