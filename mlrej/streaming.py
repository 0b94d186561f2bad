"""Labelling a stream of items in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlrej.collection import CHUNK_BYTES, Item, light_chunks
from mlrej.model import Model
from mlrej.reject.evidence import Objection
from mlrej.reject.plans import Plan
from mlrej.scores import Decisions, Scores
from mlrej.suggestions import suggestions
from mlrej.training import NEW_SAMPLE
from mlrej.utils.progress import Progress, silent

if TYPE_CHECKING:
    from mlrej.cluster import Cluster

_CHUNK = 4096
_PHOTO_CHUNK = 32
_STATUSES = ("auto", "review", "ask", "unlabelled")


def new_sample(items: Iterable[Item]) -> list[Item]:
    """The first items of a stream, to show a model what is to come. Fewer if they are long."""
    return next(light_chunks(items, NEW_SAMPLE, lambda item: item.size, 4 * CHUNK_BYTES), [])


def score_all(
    model: Model,
    items: Iterable[Item],
    progress: Progress = silent,
    total: int = 0,
    cluster: "Cluster | None" = None,
) -> tuple[list[str], Scores]:
    """The items' IDs and scores. Only a few chunks of items are held at a time.

    A cluster is given the very chunks that this machine would score, so the results are the same.
    """
    ids: list[str] = []

    def noted() -> Iterator[list[Item]]:
        size = _PHOTO_CHUNK if model.kind_ == "image" else _CHUNK
        for chunk in light_chunks(items, size, lambda item: item.size):
            ids.extend(item.id for item in chunk)
            yield chunk

    def scored() -> Iterator[Scores]:
        yield model.scores([])
        done = 0
        for part in cluster.score(model, noted()) if cluster else map(model.scores, noted()):
            done += len(part)
            progress(f"Labelled {done:,} items", done / total if total else 0)
            yield part

    progress("Labelling", 0)
    return ids, Scores.concatenate(scored())


def lines(
    ids: list[str], names: list[str], decisions: Decisions, plan: Plan, best: int = 0
) -> Iterator[dict[str, Any]]:
    """The output of `mlrej label`: one object for each item, with its `best` suggestions."""
    asking = plan.ask.any(axis=1)
    statuses = np.select([plan.whole, asking, plan.unlabelled], [1, 2, 3]).tolist()
    # An item that may not be accepted gets only the labels that a person says yes to.
    unasked = (asking & ~decisions.acceptable)[:, None] & ~plan.ask
    found = suggestions(replace(decisions, chosen=decisions.chosen & ~unasked), names, best)
    objections = [0] * len(ids) if decisions.objections is None else decisions.objections.tolist()
    for row, (id_, suggested, status, reliability, objection) in enumerate(
        zip(ids, found, statuses, decisions.reliability.tolist(), objections, strict=True)
    ):
        line: dict[str, Any] = {
            "id": id_,
            "labels": [each.label for each in suggested if each.likely],
            "status": _STATUSES[status],
            "reliability": reliability,
        }
        if line["status"] == "ask":
            line["ask"] = [names[label] for label in decisions.scores.labels[row, plan.ask[row]]]
        if objection:
            line["reason"] = Objection(objection).word
        if best:
            line["suggestions"] = [
                {"label": each.label, "probability": each.probability} for each in suggested[:best]
            ]
        yield line
