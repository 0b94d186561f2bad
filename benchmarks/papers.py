"""Reproduce Pillai, Fumera and Roli's Fig. 1 and Muni, Vasudevan and Balakrishnan's Tables I to VI.

python -m benchmarks.papers [FIGURE.svg]    (default: docs/reproduction.svg)
"""

import sys
import time

import numpy as np

from benchmarks.data import path
from benchmarks.decided import table
from mlrej import Settings, run_experiment

RATES = np.arange(7) / 20
RUNS = 10
PILLAI = {"Reuters": "reuters21578", "Ohsumed": "ohsumed", "Scene": "scene"}

MUNI_RULES = {
    **{f"Approach {n}": f"muni-{n}" for n in (1, 2, 3, 4)},
    "SVM_v": "fixed",
    "RCut_c": "rcut-c",
    "RCut_a": "rcut-a",
    "SCut_i": "scut-micro",
    "SCut_a": "scut-macro",
}
# As published, in the order of MUNI_RULES: exact match, macro-F1 and micro-F1, in per cent.
MUNI = {
    "rcv1-1": """31.97 44.15 65.89, 32.3 45.28 66.72, 32.13 44.82 66.43, 32.27 44.7 66.36,
        39.93 35.01 72.88, 29.23 39.31 72.58, 3.13 41.79 69.15, 14.03 33.06 61.03,
        14.97 39.07 63.53""",
    "rcv1-2": """38.17 43.79 73.43, 37.9 45.26 74.43, 38.27 45.02 74.27, 38.23 44.78 74.06,
        40.07 35.75 73.69, 29.67 38.43 72.40, 3.90 40.36 69.01, 26.17 35.03 69.58,
        24.13 40.84 70.56""",
    "rcv1-3": """31.9 41.86 65.28, 31.27 42.83 65.73, 31.43 42.41 65.51, 31.7 43.17 65.45,
        41.67 34.12 73.91, 30.43 37.50 73.05, 3.63 39.81 69.30, 21.07 32.59 64.22,
        15.70 37.16 63.54""",
    "rcv1-4": """37.67 46.05 73.84, 37.5 47.56 74.53, 37.4 47.54 74.31, 37.57 46.08 74.08,
        39.37 33.04 72.98, 29.43 40.16 72.81, 3.47 43.19 69.52, 20.47 32.86 66.19,
        20.93 40.18 68.81""",
    "rcv1-5": """32.3 42.72 63.99, 31.9 44.31 64.99, 32.13 43.83 64.73, 32.23 44 64.45,
        38.10 34.47 72.84, 28.93 37.46 71.83, 2.97 39.62 68.27, 33.60 33.70 67.61,
        33.90 41.50 70.57""",
    "scene": """59.85 54.97 64.19, 59.35 54.91 64.24, 59.35 54.86 64.18, 59.52 54.88 64.15,
        , 57.86 52.82 61.92, , ,""",
}


def parts(name):
    return path(name, "train"), path(name, "test")


def eight_tenths(n_train, n_items):
    """Pillai's runs: each leaves out two of ten subsets of the training part."""
    tenths = np.random.default_rng(0).permutation(n_train) % RUNS
    test = np.arange(n_train, n_items)
    return [(np.flatnonzero((tenths - run) % RUNS >= 2), test) for run in range(RUNS)]


def published(name):
    rows = [row.split() or ["nan"] * 3 for row in MUNI[name].split(",")]
    return np.array(rows, float)


def section(title, header, rows):
    print(f"### {title}\n")
    table(header, rows)


def pillai(figure):
    results = run_experiment(
        {title: parts(name) for title, name in PILLAI.items()},
        methods={each: Settings("paper", each) for each in ("micro", "macro")},
        splitter=eight_tenths,
        cut="threshold",
    )
    runs = {
        ", ".join(key): rows.pivot(index="run", columns="r_max")
        for key, rows in results.at(RATES).groupby(["collection", "method"], sort=False)
    }
    header = ["r_max", *(f"{rate:.2f}" for rate in RATES)]
    for title, measure in (("F1 on accepted items", "f"), ("Share rejected", "rejected")):
        rows = [
            [name, *(f"{x.mean():.3f} ± {x.std():.3f}" for _, x in each[measure].items())]
            for name, each in runs.items()
        ]
        section(title, header, rows)
    rows = [
        [
            name,
            f"{(np.diff(each['f'].mean()) > 0).sum()} of {len(RATES) - 1}",
            f"{(np.diff(each['f']) > 0).all(axis=1).sum()} of {RUNS}",
            f"{each['labels_left_out', RATES[-1]].mean():.1f}" if "macro" in name else "",
        ]
        for name, each in runs.items()
    ]
    claims = [
        "Steps at which the mean rises",
        "Runs that rise at every step",
        "Labels left out at 0.30",
    ]
    section("Does F always rise?", ["", *claims], rows)
    named = results.rename({"micro": "Micro-averaged", "macro": "Macro-averaged"})
    named.figure(up_to=RATES[-1], bands=True).save(figure)


def muni():
    for number, name in zip(("I", "II", "III", "IV", "V", "VI"), MUNI, strict=True):
        results = run_experiment(
            parts(name),
            scorers="" if name == "scene" else "paper-svm:features=50000",  # Muni selects none.
            thresholds=MUNI_RULES,
            settings=Settings("paper"),
        )
        ours = 100 * results.at(0)[["exact_match", "macro_f_all", "micro_f"]].to_numpy()
        rows = [
            [
                rule,
                *(f"{a:.1f} ({b:.1f})".replace(" (nan)", "") for a, b in zip(*pair, strict=True)),
            ]
            for rule, *pair in zip(MUNI_RULES, ours, published(name), strict=True)
        ]
        title = name.replace("rcv1-", "RCV1 subset ").replace("scene", "Scene")
        section(f"Table {number}: {title}", ["", "Exact match", "Macro-F1", "Micro-F1"], rows)


if __name__ == "__main__":
    start = time.perf_counter()
    pillai(sys.argv[1] if sys.argv[1:] else "docs/reproduction.svg")
    muni()
    print(f"{time.perf_counter() - start:.0f} s.")
