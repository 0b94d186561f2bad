"""Lost and damaged files take no item, tag or answer with them."""

import os
import shutil
import subprocess
import sys
import time
import zipfile
from datetime import date, timedelta

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from mlrej.errors import ProjectError
from mlrej.project import Cut, Home, StorageError, backup
from mlrej.project.store import safety_copies
from mlrej.project.tags import Answer, NewAnswers
from mlrej.project.workflows import damage, history
from mlrej.project.workflows.account import all_statuses, next_step
from mlrej_ui.cli import cli
from mlrej_ui.paths import ROOT
from mlrej_ui.review.why import why
from testkit import corpus
from tests.project.steps import add, batch, labels_of, tag, work
from tests.project.test_finding import check_counts
from tests.project.test_released import RELEASED, unzipped
from tests.server.accounts import posix, without_rights

PAGE = 4096


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip(path, at=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if at is None else at] ^= 0xFF
    path.write_bytes(content)
    os.utime(path, (0, 0))


def run(home, *words):
    words = ["project", *map(str, words), "--home", str(home.path)]
    return CliRunner().invoke(cli, words, catch_exceptions=False)


def by_people(project):
    return {
        result.item.id: given
        for result in project.results()
        if (given := {each.label for each in result.labels if each.source != "automatic"})
    }


@pytest.fixture
def photos(home, tmp_path):
    for n in range(5):
        (tmp_path / "in" / f"label {n % 2}").mkdir(parents=True, exist_ok=True)
        Image.effect_noise((60, 60), 9 + n).save(tmp_path / "in" / f"label {n % 2}" / f"{n}.png")
    project = home.create("Photos")
    project.import_files([tmp_path / "in"])
    return project


def pictures(project):
    kept = (item for _, item in project.items.stream() if item.photo.path.exists())
    return {item.id: item.photo.read() for item in kept}


def test_damaged_photos_are_named_left_out_and_mended_by_importing(home, photos, tmp_path):
    whole, labels = pictures(photos), by_people(photos)
    paths = {item.id: item.photo.path for _, item in photos.items.stream()}
    cut_short(paths["0.png"])
    paths["2.png"].unlink()
    sound = {name: whole[name] for name in ("1.png", "3.png", "4.png")}
    assert "0.png, 2.png." in run(home, "backup", "Photos", tmp_path / "a.mlrej").stderr
    done = run(home, "restore", tmp_path / "a.mlrej")
    restored = home.open(done.stdout.strip())
    assert "0.png, 2.png." in done.stderr
    assert "0.png, 2.png." in restored.imports.all()[0].notes[0]
    assert (pictures(restored), by_people(restored)) == (sound, labels)

    for name in ("csv", "xlsx", "jsonl", "xmp", "xmp-short", "xmp-embedded"):
        photos.export(name, tmp_path / "out")
    copies = {name.rpartition("/")[2] for name in zipfile.ZipFile(tmp_path / "out").namelist()}
    assert copies == {*sound, "0.png.xmp", "2.png.xmp"}
    for project in (photos, restored):
        assert project.import_files([tmp_path / "in"]).added == 0
        assert pictures(project) == whole
        assert backup.pack(project, tmp_path / "a.mlrej") == []


def test_a_damaged_archive_gives_what_is_sound(home, photos, tmp_path):
    backup.pack(photos, path := tmp_path / "a.mlrej")
    whole, content = pictures(photos), path.read_bytes()
    third = zipfile.ZipFile(path).infolist()[3].header_offset
    for size, kept in ((len(content) - 30, 5), (third + 500, 2), (third + 10, 2)):
        path.write_bytes(content[:size])
        restored = home.restore(path)
        assert len(pictures(restored).items() & whole.items()) == len(pictures(restored)) == kept
        assert by_people(restored) == by_people(photos)
    for at in (third, third + 40, third + 500):
        path.write_bytes(content)
        flip(path, at)
        assert len(pictures(home.restore(path)).items() & whole.items()) == 4


def test_an_archive_that_ends_in_a_model_keeps_the_tags(home, project, tmp_path):
    work(project, 5)
    backup.pack(project, path := tmp_path / "a.mlrej")
    content = path.read_bytes()
    for entry in zipfile.ZipFile(path).infolist()[1:]:
        path.write_bytes(content[: entry.header_offset + 100])
        assert by_people(home.restore(path)) == by_people(project)


