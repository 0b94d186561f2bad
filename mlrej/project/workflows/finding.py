"""Searching, filtering and sorting the whole collection, with a count for every choice."""

from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Literal

import numpy as np

from mlrej.collection import Status
from mlrej.errors import InputError
from mlrej.project.store.search_index import Vectors, words_of
from mlrej.project.store.store import Store
from mlrej.project.workflows import likeness
from mlrej.project.workflows.account import STATUSES
from mlrej.project.workflows.inventory import SOURCES, Inventory, inventory
from mlrej.scores import Ints, Mask
from mlrej.utils.progress import Progress, silent

Order = Literal[
    "import", "newest", "least reliable", "most reliable", "probability", "likeness", "phrase"
]
RELIABILITY_BANDS = 5
_MOST_WORDS = 30
_VECTORS: dict[Order, Vectors] = {"likeness": "looks", "phrase": "meanings"}


@dataclass(frozen=True)
class Query:
    """An item must meet every condition that is given."""

    words: str = ""
    """Each must begin a word of its ID, title, text, other columns or labels."""
    label: str = ""
    """This one or a narrower one."""
    source: Literal["", "imported", "automatic", "confirmed", "added", "suggested"] = ""
    """That of `label`, or without one of any label."""
    status: Status | None = None
    batch: int | None = None
    import_: int | None = None
    """The import's number in the history."""
    person: str | None = None
    flagged: bool = False
    changed: bool = False
    """Its labels are not those that it was imported with."""
    reliability: int | None = None
    """A band: 0 for 0 to 20%, up to 4."""
    order: Order = "import"
    probability_of: str = ""
    like: int = 0
    """The row that the order "likeness" compares with."""
    phrase: str = ""
    """What the order "phrase" looks for in photos."""


