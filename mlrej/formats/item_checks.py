"""What every item goes through, whichever reader made it: tidying, limits and repeated IDs."""

import re
import sqlite3
from functools import lru_cache
from unicodedata import normalize

from mlrej.collection import Item
from mlrej.errors import LimitError
from mlrej.formats.reading import Report
from mlrej.formats.source import limits
from mlrej.vocabulary import near_duplicates

_IDS_IN_MEMORY = 100_000
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


class ItemChecks:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.labels = set[str]()
        self.seen = _SpillingMap()

    def admit(self, item: Item, name: str) -> bool:
        """Tidy an item from the file `name`, and say whether it belongs in the collection."""
        try:
            self._tidy(item)
        except LimitError as error:
            raise LimitError(f"{name}, item {item.id[:40]}: {error}") from error
        if "\ufffd" in item.text or "\ufffd" in "".join([item.title, *(item.labels or ())]):
            self.report.note(f"Some characters in {name} could not be read, and show as \ufffd.")
        if not item.numbered and not self._is_new(item, name):
            return False
        self.report.read += 1
        self.report.labelled += item.labels is not None
        return True

    def finish(self) -> None:
        if alike := near_duplicates(sorted(self.labels)):
            examples = "; ".join(" and ".join(f"'{x}'" for x in group[:3]) for group in alike[:3])
            self.report.note(f"Some labels differ only in spelling, and can be merged: {examples}.")

    def _tidy(self, item: Item) -> None:
        if len(item.id) > limits.ID_CHARACTERS:
            raise limits.too_many("characters in its ID", limits.ID_CHARACTERS)
        if len(item.title) + len(item.text) > limits.TEXT_CHARACTERS:
            raise limits.too_many("characters in its text", limits.TEXT_CHARACTERS)
        item.title, item.text = _tidy_text(item.title), _tidy_text(item.text)
        if item.labels:
            item.labels = _tidy_labels(item.labels)
        if item.labels and not self.labels.issuperset(item.labels):
            self.labels.update(item.labels)
            limits.check(len(self.labels), limits.LABELS, "different labels")
        if item.automatic:
            item.automatic = _tidy_labels(item.automatic)

    def _is_new(self, item: Item, name: str) -> bool:
        """Refuse an exact repeat, and rename a different item whose ID is taken."""
        content = _fingerprint(item)
        earlier = self.seen.setdefault(hash(item.id), content)
        if earlier is None:
            return True
        if earlier == content or self.seen.setdefault(hash((item.id, content)), 0) is not None:
            self.report.skip(f"{name}, ID {item.id}", "it repeats an earlier item exactly")
            return False
        # The last number used is kept, so that many copies need not each count up from 2.
        given, counter = item.id, hash((item.id, "copies"))
        copy = self.seen.setdefault(counter, 1) or 1
        while True:
            copy += 1
            item.id = f"{given} ({copy})"
            if self.seen.setdefault(hash(item.id), content) is None:
                break
        self.seen.recent[counter] = copy
        self.report.note(
            f"{name} uses the ID {given} again for a different item, which was kept as '{item.id}'."
        )
        return True


def _fingerprint(item: Item) -> int:
    rest: object = item.photo or item.record
    if item.features is not None:
        rest = tuple(part.tobytes() for part in item.features if part is not None)
    labels = None if item.labels is None else frozenset(item.labels)
    return hash((item.title, item.text, labels, rest or frozenset(item.columns.items())))


def _tidy_text(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        text = text.replace("\0", "")
    return text if text.isascii() else normalize("NFC", text.replace("\xa0", " "))


@lru_cache(maxsize=4096)
def _tidy_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    limits.check(len(labels), limits.LABELS_PER_ITEM, "labels on it")
    return tuple(dict.fromkeys(filter(None, map(tidy_label, labels))))


@lru_cache(maxsize=65_536)
def tidy_label(label: str) -> str:
    limits.check(len(label), limits.LABEL_CHARACTERS, "characters in a label")
    return normalize("NFC", " ".join(_INVISIBLE.sub("", label).split()))


class _SpillingMap:
    """A map of integers that moves to a temporary file as it grows, so that memory stays flat."""

    def __init__(self) -> None:
        self.recent: dict[int, int] = {}
        self.older: sqlite3.Connection | None = None
        self.maybe_older = bytearray()
        """Set for each key on disk, so that a new key seldom needs a look there."""

    def setdefault(self, key: int, value: int) -> int | None:
        """The value that the key already had; if there is none, store this one."""
        if key in self.recent:
            return self.recent[key]
        if self.older is not None and self.maybe_older[key % len(self.maybe_older)]:
            for (found,) in self.older.execute("SELECT value FROM seen WHERE key = ?", (key,)):
                return int(found)
        if len(self.recent) >= _IDS_IN_MEMORY:
            self._move_to_disk()
        self.recent[key] = value
        return None

    def _move_to_disk(self) -> None:
        if self.older is None:
            self.older = sqlite3.connect("", check_same_thread=False)
            self.older.execute("CREATE TABLE seen (key INTEGER PRIMARY KEY, value INTEGER)")
            self.maybe_older = bytearray(2**23)
        keys = sorted(self.recent)
        pairs = zip(keys, map(self.recent.get, keys), strict=True)
        self.older.executemany("REPLACE INTO seen VALUES (?, ?)", pairs)
        for key in self.recent:
            self.maybe_older[key % len(self.maybe_older)] = 1
        self.recent.clear()
