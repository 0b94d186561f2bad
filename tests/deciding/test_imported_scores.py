import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.external_scores import ExternalScores
from mlrej.formats.score_matrix import ScoreMatrix, read_score_matrix
from mlrej.scores import Scores
from mlrej_ui.cli import cli

FRAME = pd.DataFrame([[0.5, -1.25, 2], [1e-5, 3, 0]], ["007", "b"], ["Art, modern", "Música", "3"])
ARRAYS = {"ids": list(FRAME.index), "labels": list(FRAME), "scores": FRAME.to_numpy()}
SAVERS = {
    "plain.csv": FRAME.to_csv,
    "indexed.csv": FRAME.rename_axis("ID").reset_index().to_csv,
    "excel.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "wide.tsv": lambda path: FRAME.to_csv(path, sep="\t", encoding="utf-16"),
    "packed.csv.gz": lambda path: path.write_bytes(gzip.compress(FRAME.to_csv().encode())),
    "sheet.xlsx": lambda path: FRAME.to_excel(path, startrow=2),
    "frame.parquet": FRAME.to_parquet,
    "rows.jsonl": lambda path: FRAME.reset_index(names="id").to_json(
        path, orient="records", lines=True
    ),
    "nested.json": lambda path: path.write_text(
        json.dumps([{"id": name, "scores": row} for name, row in FRAME.to_dict("index").items()])
    ),
    "titled.csv": lambda path: path.write_text(
        f"Scores of run 3\n{FRAME.to_csv(index_label='id')}"
    ),
    "dense.npz": lambda path: np.savez_compressed(path, **ARRAYS),
    "shortlists.npz": lambda path: np.savez(
        path, **ARRAYS | {"scores": ARRAYS["scores"][:, ::-1], "columns": [[2, 1, 0]] * 2}
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_way_of_saving_reads_the_same(tmp_path, name):
    SAVERS[name](tmp_path / name)
    matrix = read_score_matrix(tmp_path / name)
    assert (matrix.ids, matrix.labels) == (ARRAYS["ids"], ARRAYS["labels"])
    assert matrix.scores.labels.tolist() == [[2, 0, 1], [1, 0, 2]]
    assert matrix.scores.values.tolist() == [[2, 0.5, -1.25], [3, 1e-5, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,a,b\n", "needs a row"),
        ("a,b,c\n0.5,0.1,-2\n0.7,0.2,1\n", "no ID column: its first column, 'a', holds scores"),
        ("a,b,c\n1,0,0\n0,1,0\n1,0,1\n", "no ID column"),
        ("id,a,b\nx,1,\n", "item 'x' and label 'b' is missing"),
        ("id,a,b\nx,inf,1\n", "item 'x' and label 'a'"),
        ("id,a,b\nx,1,2\ny,1\n", "Line 3 .* has 2 cells"),
        ("id,a,b\nx,1,2\nx,3,4\n", "repeats these item IDs: 'x'"),
        ("id,a,a\nx,1,2\n", "repeats these label names: 'a'"),
        ({"ids": np.array(["a", "b"], object)}, "Python objects"),
        ({"scores": np.zeros((3, 2))}, r"shape \(2, 3\), but .* \(3, 2\)"),
        ({"columns": [[0, 0, 1], [0, 1, 2]]}, "different positions"),
        ({"columns": [[0, 1, 3], [0, 1, 2]]}, "different positions"),
        ({"ids": [], "scores": np.zeros((0, 3))}, "no scores"),
        (b"not a zip", "damaged"),
        (b"PK\5\6" + bytes(18), "no array named 'ids', 'labels', 'scores'"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, content, message):
    path = tmp_path / ("scores.csv" if isinstance(content, str) else "scores.npz")
    if isinstance(content, dict):
        np.savez(path, **ARRAYS | content)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=message):
        read_score_matrix(path)


@pytest.fixture
def given():
    """Overconfident probabilities for 900 items in reverse order, 600 of them labelled."""
    rng = np.random.default_rng(0)
    odds = rng.normal(size=(900, 3)) * 4 - 1
    Y, names = rng.random(odds.shape) < 1 / (1 + np.exp(-odds)), np.array(["a", "b", "c"])
    items = [
        Item(f"i{n}", labels=tuple(names[row].tolist()) if n < 600 else None)
        for n, row in enumerate(Y)
    ]
    scores = Scores.of(1 / (1 + np.exp(-odds[::-1] - 4)))
    return ScoreMatrix([item.id for item in items[::-1]], names.tolist(), scores), items, Y, odds


def test_imported_scores_label_the_rest_and_survive_saving(given, tmp_path):
    matrix, items, Y, odds = given
    model = ExternalScores().fit_scores(matrix, items)
    assert (model.held_out_.Y.toarray() == Y[:600]).all()
    assert model.notes_ == []
    reached = f1_score(Y[600:], model.decide(items[600:]).predicted.toarray(), average="micro")
    assert reached > f1_score(Y[600:], odds[600:] > 0, average="micro") - 0.02
    with pytest.raises(InputError, match="no row for these items: 'new'"):
        model.decide([Item("new")])


def test_mismatches_are_named(given):
    matrix, items, *_ = given
    with pytest.raises(InputError, match=r"not in the collection: 'I899'.*without scores: 'i899'"):
        ExternalScores().fit_scores(replace(matrix, ids=["I899", *matrix.ids[1:]]), items)
    with pytest.raises(InputError, match=r"Only in the scores: 'C'. Only in the collection: 'c'"):
        ExternalScores().fit_scores(replace(matrix, labels=["a", "b", "C"]), items)
    with pytest.raises(InputError, match="no ID column, only row numbers"):
        ExternalScores().fit_scores(replace(matrix, ids=[str(n) for n in range(900)]), items)
    items[0].labels = ("z",)
    model = ExternalScores().fit_scores(matrix, [*items, Item("late")])
    assert [note.split(": ")[1] for note in model.notes_] == ["'z'.", "'late'."]
    assert model.held_out_.Y[0, model.labels_.index("z")]


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (np.negative, "inverted"),
        (np.zeros_like, "same scores"),
        (lambda odds: 0 * odds + [0.1, 0.5, 0.2], "same scores"),
        (lambda odds: np.roll(odds, 1, axis=0), "not clearly better than chance"),
        (lambda odds: np.roll(odds, 1, axis=1), "not clearly better than chance"),
    ],
)
def test_useless_scores_get_a_warning(given, spoil, warning):
    matrix, items, _, odds = given
    spoilt = replace(matrix, scores=Scores.of(spoil(odds)[::-1]))
    [note] = ExternalScores().fit_scores(spoilt, items).notes_
    assert warning in note


def test_the_command_line_labels_from_scores_and_ids_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Y = np.eye(2)[np.arange(80) % 2]
    Y[-1] = 0.5
    frame = pd.DataFrame(Y, [f"d{n}" for n in range(80)], ["even", "odd"])
    frame.to_csv("scores.csv")
    frame[:70].idxmax(axis=1).rename("labels").to_csv("labels.csv", index_label="id")
    frame[70:][[]].to_csv("new.csv", index_label="id")
    arguments = "label labels.csv new.csv --scores scores.csv -o out.jsonl --r-max 0.1"
    CliRunner().invoke(cli, arguments, catch_exceptions=False)
    lines = pd.read_json("out.jsonl", lines=True)
    assert lines["status"].tolist() == ["auto"] * 9 + ["review"]
    assert lines["labels"][:9].tolist() == ([["even"], ["odd"]] * 5)[:9]
