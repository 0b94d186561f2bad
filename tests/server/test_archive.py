import io
import json
import pickle
import sqlite3
import stat
import threading
import time
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from mlrej.errors import InputError, LimitError, ProjectError
from mlrej.features.encoders.encoder import TextEncoder
from mlrej.model import Model
from mlrej.project import Home
from mlrej.project.backup import pack
from mlrej.project.tags import NewTag
from mlrej.settings import Settings
from mlrej_ui.cli import cli
from testkit import corpus
from tests.project.steps import add, work

DATABASE = "project.sqlite"


@pytest.fixture
def elsewhere(tmp_path):
    return Home(tmp_path / "elsewhere")


@pytest.fixture
def files(project, tmp_path):
    """The members of the project's archive, to be altered and given to `repacked`."""
    pack(project, tmp_path / "honest.mlrej")
    with zipfile.ZipFile(tmp_path / "honest.mlrej") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(files, folder):
    with zipfile.ZipFile(folder / "altered.mlrej", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "altered.mlrej"


def with_sql(files, script, folder):
    (folder / "db").write_bytes(files[DATABASE])
    with closing(sqlite3.connect(folder / "db")) as connection:
        connection.executescript(script)
    return repacked(files | {DATABASE: (folder / "db").read_bytes()}, folder)


def model_name(files):
    return next(name for name in files if name.endswith("/model.npz"))


def refused(home, path, message, kind=InputError):
    with pytest.raises(kind, match=message):
        home.restore(path)
    assert not list(home.path.glob("projects/*"))


def test_a_project_opens_elsewhere_and_goes_on_working(project, elsewhere, tmp_path):
    work(project, 10)
    project.labels.merge(["art"], "birds")
    pack(project, tmp_path / "a.mlrej")
    restored = elsewhere.restore(tmp_path / "a.mlrej")
    assert restored.name == project.name
    assert list(restored.results()) == list(project.results())
    assert len(work(restored)) == 30
    add(restored, corpus.records(20, seed=2, labelled=False))
    restored.label()
    assert len(restored.models.decisions(restored.models.required(), 2).rows) == 20


def test_photos_travel_and_a_swapped_one_is_noticed(home, elsewhere, tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "red.png")
    project = home.create("Photos")
    project.import_files([tmp_path / "red.png"])
    pack(project, tmp_path / "a.mlrej")
    with zipfile.ZipFile(tmp_path / "a.mlrej") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    [photo] = files.keys() - {DATABASE}
    swapped = elsewhere.restore(repacked(files | {photo: b"<script>"}, tmp_path))
    assert not swapped.items.get([1])[0].photo.path.exists()
    [item] = elsewhere.restore(tmp_path / "a.mlrej").items.get([1])
    assert item.photo.path.is_relative_to(elsewhere.path)
    assert item.photo.read() == (tmp_path / "red.png").read_bytes()


def test_backup_and_restore_commands(home, elsewhere, tmp_path):
    for words in (
        ["backup", "Test", tmp_path / "a.mlrej", "--home", home.path],
        ["restore", tmp_path / "a.mlrej", "--home", elsewhere.path],
    ):
        done = CliRunner().invoke(cli, ["project", *map(str, words)], catch_exceptions=False)
    assert elsewhere.open(done.stdout.strip()).items.counts().items == 500


def test_a_backup_during_tagging_holds_one_moment(project, elsewhere, tmp_path):
    saved, stop = [], threading.Event()

    def tag():
        while not stop.wait(0.001):
            with project.db.writing():
                for row in (301 + len(saved) % 100, 401 + len(saved) % 100):
                    project.tags.save(NewTag(f"{len(saved)} {row}", row, ["art"]))
            saved.append(project.tags.last)

    tagger = threading.Thread(target=tag)
    tagger.start()
    try:
        for _ in range(4):
            time.sleep(0.05)
            before = saved[-1] if saved else 0
            pack(project, tmp_path / "a.mlrej")
            copy = elsewhere.restore(tmp_path / "a.mlrej")
            assert copy.tags.last >= before
            assert copy.tags.last % 2 == 0
            assert len(copy.tags.standing()) == min(copy.tags.last, 200)
            assert copy.queue.count() == copy.queue.count(purpose="review")
    finally:
        stop.set()
        tagger.join()
    assert copy.tags.last


@pytest.mark.parametrize(
    "name",
    ["../../../outside", "{}/outside", "images/../../../../outside", "..\\outside", "run.py"],
)
def test_a_file_that_is_no_part_of_a_project_is_refused(files, elsewhere, tmp_path, name):
    refused(elsewhere, repacked(files | {name.format(tmp_path): b"x"}, tmp_path), "no part")
    assert not list(tmp_path.rglob("outside"))


def test_a_link_is_refused(files, elsewhere, tmp_path):
    link = zipfile.ZipInfo(name := model_name(files))
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    del files[name]
    refused(elsewhere, repacked(files | {link: str(tmp_path)}, tmp_path), "is a link")


def test_a_bomb_is_refused(elsewhere, tmp_path):
    refused(elsewhere, repacked({DATABASE: bytes(2**26 + 1)}, tmp_path), "times its", LimitError)


def test_other_files_get_a_clear_message(files, elsewhere, tmp_path):
    refused(elsewhere, repacked({"a.csv": b"id"}, tmp_path), "not a project archive")
    refused(elsewhere, repacked({DATABASE: b"no database" * 99}, tmp_path), "damaged")
    whole = repacked(files, tmp_path).read_bytes()
    for damaged in (whole[:5000], whole[:2000] + bytes(50) + whole[2050:]):
        (tmp_path / "cut.mlrej").write_bytes(damaged)
        refused(elsewhere, tmp_path / "cut.mlrej", "damaged")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TRIGGER t AFTER INSERT ON tags BEGIN DELETE FROM queue; END", "triggers"),
        ("DROP TRIGGER tags_stay", "triggers"),
        ("DROP TABLE imports; CREATE VIEW imports AS SELECT 1 AS id", "triggers"),
        ("PRAGMA application_id = 1", "not an mlrej project"),
        ("UPDATE items SET photo = '../../../people.json'", "outside its folder"),
        ("UPDATE models SET folder = '../other'", "no model"),
        ("UPDATE items SET labels = 'not json' WHERE row = 7", "cannot be read"),
        ("DELETE FROM batches", "integrity"),
    ],
)
def test_an_altered_database_is_refused(files, elsewhere, tmp_path, script, message):
    refused(elsewhere, with_sql(files, script, tmp_path), message)


