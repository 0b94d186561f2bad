from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from mlrej.project import Cut, Project
from mlrej.project.tags import Answer, NewAnswers
from mlrej.project.workflows.scored_batch import ScoredBatch, applied
from mlrej.project.workflows.training_items import start_first_batch, training_advice, training_set
from mlrej.reject.time_model import TimeModel
from testkit import corpus
from tests.project.steps import NEW, TRUTH, add, batch, labels_of, tag, work


def statuses(project):
    return Counter(result.status for result in project.results())


def micro_f(results, truth=TRUTH):
    encode = MultiLabelBinarizer(classes=corpus.LABELS).fit_transform
    wanted, given = [truth[r.item.id] for r in results], [labels_of(r) for r in results]
    return f1_score(encode(wanted), encode(given), average="micro")


def automatic(project):
    return [result for result in project.results() if result.status == "automatic"]


def test_the_least_reliable_go_to_review_first_and_carry_no_labels(cut):
    assert statuses(cut) == {"imported": 300, "automatic": 160, "review": 40}
    waiting = [next(cut.results([each.item])) for each in cut.queue.lease(size=NEW)]
    order = [result.reliability for result in waiting]
    assert order == sorted(order)
    assert order[-1] <= min(result.reliability for result in automatic(cut))
    assert not any(result.labels for result in waiting)


def test_tags_survive_a_new_cut_retraining_and_reopening(cut):
    rows = work(cut, 25)
    before = [(r.status, r.labels) for r in cut.results(rows)]
    cut.send_to_review(batch(cut), Cut(1, 0.0))
    assert statuses(cut) == {"imported": 300, "automatic": 175, "tagged": 25}
    cut.send_to_review(batch(cut), Cut(1, 0.29))
    assert cut.queue.count() == (25, 58 - 25)
    cut.use_model(cut.train())
    assert [(r.status, r.labels) for r in Project(cut.folder).results(rows)] == before


def test_each_label_says_where_it_came_from(cut):
    row = cut.queue.lease()[0].item
    tag(cut, row, ["art", "maps"], suggested=["art", "birds"])
    assert [each[:2] for each in next(cut.results([row])).labels] == [
        ("art", "confirmed"),
        ("maps", "added"),
    ]


def test_tags_teach_but_stay_out_of_estimates_and_automatic_labels_do_neither(cut):
    work(cut, 30)
    trained = cut.models.held_out(cut.train())
    assert (len(trained.rows), len(trained.estimate("micro", 1).decisions)) == (330, 300)


def test_a_new_model_changes_nothing_until_asked_and_can_be_left_again(cut):
    work(cut, 20)
    before, waiting = list(cut.results()), set(cut.queue.waiting(1))
    newer = cut.train()
    assert list(cut.results()) == before
    [change] = cut.changes(newer)
    cut.use_model(newer)
    now = set(cut.queue.waiting(1))
    assert (change.freed, change.added) == (len(waiting - now), len(now - waiting))
    assert len(now) <= len(waiting)
    assert applied(cut, batch(cut)).trade_off().drift.differs
    cut.use_model(cut.models.info(1))
    assert list(cut.results()) == before


def test_a_new_batch_is_cut_by_itself_with_the_saved_model(cut):
    before = list(cut.results())
    add(cut, corpus.records(50, seed=2, labelled=False))
    cut.label()
    cut.send_to_review(cut.batches.all()[1], Cut(1, 0.5))
    assert list(cut.results())[:500] == before
    assert cut.queue.count(2).waiting == 25


def test_a_test_part_is_measured_and_never_trained_on(project):
    part = project.batches.hold_out(0.3)
    model = project.train()
    project.send_to_review(part, Cut(model.id, 0.2))
    scored = ScoredBatch(project, part, model, "micro", 0.5)
    measured = scored.trade_off().measure(scored.truth, np.array([0.2])).f[0]
    truth = {row["id"]: row["labels"] for row in corpus.records(300)}
    assert measured == pytest.approx(micro_f(automatic(project), truth))
    tag(project, row := project.queue.lease()[0].item, ["a slip in a demonstration"])
    assert len(training_set(project).items) == 210
    project.batches.release(part.id)
    result = next(project.results([row]))
    assert labels_of(result) == truth[result.item.id]


def test_an_answer_settles_one_label_and_never_trains(cut):
    cut.send_to_review(batch(cut), Cut(1, 0.0))
    before = {result.item.id: set(labels_of(result)) for result in automatic(cut)}
    cut.send_to_review(batch(cut), Cut(1, 0.1, mode="browsing"))
    assert statuses(cut)["review"] > 0
    while screens := cut.questions.lease():
        label, questions = screens[0]
        assert len(questions) <= 20
        ids = [item.id for item in cut.items.get([each.item for each in questions])]
        answers = []
        for question, id_ in zip(questions, ids, strict=True):
            answers.append(Answer(question.item, label in TRUTH[id_], question.likely))
            before[id_] = before[id_] - {label} | {label} & set(TRUTH[id_])
        cut.questions.save(NewAnswers(label, label, answers))
    assert {result.item.id: set(labels_of(result)) for result in automatic(cut)} == before
    assert len(training_set(cut).items) == 300


