"""Lost and damaged files take no item, tag or answer with them."""

import os
import shutil
import subprocess
import sys
import time
import zipfile

import pytest
from click.testing import CliRunner
from PIL import Image

from mlrej.project import Cut, Home, backup
from mlrej.project.tags import Answer, NewAnswers
from mlrej.project.workflows import damage
from mlrej.project.workflows.account import all_statuses, next_step
from mlrej_ui.cli import cli
from mlrej_ui.paths import ROOT
from mlrej_ui.review.why import why
from testkit import corpus
from tests.project.steps import add, batch, work
from tests.project.test_finding import check_counts
from tests.project.test_released import RELEASED, unzipped
from tests.server.accounts import posix, without_rights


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
