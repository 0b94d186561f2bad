from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from mlrej import MlrejError, metrics
from mlrej.evaluation import chance
from mlrej.evaluation.paired import paired_difference
from mlrej.evaluation.ranks import holm, mean_ranks, wilcoxon_holm
from mlrej.evaluation.trial import Trial
from mlrej.scores import Scores, label_matrix


def drawn(n, seed, n_labels=6):
    """True labels, and the probabilities that they were drawn with."""
    rng = np.random.default_rng(seed)
    p = 1 / (1 + np.exp(np.linspace(0, 3, n_labels) - 3 * rng.normal(size=(n, n_labels))))
    return rng.random(p.shape) < p, p


@pytest.mark.parametrize("cut", ["rank", "threshold"])
@pytest.mark.parametrize("objective", ["micro", "macro"])
def test_curves_match_scikit_learn_at_every_rate(objective, cut):
    Y, p = drawn(80, 0)
    Y[:, 5], p[:, 5] = False, 0
    predicted, reliability, rates = p > 0.5, p.max(axis=1) ** 9, np.array([0, 0.29, 0.9, 1])
    curves = Trial(Y, predicted, reliability, objective, 2, cut).curves(rates)
    assert np.isnan(curves["f"][-1])
    for at, rate in enumerate(rates[:-1]):
        by_rank = reliability.argsort().argsort() >= int(rate * 80)
        kept = by_rank if cut == "rank" else reliability >= rate
        pair = Y[kept], predicted[kept]
        used = np.flatnonzero((pair[0] | pair[1]).any(axis=0))

        def f(average, pair=pair, **options):
            return sk.fbeta_score(*pair, beta=2, average=average, **{"zero_division": 0} | options)

        expected = {
            "rejected": 1 - kept.mean(),
            "f": f(objective, labels=used),
            "precision": sk.precision_score(*pair, average=objective, labels=used, zero_division=0),
            "recall": sk.recall_score(*pair, average=objective, labels=used, zero_division=0),
            "finished_f": f(objective, (Y, np.where(kept[:, None], predicted, Y)), labels=range(5)),
            "micro_f": f("micro"),
            "macro_f": f("macro", labels=used),
            "macro_f_all": f("macro"),
            "example_f": f("samples", zero_division=1),
            "exact_match": sk.accuracy_score(*pair),
            "hamming_loss": sk.hamming_loss(*pair),
            "labels_left_out": 6 - len(used),
        }
        assert {name: each[at] for name, each in curves.items()} == pytest.approx(expected)
        assert metrics.example_f(*pair, 2) == pytest.approx(expected["example_f"])
        assert metrics.hamming_loss(*map(label_matrix, pair)) == pytest.approx(
            sk.hamming_loss(*pair)
        )


@pytest.mark.parametrize("k", [1, 3, 10])
def test_precision_and_recall_at_k_by_counting(k):
    Y, p = drawn(50, 1)
    found = np.array([y[np.argsort(-row)[:k]].sum() for y, row in zip(Y, p, strict=True)])
    some = Y.any(axis=1)
    assert not some.all()
    assert metrics.precision_at_k(Y, p, k) == pytest.approx(found.mean() / k)
    assert metrics.recall_at_k(Y, p, k) == pytest.approx(np.mean(found[some] / Y[some].sum(axis=1)))


@pytest.mark.parametrize("seed", range(5))
def test_aurc_is_the_mean_over_tied_orders_and_its_excess_is_over_the_best_order(seed):
    rng = np.random.default_rng(seed)
    losses, reliability = rng.random(6).round(1), rng.integers(3, size=6)
    areas = {
        order: np.mean([losses[list(order[:k])].mean() for k in range(1, 7)])
        for order in permutations(range(6))
    }
    allowed = [area for order, area in areas.items() if max(np.diff(reliability[[*order]])) <= 0]
    assert metrics.aurc(losses, reliability) == pytest.approx(np.mean(allowed))
    excess = np.mean(allowed) - min(areas.values())
    assert metrics.excess_aurc(losses, reliability) == pytest.approx(excess)


def test_calibration_matches_scikit_learn_and_finds_a_known_error():
    Y, p = drawn(20_000, 2)
    rounded = metrics.calibration(Y, p.round(1) ** 2)
    observed, predicted = calibration_curve(Y.ravel(), p.round(1).ravel() ** 2, n_bins=10)
    assert rounded.observed == pytest.approx(observed)
    assert rounded.predicted == pytest.approx(predicted)
    assert metrics.calibration(Y, p).error < 0.005
    assert metrics.calibration(Y, p / 2).error == pytest.approx(p.mean() / 2, abs=0.005)


def rivals(n, seed, objective="micro", cut="rank"):
    Y, p = drawn(n, seed)
    return [
        Trial(Y, p > 0.5, 2 * np.abs(p - 0.5).mean(axis=1), objective, cut=cut),
        Trial(Y, p > 0.4, p.max(axis=1), objective, cut=cut),
    ]


