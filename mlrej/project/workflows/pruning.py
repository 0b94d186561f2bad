"""Keeping only the models that are in use, and the last few."""

from typing import Any

from mlrej.project.store.store import Store

LATEST = 3
"""This many of the newest models stay, and this many changes of model can be undone."""
TO_COMPARE = 10


def prune(store: Store) -> None:
    """Remove the other models' files. Scores made elsewhere cannot be made again, and stay."""
    with store.writing():
        models = store.models.all()
        trained = [each for each in store.models.history() if not each.source]
        kept = store.models.applied() | {each.id for each in models if each.source}
        kept.update([each.id for each in trained if not each.for_comparison][:LATEST])
        kept.update([each.id for each in trained if each.for_comparison][:TO_COMPARE])
        for entry in [each for each in store.history.all() if each.kind == "model"][:LATEST]:
            kept |= _models_in(store.history.change(entry)["model"])
        store.models.mark_pruned({each.id for each in models} - kept)
    store.models.sweep()


def _models_in(record: dict[str, Any]) -> set[int]:
    """Those that undoing and redoing a change of model need."""
    cuts = (cut for _, before, after in record["cuts"] for cut in (before, after))
    return {record["model"], record["replaced_by"], *(cut["model"] for cut in cuts)}
