"""A change of model."""

from typing import Any

from mlrej.project.store.history import Change
from mlrej.project.store.store import Store
from mlrej.project.workflows import cutting
from mlrej.project.workflows.undoing.part import Obstacle, Part


def _describe_model(store: Store, record: dict[str, Any]) -> list[str]:
    lines = [f"Puts model {record['model']} in use. People's tags and answers stay."]
    for batch, cut in cutting.recorded_cuts(store, record):
        change = cutting.effect(store, batch, cut)
        lines.append(f"{batch.name} returns to model {cut.model}. {change.summary}")
    return lines


def _restore_model(store: Store, record: dict[str, Any], person: str) -> Change:
    return {"model": cutting.restore(store, record)}


def _model_obstacle(store: Store, record: dict[str, Any]) -> Obstacle | None:
    models = store.models
    at_hand = models.in_use and models.is_at_hand(models.info(record["model"]))
    cuts = [(before["model"], batch) for batch, before, _ in record["cuts"]]
    if not (at_hand and all(models.can_cut(*each) for each in cuts)):
        return Obstacle("The model that this needs is no longer kept.", lambda change: False)
    if models.required().id == record["replaced_by"]:
        return None
    return Obstacle("Another model has been put in use since.", lambda change: "model" in change)


PARTS = {
    "model": Part(_describe_model, _restore_model, _model_obstacle),
}