@pytest.mark.parametrize(
    ("objective", "cut", "samples"),
    [("micro", "rank", 200), ("micro", "threshold", 200), ("macro", "rank", 60)],
)
def test_paired_intervals_hold_the_true_difference_and_are_not_wider_than_needed(
    objective, cut, samples
):
    rates = np.array([0, 0.2, 0.6])
    first, second = (each.curves(rates)["f"] for each in rivals(200_000, 999, objective, cut))
    found = [paired_difference(*rivals(400, s, objective, cut), rates) for s in range(samples)]
    _, estimate, lower, upper = np.transpose(found, (1, 0, 2))
    assert ((lower <= first - second) & (first - second <= upper)).mean(axis=0).min() >= 0.9
    assert (upper - lower).mean(axis=0) / 2 == pytest.approx(1.96 * estimate.std(axis=0), rel=0.25)


def test_testing_on_the_same_items_again_is_no_new_evidence():
    first, second = rivals(300, 0)
    once, often = (paired_difference([first] * n, [second] * n, [0.2]) for n in (1, 10))
    assert np.array(often) == pytest.approx(np.array(once))
    assert once.estimate == pytest.approx(
        first.curves(once.rates)["f"] - second.curves(once.rates)["f"]
    )


def test_intervals_allow_for_the_luck_of_the_runs():
    """Two methods that are equally good on average, with a threshold that varies by run."""
    rng, held = np.random.default_rng(0), []
    for seed in range(60):
        Y, p = drawn(300, seed)
        runs = [[Trial(Y, p > cut, p[:, 0]) for cut in rng.uniform(0.1, 0.9, 5)] for _ in "ab"]
        found = paired_difference(*runs, [0])
        held.append(found.lower[0] <= 0 <= found.upper[0])
    assert np.mean(held) >= 0.9


def test_pairing_goes_by_item_not_by_row():
    Y, p = drawn(100, 0)
    order = np.random.default_rng(0).permutation(100)
    trial = Trial(Y, p > 0.5, p[:, 0])
    shuffled = Trial(Y[order], p[order] > 0.5, p[order, 0], items=order)
    assert not np.any(paired_difference(trial, shuffled)[1:])
    with pytest.raises(MlrejError, match="same items"):
        paired_difference(trial, Trial(Y, p > 0.5, p[:, 0], items=order + 1))


def test_wilcoxon_matches_counting_all_signs_and_ranks_match_friedman():
    figures = pd.DataFrame(np.random.default_rng(0).normal([0, 1, 3], 1, (8, 3)), columns=[*"abc"])
    tests = wilcoxon_holm(figures)
    for row in tests.itertuples():
        lead = figures[row.method] - figures[row.against]
        ranks = lead.abs().rank().to_numpy()
        sums = np.abs(np.array([*product([-1, 1], repeat=8)]) @ ranks)
        assert row.p == pytest.approx((sums >= abs(np.sign(lead) @ ranks)).mean())
        assert (row.wins, row.losses) == ((lead > 0).sum(), (lead < 0).sum())
    assert tests["p_holm"].min() == pytest.approx(3 * tests["p"].min())
    ranks = mean_ranks(figures)
    assert ranks.idxmin() == mean_ranks(figures, higher_is_better=False).idxmax() == "c"
    friedman = stats.friedmanchisquare(*figures.to_numpy().T).statistic
    assert 8 * ((ranks - 2) ** 2).sum() == pytest.approx(friedman)
    [same] = wilcoxon_holm(figures[["a"]].assign(b=figures["a"] + 1e-15), "a").itertuples()
    assert (same.method, same.ties, same.p) == ("b", 8, 1)


def test_holm_rejects_what_the_stepwise_procedure_rejects():
    for seed, level in product(range(30), (0.05, 0.3)):
        p, rejected = np.random.default_rng(seed).random(6) ** 4, set()
        for done, at in enumerate(p.argsort()):
            if p[at] > level / (6 - done):
                break
            rejected.add(at)
        assert set(np.flatnonzero(holm(p) <= level)) == rejected


@pytest.mark.parametrize("keep", [None, 2])
def test_the_auc_of_scores_is_scikit_learns_within_each_label(keep):
    Y, p = drawn(200, 0)
    scores = Scores.of(p.round(1), keep)
    table = np.full(p.shape, -1.0)
    np.put_along_axis(table, scores.labels, scores.values, axis=1)
    pairs = Y.sum(axis=0) * (~Y).sum(axis=0)
    expected = np.average(sk.roc_auc_score(Y, table, average=None), weights=pairs)
    assert chance.auc_and_z(scores, label_matrix(Y))[0] == pytest.approx(expected)
    z = chance.auc_and_z(Scores.of(table[:, :1]), label_matrix(Y[:, :1]))[1]
    test = stats.mannwhitneyu(table[Y[:, 0], 0], table[~Y[:, 0], 0], use_continuity=False)
    assert z == pytest.approx(stats.norm.isf(test.pvalue / 2))
