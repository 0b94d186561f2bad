"""Finding the header in a grid of cells, below any title rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median_high

from mlrej.formats.source import limits
from mlrej.formats.tables import column_names
from mlrej.formats.tables.cells import BLANK, Row
from mlrej.formats.tables.numbers import looks_numeric
from mlrej.formats.tables.table import Rows
from mlrej.utils.words import count

Grid = Iterator[tuple[int, list[str]]]
"""The rows that are not blank, each with its place in the file."""

TOP_ROWS = 40
_TOTAL = re.compile(r"\s*((grand )?totals?|sum(me)?|average|mean|gesamt):?\s*", re.I)
_CONTENT = re.compile(r"\s*<?https?://|.*\.(jpe?g|png|tiff?|webp|pdf|docx|txt)\s*$", re.I)
_ANNIF_URI = re.compile(r"\s*<https?://")


def header_index(top: Sequence[list[str]]) -> int:
    """Which of the first rows is the header, or would be if the table had one."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    roles = [column_names.count_roles(row) for row in top]
    usual = median_high(filled[len(top) // 2 :])
    wide = [n for n, count in enumerate(filled) if count > 0.6 * usual or roles[n] > 1]
    best = max(wide, key=lambda n: roles[n])
    if roles[best] > 1:
        return best
    # Above rows of numbers, the header is the widest row of words.
    words = [n for n in wide if not _is_numbers(top[n])]
    if words and words == wide[: len(words)] and len(words) < len(wide):
        return max(words, key=lambda n: filled[n])
    return wide[0]


def named_rows(grid: Grid, name: str) -> Rows:
    top = list(islice(grid, TOP_ROWS))
    if not top:
        return
    start = header_index([row for _, row in top])
    header = top[start][1]
    limits.check(len(header), limits.COLUMNS, f"columns in {name}")
    # Drop the columns at the right that are empty throughout.
    while not any("".join(row[len(header) - 1 :]).strip() for _, row in top):
        header = header[:-1]
    if _is_data(header) or _is_like_the_rest(header, [row for _, row in top[start + 1 :]]):
        numbered = enumerate(header, 1)
        made_up = ["labels" if _ANNIF_URI.match(cell) else f"column {n}" for n, cell in numbered]
        columns, header = _distinct(made_up), []
    else:
        columns, top = _distinct(header), top[start + 1 :]
        if _is_units([row for _, row in top]):
            yield top.pop(0)[0], "it holds units or names, not values"
    width = len(columns)
    scopus = _scopus_overflow(columns)
    totals: list[tuple[int, Row]] = []  # Held back: they are totals only if no other row follows.
    for place, row in chain(top, grid):
        if scopus and len(row) > width and row[-1].startswith("2-s2.0-"):
            surplus = slice(scopus, scopus + len(row) - width + 1)
            row = [*row[: surplus.start], "\n".join(row[surplus]).strip(), *row[surplus.stop :]]
        if len(row) != width:
            if "".join(row[width:]).strip() or (len(row) == 1 and width > 2):
                yield place, f"it has {count(len(row), 'cell')}, but the table has {width} columns"
                continue
            row = (row + [""] * width)[:width]
        if row == header:  # Files that were joined end to end repeat it.
            continue
        cells = dict(zip(columns, row, strict=True))
        if _TOTAL.fullmatch(row[0]) and _is_numbers_or_empty(row[1:]):
            totals.append((place, cells))
        else:
            while totals:
                yield totals.pop(0)
            yield place, cells
    for place, _ in totals:
        yield place, "it is a row of totals"


def _scopus_overflow(columns: list[str]) -> int:
    """The column that takes a row's surplus cells, if the table is from Scopus; else 0.

    Scopus gives each paragraph on funding a cell, whether or not the header has room.
    """
    funding = [place for place, name in enumerate(columns) if name.startswith("Funding")]
    places = funding or [place for place, name in enumerate(columns) if name == "Source"]
    return places[-1] if places and columns[-1] == "EID" else 0


def _is_numbers_or_empty(cells: list[str]) -> bool:
    return all(looks_numeric(cell) for cell in map(str.strip, cells) if cell)


def _is_units(body: list[list[str]]) -> bool:
    """Whether the first row has only short words where the others have numbers."""
    if len(body) < 3 or not all(map(_is_numbers, body[1:3])):
        return False
    cells = [cell.strip().lower() for cell in body[0]]
    is_words = not any(looks_numeric(cell) or len(cell) > 15 for cell in cells)
    return is_words and len(cells) > 2 and (not cells[0] or not BLANK.issuperset(cells[1:]))


def _is_numbers(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row[:200] if cell.strip()]
    counts_up = cells[:3] in (["0", "1", "2"], ["1", "2", "3"])
    return not counts_up and 2 * sum(map(looks_numeric, cells)) > len(cells)


def _is_data(row: list[str]) -> bool:
    is_content = any(_CONTENT.match(cell[:200]) or len(cell.split()) > 5 for cell in row)
    return not column_names.count_roles(row) and (is_content or _is_numbers(row))


def _is_like_the_rest(row: list[str], body: list[list[str]]) -> bool:
    """Whether a first row without any known name reads as the rows below it do."""
    words = [word for cell in row for word in cell.split()]
    if column_names.count_roles([*row, *words]) or not 1 < len(row) < 4:
        return False
    for cell, *below in zip(row, *(each for each in body if len(each) == len(row)), strict=True):
        is_phrase = below and min(len(each.split()) for each in [cell, *below]) > 2
        if is_phrase or (cell.strip() and 0 < below.count(cell) != body.count(row)):
            return True
    return False


def _distinct(header: list[str]) -> list[str]:
    seen = Counter[str]()
    columns = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"unnamed {number}"
        while seen[name]:
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] = 1
        columns.append(name)
    return columns
