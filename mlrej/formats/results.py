"""What every export shares: the results that it is given, and reading their status back."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from mlrej.collection import Item, Result
from mlrej.vocabulary import Label, main_term

Results = Callable[[], Iterable[Result]]
"""Gives a fresh stream at each call, as some formats need two passes."""

PATH_COLUMN = "file path"
"""Holds an item's place in its folder, where the ID does not already say it."""
UNDECIDED = ("review", "unlabelled")
"""The statuses under which having no label does not mean that none applies."""


@dataclass(frozen=True)
class Catalogue:
    """What an export may know besides the results."""

    items: Callable[[], Iterable[Item]] | None = None
    """Whose records show how headings are coded; by default, those that are exported."""
    labels: Sequence[Label] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Today's name for each former one; empty for a retired label."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """The user's word on each main term or `--subdivision` that the catalogue lacks."""
    in_scheme: bool = False
    """Whether such main terms belong to the catalogue's scheme."""
    columns: Callable[[], Iterable[str]] | None = None
    """The keys of the items' `columns` as they first occur, which saves a table one pass."""


def is_untouched(result: Result, in_the_file: Set[str]) -> bool:
    """Whether an export has nothing to say of an item whose file gave it these labels.

    A hidden test item has no labels while it waits, but must not lose those in its file.
    """
    if result.status in UNDECIDED:
        return bool(in_the_file) or (result.status == "unlabelled" and result.reliability is None)
    labels = {each.label for each in result.labels}
    is_same = labels in (in_the_file, set(map(main_term, in_the_file)))
    return result.status == "imported" and bool(labels) and is_same


def mark_automatic(item: Item, status: str, sources: Sequence[str]) -> None:
    """Set `item.automatic` from the status and the label sources that an export wrote."""
    if item.labels is None or (status not in ("automatic", "auto") and "automatic" not in sources):
        return
    if len(sources) != len(item.labels):  # The labels were edited, so none is trusted.
        sources = ["automatic"] * len(item.labels)
    pairs = zip(item.labels, sources, strict=True)
    item.automatic = tuple(label for label, source in pairs if source == "automatic")


def restore_keywords(item: Item, keywords: list[str], status: str, sources: list[str]) -> None:
    """Give an item its labels from an export that lists them as keywords."""
    item.labels = None if status in UNDECIDED and not keywords else tuple(keywords)
    item.automatic = None
    mark_automatic(item, status, sources)