@pytest.mark.parametrize(
    ("name", "harm", "mode"),
    [
        ("held-out", os.unlink, "tagging"),
        ("held-out", flip, "browsing"),
        ("decisions-1", cut_short, "hybrid"),
        ("model", cut_short, "tagging"),
        ("deciders", os.unlink, "tagging"),
    ],
)
def test_a_lost_model_file_costs_only_a_training(home, project, tmp_path, name, harm, mode):
    project.send_to_review(batch(project), Cut(1, 0.2, mode=mode))
    work(project, 5)
    for screen in project.questions.lease():
        answers = [Answer(each.item, each.likely, each.likely) for each in screen.questions]
        project.questions.save(NewAnswers(screen.label, screen.label, answers))
    people, before = by_people(project), all_statuses(project)
    assert len(people) > 300
    harm(next(project.folder.glob(f"models/*/{name}.npz")))

    assert "missing or damaged" in " ".join(backup.pack(project, tmp_path / "a.mlrej"))
    for each in (Home(home.path).open(project.id), home.restore(tmp_path / "a.mlrej")):
        assert by_people(each) == people
        check_counts(each, dict(enumerate(each.results(), 1)))
        assert bool(damage.lost_labels(each)) == (name in ("held-out", "decisions-1"))
        assert next_step(each) == "tag"
        assert "words" in why(each, 301)
        run(home, "export", each.id, tmp_path / "out.jsonl")
        assert len(corpus.read(tmp_path / "out.jsonl")) == 500

    work_done = project.tags.standing(), project.questions.answers()
    run(home, "train", project.id)
    assert (project.tags.standing(), project.questions.answers()) == work_done
    assert batch(project).cut.mode == mode
    assert all_statuses(project)["automatic"] >= 0.9 * before["automatic"]
    add(project, corpus.records(20, seed=2, labelled=False))
    assert "automatic" in run(home, "label", project.id).stderr


def test_lost_decisions_are_made_again_exactly(project):
    before = list(project.results())
    next(project.folder.glob("models/*/decisions-1.npz")).unlink()
    project.label()
    assert list(project.results()) == before


def test_a_released_project_without_its_model_exports_and_trains(tmp_path):
    home = Home(tmp_path)
    folder = unzipped(RELEASED / "1-review.mlrej", home.path / "projects" / "old")
    for path in folder.glob("models/*/trained.npz"):
        path.unlink()
    project, whole = home.open("old"), home.restore(RELEASED / "1-review.mlrej")
    assert by_people(project) == by_people(whole)
    project.train()
    assert not damage.lost_labels(project)
    assert all_statuses(project)["automatic"]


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


@pytest.mark.parametrize("mode", ["tagging", "browsing"])
def test_a_clock_that_is_set_back_frees_the_leases(project, monkeypatch, mode):
    project.send_to_review(batch(project), Cut(1, 0.2, mode=mode))
    work_list = project.queue if mode == "tagging" else project.questions
    held = work_list.lease("ann", size=999)
    assert held
    assert not work_list.lease("bob", size=999)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now - 3600)
    assert work_list.lease("bob", size=999) == held


def make_read_only(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o500 if path.is_dir() else 0o400)


@posix
def test_a_read_only_home_exports_and_backs_up_and_says_why_it_cannot_change(home, tmp_path):
    make_read_only(home.path)

    def command(*words):
        words = [sys.executable, "-m", "mlrej_ui", "project", *words, "--home", home.path]
        return subprocess.run([*without_rights(), *words], capture_output=True, text=True).stderr

    assert command("backup", "Test", tmp_path / "a.mlrej") == ""
    command("export", "Test", tmp_path / "out.jsonl")
    assert len(corpus.read(tmp_path / "out.jsonl")) == 500
    assert "read-only" in command("add", "Test", tmp_path / "out.jsonl")
    assert Home(tmp_path / "other").restore(tmp_path / "a.mlrej").items.counts().items == 500


_COMPILE = """
import pkgutil, importlib, mlrej
for module in pkgutil.walk_packages(mlrej.__path__, "mlrej."):
    if module.name.startswith(("mlrej.scorers", "mlrej.features")):
        importlib.import_module(module.name)
import doubled
print(doubled.doubled(21))
"""
_DOUBLED = "from mlrej.utils.compiled import njit\ndoubled = njit(cache=True)(lambda x: 2 * x)"


@posix
def test_compiled_code_runs_with_a_damaged_cache_and_with_none(tmp_path):
    shutil.copytree(ROOT / "mlrej", tmp_path / "mlrej", ignore=shutil.ignore_patterns("__pyc*"))
    (tmp_path / "doubled.py").write_text(_DOUBLED)
    command = [*without_rights(), sys.executable, "-c", _COMPILE]

    def answer():
        return subprocess.check_output(command, cwd=tmp_path, env={"HOME": str(tmp_path)})

    assert answer() == b"42\n"
    [index] = tmp_path.rglob("*.nbi")
    cut_short(index)
    assert answer() == b"42\n"
    for folder in list(tmp_path.rglob("__pycache__")):
        shutil.rmtree(folder)
    make_read_only(tmp_path)
    assert answer() == b"42\n"
