"""The items on either side of the cut at each of the slider's rates, and the surest ones."""

from typing import Any

from mlrej.project import Project
from mlrej_ui import components
from mlrej_ui.review.cards import tiles
from mlrej_ui.views.trade_off import View

_SHOWN_TEXT = 110


def show(project: Project, view: View) -> None:
    address = components.url(f"api/projects/{project.id}")
    data = view.kept(_at_each_rate) | {"address": address}
    components.mount("cut", "cut", data, ["division"])


def _at_each_rate(view: View) -> dict[str, Any]:
    assert view.scored is not None
    kind = view.project.items.kind
    n = 3 if kind == "image" else 2
    waiting, acceptable = view.trade_off.untagged()
    rows, automatic_rows = view.scored.rows[waiting], view.scored.rows[acceptable]
    first_automatic = len(automatic_rows) - view.division.automatic
    groups = [
        {
            "title": "The last ones for you to check",
            "tone": "review",
            "none": "Nothing goes to review.",
            "rows": [rows[max(end - n, 0) : end].tolist() for end in view.division.review],
        },
        {
            "title": "The least sure of those done for you",
            "tone": "automatic",
            "none": "Nothing is automatic.",
            "rows": [automatic_rows[start : start + n].tolist() for start in first_automatic],
        },
        {
            "title": "The surest",
            "tone": "automatic",
            "none": "",
            "rows": [automatic_rows[start + n :][::-1][:n].tolist() for start in first_automatic],
        },
    ]
    wanted = sorted({row for group in groups for some in group["rows"] for row in some})
    suggested, blind = view.scored.suggestions(wanted), view.project.queue.blind(wanted)
    found = tiles(view.project, wanted)
    for tile in found:
        labels = [each.label for each in suggested[tile["row"]].labels]
        tile["labels"] = None if tile["row"] in blind else labels
        tile["title"] = tile["title"][:_SHOWN_TEXT]
        tile["text"] = tile["text"][: _SHOWN_TEXT + 1 - len(tile["title"])]
    return {"kind": kind, "tiles": found, "groups": groups}
