"""Files to items, and results to files. `registry.py` lists the formats."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mlrej.collection import Item, Result
from mlrej.errors import EncodingError, InputError
from mlrej.formats.dispatch import read_all
from mlrej.formats.reading import Preview, Reading, ReadOptions, Report, listed
from mlrej.formats.registry import READERS, SUFFIXES, WRITERS, resolve
from mlrej.formats.results import UNDECIDED, Catalogue, Results
from mlrej.formats.vocabularies import read_vocabulary, vocabulary_languages
from mlrej.utils.atomic import replacing

__all__ = [
    "READERS", "SUFFIXES", "WRITERS", "Preview", "ReadOptions", "Report", "options_for_new",
    "preview", "read", "read_vocabulary", "vocabulary_languages", "write",
]  # fmt: skip

PREVIEW_ITEMS = 8


def read(
    paths: Iterable[Path], options: ReadOptions | None = None, report: Report | None = None
) -> Iterator[Item]:
    """Stream the items of some files or folders.

    Parameters
    ----------
    paths : iterable of Path
        They may belong together, as an ARFF file and its label list, or images and their table.
    options : ReadOptions, optional
        By default everything is guessed.
    report : Report, optional
        Filled in as the items go by. A record that cannot be read is skipped and named in it.

    Returns
    -------
    iterator of Item
        It raises InputError if there are no items at all, and LimitError past a limit.
    """
    report = report or Report()
    report.options = options or ReadOptions()
    return read_all(paths, Reading(report.options, report))


def preview(
    paths: Iterable[Path], options: ReadOptions | None = None, most: int = PREVIEW_ITEMS
) -> Preview:
    """Show how an import would start, without reading all of a large file.

    Parameters
    ----------
    paths, options
        As for `read`.
    most : int
        How many items to read.

    Returns
    -------
    Preview
        The first few items, and the guesses behind them.
    """
    options = options or ReadOptions()
    report = Report(options=options)
    reading = Reading(options, report, is_preview=True)
    items, problem = list[Item](), ""
    try:
        items.extend(islice(read_all(paths, reading), most))
    except InputError as error:
        if not reading.columns and not isinstance(error, EncodingError):
            raise
        problem = str(error)  # Choosing other columns or an encoding may put it right.
    return Preview(
        reading.format, reading.columns, report.options, items, reading.choices, report, problem
    )


def options_for_new(training: ReadOptions, paths: Iterable[Path]) -> ReadOptions:
    """Choose how to read new items so that they match the training items.

    Parameters
    ----------
    training : ReadOptions
        The `Report.options` of the training items' import.
    paths : iterable of Path
        The new files.

    Returns
    -------
    ReadOptions
        The training items' title, text and feature columns, if the new files have them.
    """
    fresh = ReadOptions(main_terms=training.main_terms)
    guess = preview(paths, fresh)
    if guess.problem and not guess.columns:  # It needs an encoding.
        fresh = replace(fresh, encoding=training.encoding)
    if "MARC" in guess.format:
        return replace(fresh, marc_scheme=training.marc_scheme)
    columns = set(guess.columns)
    features = training.feature_columns or ()
    needed = {training.title_column or "", *(training.text_columns or ()), *features} - {""}
    if not columns or not needed <= columns:
        if len(features) > 1 and needed & columns:
            lacking = listed(sorted(needed - columns))
            raise InputError(f"The new items lack these feature columns: {lacking}.")
        return fresh
    labels = tuple(name for name in training.label_columns or () if name in columns)
    # Only ARFF leaves its features unnamed. There, a guess could take features for labels.
    is_arff = training.feature_columns is None and bool(training.label_columns)
    separator = guess.options.label_separator or training.label_separator
    return replace(
        training,
        id_column=training.id_column if training.id_column in columns else None,
        label_columns=labels if labels or is_arff else None,
        label_separator=None if guess.format == READERS["arff"].summary else separator,
        sheet=None,
        marc_scheme=None,
        encoding=None,
        folder_labels=None,
    )


def write(name: str, results: Results, path: Path, catalogue: Catalogue | None = None) -> None:
    """Export results to a file, which appears whole or not at all.

    Parameters
    ----------
    name : str
        The format: a key of `WRITERS`.
    results : callable
        Returns a fresh iterable of `Result` at each call, as some formats need two passes.
    path : Path
        The file to make or replace.
    catalogue : Catalogue, optional
        For MARC: authority records, renamed labels, and further records to learn the coding from.
        For CSV: the names of the columns.
    """
    if name not in WRITERS:
        raise InputError(f"Unknown export format '{name}'. Choose from: {', '.join(WRITERS)}.")
    writer = WRITERS[name]

    def checked() -> Iterator[Result]:
        for result in results():
            if writer.kind and writer.kind != result.item.kind:
                raise InputError(f"The format '{name}' is for {writer.kind} items only.")
            is_undecided = result.labels and result.status in UNDECIDED
            yield replace(result, labels=()) if is_undecided else result

    try:
        with replacing(path) as partial:
            more = [catalogue or Catalogue()] if writer.record == "marc" or name == "csv" else []
            resolve(writer.target)(checked, partial, *more)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from error
