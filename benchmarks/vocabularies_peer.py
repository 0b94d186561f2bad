"""Omikuji Bonsai with Annif's features. benchmarks.vocabularies starts this in Annif's environment.

It fits on four fifths of FOLDER's training part, scores the rest, and fits again on all of it.
Only those three steps count as its training: its features and files are made beforehand.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import omikuji
from annif.analyzer.snowball import SnowballAnalyzer
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

KEEP = 100


def texts(path):
    return [line.split("\t")[0] for line in path.read_text(encoding="utf-8").splitlines()]


def pairs(X):
    for start, end in zip(X.indptr, X.indptr[1:], strict=False):
        yield list(zip(X.indices[start:end].tolist(), X.data[start:end].tolist(), strict=True))


def write(path, X, Y):
    lines = [
        ",".join(str(label) for label, _ in labels) + "".join(f" {f}:{v:.6f}" for f, v in row)
        for row, labels in zip(pairs(X), pairs(Y), strict=True)
        if row and labels
    ]
    path.write_text("\n".join([f"{len(lines)} {X.shape[1]} {Y.shape[1]}", *lines, ""]))
    return str(path)


def fit(path):
    options = omikuji.Model.default_hyper_param()
    options.cluster_balanced, options.cluster_k, options.max_depth = False, 100, 3
    return omikuji.Model.train_on_data(path, options)


def predict(model, X):
    found = np.zeros((X.shape[0], KEEP, 2))
    for out, row in zip(found, pairs(X), strict=True):
        if best := model.predict(row, top_k=KEEP):
            out[: len(best)] = best
    return found


def main(folder):
    words = TfidfVectorizer(tokenizer=SnowballAnalyzer("english").tokenize_words)
    X = words.fit_transform(texts(folder / "train.tsv"))
    Y = sparse.load_npz(folder / "labels.npz")
    held = np.random.default_rng(0).random(X.shape[0]) < 0.2
    part, whole = write(folder / "part", X[~held], Y[~held]), write(folder / "whole", X, Y)
    wall, cpu = time.perf_counter(), time.process_time()
    validation = predict(fit(part), X[held])
    model = fit(whole)
    seconds = [time.perf_counter() - wall, time.process_time() - cpu]
    new, wall = texts(folder / "test.tsv"), time.perf_counter()
    test = predict(model, words.transform(new))
    seconds.append(time.perf_counter() - wall)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    np.savez(
        folder / "bonsai.npz", held=held, validation=validation, test=test, costs=[*seconds, peak]
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
