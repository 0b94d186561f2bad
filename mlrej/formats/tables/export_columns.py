"""The columns of an exported table: writing them, and knowing them again on import."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, get_args

import msgspec

from mlrej.collection import FeatureRow, Item, Result, Status
from mlrej.formats.reading import Reading, ReadOptions
from mlrej.formats.results import UNDECIDED, mark_automatic
from mlrej.formats.tables import column_names
from mlrej.formats.tables.cells import NO_LABEL, Row, as_text, join_exactly, split_exactly

RESULT_COLUMNS = (
    "labels", "status", "label_sources", "label_confidences", "label_uris", "suggestions",
    "reliability",
)  # fmt: skip
CONTINUED = " (continued {})"
_CONTINUATION = re.compile(r"(.*) \(continued \d+\)", re.S)
_ORIGINAL = " (original)"
_OURS = re.compile(rf"(id|title|text|features|{'|'.join(RESULT_COLUMNS)})( \(original\))*")
_FORMULA = re.compile(r"'*\s*[-=+@\uff1d\uff0b\uff0d\uff20]|'*[\t\r]")
_labels_cell = lru_cache(maxsize=4096)(join_exactly)
_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?")


def given_columns(item: Item) -> Row:
    """What the item came with. A column that has one of our names is marked as the original."""
    row: Row = {"id": item.id, "title": item.title, "text": item.text}
    for name, cell in item.columns.items():
        row[name + _ORIGINAL if _OURS.fullmatch(name) else name] = cell
    if item.features is not None:
        row["features"] = _features_json(item.features)
    return row


def exported_object(result: Result) -> Row:
    """A result as one line of JSON."""
    row, labels = given_columns(result.item), result.labels
    if "features" in row:
        row["features"] = msgspec.Raw(row["features"])
    row["labels"] = None if result.status in UNDECIDED else [each.label for each in labels]
    row["status"] = result.status
    row["label_sources"] = [each.source for each in labels]
    row["label_confidences"] = [_rounded(each.confidence) for each in labels]
    row["label_uris"] = [each.uri for each in labels]
    row["suggestions"] = result.suggestions
    row["reliability"] = _rounded(result.reliability)
    return row


def result_cells(result: Result) -> list[str]:
    """The cells under `RESULT_COLUMNS`."""
    labels = result.labels
    names, sources, confidences, uris = zip(*labels, strict=True) if labels else ((),) * 4
    shares = "|".join(map(_share_cell, confidences))
    return [
        _labels_cell(names) or ("" if result.status in UNDECIDED else NO_LABEL),
        result.status,
        "|".join(sources),
        shares if shares.strip("|") else "",
        "|".join([uri.replace("|", "%7C") for uri in uris]) if any(uris) else "",
        _labels_cell(tuple(result.suggestions)),
        _share_cell(result.reliability),
    ]


def _share_cell(share: float | None) -> str:
    return "" if share is None else f"{share:.4f}".rstrip("0").removesuffix(".")


def defused(cell: str) -> str:
    """A cell that a spreadsheet shows as text instead of running it as a formula."""
    return "'" + cell if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(float(share), 4)


def _features_json(row: FeatureRow) -> str:
    """A list, or an object by index if the row is sparse. A missing number is null."""
    numbers = _as_decimals(row.values)
    if row.indices is None:
        return msgspec.json.encode(numbers).decode()
    return msgspec.json.encode(dict(zip(row.indices.tolist(), numbers, strict=True))).decode()


def _as_decimals(values: Any) -> Any:
    """Each float32 to 7 digits, so that 0.1 is not 0.10000000149, or to 9 if it needs them."""
    import numpy as np

    exact = values.astype(float)
    magnitude = np.floor(np.log10(abs(exact), out=np.zeros_like(exact), where=exact != 0))
    scale = 10 ** (6 - magnitude)
    short, long = np.rint(exact * scale) / scale, np.rint(exact * scale * 100) / (scale * 100)
    return np.where(short.astype(np.float32) == values, short, long).tolist()


def is_export(columns: Sequence[str], rows: list[Row]) -> bool:
    """Whether a table is an export, even with columns deleted, or the output of `mlrej label`."""
    if "labels" not in columns or "status" not in columns:
        return False
    statuses = {as_text(row.get("status")).strip().lower() for row in rows}
    if "label_sources" in columns:
        return True
    are_known = statuses <= {*get_args(Status), "auto", "ask", ""}
    return are_known and ("reliability" in columns or "automatic" in statuses)


def options_for(columns: Sequence[str], chosen: ReadOptions) -> ReadOptions:
    """Fill in the options that the user left open with an export's own columns."""
    known: dict[str, Any] = {
        "id_column": "id" if "id" in columns else None,
        "title_column": "title" if "title" in columns else None,
        "text_columns": ("text",) if "text" in columns else None,
        "label_columns": ("labels",),
        "feature_columns": ("features",) if "features" in columns else (),
        "label_separator": "|",
    }
    if "label_sources" in columns:
        # A column that was deleted is not made up for by another, such as the suggestions.
        if not column_names.called(columns, column_names.TITLE):
            known["title_column"] = ""
        if not column_names.called(columns, column_names.TEXT):
            known["text_columns"] = ()
    return replace(chosen, **{k: v for k, v in known.items() if getattr(chosen, k) is None})


def undo_spreadsheet(row: Row, quoted: bool) -> Row:
    """Join the cells that were too long for a workbook, and undo `defused` if it was `quoted`."""
    plain: Row = {}
    for name, cell in row.items():
        if quoted:
            name, cell = _without_apostrophe(name), _without_apostrophe(cell)
        if name.endswith(")") and (part := _CONTINUATION.fullmatch(name)) and part[1] in plain:
            plain[part[1]] = as_text(plain[part[1]]) + as_text(cell)
        else:
            plain[name] = cell
    return plain


def _without_apostrophe(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def restore(item: Item, row: Row, reading: Reading) -> None:
    """Take an item's status and the sources of its labels from an exported row."""
    if reading.report.options.label_columns == ("labels",) and isinstance(row.get("labels"), str):
        item.labels = split_exactly(row["labels"])
    status = as_text(row.get("status")).strip().lower()
    if status in ("review", "ask") and not row.keys() & {"label_sources", "suggestions"}:
        item.labels = None  # `mlrej label` lists its suggestions under "labels".
    labels, item.sheet_status = item.labels or (), status
    mark_automatic(item, status, _parts(row.get("label_sources")))
    if len(uris := _parts(row.get("label_uris"))) == len(labels):
        for label, uri in zip(labels, uris, strict=True):
            reading.link(label, uri)
    item.columns = {
        name.removesuffix(_ORIGINAL) if _OURS.fullmatch(name) else name: cell
        for name, cell in item.columns.items()
        if name not in RESULT_COLUMNS
    }


def _parts(cell: Any) -> list[str]:
    if isinstance(cell, list):
        return [as_text(each) for each in cell]
    return as_text(cell).split("|") if cell else []
