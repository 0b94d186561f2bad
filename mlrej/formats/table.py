"""Rows with named columns as items, whichever format the rows come from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, islice
from typing import Any

import orjson

from mlrej.collection import FeatureRow, Item
from mlrej.errors import InputError
from mlrej.formats import exports, limits, names
from mlrej.formats.labelcells import BLANK, NO, YES, as_text, labels_in
from mlrej.formats.layout import Layout, Row, guess_layout, listed
from mlrej.formats.numbers import decimal_mark, feature_row
from mlrej.formats.reading import Reading, ReadOptions

Rows = Iterator[tuple[int, Row | str]]
"""Each row's place in the file, with its cells or the reason why it cannot be read."""

FIRST_ROWS = 200
PREVIEW_ROWS = 5_000
FEATURES_KEPT_AS_COLUMNS = 50


@dataclass
class Table:
    name: str
    rows: Callable[[], Rows]
    unit: str = "row"
    ragged: bool = False
    """Rows may bring columns that earlier rows lacked."""
    quotes_formulas: bool = False
    """An export in this format puts an apostrophe before a cell that looks like a formula."""
    sample: list[Row] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._add(list(islice(self._good_rows(), FIRST_ROWS)))

    def _good_rows(self) -> Iterator[Row]:
        return (row for _, row in self.rows() if not isinstance(row, str))

    def _add(self, rows: list[Row]) -> None:
        self.sample += rows
        self.columns = list(dict.fromkeys(chain.from_iterable(self.sample)))
        limits.check(len(self.columns), limits.COLUMNS, f"columns in {self.name}")

    def survey(self, label_columns: tuple[str, ...], most: int | None) -> None:
        """Add the later rows that show something new: a column's first value, or other labels."""
        filled = {
            name for row in self.sample for name, cell in row.items() if cell not in (None, "")
        }
        empty = set(self.columns) - filled
        watched, seen, found = set(label_columns), set[str](), list[Row]()
        for row in islice(self._good_rows(), FIRST_ROWS, most):
            unknown = row.keys() - filled if self.ragged else empty
            if news := {name for name in unknown if row.get(name) not in (None, "")}:
                filled |= news
                empty -= news
                watched |= set(names.called(news, names.LABELS))
            cells = "\n".join([as_text(row.get(name)) for name in watched])
            if news or cells not in seen:
                seen.add(cells)
                found.append(row)
                if len(found) == 5 * FIRST_ROWS:
                    break
        self._add(found)


def read_table(table: Table, reading: Reading, file_column: str | None = None) -> Iterator[Item]:
    reading.columns = reading.columns or table.columns
    is_export = exports.is_export(table.columns, table.sample)
    reading.exported = is_export
    layout = _layout(table, reading, file_column, is_export)
    convert = _Converter(table, layout, reading).item
    for number, (place, row) in enumerate(table.rows(), 1):
        try:
            if isinstance(row, str):
                raise ValueError(row)
            if is_export:
                row = exports.undo_spreadsheet(row, table.quotes_formulas)
            item = convert(row, number)
            if is_export or "label_sources" in row:
                exports.restore(item, row, reading)
        except ValueError as error:
            reading.report.fail(f"{table.name}, {table.unit} {place}", error)
        else:
            yield item


def _layout(table: Table, reading: Reading, file_column: str | None, is_export: bool) -> Layout:
    options = _applicable(table, reading)
    if is_export:
        options = exports.options_for(table.columns, options)
    if not table.sample:
        return Layout("", "", (), (), (), "", marks=False)
    layout = guess_layout(table.columns, table.sample, options, file_column)
    if len(table.sample) == FIRST_ROWS and not is_export and not _is_settled(table, layout):
        table.survey(layout.label_columns, PREVIEW_ROWS if reading.quick else None)
        layout = guess_layout(table.columns, table.sample, options, file_column)
    guesses = asdict(layout)
    del guesses["marks"]
    if not layout.label_separator:
        guesses["label_separator"] = options.label_separator  # A later file may yet show one.
    if not layout.label_columns:
        del guesses["label_columns"]
    reading.guessed(**guesses)
    if file_column is None and not (
        layout.title_column or layout.text_columns or layout.feature_columns
    ):
        raise InputError(
            f"No column of {table.name} seems to hold a title, a text or features. Its columns "
            f"are: {listed(table.columns)}. Call one 'title' or 'text', or choose the columns. "
            "If the table lists images or documents, give them together with it."
        )
    if options.label_columns is None:
        _tell_of_guesses(table, layout, reading)
    return layout


def _applicable(table: Table, reading: Reading) -> ReadOptions:
    """The options for one of several tables: the first one's features, and columns that it has."""
    options, columns = reading.options, set(table.columns)
    if len(reading.files) < 2:
        return options
    if (features := reading.report.options.feature_columns) and columns.issuperset(features):
        options = replace(options, feature_columns=features)
    chosen = {
        "id_column": [options.id_column],
        "title_column": [options.title_column],
        "text_columns": options.text_columns,
        "label_columns": options.label_columns,
    }
    missing: dict[str, Any] = {
        option: None for option, named in chosen.items() if set(named or ()) - columns - {""}
    }
    return replace(options, **missing)


