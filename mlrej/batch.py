"""Labelling a stream of items in bounded memory."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mlrej.collection import Item, chunks
from mlrej.model import Model
from mlrej.progress import Progress, silent
from mlrej.reject.plans import Plan
from mlrej.scores import Decisions, Scores

_CHUNK = 4096
_PHOTO_CHUNK = 128


def score_all(
    model: Model, items: Iterable[Item], progress: Progress = silent, total: int = 0
) -> tuple[list[str], Scores]:
    """The items' IDs and scores. Only one chunk of items is held at a time."""
    ids: list[str] = []
    parts = []
    for chunk in chunks(items, _PHOTO_CHUNK if model.kind_ == "image" else _CHUNK):
        progress(f"Labelled {len(ids):,} items", len(ids) / total if total else 0)
        parts.append(model.scores(chunk))
        ids += (item.id for item in chunk)
    return ids, Scores.concatenate(parts) if parts else model.scores([])


def lines(
    ids: list[str], names: list[str], decisions: Decisions, plan: Plan
) -> Iterator[dict[str, Any]]:
    """The output of `mlrej label`: one object for each item."""
    chosen, asked = (_names(names, decisions.scores, mask) for mask in (decisions.chosen, plan.ask))
    for id_, labels, ask, whole, reliability in zip(
        ids, chosen, asked, plan.whole.tolist(), decisions.reliability.tolist(), strict=True
    ):
        status = "review" if whole else "ask" if ask else "auto"
        line = {"id": id_, "labels": labels, "status": status, "reliability": reliability}
        yield line | {"ask": ask} if ask else line


def _names(names: list[str], scores: Scores, mask: Any) -> Iterator[list[str]]:
    flat = [names[number] for number in scores.labels[mask].tolist()]
    ends = np.cumsum(mask.sum(axis=1)).tolist()
    return (flat[start:end] for start, end in zip([0, *ends], ends, strict=False))
