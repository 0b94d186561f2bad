"""The latest suggestions from `following.py`, for those that must not load a model."""

from collections.abc import Sequence

from mlrej.project.store.store import Store
from mlrej.suggestions import Suggestion


def version(store: Store) -> str:
    """Changes with anything that the suggestions ahead depend on."""
    model = store.models.in_use
    return repr((store.version, model and model.id, store.queue.count(), store.queue.ahead(1)))


def are_stale(store: Store) -> bool:
    return store.guesses.read().version != version(store)


def guesses(store: Store, rows: Sequence[int]) -> dict[int, list[Suggestion]]:
    """For those of these rows that have any, under today's names. Blind items never do."""
    guessed = store.guesses.read()
    rows = [row for row in rows if row in guessed.by_row]
    in_use, blind, found = store.models.in_use, store.queue.blind(rows), {}
    for batch, some in store.batches.of_rows([row for row in rows if row not in blind]).items():
        if guessed.model != (batch.cut.model if batch.cut else in_use and in_use.id):
            continue
        for row in some:
            own = guessed.by_row[row]
            names = store.labels.names(number for number, *_ in own)
            # Of labels that have been merged, the likeliest stays.
            found[row] = [
                Suggestion(x, *own[names.index(x)][1:]) for x in dict.fromkeys(names) if x
            ]
    return found