def _is_settled(table: Table, layout: Layout) -> bool:
    """Whether later rows could not change the guess."""
    if not layout.label_columns or layout.marks:
        filled = (
            any(row.get(name) not in (None, "") for row in table.sample) for name in table.columns
        )
        could_be_counts = layout.marks and bool(layout.feature_columns)
        return (layout.marks or not table.ragged) and not could_be_counts and all(filled)
    lists = any(isinstance(row.get(layout.label_columns[0]), list) for row in table.sample)
    return lists or layout.label_separator in ("|", ";")


def _tell_of_guesses(table: Table, layout: Layout, reading: Reading) -> None:
    if layout.marks or not names.called(layout.label_columns, names.LABELS):
        if layout.label_columns:
            reading.report.note(f"Labels were taken from: {listed(layout.label_columns)}.")
    elif reading.options.label_separator is None and layout.label_separator in ("", ",", " "):
        cells = (row.get(name) for row in table.sample for name in layout.label_columns)
        mark = layout.label_separator or ","
        if example := next((c for c in cells if isinstance(c, str) and mark in c.strip()), ""):
            how = "several labels" if layout.label_separator else "one label"
            reading.report.note(
                f"Cells such as '{example[:80]}' were read as {how}. "
                "If that is wrong, choose the label separator."
            )


class _Converter:
    """Turns a row into an item. Raises ValueError with the reason if it cannot."""

    def __init__(self, table: Table, layout: Layout, reading: Reading) -> None:
        self.layout, self.reading = layout, reading
        # JSON objects may leave a key out for as long as they have no value for it.
        usual = {
            name for name in ("id", "title", "text") if table.ragged and name not in table.columns
        }
        self.id = layout.id_column or ("id" if "id" in usual else None)
        self.title = layout.title_column or ("title" if "title" in usual else None)
        self.texts = layout.text_columns or (("text",) if "text" in usual else ())
        self.used = {self.id, self.title, *self.texts, *layout.label_columns}
        self.is_vector = (
            bool(names.called(layout.feature_columns, names.FEATURES))
            and len(layout.feature_columns) == 1
        )
        if self.is_vector or len(layout.feature_columns) > FEATURES_KEPT_AS_COLUMNS:
            self.used.update(layout.feature_columns)
        self.decimal = "."
        if not self.is_vector:
            cells = [
                as_text(row.get(n)).strip() for row in table.sample for n in layout.feature_columns
            ]
            if any("," in cell for cell in cells):
                self.decimal = decimal_mark(cells, table.name)
        self.width: int | None = None

    def item(self, row: dict[Any, Any], number: int) -> Item:
        id_ = as_text(row.get(self.id)).strip()
        if len(self.texts) == 1:
            text = _words(row.get(self.texts[0]))
        else:
            text = "\n\n".join(filter(None, [_words(row.get(name)) for name in self.texts]))
        item = Item(id_ or str(number), _words(row.get(self.title)), text, numbered=not id_)
        item.labels = self._marked(row) if self.layout.marks else self._listed(row)
        if self.layout.feature_columns:
            item.features = self._features(row)
        if not self.used.issuperset(row):
            item.columns = {
                name: as_text(cell) for name, cell in row.items() if name not in self.used
            }
        return item

    def _listed(self, row: Row) -> tuple[str, ...] | None:
        labels = None
        for name in self.layout.label_columns:
            cell = row.get(name)
            if (found := labels_in(cell, self.layout.label_separator)) is not None:
                labels = (labels or ()) + found
            if found and type(cell) is list and type(cell[0]) is dict:
                for label, given in zip(found, cell, strict=True):
                    if isinstance(given, dict) and given.get("uri") != label:
                        self.reading.link(label, as_text(given.get("uri")))
        return labels

    def _marked(self, row: Row) -> tuple[str, ...] | None:
        labels, answered = [], False
        for name in self.layout.label_columns:
            mark = as_text(row.get(name)).strip().lower()
            if mark in YES:
                labels.append(name)
            elif mark in BLANK:
                continue
            elif mark not in NO:
                raise ValueError(f"'{mark[:40]}' under {name} is neither 1 nor 0")
            answered = True
        return tuple(labels) if answered else None

    def _features(self, row: Row) -> FeatureRow:
        cells: Any = [row.get(name) for name in self.layout.feature_columns]
        if self.is_vector:
            cells = orjson.loads(cells[0]) if isinstance(cells[0], str) and cells[0] else cells[0]
            if isinstance(cells, dict):
                return feature_row(list(cells.values()), list(cells), self.reading.report)
            if not isinstance(cells, list) or not cells:
                raise ValueError("its features are not a list of numbers")
            self.width = self.width or len(cells)
            if len(cells) != self.width:
                raise ValueError(f"it has {len(cells)} features, and the first row {self.width}")
        return feature_row(cells, None, self.reading.report, self.decimal)


def _words(cell: Any) -> str:
    if type(cell) is str:
        return cell.strip()
    return "\n".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)
