import numpy as np
import pytest

from mlrej.collection import Item
from mlrej.evaluation.learning import LearningCurve, first_batch, learning_curve, training_advice
from mlrej.model import Model
from mlrej.scores import label_matrix


def test_the_first_batch_is_a_fair_sample():
    picks = [first_batch(1000, seed=seed) for seed in range(50)]
    assert all(len(set(each)) == 100 for each in picks)
    assert np.mean(picks) == pytest.approx(499.5, abs=12)
    assert sorted(first_batch(7)) == list(range(7))
    assert len(first_batch(10_000, n_labels=25_000)) == 300


def test_training_waits_for_items_and_for_examples():
    assert "30 more" in training_advice(label_matrix(np.ones((20, 2)))).reason
    assert not training_advice(label_matrix(np.eye(80))).worthwhile
    assert not training_advice(label_matrix(np.zeros((2000, 3)))).worthwhile
    assert training_advice(label_matrix(np.eye(8)[np.arange(80) % 8])).worthwhile


def test_a_power_law_is_extended():
    sizes = np.array([100, 200, 400, 800])
    curve = LearningCurve(sizes, 1 - 4 / np.sqrt(sizes))
    assert curve.f[-1] + curve.gain == pytest.approx(1 - 4 / np.sqrt(1600), abs=0.01)
    assert curve.advice.worthwhile
    assert not LearningCurve(sizes, np.array([0.7, 0.8, 0.8, 0.79])).advice.worthwhile


def test_the_curve_rises_while_there_are_words_left_to_learn():
    rng = np.random.default_rng(0)
    items = []
    for number, topic in enumerate(rng.integers(4, size=240)):
        words = (
            "".join("abcdefghij"[int(d)] for d in f"{topic}{w}") for w in rng.integers(99, size=3)
        )
        items.append(
            Item(str(number), text=" ".join(f"x{w}x" for w in words), labels=(str(topic),))
        )
    curve = learning_curve(Model().fit(items), items)
    assert curve.sizes.tolist() == [30, 60, 120, 240]
    assert curve.f[0] + 0.1 < curve.f[-1]
    assert curve.f[-1] > 0.85
