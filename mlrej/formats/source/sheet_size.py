"""Refusing a small workbook that claims a vast sheet, which the parser would lay out in memory."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BytesIO, StringIO
from struct import error as StructError
from struct import unpack_from
from typing import IO
from zipfile import ZipFile, is_zipfile

from mlrej.errors import InputError
from mlrej.formats.source import limits
from mlrej.formats.source.files import reporting_damage
from mlrej.formats.source.safe_xml import elements, local_name

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Za-z]+)(\d{1,9})["'][^>]*(?<!/)>"""
)
_SHARED_CELL = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
_XLS = b"\xd0\xcf\x11\xe0"
# Kinds of record in an XLS file.
_END, _PASSWORD, _SHEET, _DIMENSIONS = 0x0A, 0x2F, 0x85, 0x200
_STRINGS, _MORE, _SHARED, _NUMBERS = 0xFC, 0x3C, 0xFD, 0xBD
_CELLS = {0x06, 0xD6, 0x203, 0x204, 0x205, 0x27E, _SHARED, _NUMBERS}


def check_extent(content: BytesIO, name: str) -> None:
    if content.getvalue().startswith(_XLS):
        _check_xls(content.getvalue(), name)
    elif is_zipfile(content):
        with reporting_damage(name, OSError, RuntimeError, ValueError):
            _check_archive(ZipFile(content), name)
    content.seek(0)


def _check_cells(cells: int, name: str) -> None:
    limits.check(cells, limits.SHEET_CELLS, f"cells, counting empty ones, in {name}")


def _check_repeats(size: int, name: str) -> None:
    """The file holds a repeated text once, and the parser once for each cell."""
    limits.check_size(size, limits.IN_MEMORY_BYTES, f"The repeated text in {name}")


def _repeated(uses: Counter[int], lengths: Sequence[int]) -> int:
    return sum((times - 1) * lengths[n] for n, times in uses.items() if n < len(lengths))


def _check_archive(archive: ZipFile, name: str) -> None:
    cells, lengths, sheets = 0, [0], []
    for member in archive.namelist():
        with archive.open(member) as stream:
            if member == "content.xml":
                cells += _open_document_cells(stream, name)
            elif member.lower() == "xl/workbook.bin":
                raise InputError(f"{name} is a binary Excel workbook. Save it as XLSX or CSV.")
            elif member.lower().endswith("sharedstrings.xml"):
                lengths = _string_lengths(stream)
            elif member.lower().endswith(".xml"):
                cells += _excel_cells(stream)
                sheets.append(member)
    _check_cells(cells, name)
    if max(lengths) * cells > limits.IN_MEMORY_BYTES:
        uses = Counter[int]()
        for member in sheets:
            for block in _blocks(archive.open(member), b"c>"):
                uses.update(map(int, _SHARED_CELL.findall(block)))
        _check_repeats(_repeated(uses, lengths), name)


def _blocks(stream: IO[bytes], ending: bytes) -> Iterator[bytes]:
    """Pieces that end with `ending`, if it is near their end."""
    rest = b""
    while block := stream.read(limits.MB):
        block = rest + block
        cut = block.rfind(ending, -1000)
        cut = len(block) if cut < 0 else cut + len(ending)
        yield block[:cut]
        rest = block[cut:]
    yield rest


def _string_lengths(stream: IO[bytes]) -> list[int]:
    lengths = [0]
    for block in _blocks(stream, b">"):
        first, *others = map(len, re.split(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>", block))
        lengths[-1] += first
        lengths += others
    return lengths


def _excel_cells(stream: IO[bytes]) -> int:
    height = width = 0
    for block in _blocks(stream, b">"):
        if found := _FILLED_CELL.findall(block):
            columns, rows = zip(*found, strict=True)
            height = max(height, *map(int, set(rows)))
            width = max(width, *map(column_number, set(columns)))
    return height * width


def _check_xls(content: bytes, name: str) -> None:
    from xlrd.book import unpack_SST_table
    from xlrd.compdoc import CompDoc, CompDocError

    with reporting_damage(name, AssertionError, CompDocError, LookupError, StructError, ValueError):
        document = CompDoc(content, StringIO(), ignore_workbook_corruption=True)
        book = document.get_named_stream("Workbook") or document.get_named_stream("Book") or b""
        cells, uses, strings, previous = 0, Counter[int](), [], 0
        for kind, data in _records(book, 0):
            previous = previous if kind == _MORE else kind
            if previous == _STRINGS:
                strings.append(data)
            elif kind == _PASSWORD:
                raise InputError(f"{name} needs a password. Save a copy without one.")
            elif kind == _SHEET:
                cells += _xls_cells(book, unpack_from("<I", data)[0], uses)
                _check_cells(cells, name)
        # A string has at most 65,535 characters.
        if strings and (uses.total() - len(uses)) * 2**16 > limits.IN_MEMORY_BYTES:
            texts = unpack_SST_table(strings, unpack_from("<I", strings[0], 4)[0])[0]
            _check_repeats(_repeated(uses, [len(text.encode()) for text in texts]), name)


def _records(book: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    while at + 4 <= len(book):
        kind, size = unpack_from("<HH", book, at)
        if kind == _END:
            return
        yield kind, book[at + 4 : at + 4 + size]
        at += 4 + size


def _xls_cells(book: bytes, start: int, uses: Counter[int]) -> int:
    """Also counts the uses of each shared string."""
    height = width = claimed = 0
    for kind, data in _records(book, start):
        if kind in _CELLS:
            row, column = unpack_from("<HH", data)
            if kind == _NUMBERS:
                column = unpack_from("<H", data, len(data) - 2)[0]
            elif kind == _SHARED:
                uses[unpack_from("<I", data, 6)[0]] += 1
            height, width = max(height, row + 1), max(width, column + 1)
        elif kind == _DIMENSIONS and len(data) == 14:
            _, rows, _, columns = unpack_from("<IIHH", data)
            claimed = max(claimed, rows * columns)
    # The parser reserves room for what a sheet claims, but touches only what it has.
    return claimed if claimed > limits.SHEET_CELLS else height * width


def column_number(letters: bytes) -> int:
    """1 for A, 27 for AA. Five letters are already far past the limit."""
    last_first = reversed(letters.upper()[-5:])
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(last_first))


def _open_document_cells(stream: IO[bytes], name: str) -> int:
    """Rows and cells may each say that they repeat, by any number."""

    def repeats(attributes: dict[str, str], what: str) -> int:
        written = next((v for k, v in attributes.items() if k.endswith(f"{what}-repeated")), "1")
        return int(written[:18]) if written.isdecimal() else 1

    cells = height = width = row_number = text = 0
    for element in elements(stream, {"table-row", "table"}, name):
        if local_name(element) == "table":
            cells += height * width
            height = width = row_number = 0
            continue
        row_number += (rows := repeats(element.attrib, "rows"))
        column = 0
        for cell in element:
            column += (columns := repeats(cell.attrib, "columns"))
            if rows * columns > 1:
                written = sum(map(len, [*cell.itertext(), *cell.attrib.values()]))
                text += (rows * columns - 1) * written if len(cell) else 0
            if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                height, width = row_number, max(width, column)
    _check_cells(cells, name)
    _check_repeats(text, name)
    return cells
