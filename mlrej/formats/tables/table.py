"""Rows with named columns, whichever format they come from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from mlrej.collection import CHUNK_BYTES, light_chunks
from mlrej.formats.source import limits
from mlrej.formats.tables import column_names
from mlrej.formats.tables.cells import Row, as_text, is_filled

Rows = Iterator[tuple[int, Row | str]]
"""Each row's place in the file, with its cells or the reason why it cannot be read."""

FIRST_ROWS = 200
PREVIEW_ROWS = 5_000
_CELLS_SAMPLED = 500_000
_IDS_WATCHED = 200_000


@dataclass
class Table:
    name: str
    rows: Callable[[], Rows]
    unit: str = "row"
    ragged: bool = False
    """Rows may bring columns that earlier rows lacked."""
    quotes_formulas: bool = False
    """An export in this format puts an apostrophe before a cell that looks like a formula."""
    answers: tuple[str, ...] = ()
    """The columns that the format itself says are labels."""
    separator: str | None = None
    """Between labels, if the format settles that."""
    repeats_items: bool = False
    """An item may have several rows, each with some of its labels."""
    sample: list[Row] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    is_longer: bool = False
    """There are more rows than the first sample holds."""

    def __post_init__(self) -> None:
        rows = self.good_rows()
        self._add(list(islice(rows, 1)))
        self._add(next(light_chunks(rows, self._sample_size(FIRST_ROWS - 1), _characters), []))
        self.is_longer = next(rows, None) is not None

    def _sample_size(self, rows: int) -> int:
        """Fewer rows of a wide table, to bound the cells in the sample."""
        return max(10, min(rows, _CELLS_SAMPLED // max(len(self.columns), 1)))

    def good_rows(self) -> Iterator[Row]:
        return (row for _, row in self.rows() if not isinstance(row, str))

    def _add(self, rows: list[Row]) -> None:
        self.sample += rows
        self.columns = list(dict.fromkeys(chain.from_iterable(self.sample)))
        limits.check(len(self.columns), limits.COLUMNS, f"columns in {self.name}")

    def filled_columns(self) -> set[str]:
        return {name for row in self.sample for name, cell in row.items() if is_filled(cell)}

    def survey(self, id_column: str, label_columns: tuple[str, ...], most: int | None) -> None:
        """Add the later rows that show something new: a column's first value, or other labels."""
        filled = self.filled_columns()
        empty = set(self.columns) - filled
        watched, seen, found = set(label_columns), set[str](), list[Row]()
        ids = {as_text(row.get(id_column)) for row in self.sample}
        size = 0
        for row in islice(self.good_rows(), len(self.sample), most):
            if id_column and len(ids) < _IDS_WATCHED and (id_ := as_text(row.get(id_column))):
                self.repeats_items |= id_ in ids
                ids.add(id_)
            unknown = row.keys() - filled if self.ragged else empty
            if newly_filled := {name for name in unknown if is_filled(row.get(name))}:
                filled |= newly_filled
                empty -= newly_filled
                watched |= set(column_names.called(newly_filled, column_names.LABELS))
            cells = "\n".join([as_text(row.get(name)) for name in watched])
            if newly_filled or cells not in seen:
                seen.add(cells)
                found.append(row)
                size += _characters(row)
                if len(found) == self._sample_size(5 * FIRST_ROWS) or size > 4 * CHUNK_BYTES:
                    break
        self._add(found)


def _characters(row: Row) -> int:
    return sum(len(cell) for cell in row.values() if isinstance(cell, str))
