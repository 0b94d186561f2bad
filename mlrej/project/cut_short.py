"""Reading a ZIP file that has lost its end, where its list of files is."""

import shutil
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile, ZipInfo

from mlrej.errors import InputError, LimitError
from mlrej.formats.source import limits
from mlrej.formats.source.archives import open_zip

_HEADER = struct.Struct("<4s4xH4xIIIHH")
_MARK = b"PK\x03\x04"
_IN_ZIP64_FIELD = 2**32 - 1


def with_listing(path: Path, spare: Path) -> Path:
    """`path`, or if its list is unreadable, a copy at `spare` that lists the files still whole."""
    if not path.is_file() or _has_listing(path):
        return path
    with path.open("rb") as file:
        if not (entries := list(_entries(file, path.stat().st_size))):
            return path
    shutil.copyfile(path, spare)
    with spare.open("rb+") as file:
        file.seek(0, 2)
        with ZipFile(file, "w") as archive:
            archive.filelist = entries
    return spare


def _has_listing(path: Path) -> bool:
    try:
        with open_zip(path, path.name) as archive:
            # The end of a file that is cut short may be that of a model, which is a ZIP file too.
            return any(entry.header_offset == 0 for entry in archive.infolist())
    except LimitError:
        raise
    except InputError:
        return False


def _entries(file: BinaryIO, size: int) -> Iterator[ZipInfo]:
    """Each file follows a header with its name and size."""
    start = 0
    for _ in range(limits.ARCHIVE_FILES):
        file.seek(start)
        if len(header := file.read(_HEADER.size)) < _HEADER.size or not header.startswith(_MARK):
            return
        _, method, checksum, packed, unpacked, name_size, extra_size = _HEADER.unpack(header)
        entry, extra = ZipInfo(file.read(name_size).decode("cp437")), file.read(extra_size)
        if packed == _IN_ZIP64_FIELD and len(extra) >= 20:
            unpacked, packed = struct.unpack_from("<4xQQ", extra)
        entry.header_offset, entry.compress_type, entry.CRC = start, method, checksum
        entry.compress_size, entry.file_size = packed, unpacked
        if (start := file.tell() + packed) >= size:
            return
        yield entry
