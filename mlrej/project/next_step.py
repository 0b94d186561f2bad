"""What a manager does when nothing is waiting for review."""

from typing import Literal

from mlrej.project.project import Project

Step = Literal["collection", "train", "trade_off", "audit", "export"]


def next_step(project: Project) -> Step:
    if project.items.kind is None:
        return "collection"
    if any(batch.cut is None for batch in project.batches.all()):
        return "train" if project.models.in_use is None else "trade_off"
    last = project.db.one("SELECT purpose FROM tags WHERE undoes IS NULL ORDER BY id DESC LIMIT 1")
    return "audit" if last == "audit" else "export"
