"""Finding the header in a grid of cells, below any title rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median_high

from mlrej.formats import limits, names
from mlrej.formats.numbers import looks_numeric
from mlrej.formats.table import Rows

Grid = Iterator[tuple[int, list[str]]]
"""The rows that are not blank, each with its place in the file."""

TOP_ROWS = 40


def header_place(top: Sequence[list[str]]) -> int:
    """Which of the first rows is the header, or would be if the table had one."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    roles = [names.roles(row) for row in top]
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
    start = header_place([row for _, row in top])
    header = top[start][1]
    limits.check(len(header), limits.COLUMNS, f"columns in {name}")
    if _is_data(header):
        columns = [f"column {number}" for number in range(1, len(header) + 1)]
        header = []
    else:
        start += 1
        while not header[-1].strip() and not any(
            "".join(r[len(header) - 1 :]).strip() for _, r in top
        ):
            header = header[:-1]
        columns = _distinct(header)
    width = len(columns)
    for place, row in chain(top[start:], grid):
        if len(row) != width:
            if "".join(row[width:]).strip():
                yield place, f"it has {len(row)} cells, but the table has {width} columns"
                continue
            if len(row) == 1 and width > 2:
                yield place, f"it has one cell, but the table has {width} columns"
                continue
            row = (row + [""] * width)[:width]
        if row != header:  # Files that were joined end to end repeat it.
            yield place, dict(zip(columns, row, strict=True))


def _is_numbers(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row[:200] if cell.strip()]
    counts_up = cells[:3] in (["0", "1", "2"], ["1", "2", "3"])
    return not counts_up and 2 * sum(map(looks_numeric, cells)) > len(cells)


def _is_data(row: list[str]) -> bool:
    return not names.roles(row) and (_is_numbers(row) or any(len(c.split()) > 5 for c in row))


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
