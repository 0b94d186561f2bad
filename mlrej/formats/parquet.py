"""Parquet."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO, Any

import pyarrow
from pyarrow.parquet import ParquetFile

from mlrej.errors import InputError
from mlrej.formats.reading import Reading
from mlrej.formats.source import limits
from mlrej.formats.source.files import InputFile, reporting_damage
from mlrej.formats.source.lenient_json import parse_json
from mlrej.formats.source.parquet_size import ParquetSize
from mlrej.formats.tables.table import Rows, Table


def table(file: InputFile, reading: Reading) -> Table:
    with _opened(file) as stream:
        size = ParquetSize(ParquetFile(stream).metadata, file.size, file.name)
    return Table(file.name, lambda: _rows(file, size))


@contextmanager
def _opened(file: InputFile) -> Iterator[IO[bytes]]:
    is_plain = file.archive is None and not file.is_gzipped
    with (
        reporting_damage(file.name, OSError, OverflowError, pyarrow.ArrowException),
        file.path.open("rb") if is_plain else io.BytesIO(file.content()) as stream,
    ):
        yield stream


def _rows(file: InputFile, size: ParquetSize) -> Rows:
    with _opened(file) as stream:
        parquet = ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
        batches = (
            batch
            for group in range(parquet.num_row_groups)
            for batch in parquet.iter_batches(
                size.batch_rows(stream, group), [group], use_threads=False
            )
        )
        classes = _class_names(parquet.schema_arrow.metadata or {}, file.name)
        row: Any
        for number, row in enumerate(chain.from_iterable(map(_batch_rows, batches)), 1):
            try:
                for column, names in classes.items():
                    row[column] = _named(row.get(column), names)
            except (IndexError, TypeError):
                row = f"{row[column]} under {column} is not the number of a class"
            yield number, row


def _batch_rows(batch: Any) -> Iterator[dict[str, Any]]:
    """Column by column is several times faster than Arrow's own rows."""
    names, columns = batch.schema.names, [column.to_pylist() for column in batch.columns]
    return (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))


def _class_names(metadata: dict[bytes, bytes], name: str) -> dict[str, list[str]]:
    """A Hugging Face data set stores labels as numbers, and their names with the schema."""
    described = parse_json(metadata.get(b"huggingface", b"{}").decode(errors="replace"))
    classes = {}
    with suppress(AttributeError, LookupError, TypeError):
        for column, feature in described["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if inner.get("_type") == "Image":
                raise InputError(
                    f"{name} is a Hugging Face data set with its images inside. "
                    "Save them as files, and give them with a table of file names and labels."
                )
            if inner.get("_type") == "ClassLabel":
                classes[column] = inner["names"]
    return classes


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(each, names) for each in value]
    return None if value is None or value < 0 else names[value]  # -1 is "not labelled".
