"""The tables that sum up an experiment."""

from typing import Any

import numpy as np
import pandas as pd

from mlrej.errors import InputError
from mlrej.experiments.tables import Cell, Table
from mlrej.utils.words import count

OVERALL = {
    "aurc": "AURC",
    "excess_aurc": "Excess AURC",
    **{f"precision_at_{k}": f"P@{k}" for k in (1, 3, 5)},
    **{f"recall_at_{k}": f"R@{k}" for k in (1, 3, 5)},
    "calibration_error": "Calibration error",
}
MEASURES = {
    "f": "{f} on accepted items",
    "finished_f": "{f} after review",
    "precision": "Precision",
    "recall": "Recall",
    "micro_f": "Micro-F{b}",
    "macro_f": "Macro-F{b}",
    "macro_f_all": "Macro-F{b} over all labels",
    "example_f": "Example-based F{b}",
    "exact_match": "Exact match",
    "hamming_loss": "Hamming loss",
    "labels_left_out": "Labels left out",
    "rejected": "Share rejected",
} | OVERALL
_LOSSES = ("hamming_loss", "aurc", "excess_aurc", "calibration_error")
_UNRANKED = ("labels_left_out", "rejected")
_FEWEST_COLLECTIONS = 6
"""With fewer, the two-sided signed-rank test cannot give a p below 0.05."""


def means(long: pd.DataFrame, titles: dict[str, str], digits: int) -> Table:
    """`long` has a row for each collection, method, run, measure and r_max."""
    keys = ["collection", "measure", "r_max"]
    values = long.groupby([*keys, "method"], sort=False, dropna=False)["value"]
    frame = values.agg(mean="mean", sd="std", runs="size").reset_index()
    has_many = {key: frame[key].nunique() > 1 for key in keys}
    methods, header, columns = frame["method"].unique().tolist(), ["Method"], []
    for _, own in frame.groupby("collection", sort=False):
        for _, rows in own.groupby(keys, sort=False, dropna=False):
            collection, measure, r_max = rows[keys].iloc[0]
            words = (collection, titles[measure], "" if np.isnan(r_max) else _percent(r_max))
            shown = [word for word, key in zip(words, keys, strict=True) if word and has_many[key]]
            header.append(", ".join(shown or words[:1]))
            columns.append(_column(rows, measure, digits))
    if len(columns) == frame["collection"].nunique() > 1 and len(methods) > 1:
        measure, wide = frame["measure"].iloc[0], _wide(long)
        if measure not in _UNRANKED and wide.notna().all(axis=None):
            from mlrej.evaluation.ranks import mean_ranks

            ranks = mean_ranks(wide, measure not in _LOSSES)
            frame["mean_rank"] = frame["method"].map(ranks)
            header.append("Mean rank")
            columns.append([Cell(f"{each:.2f}", each == ranks.min()) for each in ranks])
    of_accepted = ", ".join(title for name, title in titles.items() if name not in OVERALL)
    overall = ", ".join(title for name, title in titles.items() if name in OVERALL)
    caption = "; ".join(filter(None, [of_accepted + _at(frame["r_max"]), overall]))
    if (runs := frame["runs"]).max() > 1:
        how_many = count(runs.max(), "run") if runs.nunique() == 1 else "the runs"
        caption += f": mean ± standard deviation of {how_many}"
    rows = [list(row) for row in zip(methods, *columns, strict=True)]
    return Table(frame, header, rows, f"{caption}.")


def differences(frame: pd.DataFrame, title: str, confidence: float) -> Table:
    keys = {"collection": "Collection", "method": "Method", "r_max": "Rejected"}
    shown = [key for key in keys if key == "method" or frame[key].nunique() > 1]
    rows: list[list[str | Cell]] = []
    for row in frame.to_dict("records"):
        names = row | {"r_max": _percent(row["r_max"])}
        clear = row["lower"] > 0 or row["upper"] < 0
        limits = f"{row['lower']:+.4f} to {row['upper']:+.4f}"
        numbers = [Cell(f"{row['difference']:+.4f}", clear), Cell(limits)]
        rows.append([*(names[key] for key in shown), *numbers])
    header = [*(keys[key] for key in shown), "Difference", f"{_percent(confidence)} interval"]
    caption = (
        f"{title}{_at(frame['r_max'])}, less that of {frame['baseline'].iloc[0]}, "
        "with a paired bootstrap interval."
    )
    return Table(frame, header, rows, caption)


def significance(long: pd.DataFrame, title: str, baseline: str | None) -> Table:
    from mlrej.evaluation.ranks import mean_ranks, wilcoxon_holm

    wide, higher_is_better = _wide(long), long["measure"].iloc[0] not in _LOSSES
    if len(wide) < 2:
        raise InputError("This test is across collections. For a single one, use `differences`.")
    frame = wilcoxon_holm(wide, baseline, higher_is_better)
    ranks = mean_ranks(wide, higher_is_better)
    frame = frame.assign(rank=frame["method"].map(ranks), against_rank=frame["against"].map(ranks))
    rows: list[list[str | Cell]] = [
        [
            *(row["method"], row["against"]),
            Cell(f"{row['rank']:.2f} / {row['against_rank']:.2f}"),
            Cell(f"{row['wins']} / {row['ties']} / {row['losses']}"),
            *(Cell(_p(row["p"])), Cell(_p(row["p_holm"]), row["p_holm"] < 0.05)),
        ]
        for row in frame.to_dict("records")
    ]
    caption = (
        f"{title}{_at(long['r_max'])}: two-sided Wilcoxon signed-rank tests "
        f"across {len(wide)} collections, with Holm's correction."
    )
    if len(wide) < _FEWEST_COLLECTIONS:
        caption += f" With fewer than {_FEWEST_COLLECTIONS}, no p can be below 0.05."
    header = ["Method", "Against", "Mean ranks", "Wins / ties / losses", "p", "p (Holm)"]
    return Table(frame, header, rows, caption)


def _wide(long: pd.DataFrame) -> pd.DataFrame:
    """The mean of the runs, by collection and method."""
    return long.pivot_table("value", "collection", "method", sort=False, dropna=False)


def _column(rows: pd.DataFrame, measure: str, digits: int) -> list[Cell]:
    best = rows["mean"].min() if measure in _LOSSES else rows["mean"].max()
    has_best = len(rows) > 1 and measure not in _UNRANKED
    cells = []
    for mean, sd in zip(rows["mean"], rows["sd"], strict=True):
        text = "–" if np.isnan(mean) else f"{mean:.{digits}f}"
        spread = "" if np.isnan(sd) else f" ± {sd:.{digits}f}"
        cells.append(Cell(text + spread, has_best and text == f"{best:.{digits}f}"))
    return cells


def _at(rates: Any) -> str:
    if rates.nunique() > 1:
        return ", by the share rejected"
    return f" with {_percent(rates.max())} rejected" if rates.nunique() else ""


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
