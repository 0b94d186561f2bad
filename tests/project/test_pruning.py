"""Old models go, and nothing that is in use goes with them."""

import zipfile

import pytest

from mlrej.errors import ProjectError
from mlrej.project import Cut, backup
from mlrej.project.workflows import history, pruning
from testkit import corpus
from tests.project.steps import add, batch, work


def kept(project):
    models = project.models.history()
    assert {path.name for path in project.models.folder.glob("*/")} == {x.folder for x in models}
    return [each.id for each in models]


def test_a_batch_keeps_its_model_results_and_audit(cut, tmp_path):
    work(cut)
    cut.audit(batch(cut)).draw(10)
    work(cut)
    before = list(cut.results()), cut.audit(batch(cut)).result()
    for _ in range(8):
        cut.use_model(cut.train())
    assert kept(cut) == [9, 8, 7, 6, 5, 1]
    assert (list(cut.results()), cut.audit(batch(cut)).result()) == before
    assert backup.pack(cut, tmp_path / "a.mlrej") == []
    packed = zipfile.ZipFile(tmp_path / "a.mlrej").namelist()
    assert sum(name.endswith("model.npz") for name in packed) == 6


def test_the_last_changes_of_model_are_undone_and_redone(cut):
    states = []
    for _ in range(5):
        work(cut, 1)
        cut.use_model(cut.train())
        states.append(batch(cut).cut)
    for _ in range(4):
        cut.train()
    assert kept(cut) == [10, 9, 8, 6, 5, 4, 3]
    changes = [each.id for each in history.entries(cut) if each.kind == "model"]
    undone = []
    for number, state in zip(changes[: pruning.LATEST], states[-2::-1], strict=False):
        undone.append(history.undo(cut, number).id)
        assert batch(cut).cut == state
    assert "no longer kept" in history.preview(cut, changes[pruning.LATEST]).refusal
    with pytest.raises(ProjectError, match="no longer kept"):
        cut.use_model(cut.models.info(2))
    for number in reversed(undone):
        history.undo(cut, number)
    assert batch(cut).cut == states[-1]


def test_an_undone_import_returns_with_its_automatic_labels(project):
    project.train()
    project.send_to_review(batch(project), Cut(project.train().id, 0.2))
    before = list(project.results())
    removal = history.undo(project, history.entries(project)[0].id)
    for _ in range(4):
        project.train()
    assert kept(project) == [6, 5, 4, 2]
    history.undo(project, removal.id)
    assert list(project.results()) == before


def test_models_to_compare_are_counted_apart(project, monkeypatch):
    monkeypatch.setattr(pruning, "TO_COMPARE", 2)
    project.train()
    add(project, corpus.records(5, seed=2))
    for _ in range(3):
        project.train(use=False)
    assert kept(project) == [4, 3, 1]
