from dataclasses import replace

import numpy as np
import pytest

from mlrej.project import Cut, Project
from mlrej.project.comparing import Contender, judge
from mlrej.project.tags import Answer, NewAnswers
from mlrej.project.workflows import cutting
from mlrej.project.workflows.account import account, next_step, seconds_left
from mlrej.project.workflows.scored_batch import applied
from mlrej.project.workflows.training import import_scores
from mlrej.project.workflows.training_items import start_first_batch
from mlrej.settings import Settings
from mlrej_ui.report import html_report
from testkit import corpus
from tests.project.steps import TRUTH, add, batch, labels_of, work


def automatic(project):
    return {r.item.id: labels_of(r) for r in project.results() if r.status == "automatic"}


def test_the_items_that_another_model_would_relabel_are_counted_first(cut):
    work(cut)
    before, other = automatic(cut), cut.train(Settings("paper"))
    assert cut.changes(other) == []
    moved = replace(batch(cut).cut, model=other.id)
    change = cutting.preview(cut, batch(cut), moved)
    cut.send_to_review(batch(cut), moved)
    after = automatic(cut)
    assert change.relabelled == sum(after.get(id_) != before[id_] for id_ in before) > 0


def test_questions_and_answers_outlive_a_change_of_model_and_its_undoing(cut):
    newer = cut.train(Settings(seed=1))
    cut.use_model(newer)
    cut.send_to_review(batch(cut), Cut(newer.id, 0.1, mode="browsing", hours=0.04))
    label, questions = cut.questions.lease()[0]
    answers = [Answer(each.item, each.likely, each.likely) for each in questions]
    cut.questions.save(NewAnswers("screen", label, answers))
    left, [change] = sum(seconds_left(cut, batch(cut))), cut.changes(cut.models.info(1))
    record = cutting.use_model(cut, cut.models.info(1))
    assert cut.questions.count() == (len(answers), change.questions[1])
    assert batch(cut).cut.mode == "browsing"
    assert sum(seconds_left(cut, batch(cut))) == pytest.approx(left, abs=10)
    cutting.restore(cut, record)
    assert (cut.models.in_use, batch(cut).cut.model) == (newer, newer.id)
    assert cut.questions.count().done == len(answers)


def test_a_missed_audit_stays_in_the_report_under_a_new_model(cut):
    cut.send_to_review(batch(cut), Cut(1, 0.2, target=0.999))
    cut.audit(batch(cut)).draw(150)
    work(cut, 150)
    cut.use_model(cut.train())
    assert batch(cut).cut.target == 0.999
    report = html_report(cut, batch(cut))
    assert "was missed" in report
    assert "Tagged by people<td>150" in report


def test_models_added_for_comparison_are_never_put_forward(project, tmp_path):
    first = project.train()
    project.train(Settings("paper"), use=False)
    ids = project.items.ids()
    scores = np.random.default_rng(0).normal(size=(len(ids), 5))
    np.savez(tmp_path / "own.npz", ids=ids, labels=corpus.LABELS, scores=scores)
    import_scores(project, tmp_path / "own.npz")
    assert project.models.in_use == project.models.newest() == first


def test_trade_off_and_compare_agree_after_a_merge(cut):
    cut.labels.merge(["art"], "birds")
    cut.labels.retire("coins")
    known = applied(cut, batch(cut)).trade_off().held_out
    assert judge(cut, Contender(1)).curve.f[0] == pytest.approx(known.curve([0]).f[0])


def test_a_collection_that_was_tagged_in_full_is_ready_to_export(tmp_path):
    project = Project.create(tmp_path / "small", "Small")
    add(project, corpus.records(80, seed=1, labelled=False))
    start_first_batch(project, 100)
    work(project)
    assert next_step(project) == "export"
    project.train()
    assert next_step(project) == "export"


def test_a_target_replaces_the_floor_only_while_it_can_be_claimed(cut):
    cut.send_to_review(batch(cut), Cut(1, 0.3, target=0.75))
    assert batch(cut).cut.min_quality == 0
    cut.use_model(cut.train(Settings(thresholds="rcut:k=4")))
    assert (batch(cut).cut.target, batch(cut).cut.min_quality) == (0.75, 0.5)
    cut.send_to_review(batch(cut), Cut(1, 0.3, mode="browsing", target=0.75))
    assert batch(cut).cut.min_quality == 0.5


def test_going_back_to_a_model_keeps_the_latest_choice(cut):
    cut.use_model(newer := cut.train(Settings(seed=1)))
    cut.send_to_review(batch(cut), Cut(newer.id, 0.6, min_quality=0.7))
    cut.use_model(cut.models.info(1))
    assert batch(cut).cut.min_quality == 0.7
    assert batch(cut).cut.r_max > 0.4


def test_figures_and_audits_follow_answers(cut):
    cut.send_to_review(batch(cut), Cut(1, 0.5, mode="browsing"))
    before = applied(cut, batch(cut)).trade_off().forecast().finished_f[0]
    while screens := cut.questions.lease(size=1):
        [(label, questions)] = screens
        items = cut.items.get([each.item for each in questions])
        answers = [
            Answer(each.item, label in TRUTH[item.id], each.likely)
            for each, item in zip(questions, items, strict=True)
        ]
        cut.questions.save(NewAnswers(f"{label} {questions[0].item}", label, answers))
    given = automatic(cut)
    right = sum(len(set(labels) & set(TRUTH[id_])) for id_, labels in given.items())
    finished = 2 * right / sum(map(len, [*given.values(), *TRUTH.values()]))
    forecast = applied(cut, batch(cut)).trade_off().forecast().finished_f[0]
    assert before + 0.1 < forecast == pytest.approx(finished, abs=0.03)
    assert cut.audit(batch(cut)).population == account(cut, batch(cut)).statuses["automatic"]
    assert cutting.preview(cut, batch(cut), Cut(1, 0)).relabelled == 0
