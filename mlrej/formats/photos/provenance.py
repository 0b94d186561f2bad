"""What an export must know of where a photo came from, so that it harms nothing there."""

import msgspec
from msgspec import Struct

from mlrej.collection import Item, Record

FORMAT = "photo"


class Keywords(Struct, omit_defaults=True):
    flat: list[str] = []
    branches: list[str] = []
    """Paths such as "Animals|Birds|Gull"."""


class Place(Struct, omit_defaults=True):
    path: str
    long: bytes | None = None
    """The content of photo.jpg.xmp."""
    short: bytes | None = None
    """The content of photo.xmp, which may belong to a raw file too."""
    unreadable: list[str] = []
    """The names of sidecars that could not be read, and so must not be replaced."""
    unseen: list[str] = []
    """The names of sidecars that lay beside it and were not imported."""
    is_complete: bool = False
    """Whether the import showed that it had no other sidecar."""


class Provenance(Struct, omit_defaults=True):
    embedded: Keywords = msgspec.field(default_factory=Keywords)
    read: list[str] = []
    """The keywords that became its labels. No other keyword is ever removed."""
    places: list[Place] = []
    """Several, if it was copied into several label folders."""
    origin: str = ""
    """The name of its folder or ZIP file."""

    def record(self) -> Record:
        return Record(FORMAT, msgspec.msgpack.encode(self))


def decode(record: Record) -> Provenance:
    return msgspec.msgpack.decode(record.data, type=Provenance)


def settle(
    copies: list[Item],
    paths: list[str],
    origin: str,
    keywords: tuple[str, ...] | None,
    with_sidecars: bool,
) -> None:
    """Tell a photo's first copy where they all are, and which keywords are its labels.

    `with_sidecars` says that its folder's sidecars were imported, if it has any.
    """
    known, *others = [decode(each.record) for each in copies if each.record]
    known.places += [place for each in others for place in each.places]
    for place, path in zip(known.places, paths, strict=True):
        place.path, place.is_complete = path, with_sidecars
    known.origin = origin
    if copies[0].labels is not keywords:
        known.read = [each for each in known.read if each in (copies[0].labels or ())]
    copies[0].record = known.record()
