"""A damaged database is mended from what can be read and from its automatic copies."""

import os
import shutil
import time
from datetime import date, timedelta

import numpy as np
import pytest

from mlrej.errors import ProjectError
from mlrej.project import Home, StorageError, backup
from mlrej.project.store import safety_copies
from mlrej.project.tags import Answer, NewAnswers
from mlrej.project.workflows import history
from testkit import corpus
from tests.project.steps import add, labels_of, tag, work
from tests.project.test_released import RELEASED, unzipped
from tests.server.test_damage import run

PAGE = 4096


def pages_of(project, table):
    """The table's first page, which leads to all its others."""
    return project.db.one("SELECT rootpage FROM sqlite_master WHERE name = ?", table)


def wipe(path, page):
    with path.open("rb+") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xee" * PAGE)


@pytest.fixture
def worked(home, project):
    """Five tags are in the automatic copy, and five are later."""
    work(project, 5)
    project.keep_safety_copy()
    copied = list(project.results())
    work(project, 5)
    return copied, list(project.results())


@pytest.mark.parametrize(
    "table", ["items", "labels", "queue", "standing", "meta", "cuts", "models", "tags_by_item"]
)
def test_recovery_keeps_the_tags_that_are_later_than_the_copy(home, project, worked, table):
    page = pages_of(project, table)
    project.close()
    wipe(project.db.path, page)
    with pytest.raises(ProjectError, match=f"mlrej project recover {project.id}"):
        run(home, "backup", project.id, home.path / "a.mlrej")
    assert home.listing().damaged == [project.id]
    with pytest.raises(StorageError):
        tag(project, 480)

    assert "mended" in run(home, "recover", project.id).stderr
    [mended] = Home(home.path).listing().projects
    assert list(mended.results()) == worked[1]
    assert mended.queue.count() == (10, 30)
    assert len(work(project)) == 30  # As a server would, that had it open all along.
    backup.pack(mended, home.path / "a.mlrej")
    assert len(home.restore(home.path / "a.mlrej").tags.standing()) == 40


@pytest.mark.parametrize("harm", [os.unlink, lambda x: wipe(x, 1), lambda x: x.write_bytes(b"")])
def test_a_database_that_is_gone_comes_back_from_the_copy(home, project, worked, harm):
    add(project, corpus.records(20, seed=2, labelled=False))
    project.label()
    project.close()
    harm(project.db.path)
    home = Home(home.path)
    assert home.listing().damaged == [project.id]
    assert "tags, answers and edits made since" in " ".join(home.recover(project.id))
    mended = home.open(project.id)
    assert list(mended.results()) == worked[0]
    add(mended, corpus.records(7, seed=3, labelled=False))
    mended.label()
    assert len(mended.models.decisions(mended.models.required(), 2).rows) == 7