def test_a_newer_format_is_refused(files, elsewhere, tmp_path):
    newer = with_sql({"unknown": b""} | files, "PRAGMA user_version = 99", tmp_path)
    refused(elsewhere, newer, "^This project was saved by a newer", ProjectError)


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def saved(tree, save=np.savez, **arrays):
    save(file := io.BytesIO(), tree=np.frombuffer(json.dumps(tree).encode(), np.uint8), **arrays)
    return file.getvalue()


def test_a_forged_model_never_runs_code(files, elsewhere, tmp_path):
    planted, fields = Planted(tmp_path / "ran"), {"dict": [["a"], [[{"array": "0"}] * 2]]}
    for forged in (
        pickle.dumps(planted),
        saved({"object": ["mlrej.model", "Model", fields]}, **{"0": np.zeros(9)}),
        saved({"object": ["mlrej.model", "Model", {}]}, np.savez_compressed),
        saved({"array": "0"}, **{"0": np.array([planted])}),
        saved({"object": ["subprocess", "Popen", {"dict": [[], []]}]}),
        saved({"object": ["mlrej.features.encoders", "TextEncoder", {"_files": ["../x"]}]}),
    ):
        restored = elsewhere.restore(repacked(files | {model_name(files): forged}, tmp_path))
        assert not list(restored.folder.rglob("model.npz"))
    assert not planted.path.exists()


@pytest.mark.parametrize("where", ["settings", "encoder"])
def test_a_model_that_names_a_folder_is_left_out(project, files, elsewhere, tmp_path, where):
    model = Model.load(project.folder / model_name(files))
    if where == "settings":
        model.settings = replace(model.settings, encoder="someone/model")
    else:
        model.featuriser_ = TextEncoder()
        model.featuriser_.name_, model.featuriser_.fingerprint_ = str(tmp_path), ""
    model.save(tmp_path / "model.npz")
    files[model_name(files)] = (tmp_path / "model.npz").read_bytes()
    script = f"UPDATE models SET settings = json_set(settings, '$.encoder', '{tmp_path}')"
    restored = elsewhere.restore(with_sql(files, script, tmp_path))
    assert restored.models.required().settings == Settings()
    assert "was left out" in restored.imports.all()[0].notes[0]
    assert list(restored.results()) == list(project.results())
    add(restored, corpus.records(20, seed=2, labelled=False))
    with pytest.raises(ProjectError, match="Train again"):
        restored.label()
