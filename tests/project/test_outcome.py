"""The time saved and the quality, as Trade-off forecasts them and the ending tells them."""

import numpy as np
import pytest

from mlrej.project import Cut
from mlrej.project.tags import Answer, NewAnswers
from mlrej.project.workflows import cutting
from mlrej.project.workflows.account import account
from mlrej.project.workflows.outcome import quality, seconds_saved
from mlrej.project.workflows.scored_batch import ScoredBatch, applied
from mlrej.reject.time_model import TimeModel
from mlrej.settings import DEFAULT_MIN_QUALITY
from mlrej_ui import wording
from testkit import corpus
from tests.project.steps import TRUTH, add, batch, labels_of, work

TEN_SECONDS_AN_ITEM = TimeModel(t_s=10, t_f=1e-9, t_p=1, t_n=1)


def test_only_automatic_items_save_time(project):
    strangers = [{"id": f"x{n}", "title": "", "text": f"ξένο {'α' * n}"} for n in range(30)]
    add(project, [*corpus.records(70, seed=5, labelled=False), *strangers])
    project.send_to_review(project.batches.all()[-1], Cut(project.train().id, 0.1))
    project.times, last = TEN_SECONDS_AN_ITEM, project.batches.all()[-1]
    statuses = account(project, last).statuses
    assert statuses["unlabelled"] >= 10
    [forecast] = applied(project, last).trade_off().seconds_saved(project.times, np.array([0.1]))
    assert forecast == pytest.approx(10 * statuses["automatic"])
    assert seconds_saved(project, last) == pytest.approx(forecast)


def test_questions_count_against_the_time_saved(cut):
    cut.times = TEN_SECONDS_AN_ITEM
    cut.send_to_review(batch(cut), Cut(1, 0.2, mode="browsing", hours=0.01))
    work_done = account(cut, batch(cut))
    assert work_done.questions.waiting
    expected = 10 * work_done.statuses["automatic"] - work_done.questions.waiting
    assert seconds_saved(cut, batch(cut)) == pytest.approx(expected)


@pytest.mark.parametrize("objective", ["micro", "macro"])
def test_the_quality_is_an_estimate_until_an_audit_is_complete(cut, objective):
    cut.send_to_review(batch(cut), Cut(1, 0.2, objective))
    work(cut)
    automatic = [each for each in cut.results() if each.status == "automatic"]
    given = [(a.label, TRUTH[each.item.id]) for each in automatic for a in each.labels]
    right = np.mean([label in truth for label, truth in given])
    assert quality(cut, batch(cut)).precision == pytest.approx(right, abs=0.06)
    cut.audit(batch(cut)).draw(len(automatic))
    work(cut, 5)
    assert not quality(cut, batch(cut)).measured
    work(cut)
    found = quality(cut, batch(cut))
    assert (found.basis, found.precision) == ("audit", pytest.approx(right))


@pytest.mark.parametrize(
    ("minutes", "said"),
    [
        (0, "0 minutes"),
        (0.2, "1 minute"),
        (38, "38 minutes"),
        (59.7, "1 hour"),
        (74, "1¼ hours"),
        (152, "2½ hours"),
        (178, "3 hours"),
        (260, "4½ hours"),
        (72_020, "1,200 hours"),
    ],
)
def test_times_are_said_as_people_say_them(minutes, said):
    assert " ".join(wording.rough_time(60 * minutes)) == said


def test_no_estimate_is_rounded_up_to_perfect():
    assert wording.labels_right(1, measured=False) == "about 99 labels in 100 right"
    assert wording.labels_right(0.998, measured=True) == "99 labels in 100 right, measured"


def test_figures_kept_across_tags_equal_fresh_ones(cut):
    kept = applied(cut, batch(cut))
    kept.trade_off().forecast()
    work(cut, 15)
    fresh = ScoredBatch(cut, kept.batch, kept.model, kept.objective, kept.min_quality).trade_off()
    assert kept.trade_off().done == 15
    np.testing.assert_equal(vars(kept.trade_off().forecast()), vars(fresh.forecast()))
    np.testing.assert_equal(kept.trade_off().division(), fresh.division())


@pytest.mark.parametrize("mode", ["tagging", "browsing", "hybrid"])
def test_ending_a_review_gives_what_was_announced_and_keeps_the_work(cut, mode):
    cut.send_to_review(batch(cut), Cut(1, 0.5, mode=mode, min_quality=0.9))
    tagged = work(cut, 5)
    [screen] = cut.questions.lease(size=1) or [None]
    if screen:
        asked = [each.item for each in screen.questions]
        cut.questions.save(NewAnswers("a", screen.label, [Answer(n, True, False) for n in asked]))
    announced = cutting.left_unlabelled_by_stopping(cut, batch(cut))
    cutting.stop_review(cut, batch(cut))
    statuses = account(cut, batch(cut)).statuses
    assert announced
    assert (statuses["review"], statuses["unlabelled"]) == (0, announced)
    assert statuses["tagged"] == len(tagged)
    assert not screen or all(screen.label in labels_of(each) for each in cut.results(asked))


def test_ending_a_review_drops_its_target_and_brings_the_floor_back(cut):
    cut.send_to_review(batch(cut), Cut(1, 0.5, target=0.6))
    assert batch(cut).cut.min_quality == 0
    cutting.stop_review(cut, batch(cut))
    assert (batch(cut).cut.target, batch(cut).cut.min_quality) == (None, DEFAULT_MIN_QUALITY)
