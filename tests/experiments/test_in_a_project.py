import sys
from dataclasses import replace

import pandas as pd
import pytest

from mlrej import MlrejError, Settings, run_experiment
from mlrej.project import Home, comparing, repeating
from mlrej.project.comparing import Contender
from mlrej.project.jobs import worker
from mlrej.utils.progress import silent
from testkit import corpus


@pytest.fixture
def parts(tmp_path):
    return tuple(corpus.write(tmp_path / f"{n}.jsonl", corpus.records(100, n)) for n in (0, 1))


@pytest.fixture
def project(parts, tmp_path):
    project = Home(tmp_path / "home").create("Lab")
    project.import_files(parts[:1])
    project.import_files(parts[1:], test=True)
    project.train(Settings("paper"))
    return project


def test_the_pages_figures_are_those_of_an_experiment_until_the_labels_change(project, parts):
    test = project.batches.all()[0].id
    contenders = {name: Contender(1, "", name, test=test) for name in ("margin", "chow")}
    same = {"reliability": [*contenders], "settings": Settings("paper"), "jobs": 1}
    assert repeating.repeated(project, contenders, 2) is None
    repeating.repeat(project, [*contenders.values()], 2)
    for shown, design in (
        (comparing.as_results(project, contenders), {}),
        (repeating.repeated(project, contenders, 2), {"runs": 2, "train_share": 0.8}),
    ):
        expected = run_experiment(parts, **same, **design)
        pd.testing.assert_frame_equal(
            *(x.curves.select_dtypes("number") for x in (shown, expected))
        )
    assert repeating.repeated(project, contenders, 3) is None
    project.labels.merge(["art"], "birds")
    assert repeating.repeated(project, contenders, 2) is None


def test_of_an_offered_scorer_only_the_scores_are_kept(project, monkeypatch):
    settings = {"preset": "paper", "scorer": "sklearn.svm:LinearSVC"}
    with pytest.raises(MlrejError, match="Unknown scorer"):
        worker.train_to_compare(project, silent, **settings)
    monkeypatch.setenv("MLREJ_SCORERS", settings["scorer"])
    model = project.models.info(worker.train_to_compare(project, silent, **settings))
    assert (model.source, model.settings) == ("LinearSVC", Settings("paper"))
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert not any(b"sklearn" in path.read_bytes() for path in files)
    contenders = {"ours": Contender(1), "hers": Contender(model.id)}
    repeating.repeat(project, [*contenders.values()], 2)
    [row] = repeating.repeated(project, contenders, 2).differences().frame.itertuples()
    assert -0.2 < row.difference < 0.2


def test_code_that_a_project_names_is_not_imported(project):
    model = project.models.required()
    project.models.set_settings(model, replace(model.settings, scorer="this:s"))
    with pytest.raises(MlrejError, match="Unknown scorer"):
        repeating.repeat(project, [Contender(1)], 2)
    with pytest.raises(MlrejError, match="Unknown threshold rule"):
        comparing.judge(project, Contender(1, "this:s"))
    assert "this" not in sys.modules
