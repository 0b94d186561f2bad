"""A ZIP file of sidecars, or of copies with their keywords inside, laid out as the photos were."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from mlrej.collection import Item, Result
from mlrej.errors import InputError
from mlrej.formats.photos import load, provenance, xmp
from mlrej.formats.photos.embedding import with_packet
from mlrej.formats.photos.provenance import Place, Provenance
from mlrej.formats.results import PATH_COLUMN, Results, is_untouched

_APART = "copy beside the photos without replacing any file"


def write_sidecars(results: Results, path: Path, is_short: bool = False) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        taken = set[str]()
        for result, known, place, photo in _placed(results):
            long = f"{photo}.xmp", place.long or place.short
            short = f"{photo.with_suffix('')}.xmp", place.short or place.long
            # Two photos may share the short name, and then the second gets the long one.
            free = [
                (name, packet)
                for name, packet in ([short, long] if is_short else [long, short])
                if name.casefold() not in taken
                and name.casefold().rpartition("/")[2] not in place.unreadable
            ]
            if not free:
                raise InputError(f"The sidecars of {photo} could not be read. Export a table.")
            name, packet = free[0]
            taken.add(name.casefold())
            if not is_untouched(result, set(known.read)):
                packet = xmp.amended(packet, result, known)
            if not packet:
                continue
            if _may_replace_another(name, name == short[0], result.item, known, place):
                name = f"{_APART}/{name}"
            archive.writestr(name, packet)


def _may_replace_another(
    name: str, is_short: bool, item: Item, known: Provenance, place: Place
) -> bool:
    """Whether the user's folder may hold a sidecar of this name that mlrej never saw.

    photo.xmp is also the name under which a raw file keeps its edits.
    """
    if name.casefold().rpartition("/")[2] in place.unseen:
        return True
    if not is_short or place.short or place.is_complete:
        return False
    came_alone = item.record and item.record.format == provenance.FORMAT and not known.origin
    return bool(came_alone or (item.photo and load.is_from_a_camera(_sound_image(item))))


write_short_names = partial(write_sidecars, is_short=True)


def write_copies(results: Results, path: Path) -> None:
    with ZipFile(path, "w", ZIP_STORED) as archive:
        for result, known, place, photo in _placed(results):
            image, sidecar = _sound_image(result.item), place.long or place.short
            if not image:
                archive.writestr(f"{photo}.xmp", xmp.amended(sidecar, result, known))
                continue
            if sidecar or not is_untouched(result, set(known.read)):
                packet = xmp.amended(load.packet_in(image), result, known, sidecar)
                if embedded := with_packet(image, xmp.wrapped(packet)):
                    image = embedded
                else:
                    archive.writestr(f"{photo}.xmp", xmp.amended(sidecar, result, known))
            archive.writestr(str(photo), image)


def _sound_image(item: Item) -> bytes:
    """Empty if a project's copy, which is named by its hash, is lost or damaged."""
    with suppress(FileNotFoundError):
        if item.photo:
            image, name = item.photo.read(), item.photo.path.name
            if not re.fullmatch("[0-9a-f]{64}", name) or sha256(image).hexdigest() == name:
                return image
    return b""


def _placed(results: Results) -> Iterator[tuple[Result, Provenance, Place, PurePosixPath]]:
    """Each place of each photo, with its path in the export.

    Cameras reuse names. If two photos had the same path, every intake gets a folder of its own,
    so that no sidecar is unpacked beside the wrong photo.
    """
    places = (place for result in results() for place in _provenance(result.item).places)
    counts = Counter(str(_relative(place.path)).casefold() for place in places)
    is_split, used = any(count > 1 for count in counts.values()), Counter[str]()
    for result in results():
        known = _provenance(result.item, is_whole=True)
        for place in known.places:
            photo = _relative(place.path)
            if is_split:
                folder = _relative(known.origin or "photos").name
                used[same := f"{folder}/{photo}".casefold()] += 1
                photo = (folder if used[same] == 1 else f"{folder} ({used[same]})") / photo
            yield result, known, place, photo


def _provenance(item: Item, is_whole: bool = False) -> Provenance:
    if item.record and item.record.format == provenance.FORMAT:
        return provenance.decode(item.record)
    # Version 0.1 kept one sidecar and no more, and may have put a number after the ID.
    path = item.columns.get(PATH_COLUMN) or re.sub(r" \(\d+\)$", "", item.id)
    sidecar = item.record.data if item.record and item.record.format == "xmp" else None
    known = Provenance(places=[Place(path, sidecar)])
    if is_whole and sidecar:
        known.read = xmp.parse_keywords(sidecar, item.id).flat
    if is_whole and item.photo:
        with suppress(InputError, OSError):
            known.embedded = load.keywords_in(item.photo.read())
    return known


def _relative(name: str) -> PurePosixPath:
    """A path that cannot lead out of the folder in which the ZIP is unpacked."""
    parts = [re.sub(r"[:\x00-\x1f]", "_", p) for p in re.split(r"[/\\]", name) if p.strip(". ")]
    return PurePosixPath(*parts or ["image"])