def test_an_audit_of_everything_gives_the_exact_f(cut):
    truth, audit = micro_f(automatic(cut)), cut.audit(batch(cut))
    audit.draw(50)
    assert {each.purpose for each in cut.queue.lease(size=50)} == {"audit"}
    assert statuses(cut)["review"] == 40
    work(cut, 50)
    early = audit.result()
    assert early.sampled == 50
    assert early.f.lower < truth < early.f.upper
    audit.draw(NEW)
    work(cut)
    assert cut.audit(batch(cut)).result().f == pytest.approx((truth,) * 3)


def test_an_audit_stops_at_a_gap_and_a_new_cut_shares_the_risk(cut):
    audit = cut.audit(batch(cut))
    audit.draw(30)
    for each in (sample := cut.queue.lease(size=30))[:10] + sample[11:]:
        tag(cut, each.item)
    assert audit.result().sampled == 10
    cut.send_to_review(batch(cut), Cut(1, 0.5))
    again = cut.audit(batch(cut))
    assert (again.population, again.confidence) == (100, 0.975)
    kept = [each.item for each in sample if each.item in again.order]
    assert again.order[: again.size].tolist() == kept
    [(earlier, result)] = cut.batches.earlier_audits(batch(cut).id)
    assert (earlier.r_max, result.sampled) == (0.2, 10)


def test_starting_from_nothing(tmp_path):
    project = Project.create(tmp_path / "empty", "From nothing")
    add(project, corpus.records(NEW, seed=1, labelled=False))
    assert not training_advice(project).worthwhile
    assert start_first_batch(project) == len(work(project)) == 50
    assert training_advice(project).worthwhile
    scored = ScoredBatch(project, batch(project), project.train(), "micro", 0.5)
    assert (len(scored.rows), len(scored.estimate.decisions)) == (150, 50)
    assert not scored.stored.remainder


def test_the_measured_pace_replaces_assumptions_but_not_the_users_figures(cut):
    assert cut.times == TimeModel()
    for each in cut.queue.lease(size=30):
        tag(cut, each.item, ["art"], seconds=3.0)
    assert cut.times.tagging(1, 1) == pytest.approx(3)
    cut.times = TimeModel(t_s=20)
    assert cut.times.t_s == 20


def test_reviews_under_every_model_count_towards_r_max(cut):
    work(cut, 10)
    newer = cut.train()
    work(cut, 25)
    cut.use_model(newer)
    assert sum(cut.queue.count()) <= 40
    cut.send_to_review(batch(cut), Cut(newer.id, 0.25))
    assert cut.queue.count() == (35, 15)


def test_an_undone_tag_that_was_trained_on_waits_again(cut):
    tag(cut, row := cut.queue.lease()[0].item)
    newer = cut.train()
    cut.tags.undo("undo", cut.tags.recent()[0].operation)
    cut.send_to_review(batch(cut), Cut(newer.id, 0.0))
    assert next(cut.results([row])).status == "review"


def test_figures_follow_merged_and_retired_labels(project):
    part = project.batches.hold_out(0.3)
    project.send_to_review(part, Cut(project.train().id, 0.0))
    project.labels.merge(["art"], "birds")
    project.labels.retire("coins")
    scored = applied(project, project.batches.get(part.id))
    truth = {result.item.id: result.item.labels for result in automatic(project)}
    assert scored.trade_off().measure(scored.truth).f[0] == pytest.approx(
        micro_f(automatic(project), truth)
    )
    project.labels.merge(["drama", "energy"], "birds")
    assert applied(project, project.batches.get(part.id)).trade_off().forecast().f[0] > 0.9


def test_a_retired_labels_questions_come_back(cut):
    cut.send_to_review(batch(cut), Cut(1, 0.1, mode="browsing"))
    before = cut.questions.count()
    cut.labels.retire("art")
    assert cut.questions.count().waiting < before.waiting
    cut.labels.retire("art", False)
    assert cut.questions.count() == before


def test_automatic_labels_that_come_back_in_a_plain_file_stay_automatic(cut):
    rows = [
        {"id": r.item.id, "title": r.item.title, "text": r.item.text, "labels": labels_of(r)}
        for r in automatic(cut)
    ]
    rows[0]["labels"] = ["corrected"]
    assert add(cut, rows).completed == 1
    assert len(training_set(cut).items) == 301
    audit = cut.audit(batch(cut))
    audit.draw(NEW)
    assert (audit.population, audit.result()) == (159, None)


def test_an_audit_outlasts_a_change_of_target(cut):
    cut.audit(batch(cut)).draw(40)
    work(cut, 30)
    cut.send_to_review(batch(cut), Cut(1, 0.2, target=0.8))
    audit = cut.audit(batch(cut))
    assert (audit.result().sampled, audit.gaps(), audit.confidence) == (30, (10, 0), 0.95)
