"""Items in tables."""

from collections.abc import Sequence


def snippet(text: str, length: int) -> str:
    words = " ".join(text[: 4 * length].split())
    return words if len(words) <= length else f"{words[:length]}…"


def describe_labels(labels: Sequence[str] | None) -> str:
    return "(not labelled yet)" if labels is None else " | ".join(labels) or "(no label applies)"
