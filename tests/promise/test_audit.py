import numpy as np
import pytest
from sklearn.metrics import fbeta_score, precision_score, recall_score

from mlrej.errors import InputError
from mlrej.evaluation.audit import Interval, audit, audit_order, proposed_rate, sample_size
from mlrej.evaluation.bounds import Band
from tests.promise.synthetic import draw


def population(n, sharpness=1.0):
    decisions, Y = draw(np.random.default_rng(0), n, sharpness=sharpness)
    return decisions.predicted.toarray(), Y.toarray()


def test_a_full_audit_is_a_measurement():
    predicted, Y = population(200)
    found = audit(predicted, Y, 200, beta=2)
    assert found.f == pytest.approx([fbeta_score(Y, predicted, beta=2, average="micro")] * 3)
    assert found.precision == pytest.approx([precision_score(Y, predicted, average="micro")] * 3)
    assert found.recall == pytest.approx([recall_score(Y, predicted, average="micro")] * 3)
    assert found.finished_f == pytest.approx([1] * 3)


@pytest.mark.parametrize("sharpness", [0.5, 8])
def test_intervals_hold_at_every_look(sharpness):
    predicted, Y = population(600, sharpness)
    truth, failures = fbeta_score(Y, predicted, beta=1, average="micro"), 0
    for seed in range(100):
        order = audit_order(np.ones(600, bool), seed)
        looks = [audit(predicted[order[:t]], Y[order[:t]], 600).f for t in (5, 30, 90, 250, 590)]
        failures += any(not look.lower <= truth <= look.upper for look in looks)
    assert failures <= 5


def test_the_finished_f_counts_reviewed_and_audited_items_as_right():
    predicted, Y = population(5000)
    found = audit(predicted[:1000], Y[:1000], 3000, reviewed_labels=Y[3000:].sum()).finished_f
    finished = np.vstack([Y[:1000], predicted[1000:3000], Y[3000:]])
    truth = fbeta_score(Y, finished, beta=1, average="micro")
    assert found.lower < truth < found.upper
    assert found.estimate == pytest.approx(truth, abs=0.008)


def test_the_sample_size_gives_the_margin():
    predicted, Y = population(6000)
    size = sample_size(predicted[:3000], Y[:3000], 3000, margin=0.04)
    found = audit(predicted[-size:], Y[-size:], 3000).f
    assert (found.upper - found.lower) / 2 == pytest.approx(0.04, rel=0.15)
    assert sample_size(predicted, Y, 12) == 12
    assert sample_size(predicted, Y, 0) == 0


def test_another_cut_keeps_the_order():
    automatic = np.arange(100) >= 20
    fewer = np.arange(100) >= 50
    assert audit_order(fewer, 3).tolist() == [i for i in audit_order(automatic, 3) if i >= 50]


def test_verdicts():
    verdicts = [Interval(0.9, 0.87, 0.93).verdict(target) for target in (0.87, 0.92, 0.94)]
    assert verdicts == ["met", "undecided", "missed"]
    predicted, Y = population(10)
    assert audit(predicted[:0], Y[:0], 10).f.verdict(0.5) == "undecided"
    with pytest.raises(InputError):
        audit(predicted, Y, 9)


def test_the_proposal_makes_up_the_shortfall():
    rates = np.arange(10) / 10
    band = Band(rates, *[0.8 + rates / 5] * 3)
    measured = Interval(0.8, 0.78, 0.82)
    assert proposed_rate(measured, 0.84, 0.2, band) == 0.5
    assert proposed_rate(measured, 0.95, 0.2, band) == 1
