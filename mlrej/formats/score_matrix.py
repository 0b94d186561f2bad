"""Scores from another model: a table of items by labels, as NPZ or in a table format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np

from mlrej.collection import chunks
from mlrej.errors import InputError
from mlrej.formats.delimited import guess_delimiter, split_lines
from mlrej.formats.identify import identify
from mlrej.formats.reading import Reading
from mlrej.formats.registry import READERS, resolve
from mlrej.formats.source import limits
from mlrej.formats.source.files import InputFile
from mlrej.formats.tables.cells import as_text
from mlrej.formats.tables.column_names import ID, called
from mlrej.formats.tables.header import TOP_ROWS, Grid, header_index
from mlrej.formats.tables.numbers import decimal_mark, looks_numeric
from mlrej.formats.tables.table import Table
from mlrej.formats.workbook import best_grid
from mlrej.scores import Floats, Scores

SHORTLIST = 128
"""How many of each item's best scores are kept, unless some items have more high scores."""
_LONGEST_SHORTLIST = 1024
_CELLS_AT_ONCE = 500_000
_LARGEST = 1e30
_NAMED = 8
_FRAME_INDEX = "__index_level_0__"
"""What pandas calls a nameless index in Parquet."""


@dataclass(frozen=True)
class ScoreMatrix:
    """Row i of `scores` is the item `ids[i]`, and label number j is `labels[j]`."""

    ids: list[str]
    labels: list[str]
    scores: Scores


def read_score_matrix(path: Path) -> ScoreMatrix:
    """Read either of two layouts.

    CSV, a workbook, Parquet or JSON Lines: a row of label names, then a row for each item.
    IDs are in the column named "id", or else in the first.

    NPZ: the arrays `ids` (n), `labels` (L) and `scores` (n by L). For a large vocabulary, `scores`
    may be n by k, with `columns` (n by k) giving each score's position in `labels`.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    file = InputFile(path.name, path, path.stat().st_size)
    matrix = _read_npz(file) if file.suffix == ".npz" else _read_table(file)
    for what, names in (("item IDs", matrix.ids), ("label names", matrix.labels)):
        if "" in names:
            raise InputError(f"In {file.name}, one of the {what} is empty.")
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"{file.name} repeats these {what}: {some_of(repeated)}.")
    return matrix


def some_of(names: Sequence[str]) -> str:
    """The first few of `names`, for a message."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(f"'{name[:60]}'" for name in names[:_NAMED]) + more


def _grid(file: InputFile) -> Grid:
    """The cells as they are written. A label may have any name, so none is taken for a role."""
    reading, kind = Reading(), identify(file, is_among_many=False)
    if kind == "workbook":
        return best_grid(file, reading)()
    if kind in ("parquet", "jsonl"):
        return _grid_of_records(resolve(READERS[kind].target)(file, reading))
    if kind != "csv" and file.suffix != ".txt":
        raise InputError(
            f"{file.name} is not a table of scores. Give CSV, Excel, Parquet, JSON Lines or NPZ."
        )
    delimiter = guess_delimiter(reading.lines(file), file.name)
    return split_lines(reading.lines(file), delimiter, file.name)


def _grid_of_records(table: Table) -> Grid:
    """A record may also keep its scores together, as in {"id": ..., "scores": {label: ...}}."""
    columns: dict[str, Any] = {}
    for place, row in table.rows():
        if isinstance(row, str):
            raise InputError(f"{table.unit.capitalize()} {place} of {table.name}: {row}.")
        cells: dict[str, Any] = {}
        for name, cell in row.items():
            cells |= cell if isinstance(cell, dict) else {name: cell}
        if not columns:
            columns = cells
            yield 0, ["" if name == _FRAME_INDEX else name for name in columns]
        if further := [name for name in cells if name not in columns]:
            raise InputError(f"The first record of {table.name} lacks {some_of(further)}.")
        yield place, [as_text(cells.get(name)) for name in columns]


def _id_column(header: list[str], body: list[list[str]], name: str) -> int:
    """The one that is called "id", or else the first or a nameless one if it holds no scores."""
    if "id" in (lowered := [each.lower() for each in header]):
        return lowered.index("id")
    for at in [0, *(at for at, each in enumerate(header) if not each)]:
        cells = [row[at].strip() for row in body if at < len(row)]
        are_numbers = all(map(looks_numeric, cells))
        are_whole = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
        if any(cells) and (are_whole or not are_numbers or called([header[at]], ID)):
            return at
    raise InputError(
        f"{name} has no ID column: its first column, {some_of(header[:1])}, holds scores. "
        "Add a column named 'id' with each item's ID, as the collection has it."
    )


