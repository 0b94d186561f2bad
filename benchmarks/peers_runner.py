"""Annif and LibMultiLabel at work. benchmarks.peers starts this in their environment.

Each job reads its input from FOLDER, and prints its timings as JSON.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def annif(folder):
    """Batch suggestions from the trained project, as `annif eval` and `annif index` make them."""
    from annif.corpus import Document
    from annif.registry import AnnifRegistry

    registry = AnnifRegistry(str(folder / "projects.cfg"), str(folder / "data"), True)
    project = registry.get_project("bonsai")
    documents = [Document(text=line.split("\t")[0]) for line in lines(folder / "test.tsv")]
    start = time.perf_counter()
    batches = [project.suggest(documents[at : at + 32]) for at in range(0, len(documents), 32)]
    seconds = time.perf_counter() - start
    scores = sparse.vstack([batch.array for batch in batches]).toarray()
    np.save(folder / "scores.npy", scores)
    return {"seconds": seconds}


def matrices(folder):
    if (folder / "train.npz").exists():
        return [sparse.csr_matrix(sparse.load_npz(folder / f"{p}.npz")) for p in ("train", "test")]
    from sklearn.feature_extraction.text import TfidfVectorizer  # As its Preprocessor does.

    train, test = (
        [x.split("\t")[0] for x in lines(folder / f"{p}.tsv")] for p in ("train", "test")
    )
    vectoriser = TfidfVectorizer()
    return vectoriser.fit_transform(train), vectoriser.transform(test)


def libmultilabel(folder, folds=None):
    """One-vs-rest with its defaults; with `folds`, once without each fold and then on all."""
    from libmultilabel.linear import predict_values, train_1vsrest

    X, test = (part.astype(float) for part in matrices(folder))
    Y = sparse.csr_matrix(sparse.load_npz(folder / "labels.npz"), dtype=int)
    start = time.perf_counter()
    for fold in [] if folds is None else np.unique(folds):
        model = train_1vsrest(Y[folds != fold], X[folds != fold], verbose=False)
        predict_values(model, X[folds == fold])
    model = train_1vsrest(Y, X, verbose=False)
    seconds = time.perf_counter() - start
    np.save(folder / "scores.npy", predict_values(model, test))
    return {"seconds": seconds}


def libmultilabel_folds(folder):
    return libmultilabel(folder, np.load(folder / "folds.npy"))


if __name__ == "__main__":
    job, folder = sys.argv[1:]
    jobs = {each.__name__: each for each in (annif, libmultilabel, libmultilabel_folds)}
    print(json.dumps(jobs[job](Path(folder))))
