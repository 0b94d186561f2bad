"""Refusing a small Parquet file that unpacks to a vast table, before any of it is laid out."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow
from pyarrow import compute
from pyarrow.parquet import ParquetFile

from mlrej.errors import LimitError
from mlrej.formats.source import limits

_MOST_ROWS = 1024
_BATCH_BYTES = 16 * limits.MB
_ROW_BYTES = 16
_POINTER_BYTES = 8


class ParquetSize:
    """Repeated values take almost no room in the file, so each one is counted."""

    def __init__(self, facts: Any, packed: int, name: str) -> None:
        self._facts, self._packed, self._name = facts, packed, name
        self._unpacked = 0
        self._batch_rows: dict[int, int] = {}
        self._add(facts.num_rows * (_ROW_BYTES + facts.num_columns))

    def batch_rows(self, stream: IO[bytes], group: int) -> int:
        """Check a row group, and say how many of its rows to read at a time."""
        if group not in self._batch_rows:
            before, rows = self._unpacked, self._facts.row_group(group)
            longest = sum(self._longest(stream, group, n) for n in range(rows.num_columns))
            usual = (self._unpacked - before) // max(rows.num_rows, 1)
            row_bytes = longest + usual + _POINTER_BYTES * rows.num_columns + 1
            self._batch_rows[group] = min(_BATCH_BYTES // row_bytes + 1, _MOST_ROWS)
        return self._batch_rows[group]

    def _longest(self, stream: IO[bytes], group: int, number: int) -> int:
        """Count a column's values, and return the bytes of the longest."""
        column, chunk = self._facts.schema.column(number), self._facts.row_group(group)
        chunk = chunk.column(number)
        if column.max_repetition_level:
            self._add(_POINTER_BYTES * chunk.num_values)
        if column.physical_type != "BYTE_ARRAY":
            self._add(column.length * chunk.num_values)
            return int(column.length)
        stored = chunk.total_uncompressed_size
        self._check(stored)
        # As a dictionary, a repeated text is held once. Arrow cannot read deltas in that way.
        is_delta = any(each.startswith("DELTA") for each in chunk.encodings)
        parquet = ParquetFile(
            stream,
            metadata=self._facts,
            read_dictionary=None if is_delta else [number],
            buffer_size=limits.MB,
            pre_buffer=False,
        )
        rows = 4 * _BATCH_BYTES // max(stored, 1) + 1 if is_delta else 16 * _MOST_ROWS
        longest = 0
        for batch in parquet.reader.iter_batches(rows, [group], [number], use_threads=False):
            for lengths in _lengths(batch.column(0)):
                self._add(int(lengths.sum()))
                longest = max(longest, int(lengths.max(initial=0)))
        return longest

    def _add(self, size: int) -> None:
        self._check(self._unpacked + size)
        self._unpacked += size

    def _check(self, size: int) -> None:
        if size > max(limits.FREELY_UNPACKED_BYTES, self._packed * limits.UNPACK_RATIO):
            raise LimitError(
                f"{self._name} unpacks to more than {limits.UNPACK_RATIO} times its size, which "
                "is the limit. If you trust it, save it as CSV or JSON Lines."
            )
        limits.check_size(size, limits.UNPACKED_BYTES, f"Unpacked, {self._name}")


def _lengths(array: Any) -> Iterator[Any]:
    """The bytes of each text in an array, however deeply it is nested."""
    if isinstance(array, pyarrow.ExtensionArray):
        yield from _lengths(array.storage)
    elif isinstance(array, pyarrow.DictionaryArray):
        for lengths in _lengths(array.dictionary):
            yield lengths[array.indices.drop_null().to_numpy()]
    elif isinstance(array, pyarrow.StructArray):
        for field in array.flatten():
            yield from _lengths(field)
    elif pyarrow.types.is_nested(array.type):
        yield from _lengths(array.values)
    elif not pyarrow.types.is_decimal(array.type):
        lengths = compute.binary_length(array.cast(pyarrow.large_binary()))
        yield lengths.fill_null(0).to_numpy().astype(np.int64)