def _read_table(file: InputFile) -> ScoreMatrix:
    rows = _grid(file)
    top = list(islice(rows, TOP_ROWS))
    del top[: header_index([row for _, row in top]) if top else 0]
    if len(top) < 2 or len(top[0][1]) < 2:
        raise InputError(
            f"{file.name} needs a row with 'id' and the label names, then a row for each item."
        )
    header = [cell.strip() for cell in top[0][1]]
    limits.check(len(header), limits.COLUMNS, f"columns in {file.name}")
    id_at = _id_column(header, [row for _, row in top[1:]], file.name)
    # A nameless column is a data frame's index, or a spreadsheet's empty margin.
    columns = [at for at, name in enumerate(header) if name and at != id_at]
    labels = [header[at] for at in columns]
    sample = (cell for _, row in top[1:] for at, cell in enumerate(row[:200]) if at != id_at)
    mark = decimal_mark(sample, file.name)
    ids: list[str] = []
    parts, keep = [], 0
    for chunk in chunks(chain(top[1:], rows), _CELLS_AT_ONCE // len(header) + 1):
        for line, row in chunk:
            if len(row) != len(header):
                raise InputError(
                    f"Line {line} of {file.name} has {len(row)} cells, "
                    f"but the first has {len(header)}."
                )
        names = [row[id_at].strip() for _, row in chunk]
        table = np.array([[_number(row[at], mark) for at in columns] for _, row in chunk])
        keep = keep or _shortlist_length(table)
        parts.append(_shortlists(table, names, labels, file, keep))
        ids += names
    return ScoreMatrix(ids, labels, Scores.concatenate(parts))


def _number(cell: str, mark: str) -> float:
    try:
        return float(cell.replace(mark, "."))
    except ValueError:
        return np.nan


def _read_npz(file: InputFile) -> ScoreMatrix:
    arrays = _arrays(file)
    ids, labels = _names(arrays["ids"]), _names(arrays["labels"])
    table, columns = arrays["scores"], arrays.get("columns")
    shape = (len(ids), len(labels)) if columns is None else (len(ids), *columns.shape[1:2])
    if table.shape != shape or table.ndim != 2 or table.dtype.kind not in "biuf":
        raise InputError(
            f"{file.name} has {len(ids):,} IDs and {len(labels):,} labels, so 'scores' should be "
            f"numbers of shape {shape}, but it is {table.dtype.name} of shape {table.shape}."
        )
    if columns is not None and not _are_shortlists(columns, shape, len(labels)):
        raise InputError(
            f"In {file.name}, each row of 'columns' must hold different positions in 'labels'."
        )
    size = _CELLS_AT_ONCE // max(shape[1], 1) + 1
    column_labels = labels if columns is None else None
    parts = [slice(start, start + size) for start in range(0, len(ids) or 1, size)]
    keep = max(_shortlist_length(table[p]) for p in parts)
    scores = Scores.concatenate(
        _shortlists(table[p], ids[p], column_labels, file, keep) for p in parts
    )
    if columns is not None:
        numbers = np.take_along_axis(columns, scores.labels, axis=1).astype(np.int32)
        scores = replace(scores, labels=numbers, n_labels=len(labels))
    return ScoreMatrix(ids, labels, scores)


def _names(array: Any) -> list[str]:
    given = array.ravel().tolist()
    texts = [name.decode(errors="replace") if isinstance(name, bytes) else name for name in given]
    return [str(text).strip() for text in texts]


def _arrays(file: InputFile) -> dict[str, Any]:
    try:
        with ZipFile(file.path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            limits.check_size(unpacked, 4 * limits.IN_MEMORY_BYTES, f"Unpacked, {file.name}")
            arrays = {}
            for member in archive.namelist():
                if (name := member.removesuffix(".npy")) in ("ids", "labels", "scores", "columns"):
                    with archive.open(member) as stream:
                        arrays[name] = np.lib.format.read_array(stream, allow_pickle=False)
    except InputError:
        raise
    except (BadZipFile, EOFError, MemoryError, RuntimeError, ValueError, ZlibError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{file.name} holds Python objects, which are not safe to load. "
                "Save IDs and labels as text, as in np.array(ids, dtype=str)."
            ) from error
        raise InputError(f"{file.name} is damaged or is not an NPZ file: {error}") from error
    if missing := [name for name in ("ids", "labels", "scores") if name not in arrays]:
        raise InputError(
            f"{file.name} has no array named {some_of(missing)}. "
            "Save it with np.savez(file, ids=..., labels=..., scores=...)."
        )
    return arrays


def _are_shortlists(columns: Any, shape: tuple[int, ...], n_labels: int) -> bool:
    if columns.shape != shape or columns.dtype.kind not in "iu":
        return False
    return bool(((columns >= 0) & (columns < n_labels)).all() and np.diff(np.sort(columns)).all())


def _shortlist_length(table: Floats) -> int:
    """Room for every score that is nearer to the highest than to the lower quartile."""
    table = table.astype(float)
    usable = table[np.abs(table) < _LARGEST]
    if table.shape[1] <= SHORTLIST or not usable.size:
        return SHORTLIST
    high = table > np.quantile(usable, [0.25, 1]).mean()
    return int(np.clip(high.sum(axis=1).max() + 8, SHORTLIST, _LONGEST_SHORTLIST))


def _shortlists(
    table: Floats, ids: list[str], labels: list[str] | None, file: InputFile, keep: int
) -> Scores:
    if not table.size:
        raise InputError(f"{file.name} holds no scores.")
    table = table.astype(float)
    usable = np.abs(table) < _LARGEST
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        label = f" and label {some_of([labels[column]])}" if labels else ""
        raise InputError(
            f"In {file.name}, the score for item {some_of([ids[row]])}{label} "
            "is missing or is not a finite number."
        )
    return Scores.of(table, keep)
