"""One row of a table as an item."""

import re
from typing import Any

from mlrej.collection import FeatureRow, Item
from mlrej.formats.reading import Reading
from mlrej.formats.source.lenient_json import parse_json
from mlrej.formats.tables.cells import (
    BLANK,
    Row,
    as_text,
    is_yes,
    labels_in,
    not_understood,
    positions,
    without_stars,
)
from mlrej.formats.tables.column_names import FEATURES, called, key
from mlrej.formats.tables.layout import Layout
from mlrej.formats.tables.numbers import decimal_mark, feature_row
from mlrej.formats.tables.table import Table

FEATURES_KEPT_AS_COLUMNS = 50
_MAY_BE_MESH = re.compile("keyword|mesh|^(mh|ot|k)$")


class RowConverter:
    """Turns a row into an item. Raises ValueError with the reason if it cannot."""

    def __init__(self, table: Table, layout: Layout, reading: Reading) -> None:
        self.layout, self.reading = layout, reading
        # JSON objects may omit empty keys, so these three may first appear after the sample.
        may_follow = {"id", "title", "text"} - set(table.columns) if table.ragged else set()
        self.id = layout.id_column or ("id" if "id" in may_follow else None)
        self.title = layout.title_column or ("title" if "title" in may_follow else None)
        self.texts = layout.text_columns or (("text",) if "text" in may_follow else ())
        self.used = {self.id, self.title, *self.texts, *layout.label_columns}
        features = layout.feature_columns
        self.is_vector = len(features) == 1 and bool(called(features, FEATURES))
        if self.is_vector or len(features) > FEATURES_KEPT_AS_COLUMNS:
            self.used.update(features)
        self.decimal = "."
        if not self.is_vector:
            cells = [as_text(row.get(name)).strip() for row in table.sample for name in features]
            if any("," in cell for cell in cells):
                self.decimal = decimal_mark(cells, table.name)
        self.width: int | None = None
        self.special = {
            n for n in layout.label_columns if layout.by_position or _MAY_BE_MESH.search(key(n))
        }

    def item(self, row: dict[Any, Any], number: int) -> Item:
        id_ = as_text(row.get(self.id)).strip()
        if len(self.texts) == 1:
            text = _words(row.get(self.texts[0]))
        else:
            text = "\n\n".join(filter(None, [_words(row.get(name)) for name in self.texts]))
        item = Item(id_ or str(number), _words(row.get(self.title)), text, numbered=not id_)
        if not item.title and self.layout.other_titles:
            item.title = max((_words(row.get(name)) for name in self.layout.other_titles), key=bool)
        item.labels = self._marked(row) if self.layout.marks else self._listed(row)
        if self.layout.feature_columns:
            item.features = self._features(row)
        if not self.used.issuperset(row):
            item.columns = {name: as_text(row[name]) for name in row if name not in self.used}
        return item

    def _listed(self, row: Row) -> tuple[str, ...] | None:
        labels = None
        for name in self.layout.label_columns:
            cell = row.get(name)
            found = labels_in(cell, self.layout.label_separator)
            if found and name in self.special:
                found = self._special(name, cell, found)
            if found is not None:
                labels = (labels or ()) + found
            if found and type(cell) is list and type(cell[0]) is dict and len(cell) == len(found):
                for label, given in zip(found, cell, strict=True):
                    if isinstance(given, dict) and given.get("uri") != label:
                        self.reading.link(label, as_text(given.get("uri")))
        return labels

    def _special(self, name: str, cell: Any, found: tuple[str, ...]) -> tuple[str, ...]:
        """Labels that are marked by position, or that may be MeSH headings."""
        if self.layout.by_position:
            if (marks := positions(cell)) is None:
                raise not_understood(cell)
            return tuple(str(place) for place, mark in enumerate(marks) if mark)
        if name == "MH" and self.reading.options.main_terms:
            found = tuple(each.partition("/")[0] for each in found)
        return tuple(map(without_stars, found))

    def _marked(self, row: Row) -> tuple[str, ...] | None:
        names = self.layout.label_columns
        # Nearly all the cells of a wide table are a plain no.
        others = [name for name in names if row.get(name) not in (False, "0")]
        marks = {name: as_text(row.get(name)).strip().lower() for name in others}
        answered = [name for name, mark in marks.items() if mark not in BLANK]
        if not answered and len(others) == len(names):
            return None
        return tuple(name for name in answered if is_yes(marks[name], name))

    def _features(self, row: Row) -> FeatureRow:
        cells: Any = [row.get(name) for name in self.layout.feature_columns]
        if self.is_vector:
            cells = parse_json(cells[0]) if isinstance(cells[0], str) else cells[0]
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
