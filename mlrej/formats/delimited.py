"""CSV and TSV."""

import csv
import re
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.formats.reading import Reading
from mlrej.formats.results import Catalogue, Results
from mlrej.formats.source import limits
from mlrej.formats.source.files import InputFile
from mlrej.formats.tables import column_names
from mlrej.formats.tables.export_columns import RESULT_COLUMNS, defused, given_columns, result_cells
from mlrej.formats.tables.header import TOP_ROWS, Grid, header_index, named_rows
from mlrej.formats.tables.table import Rows, Table

csv.field_size_limit(limits.LINE_CHARACTERS)
_NOT_DATA = re.compile(r'"?sep=.?"?\s*$|```\w*\s*$')


def table(file: InputFile, reading: Reading) -> Table:
    delimiter = guess_delimiter(reading.lines(file), file.name)

    def rows() -> Rows:
        return named_rows(split_lines(reading.lines(file), delimiter, file.name), file.name)

    return Table(file.name, rows, unit="line", quotes_formulas=True)


def write(results: Results, path: Path, catalogue: Catalogue) -> None:
    items: Iterable[Item] = (result.item for result in results())
    if catalogue.columns:
        items = [*islice(items, 1), Item("", columns=dict.fromkeys(catalogue.columns(), ""))]
    columns = dict.fromkeys(["id", "title", "text"])
    for item in items:
        columns.update(given_columns(item))
    blank = dict.fromkeys(columns, "")
    with path.open("wb", limits.MB) as file:
        # The byte-order mark makes Excel read UTF-8.
        file.write(BOM_UTF8 + _line([*columns, *RESULT_COLUMNS]))
        for result in results():
            row = blank | given_columns(result.item)
            file.write(_line([*row.values(), *result_cells(result)]))


def _line(cells: list[str]) -> bytes:
    """Every cell in quotation marks. The csv module takes five times as long over a text."""
    safe = [cell if not cell or cell[0].isalnum() else defused(cell) for cell in cells]
    line = '","'.join([cell.replace('"', '""') if '"' in cell else cell for cell in safe])
    return f'"{line}"\r\n'.encode()


def guess_delimiter(lines: Iterable[str], name: str) -> str:
    """The one that reveals most known column names, and then the most regular table."""
    start = list(islice(lines, 3 * TOP_ROWS))

    def merit(delimiter: str) -> tuple[int, bool, float, bool]:
        top = [row for _, row in islice(split_lines(start, delimiter, name), TOP_ROWS)]
        if not top:
            return 0, False, 0, False
        header, *body = top[header_index(top) :]
        regular = sum(len(row) == len(header) for row in body) / max(len(body), 1)
        is_split = len(header) > 1
        return column_names.count_roles(header), is_split and regular > 0.5, regular, is_split

    return max("\t;,|", key=merit)


def split_lines(lines: Iterable[str], delimiter: str, name: str) -> Grid:
    """Split lines into cells. A stray quotation mark spoils its own line at most."""
    feed = _Feed(lines, name)
    width = 0
    while True:
        try:
            for row in csv.reader(feed, delimiter=delimiter, skipinitialspace=True, strict=True):
                if (
                    len(feed.taken) > 1
                    and len(row) != width
                    and feed.has_whole_rows(delimiter, width)
                ):
                    raise csv.Error
                place = feed.accept()
                if any(map(str.strip, row)) and not (len(row) < 3 and _NOT_DATA.match(row[0])):
                    width = len(row)
                    yield place, row
            return
        except csv.Error:
            place, line = feed.retry()
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            literal = line.split(delimiter)
            yield place, literal if len(literal) == width or len(row) < width else row


class _Feed:
    """Lines for the CSV parser, which can be taken back when a row turns out to be broken."""

    def __init__(self, lines: Iterable[str], name: str) -> None:
        self.lines, self.name = iter(lines), name
        self.taken: list[str] = []
        self.returned: deque[str] = deque()
        self.place = 1
        self.size = self.retried = 0

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        line = self.returned.popleft() if self.returned else next(self.lines)
        self.taken.append(line)
        self.size += len(line)
        if self.size > limits.LINE_CHARACTERS:
            raise csv.Error
        return line

    def has_whole_rows(self, delimiter: str, width: int) -> bool:
        """Whether each line of this row would be a whole row by itself."""
        return width > 1 and all(line.count(delimiter) >= width - 1 for line in self.taken)

    def accept(self) -> int:
        """Finish the row, and give the number of its first line."""
        place = self.place
        self.place += len(self.taken)
        self.taken.clear()
        self.size = 0
        return place

    def retry(self) -> tuple[int, str]:
        """Give the row's first line, and return its other lines to the queue."""
        line, *others = self.taken
        self.retried += len(others)
        if self.retried > 1_000_000 + 10 * self.place:
            raise InputError(f"From line {self.place}, {self.name} has unpaired quotation marks.")
        self.returned.extendleft(reversed(others))
        del self.taken[1:]
        return self.accept(), line.rstrip("\n")
