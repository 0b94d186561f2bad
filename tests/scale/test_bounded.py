"""What is done in pieces to bound memory gives what the whole would."""

import numpy as np
import pytest

from mlrej import spool, streaming
from mlrej.collection import CHUNK_BYTES, Item
from mlrej.features.text import tfidf, words
from mlrej.model import Model


@pytest.fixture(scope="module")
def items():
    lots = np.random.default_rng(0)

    def item(number):
        subject = number % 4
        own = [f"{'abcd'[subject] * 2}{word}" for word in lots.integers(30, size=6)]
        others = [f"w{word}" for word in lots.integers(300, size=lots.integers(40))]
        return Item(str(number), text=" ".join(own + others), labels=(f"subject {subject}",))

    return [item(number) for number in range(400)]


def test_spooled_items_are_a_sequence_and_train_the_same_model(items, monkeypatch):
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 5000)
    held = spool.spooled(iter(items))
    assert not isinstance(held, list)
    assert (list(held), held[-1], held[390:20:-7]) == (items, items[-1], items[390:20:-7])
    with pytest.raises(IndexError):
        held[400]
    ours, theirs = (Model().fit(each).held_out_.scores for each in (held, items))
    assert np.array_equal(ours.probabilities, theirs.probabilities)


def test_a_huge_collection_keeps_each_items_strongest_terms(items, monkeypatch, tmp_path):
    monkeypatch.setattr(words, "_VOCABULARY_CHARACTERS", 30_000)
    monkeypatch.setattr(words, "_MOST_VALUES", 25 * len(items))
    monkeypatch.setattr(tfidf, "_LEAST_ROW_TERMS", 1)
    Model().fit(items).save(tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")
    features = model.featuriser_
    most, X = features.weighting_.row_terms_, features.transform(items)[0]
    whole = features.weighting_.transform(features.count(items), whole=True)
    assert 23 * len(items) < X.nnz < 26 * len(items) < whole.nnz
    assert np.array_equal(np.sort(X.toarray())[:, -most:], np.sort(whole.toarray())[:, -most:])
    assert np.diff(X.indptr).max() == most
    assert (model.scores(items).labels[:, 0] == np.arange(400) % 4).all()
    assert model.explain(items[:1], [[0]])[0].words[0][0][0].startswith("aa")


def test_long_texts_are_labelled_a_few_at_a_time(items, monkeypatch):
    model, sizes = Model().fit(items), []
    scores = Model.scores

    def noting(self, chunk):
        sizes.append(len(chunk))
        return scores(self, items[: len(chunk)])

    monkeypatch.setattr(Model, "scores", noting)
    books = [Item(str(number), text="a" * (CHUNK_BYTES // 2)) for number in range(9)]
    assert streaming.score_all(model, books)[0] == [book.id for book in books]
    assert max(sizes) == 2
    assert len(streaming.new_sample(books)) == 8
