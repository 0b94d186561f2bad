"""Items as a tagger sees them. The labels of an item's own file are never among what is shown."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from mlrej.collection import Item
from mlrej.project.batches import Batch
from mlrej.project.items import as_json
from mlrej.project.labelling import Labelling, Suggestion
from mlrej.project.project import Project
from mlrej.project.questions import Screen
from mlrej.project.tags import Tag
from mlrej.vocabulary import fold

Card = dict[str, Any]
SUGGESTIONS = 7
HISTORY_PAGE = 30
_OPENING = 5000
"""Characters of a text that come with its card. The rest is fetched on request."""
_SNIPPET = 240
_COLUMNS = 40


def cards(project: Project, rows: Sequence[int]) -> list[Card]:
    """Each item with its suggestions: [label, probability, whether it starts ticked]."""
    suggested = suggestions(project, rows)
    found = []
    for row, item in zip(rows, project.items.get(rows), strict=True):
        model, labels = suggested.get(row, (None, []))
        ranked = [(each.label, round(each.probability, 3), each.likely) for each in labels]
        found.append(content(row, item, _OPENING) | {"model": model, "suggestions": ranked})
    return found


def suggestions(project: Project, rows: Sequence[int]) -> dict[int, tuple[int, list[Suggestion]]]:
    """The model and its suggestions for each row, leaving out those that are tagged blind."""
    batches = project.db.column(
        "SELECT DISTINCT batch FROM items WHERE batch AND row IN (SELECT value FROM json_each(?))",
        as_json(rows),
    )
    blind = project.queue.blind(rows)
    rows = [row for row in rows if row not in blind]
    found = {}
    for batch in map(project.batches.get, batches):
        if batch.cut and rows:
            labelling = _applied(project, batch, project.labels.version)
            for row, suggested in labelling.suggestions(rows, SUGGESTIONS).items():
                found[row] = batch.cut.model, suggested.labels
    return found


def content(row: int, item: Item, length: int | None = None) -> Card:
    """An item to read or look at, with at most `length` characters of text or of any column."""
    columns = [(name, value[:length]) for name, value in item.columns.items() if value]
    return {
        "row": row,
        "id": item.id,
        "kind": item.kind,
        "title": item.title[:length],
        "text": item.text[:length],
        "shortened": length is not None and len(item.text) > length,
        "columns": columns[: length and _COLUMNS],
    }


def tile(row: int, item: Item) -> Card:
    """An item at a glance."""
    text = item.text or " · ".join(filter(None, item.columns.values()))
    return {
        "row": row,
        "id": item.id,
        "kind": item.kind,
        "title": item.title[:_SNIPPET],
        "text": text[:_SNIPPET],
    }


def screen_card(project: Project, screen: Screen) -> Card:
    """One question, with a tile for each item that it is asked of."""
    rows = [question.item for question in screen.questions]
    label = project.labels.by_number()[project.labels.number(screen.label)]
    model = project.db.one(
        "SELECT model FROM items JOIN batches ON batches.id = items.batch "
        "JOIN cuts ON cuts.id = cut WHERE row = ?",
        rows[0],
    )
    tiles = [
        tile(question.item, item) | {"likely": question.likely}
        for question, item in zip(screen.questions, project.items.get(rows), strict=True)
    ]
    return {"label": label.name, "note": label.note, "model": model, "tiles": tiles}


def history(project: Project, person: str, before: int | None, words: str = "") -> list[Card]:
    """A page of the person's tags, newest first, optionally only of items that hold `words`."""
    tags = list(islice(_matching(project, person, before, fold(words.strip())), HISTORY_PAGE))
    return [
        {"tag": tag.id, "labels": tag.labels, "suggested": tag.suggested, "card": card}
        for tag, card in zip(tags, cards(project, [tag.item for tag in tags]), strict=True)
    ]


def _matching(project: Project, person: str, before: int | None, words: str) -> Iterator[Tag]:
    while tags := project.tags.recent(person, 500 if words else HISTORY_PAGE, before):
        for tag, item in zip(tags, project.items.get([tag.item for tag in tags]), strict=True):
            if words in fold("\n".join([item.id, item.title, item.text[:_OPENING], *tag.labels])):
                yield tag
        before = tags[-1].id


@lru_cache(maxsize=8)
def _applied(project: Project, batch: Batch, vocabulary: str) -> Labelling:
    # Naming 30,000 labels afresh would take longer than the rest of a save.
    return project.applied(batch)
