"""Why the model suggests what it does for one item."""

from typing import Any

from mlrej.project import ModelInfo, Project
from mlrej_ui.review.cards import suggestions, tiles

_SIMILAR = 3


def why(project: Project, row: int) -> dict[str, Any]:
    """The words behind each suggestion, and the most similar items that people labelled.

    Both are empty for an item that is tagged blind, and for scores that were made elsewhere.
    """
    number, suggested = suggestions(project, [row]).get(row, (None, []))
    if number is None:
        return {"words": [], "similar": []}
    columns = {each.label: each.column for each in suggested if each.column >= 0}
    return explanation(project, project.models.info(number), row, columns)


def explanation(
    project: Project, info: ModelInfo, row: int, columns: dict[str, int]
) -> dict[str, Any]:
    """`columns` gives the model's number for each label to explain."""
    if not project.models.can_label(info):
        return {"words": [], "similar": []}
    [found] = project.models.model(info).explain(project.items.get([row]), [[*columns.values()]])
    trained = project.models.held_out(info).rows
    rows = [int(trained[at]) for at, _ in found.similar if trained[at] != row][:_SIMILAR]
    similar = [
        tile | {"labels": [each.label for each in result.labels]}
        for tile in tiles(project, rows)
        for result in project.results([tile["row"]])
        if result.status in ("imported", "tagged")
    ]
    words = [
        (label, [word for word, _ in found.words.get(column, [])])
        for label, column in columns.items()
    ]
    return {"words": words, "similar": similar}
