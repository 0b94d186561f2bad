import numpy as np
import pytest

from mlrej.errors import InputError
from mlrej.reject.time_model import TimeModel


def test_the_papers_formulas():
    times = TimeModel(6, 7, 1.5, 0.5)
    assert times.tagging(items=10, labels=25) == 10 * (2.5 * 7 + 6)
    assert times.browsing(yes=4, no=20) == 16


def test_the_pace_is_recovered_without_the_breaks():
    rng = np.random.default_rng(0)
    labels, yes = rng.integers(0, 6, 600), rng.integers(0, 25, 200)
    tagging = (40 + 3 * labels) * rng.gamma(10, 0.1, 600)
    browsing = (2 * yes + 1.5 * (24 - yes)) * rng.gamma(10, 0.1, 200)
    tagging[::20] += 900
    browsing[::20] += 900
    times = TimeModel().fitted(np.c_[tagging, labels], np.c_[browsing, yes, 24 - yes])
    assert (times.t_s, times.t_f, times.t_p, times.t_n) == pytest.approx((40, 3, 2, 1.5), rel=0.2)
    assert times.tagging(1, 2) == pytest.approx(46, rel=0.05)
    assert times.measured == ("t_s", "t_f", "t_p", "t_n")


def test_assumptions_stay_until_there_is_enough():
    assert TimeModel().fitted([(3, 1)] * 19, [(9, 4, 20)] * 4) == TimeModel()
    times = TimeModel(t_p=9).fitted([(3, 1)] * 20)
    assert (times.measured, times.t_p) == (("t_s", "t_f"), 9)
    assert times.tagging(1, 1) == pytest.approx(3)


def test_items_that_were_confirmed_unseen_set_no_pace():
    assert TimeModel().fitted([(0.1, 1)] * 40) == TimeModel()
    assert TimeModel().fitted([(0.1, 1)] * 40 + [(9, 1)] * 20).tagging(1, 1) == pytest.approx(9)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_times_are_positive(seconds):
    with pytest.raises(InputError, match="seconds"):
        TimeModel(t_n=seconds)
