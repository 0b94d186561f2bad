"""What the Browse page asks and is told.

A search is answered with a token for its list of rows. Tiles and selections are places in that
list, so a bulk edit acts on what was found, whatever has happened since.
"""

import threading
import time
from secrets import token_hex
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from mlrej.errors import InputError, ProjectError
from mlrej.project import Project
from mlrej.project.workflows import editing, finding, history, likeness
from mlrej.project.workflows.account import STATUSES
from mlrej.project.workflows.inventory import inventory
from mlrej.project.workflows.item_history import item_history
from mlrej.scores import Ints
from mlrej_ui.review import cards
from mlrej_ui.review.operations import Id, Number

TILES_AT_ONCE = 60
_SECONDS_BETWEEN_LOOKS = 0.5
_KEPT_ROWS, _KEPT_LISTS = 30_000_000, 500
Place = Annotated[int, Meta(ge=0, le=2**53)]


class Search(Struct, tag="search", tag_field="kind"):
    query: finding.Query
    label_words: str = ""
    counts_only: bool = False


class Prepare(Struct, tag="prepare", tag_field="kind"):
    query: finding.Query


class Tiles(Struct, tag="tiles", tag_field="kind"):
    token: str
    start: Place


class Open(Struct, tag="open", tag_field="kind"):
    row: Number


class Selection(Struct):
    token: str
    ranges: list[tuple[Place, Place]]


class Act(Struct, tag="act", tag_field="kind"):
    id: Id
    action: Literal["set", "change", "confirm", "review", "unflag", "remove"]
    selection: Selection | None = None
    row: Number | None = None
    labels: tuple[str, ...] = ()
    add: str = ""
    remove: str = ""


class Undo(Struct, tag="undo", tag_field="kind"):
    entry: Number


Request = Search | Prepare | Tiles | Open | Act | Undo

_lists: dict[tuple[str, str], tuple[Ints, finding.Query]] = {}
_turn = threading.Lock()


def answer(project: Project, request: Request, person: str) -> object:
    match request:
        case Search():
            return _search(project, request)
        case Prepare(query) if query.order == "phrase":
            return _wait_for_descriptions(project, query)
        case Prepare(query):
            return finding.prepare(project, query)
        case Tiles(token, start):
            rows, query = _listed(project, token)
            return _tiles(project, rows[start : start + TILES_AT_ONCE].tolist(), query)
        case Open(row):
            return _details(project, row)
        case Act():
            return _act(project, request, person)
        case Undo(entry):
            return {"summary": history.undo(project, entry, person).summary}


def selected(project: Project, selection: Selection) -> list[int]:
    rows, _ = _listed(project, selection.token)
    chosen = np.zeros(len(rows), bool)
    for start, end in selection.ranges:
        chosen[start:end] = True
    return [int(row) for row in rows[chosen]]


def _wait_for_descriptions(project: Project, query: finding.Query) -> float:
    """A job describes the photos, since it may begin with a long download."""
    job = project.job("describe")
    state = job.state()
    if state.status == "failed":
        job.forget()
        offline = "Finding photos by a phrase needs a model that could not be downloaded."
        raise ProjectError(offline if state.error == "EncoderError" else state.message)
    if state.status != "running" and finding.readiness(project, query) < 1:
        job.start("describe_photos")
    time.sleep(_SECONDS_BETWEEN_LOOKS)
    return finding.readiness(project, query)


def _search(project: Project, request: Search) -> dict[str, Any]:
    query = request.query
    ready, found = finding.readiness(project, query), finding.Found(project, query)
    told = {
        "ready": ready,
        "counts": found.counts(),
        "labels": found.labels(request.label_words),
        "names": {
            "batch": {each.id: each.name for each in found.inventory.batches},
            "import_": {
                entry.id: entry.subject.removeprefix("Import ")
                for entry, _ in found.inventory.imports
            },
        },
        "vocabulary": project.labels.version,
    }
    if request.counts_only:
        return told
    rows = found.rows().astype(np.int32)
    tiles = _tiles(project, rows[:TILES_AT_ONCE].tolist(), query)
    return told | {"token": _keep(project, rows, query), "total": len(rows), "tiles": tiles}


def _keep(project: Project, rows: Ints, query: finding.Query) -> str:
    token = token_hex(8)
    with _turn:
        while len(_lists) > _KEPT_LISTS or sum(len(r) for r, _ in _lists.values()) > _KEPT_ROWS:
            del _lists[next(iter(_lists))]
        _lists[str(project.folder), token] = rows, query
    return token


def _listed(project: Project, token: str) -> tuple[Ints, finding.Query]:
    key = str(project.folder), token
    with _turn:
        if key not in _lists:
            raise ProjectError("This list is out of date. Search again.")
        # The list that was used last is forgotten last.
        _lists[key] = _lists.pop(key)
        return _lists[key]


def _tiles(project: Project, rows: list[int], query: finding.Query) -> list[cards.Card]:
    with project.snapshot():
        present = sorted(project.removals.present(rows))
        results = dict(zip(present, project.results(present), strict=True))
        glances = dict(zip(present, cards.tiles(project, present), strict=True))
        flags = {flag.item: flag.note for flag in reversed(project.flags.open())}
    probabilities = {}
    if query.order == "probability":
        probabilities = likeness.probabilities_of(project, query.probability_of, rows)
    tiles = []
    for row in rows:
        if (result := results.get(row)) is None:
            tiles.append(
                {"row": row, "id": "", "kind": "text", "title": "Removed", "text": ""}
                | {"status": "removed", "labels": []}
            )
            continue
        labels = [(each.label, each.source) for each in result.labels]
        tiles.append(
            glances[row]
            | {
                "status": result.status,
                "labels": labels + [(name, "suggested") for name in result.suggestions],
                "reliability": result.reliability,
                "probability": probabilities.get(row),
                "flag": flags.get(row),
            }
        )
    return tiles


def _details(project: Project, row: int) -> cards.Card:
    with project.snapshot():
        if not project.removals.present([row]):
            raise ProjectError("This item is no longer in the project.")
        [card], [tile] = cards.cards(project, [row]), _tiles(project, [row], finding.Query())
        flags = [flag._asdict() for flag in project.flags.open() if flag.item == row]
        events = [event._asdict() for event in item_history(project, row)]
    return {"card": card, "tile": tile, "flags": flags, "history": events}


def _act(project: Project, sent: Act, person: str) -> dict[str, Any]:
    rows = [sent.row] if sent.row else []
    if sent.selection:
        rows = selected(project, sent.selection)
    if not rows:
        raise InputError("Select some items first.")
    match sent.action:
        case "set":
            done = editing.set_labels(project, dict.fromkeys(rows, sent.labels), person, sent.id)
        case "change":
            done = editing.change_label(project, rows, sent.add, sent.remove, person, sent.id)
        case "confirm":
            done = editing.confirm(project, rows, person, sent.id)
        case "review":
            done = editing.send_to_review(project, rows, person)
        case "unflag":
            done = editing.clear_flags(project, rows, person)
        case "remove":
            present = project.removals.present(rows)
            done = editing.Done(history.remove_items(project, rows, person), present)
    if done is None:
        return {"entry": None, "summary": "", "unchanged": len(rows), "waiting": 0}
    statuses = inventory(project).status[done.rows if sent.add else []]
    waiting = np.count_nonzero(statuses == STATUSES.index("review"))
    told = {"entry": done.entry.id, "summary": done.entry.summary}
    return told | {"unchanged": len(rows) - len(done.rows), "waiting": int(waiting)}