@pytest.mark.parametrize("seed", range(int(os.environ.get("MLREJ_DAMAGE_TRIALS", 6))))
def test_any_damaged_page_gives_a_message_and_a_recovery(home, project, worked, seed):
    random, has_copy = np.random.default_rng(seed), seed % 2 == 0
    project.close()
    if not has_copy:
        shutil.rmtree(project.folder / safety_copies.FOLDER)
    page = random.integers(2, project.db.path.stat().st_size // PAGE + 1)
    if seed % 3:
        wipe(project.db.path, page)
    else:
        os.truncate(project.db.path, (page - 1) * PAGE)
    content, home = project.db.path.read_bytes(), Home(home.path)
    try:
        assert list(home.open(project.id).results()) == worked[1]
    except ProjectError as error:
        assert "recover" in str(error)  # noqa: PT017
    try:
        notes = " ".join(home.recover(project.id))
    except ProjectError:
        assert not has_copy
        assert project.db.path.read_bytes() == content
        return
    mended = home.open(project.id)
    found = list(mended.results())
    if "may be lost" not in notes or (has_copy and "were kept" in notes):
        assert found == worked[1]
    elif "were kept" in notes:
        assert mended.tags.last == 10
    elif has_copy:
        assert found in worked
    assert backup.pack(mended, home.path / "a.mlrej") is not None
    assert list(home.restore(home.path / "a.mlrej").results()) == found


def test_lost_items_are_counted_and_can_be_imported_again(home, project):
    work(project, 5)
    [item] = project.items.get([100])
    wipe_text(project, item.text)
    notes = home.recover(project.id)
    lost = 500 - project.items.counts().items
    assert f"{lost} items could not be read" in notes[-1]
    assert 0 < lost < 50
    assert add(project, corpus.records(300)).added == lost
    assert len(project.tags.standing()) == 5


def wipe_text(project, text):
    project.close()
    content = project.db.path.read_bytes()
    wipe(project.db.path, content.rindex(text.encode()) // PAGE + 1)


def test_lost_items_return_with_their_tags_and_their_place(home, project):
    rows = work(project, 30)
    before, queue = list(project.results()), project.queue.count()
    wipe_text(project, project.items.get(rows)[0].text)
    assert "with their tags" in home.recover(project.id)[-1]
    assert len(project.tags.standing()) < 30
    add(project, corpus.records(200, seed=1, labelled=False))
    assert (list(project.results()), project.queue.count()) == (before, queue)


def test_an_item_from_the_copy_stays_removed(home, project):
    project.keep_safety_copy()
    history.remove_items(project, [100])
    wipe_text(project, project.items.get([100])[0].text)
    home.recover(project.id)
    assert project.items.counts().items == 499
    assert add(project, corpus.records(300)).added == 1


@pytest.mark.parametrize("table", ["labels", "removed"])
def test_labels_and_removals_outlive_their_tables(home, project, table):
    tag(project, 480, ["Typed"])
    history.remove_items(project, [100])
    before, page = list(project.results()), pages_of(project, table)
    project.close()
    wipe(project.db.path, page)
    home.recover(project.id)
    assert list(project.results()) == before


def test_a_label_without_a_name_keeps_its_number(home, project):
    project.keep_safety_copy()
    tag(project, 480, ["Typed"])
    pages = [pages_of(project, name) for name in ("labels", "sqlite_autoindex_labels_1")]
    project.close()
    for page in pages:
        wipe(project.db.path, page)
    assert "Lost label" in home.recover(project.id)[-1]
    tag(project, 481, ["Another"])
    [[lost], [another]] = map(labels_of, project.results([480, 481]))
    assert (lost[:10], another) == ("Lost label", "Another")


def test_answers_are_read_past_a_damaged_page(home, project):
    for label in project.labels.all():
        answers = [Answer(row, True, True) for row in range(301, 501)]
        project.questions.save(NewAnswers(label.name, label.name, answers))
    last, page = project.questions.answers([500]), pages_of(project, "answers")
    project.close()
    root = project.db.path.read_bytes()[(page - 1) * PAGE :]
    first_cell = int.from_bytes(root[12:14])
    wipe(project.db.path, int.from_bytes(root[first_cell : first_cell + 4]))
    assert "may be lost" in " ".join(home.recover(project.id))
    assert 301 not in project.questions.answers([301])
    assert project.questions.answers([500]) == last != {}


def test_a_damaged_released_project_is_recovered_and_upgraded(tmp_path):
    home = Home(tmp_path / "home")
    path = unzipped(RELEASED / "1-review.mlrej", home.path / "projects" / "old") / "project.sqlite"
    whole = home.restore(RELEASED / "1-review.mlrej")
    wipe(path, pages_of(whole, "tags_by_item"))
    assert home.listing().damaged == ["old"]
    assert "Nothing was lost" in home.recover("old")[0]
    assert list(home.open("old").results()) == list(whole.results())


def test_recovery_leaves_a_sound_or_newer_project_alone(home, project, worked):
    assert "is sound" in home.recover(project.id)[0]
    project.db.run("PRAGMA user_version = 99")
    with pytest.raises(ProjectError, match="newer mlrej"):
        home.recover(project.id)
    assert not list(project.folder.glob("damaged-*"))


def test_the_copies_rotate_by_day_and_damage_displaces_none(project, monkeypatch):
    class Calendar:
        today = staticmethod(lambda: date(2030, 1, 9) - timedelta(day))  # It runs backwards.

    monkeypatch.setattr(safety_copies, "date", Calendar)
    for day in (0, 1, 2, 3, 3):  # noqa: B007
        work(project, 1)
        for copy in safety_copies.listed(project.folder):
            os.utime(copy, (0, time.time() - 3600))
        project.keep_safety_copy()
    copies = safety_copies.listed(project.folder)
    assert [path.stem[-2:] for path in copies] == ["06", "07", "08"]
    contents = [path.read_bytes() for path in copies]
    work(project, 1)
    project.keep_safety_copy()  # Too soon after the last.
    page = pages_of(project, "tags")
    project.close()
    wipe(project.db.path, page)
    os.utime(copies[0], (0, 0))
    project.keep_safety_copy()
    assert [path.read_bytes() for path in safety_copies.listed(project.folder)] == contents


def test_a_command_leaves_a_copy_and_every_commit_is_flushed(home, project):
    run(home, "history", "Test")
    assert len(safety_copies.listed(project.folder)) == 1
    assert (project.db.one("PRAGMA synchronous"), project.db.one("PRAGMA fullfsync")) == (2, 1)