class Found:
    """The items that match a query, at one moment.

    Words are found only in the items that the search index has reached: see `prepare`.
    """

    def __init__(self, store: Store, query: Query) -> None:
        self._store, self.query = store, query
        self.inventory = self._all = inventory(store)
        self._flagged = self._all.mask([flag.item for flag in store.flags.open()])
        self._conditions = self._masks()

    def rows(self) -> Ints:
        """In the query's order. An item whose ID was searched for comes first."""
        query, matches = self.query, self._matches()
        rows: Ints = np.flatnonzero(matches)
        if query.order == "newest":
            rows = rows[::-1]
        elif query.order in ("least reliable", "most reliable"):
            rows = self._all.by_reliability[matches[self._all.by_reliability]]
            if query.order == "most reliable":
                judged = np.count_nonzero(~np.isnan(self._all.reliability[rows]))
                rows = np.append(rows[:judged][::-1], rows[judged:])
        elif query.order != "import":
            if query.order == "probability":
                values = likeness.probability(self._store, query.probability_of, self._all.size)
            elif query.order == "phrase":
                values = likeness.to_phrase(self._store, query.phrase, self._all.size)
            else:
                values = likeness.to_item(self._store, query.like, self._all.size)
            rows = rows[np.argsort(-values[rows], kind="stable")]
        if named := self._store.items.rows_with_id(query.words.strip(), self._all.size - 1):
            rows = np.append(rows[rows == named[0]], rows[rows != named[0]])
        return rows

    def counts(self) -> dict[str, dict[str | int, int]]:
        """For each filter, how many items each of its values would give, with the other filters."""
        everything, matches = self._all, self._matches
        by_status = np.bincount(everything.status[matches("status")], minlength=len(STATUSES))
        batches, imports, people = matches("batch"), matches("import_"), matches("person")
        in_batches, labelled = np.bincount(everything.batch[batches]), matches("label")
        bands = _bands(everything)[matches("reliability")]
        return {
            "status": dict(zip(STATUSES, by_status.tolist(), strict=True)),
            "source": {each: _size(labelled & self._labelled(each)) for each in SOURCES},
            "batch": {
                each.id: int(in_batches[each.id : each.id + 1].sum()) for each in everything.batches
            },
            "import_": {entry.id: _size(imports[rows]) for entry, rows in everything.imports},
            "person": {
                name: _size(people & everything.mask(rows))
                for name, rows in everything.people.items()
            },
            "reliability": {band: _size(bands == band) for band in range(RELIABILITY_BANDS)},
            "flagged": {"": _size(matches("flagged") & self._flagged)},
            "changed": {"": _size(matches("changed") & everything.changed)},
        }

    def labels(self, containing: str = "", most: int = 50) -> list[tuple[str, int]]:
        """The commonest labels under the other filters, each counted with its narrower terms."""
        terms, matrix = self._all.terms, self._all.labelled[self.query.source]
        totals = np.append(0, np.cumsum(self._matches("label")[matrix.indices], dtype=np.int32))
        counts = np.diff(totals[matrix.indptr])
        numbers = np.flatnonzero(counts)
        if containing.strip():
            numbers = np.intersect1d(numbers, terms.containing(containing))
        numbers = numbers[np.argsort(-counts[numbers], kind="stable")[:most]]
        return [(terms.names[number], int(counts[number])) for number in numbers]

    def _matches(self, without: str = "") -> Mask:
        masks = (mask for name, mask in self._conditions.items() if name != without)
        return reduce(np.logical_and, masks, self._all.present)

    def _masks(self) -> dict[str, Mask]:
        query, everything = self.query, self._all
        masks: dict[str, Mask] = {}
        if query.words.strip():
            masks["words"] = self._with_words()
        if query.label or query.source:
            masks["label"] = self._labelled(query.source)
        if query.status:
            masks["status"] = everything.status == STATUSES.index(query.status)
        if query.batch is not None:
            masks["batch"] = everything.batch == query.batch
        if query.import_ is not None:
            imports = {entry.id: rows for entry, rows in everything.imports}
            if query.import_ not in imports:
                raise InputError(f"Change {query.import_} of the history is not an import.")
            masks["import_"] = everything.mask(imports[query.import_])
        if query.person is not None:
            masks["person"] = everything.mask(everything.people.get(query.person, []))
        if query.flagged:
            masks["flagged"] = self._flagged
        if query.changed:
            masks["changed"] = everything.changed
        if query.reliability is not None:
            masks["reliability"] = _bands(everything) == query.reliability
        return masks

    def _labelled(self, source: str) -> Mask:
        if not self.query.label:
            return self._all.with_source[source]
        labels = self._store.labels
        name = labels.names([labels.find(self.query.label) or 0])[0] or self.query.label
        number = self._all.terms.numbers.get(name)
        return self._with_terms([] if number is None else [number], source)

    def _with_terms(self, numbers: list[int], source: str) -> Mask:
        matrix = self._all.labelled[source]
        # Terms are shared with later inventories, which may have added some.
        return self._all.mask(matrix[:, [n for n in numbers if n < matrix.shape[1]]].indices)

    def _with_words(self) -> Mask:
        store, everything, text = self._store, self._all, self.query.words.strip()
        words = list(dict.fromkeys(words_of(text)))[:_MOST_WORDS]
        source = "suggested" if self.query.source == "suggested" else ""
        found = np.full(everything.size, bool(words))
        for word in words:
            in_labels = self._with_terms(everything.terms.with_word(word), source)
            found &= in_labels | everything.mask(store.search_index.rows_with(word))
        found[store.items.rows_with_id(text, everything.size - 1)] = True
        return found


def prepare(store: Store, query: Query, progress: Progress = silent) -> float:
    """Do a moment's work on the index that a query needs. Returns the share that is then done."""
    index = store.search_index
    if index.last_row < store.items.last_row:
        index.advance()
    elif kind := _vectors_needed(store, query):
        likeness.describe_next_photos(store, kind, progress)
    return readiness(store, query)


def readiness(store: Store, query: Query) -> float:
    """The share of the items that the index has reached."""
    index, total = store.search_index, store.items.last_row
    reached = index.last_row
    if kind := _vectors_needed(store, query):
        reached = min(reached, index.last_vector(kind))
    return reached / total if total else 1


def find(store: Store, query: Query) -> Ints:
    """The matching rows, in order, once the index is complete."""
    while (query.words or query.order in _VECTORS) and prepare(store, query) < 1:
        pass
    return Found(store, query).rows()


def _vectors_needed(store: Store, query: Query) -> Vectors | None:
    if query.order == "phrase" and store.items.kind != "image":
        raise InputError("Only photos can be found by a phrase. Search for words instead.")
    return _VECTORS.get(query.order) if store.items.kind == "image" else None


@lru_cache(maxsize=1)
def _bands(everything: Inventory) -> Ints:
    bands = np.minimum(everything.reliability * RELIABILITY_BANDS, RELIABILITY_BANDS - 1)
    return np.nan_to_num(bands, nan=-1).astype(np.int8)


def _size(mask: Mask) -> int:
    return int(np.count_nonzero(mask))
