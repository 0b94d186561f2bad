"""Where every item stands: its labels and where each came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mlrej.collection import Assignment, Item, Result, Source, chunks
from mlrej.project.items import as_json
from mlrej.project.labelling import Suggestions
from mlrej.project.questions import Answer
from mlrej.project.tags import Tag, agreed

if TYPE_CHECKING:
    from mlrej.project.project import Project

_ROWS = "(SELECT value FROM json_each(?1))"


def results(project: Project, condition: str = "1", *values: object) -> Iterator[Result]:
    """Stream the items that meet an SQL condition, in the order of import."""
    uris = {label.name: label.uri for label in project.labels.all() if label.uri}
    cut = [batch for batch in project.batches.all() if batch.cut]
    labellings = {batch.id: project.applied(batch) for batch in cut}
    tests = {batch.id for batch in cut if batch.test}
    for chunk in chunks(project.items.where(condition, *values), 2000):
        rows = [row for row, _ in chunk]
        batches = dict(
            project.db.run(
                f"SELECT row, batch FROM items WHERE row IN {_ROWS}", as_json(rows)
            ).fetchall()
        )
        waiting = set(
            project.db.column(
                f"SELECT item FROM queue WHERE item IN {_ROWS} AND purpose = 'review' "
                f"UNION SELECT item FROM questions WHERE item IN {_ROWS} AND NOT done",
                as_json(rows),
            )
        )
        tags, answers = project.tags.standing(rows), project.questions.answers(rows)
        suggested: dict[int, Suggestions] = {}
        for batch in labellings.keys() & set(batches.values()):
            suggested |= labellings[batch].suggestions(rows)
        for row, item in chunk:
            if item.labels is not None and batches[row] not in tests:
                result = _imported(item)
            elif row in tags:
                result = _tagged(item, tags[row], suggested.get(row))
            elif row in suggested or row in waiting:
                result = _automatic(item, suggested.get(row), answers.get(row, {}), row in waiting)
            else:
                result = Result(item, "unlabelled") if item.labels is None else _imported(item)
            if uris:
                result.labels = tuple(a._replace(uri=uris.get(a.label, "")) for a in result.labels)
            yield result


def after_answers(suggested: Suggestions | None, answers: dict[str, Answer]) -> list[Assignment]:
    """An item's automatic labels, as yes-or-no answers have corrected them."""
    return [
        Assignment(each.label, "automatic", each.probability)
        for each in (suggested.labels if suggested else ())
        if each.label not in answers
    ] + [Assignment(name, _by_person(a.suggested)) for name, a in answers.items() if a.yes]


def _imported(item: Item) -> Result:
    labels = tuple(
        Assignment(name, "automatic" if name in (item.automatic or ()) else "imported")
        for name in item.labels or ()
    )
    return Result(item, "imported" if item.automatic is None else "automatic", labels)


def _tagged(item: Item, tags: Sequence[Tag], suggested: Suggestions | None) -> Result:
    reliability = suggested and suggested.reliability
    tag = agreed(tags)
    if tag is None:
        disputed = tuple(dict.fromkeys(name for each in tags for name in each.labels))
        return Result(item, "review", (), disputed, reliability)
    if tag.purpose in ("import", "returned"):
        return Result(item, "imported", tuple(Assignment(name, "imported") for name in tag.labels))
    labels = tuple(Assignment(name, _by_person(name in tag.suggested)) for name in tag.labels)
    return Result(item, "tagged", labels, (), reliability)


def _automatic(
    item: Item, suggested: Suggestions | None, answers: dict[str, Answer], waiting: bool
) -> Result:
    labels = after_answers(suggested, answers)
    reliability = suggested and suggested.reliability
    if waiting:
        return Result(item, "review", (), tuple(each.label for each in labels), reliability)
    return Result(item, "automatic", tuple(labels), (), reliability)


def _by_person(suggested: bool) -> Source:
    return "confirmed" if suggested else "added"
