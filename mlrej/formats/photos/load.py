"""Photos, with the keywords that are embedded in them or in their sidecars."""

import re
import warnings
from contextlib import suppress
from itertools import product
from typing import Any

from PIL import Image, IptcImagePlugin

from mlrej.collection import Item, Photo
from mlrej.errors import InputError
from mlrej.formats.item_checks import tidy_label
from mlrej.formats.photos import xmp
from mlrej.formats.photos.provenance import Keywords, Place, Provenance
from mlrej.formats.reading import Reading
from mlrej.formats.source.encoding import encoding_of
from mlrej.formats.source.files import InputFile
from mlrej.images import check_image, open_image

_IPTC_KEYWORDS = (2, 25)
_WINDOWS_KEYWORDS = 0x9C9E
_CAMERA_MAKE = 0x010F
_IPTC_KEYWORD = re.compile(rb"\x1c\x02\x19(..)", re.S)


def load(file: InputFile, sidecars: list[InputFile], reading: Reading) -> Item:
    if file.is_gzipped:
        raise InputError("Images cannot be gzipped. Unpack it, or put it in a ZIP file.")
    data = file.content()
    item = Item(file.name, photo=Photo(file.path.absolute(), file.member))
    with warnings.catch_warnings(action="ignore"):
        image = check_image(data)
        if image.format == "JPEG":
            open_image(data, at_least=1)  # At an eighth of its size, which is quick.
        else:
            _check_pixels(image)
        embedded = Keywords(list(_iptc_or_windows_keywords(image)))
    item.labels = tuple(embedded.flat) or None
    if packet := _packet(image):
        try:
            found = xmp.describe(item, packet, f"The metadata in {file.name}")
            embedded = found if found.flat else embedded
        except InputError as error:
            reading.report.note(str(error))
    place = Place(file.base_name)
    for sidecar in sidecars:
        packet = sidecar.content()
        is_long = sidecar.base_name.casefold() == f"{file.base_name}.xmp".casefold()
        try:
            xmp.describe(item, packet, sidecar.name)
            place.long, place.short = (packet, place.short) if is_long else (place.long, packet)
        except InputError as error:
            reading.report.skip(sidecar.name, str(error))
            place.unreadable.append(sidecar.base_name.casefold())
    if not file.origin:
        given = {sidecar.path for sidecar in sidecars if not sidecar.archive}
        for stem, ending in product((file.path.name, file.path.stem), (".xmp", ".XMP")):
            path = file.path.with_name(stem + ending)
            if path.exists() and not any(map(path.samefile, given)):
                place.unseen.append(path.name.casefold())
    item.record = Provenance(embedded, list(map(tidy_label, item.labels or ())), [place]).record()
    return item


def packet_in(data: bytes) -> bytes | None:
    """An image's own XMP, if it has any that can be read."""
    with suppress(InputError, OSError), warnings.catch_warnings(action="ignore"):
        if packet := _packet(_opened(data)):
            xmp.parse_keywords(packet, "")
            return packet
    return None


def is_from_a_camera(data: bytes) -> bool:
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return _CAMERA_MAKE in _opened(data).getexif()
    return True  # Its metadata is damaged, so it may be.


def keywords_in(data: bytes) -> Keywords:
    if (packet := packet_in(data)) and (found := xmp.parse_keywords(packet, "")).flat:
        return found
    with warnings.catch_warnings(action="ignore"):
        return Keywords(list(_iptc_or_windows_keywords(_opened(data))))


def _opened(data: bytes) -> Image.Image:
    image = check_image(data)
    if image.format == "PNG":
        _check_pixels(image)  # Its metadata may follow them.
    return image


def _packet(image: Image.Image) -> bytes | None:
    packet = image.info.get("xmp")
    return packet if isinstance(packet, bytes) else None


def _check_pixels(image: Image.Image) -> None:
    try:
        image.load()
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise InputError(f"The image is damaged or incomplete ({error}).") from error


def _png_iptc(image: Any) -> list[bytes]:
    """In a PNG it is text: a name, a length, and the bytes in hexadecimal."""
    written = image.info.get("Raw profile type iptc") or image.info.get("Raw profile type 8bim", "")
    data = bytes.fromhex("".join(written.strip().split("\n")[2:]))
    starts = _IPTC_KEYWORD.finditer(data)
    return [data[each.end() : each.end() + int.from_bytes(each[1])] for each in starts]


def _iptc_or_windows_keywords(image: Any) -> tuple[str, ...]:
    with suppress(Exception):  # Damaged metadata does not spoil the picture.
        found = (IptcImagePlugin.getiptcinfo(image) or {}).get(_IPTC_KEYWORDS)
        if found := found or _png_iptc(image):
            joined = b"\n".join(found) if isinstance(found, list) else found
            text = joined.decode(encoding_of(joined, ("cp1252", "utf-8")), "replace")
            return tuple(text.split("\n"))
        if tags := image.getexif().get(_WINDOWS_KEYWORDS):
            return tuple(filter(None, bytes(tags).decode("utf-16-le").rstrip("\0").split(";")))
    return ()
