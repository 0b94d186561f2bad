"""Items, as readers yield them and as writers receive them."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")
CHUNK_BYTES = 8 * 2**20
Kind = Literal["text", "image", "features"]
Source = Literal["imported", "automatic", "confirmed", "added"]
Status = Literal["imported", "automatic", "tagged", "review", "unlabelled"]
ABOUT_SUBJECTS = re.compile(
    r"subject|label|keyword|topic|categor|class|genre|tag|domain|theme|descriptor|heading|term"
    r"|dewey|ddc|lcc|udc|callnumber|shelf|mesh|lcsh|discipline|section|suggest|predict|schlagw"
)
"""The names of columns that would give the labels away."""


@dataclass(frozen=True, slots=True)
class Photo:
    """Where an image's or a PDF's bytes are, so that a collection never holds them all."""

    path: Path
    member: str = ""
    """The name inside the ZIP file at `path`, if it is one."""

    def read(self) -> bytes:
        if not self.member:
            return self.path.read_bytes()
        return _open_zip(self.path, self.path.stat().st_mtime_ns).read(self.member)


def close_zips() -> None:
    """Windows cannot move or remove a ZIP file that is kept open for its photos."""
    _open_zip.cache_clear()


@lru_cache(maxsize=2)
def _open_zip(path: Path, modified: int) -> zipfile.ZipFile:
    # Opening reads the whole directory, which is too slow to repeat for each image.
    return zipfile.ZipFile(path)


class FeatureRow(NamedTuple):
    """One row of given features. A dense row has no indices."""

    values: NDArray[np.float32]
    indices: NDArray[np.int32] | None = None


class Record(NamedTuple):
    """The catalogue record that an item came from, kept so that an export can hand it back."""

    format: str
    data: bytes


@dataclass(slots=True)
class Item:
    """One document, image or feature row."""

    id: str
    title: str = ""
    text: str = ""
    labels: tuple[str, ...] | None = None
    """None means "not labelled yet"; an empty tuple means "no label applies"."""
    photo: Photo | None = None
    features: FeatureRow | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """The file's other columns, as written."""
    record: Record | None = None
    automatic: tuple[str, ...] | None = None
    """Those of `labels` that the file marks as machine-made; None unless a machine had a part."""
    numbered: bool = False
    """The file gave no ID, so `id` is the row number."""
    sheet_status: str | None = field(default=None, compare=False)
    """The row's status cell, if the item was read from a table that mlrej exported."""
    pdf: Photo | None = field(default=None, compare=False)
    """The PDF that the text came from. `record` then holds its SHA-256, in the format "pdf"."""

    @property
    def kind(self) -> Kind:
        if self.photo is not None:
            return "image"
        return "text" if self.features is None else "features"

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds in memory."""
        size = len(self.title) + len(self.text)
        if self.columns:
            size += sum(map(len, self.columns.values())) + 50 * len(self.columns)
        if self.features:
            size += self.features.values.nbytes
        return size + len(self.record.data) if self.record else size

    @property
    def can_train(self) -> bool:
        """Only labels that people gave become training data."""
        return self.labels is not None and self.automatic is None


Answered = tuple[Item, Mapping[str, bool]]
"""An item, and whether each of some labels applies to it."""


class Assignment(NamedTuple):
    """A label on an item, and where it came from."""

    label: str
    source: Source
    confidence: float | None = None
    uri: str = ""


@dataclass(slots=True)
class Result:
    """An item as it stands in a project. An export writes `labels`, never `item.labels`."""

    item: Item
    status: Status
    labels: tuple[Assignment, ...] = ()
    """Empty while the status is "review" or "unlabelled"; otherwise empty means none applies."""
    suggestions: tuple[str, ...] = ()
    """What the model proposes for an item that is waiting for review."""
    reliability: float | None = None
    removed: tuple[str, ...] = ()
    """The labels of its file that a person has taken off."""


def chunks(things: Iterable[T], size: int) -> Iterator[list[T]]:
    """Split a stream into lists of at most `size`."""
    stream = iter(things)
    while chunk := list(islice(stream, size)):
        yield chunk


def light_chunks(
    things: Iterable[T], size: int, weigh: Callable[[T], int], most: int = CHUNK_BYTES
) -> Iterator[list[T]]:
    """As `chunks`, but a list also ends with the thing that brings its weight to `most`."""
    chunk, weight = [], 0
    for thing in things:
        chunk.append(thing)
        weight += weigh(thing)
        if weight >= most or len(chunk) == size:
            yield chunk
            chunk, weight = [], 0
    if chunk:
        yield chunk
