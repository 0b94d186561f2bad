"""What a project's folder has lost, and how to get it back."""

from collections.abc import Collection

from mlrej.project.store.store import Store
from mlrej.utils.arrays import is_sound
from mlrej.utils.words import count

_NAMED = 20


def losses(store: Store) -> list[str]:
    """Looks for every photo, but reads none."""
    missing = {name for name in store.items.photos() if not store.items.photo_path(name).exists()}
    return lost_photos(store, missing) + lost_models(store)


def lost_photos(store: Store, names: Collection[str]) -> list[str]:
    """Names the items whose photo or PDF is kept under one of these names."""
    ids = [
        item.id
        for _, item in (store.items.stream() if names else ())
        if (kept := item.photo or item.pdf) and kept.path.name in names
    ]
    if not ids:
        return []
    more = f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else ""
    return [
        f"The photo or PDF of {count(len(ids), 'item')} is missing or damaged: "
        f"{', '.join(ids[:_NAMED])}{more}. Import those files again; their labels are kept."
    ]


def lost_models(store: Store) -> list[str]:
    models = store.models
    notes = [
        f"A file of model {each.id} is missing or damaged. Train again if you need that model."
        for each in models.all()
        if each.id not in models.pruned and not all(map(is_sound, models.own_files(each)))
    ]
    return notes + lost_labels(store)


def lost_labels(store: Store) -> list[str]:
    return [
        f"The automatic labels of {batch.name} are lost, as a model's file is missing or damaged. "
        "Train again to get them back. Items, tags and answers are not affected."
        for batch in store.batches.all()
        if batch.lost_cut
    ]
