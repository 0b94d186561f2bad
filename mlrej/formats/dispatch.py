"""Sorting the files of one import, and handing each to its reader."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import partial
from itertools import chain, islice
from pathlib import Path

from mlrej.collection import Item
from mlrej.errors import EmptyError, InputError, LimitError
from mlrej.formats import boxes
from mlrej.formats.bundle import file_column, read_bundle
from mlrej.formats.file_finder import FileFinder
from mlrej.formats.identify import LABEL_LIST, SIDECAR, identify
from mlrej.formats.item_checks import ItemChecks
from mlrej.formats.reading import Reading, ReadOptions, listed
from mlrej.formats.registry import READERS, resolve
from mlrej.formats.source.archives import gather
from mlrej.formats.source.files import InputFile
from mlrej.formats.tables.items import read_table
from mlrej.formats.tables.table import PREVIEW_ROWS, Table
from mlrej.formats.tables.tools import plain_table
from mlrej.vocabulary import main_term

Part = Callable[[Reading], Iterator[Item]]
"""Reads one part of an import: a file that lists items, or all its photos or documents."""

_ABOUT_THE_DATA = re.compile(r"(read_?me|licen[cs]e|copying|source|citation)(\.txt|\.md)?", re.I)
_MANY = 20
_COLUMN_OPTIONS = ("id_column", "title_column", "text_columns", "label_columns")
_OBEYED = {
    "table": (*_COLUMN_OPTIONS, "feature_columns", "label_separator"),
    "item": ("folder_labels",),
    "items": (),
}


def read_all(paths: Iterable[Path], reading: Reading) -> Iterator[Item]:
    paths = list(dict.fromkeys(map(Path, paths)))
    report, checks = reading.report, ItemChecks(reading.report)
    reading.files = [file for path in paths for file in gather(path, report.skip)]
    read_before, last_number, kind, has_text = report.read, 0, None, False
    main_terms = reading.options.main_terms
    boxed = boxes.take_tables(reading)
    formats = _formats(reading)
    _check_options(set(formats.values()), reading)
    for name, part in _parts(formats, boxed, reading):
        offset = last_number  # Row numbers count on from one file to the next.
        for item in _unlabelled_if_none_has_labels(part, reading):
            if item.numbered:
                last_number = offset + int(item.id)
                item.id = str(last_number)
            kind = kind or item.kind
            if item.kind != kind:
                raise InputError(
                    f"{name} holds {item.kind} items, and an earlier file {kind} items. "
                    "Import them into separate projects."
                )
            has_text = has_text or bool(item.title or item.text)
            if main_terms and item.labels:
                item.labels = tuple(map(main_term, item.labels))
                item.automatic = item.automatic and tuple(map(main_term, item.automatic))
            if checks.admit(item, name):
                yield item
    checks.finish()
    given = ", ".join(path.name for path in paths[:3]) or "the upload"
    if report.read == read_before:
        why = " ".join(f"{where}: {reason.rstrip('.')}." for where, reason in report.skipped[:3])
        raise (InputError if why else EmptyError)(f"No items were found in {given}. {why}".strip())
    if kind == "text" and not has_text and not reading.may_lack_text:
        cause = (
            f"Choose the title or text among its columns: {listed(reading.columns)}."
            if reading.columns
            else f"It was read as {reading.format}. Export the records with titles and abstracts."
        )
        raise InputError(f"No item in {given} has a title or a text. {cause}")
    for option in sorted(reading.unused_options):
        raise InputError(f"No table in {given} has the {option.replace('_', ' ')} that you chose.")


def _check_options(formats: set[str], reading: Reading) -> None:
    """Refuse an option that none of these formats has a use for."""
    readers = [reader for name, reader in READERS.items() if name in formats]
    obeyed = {name for each in readers for name in (*_OBEYED[each.gives], *each.options.split())}
    chosen = {each.name for each in fields(ReadOptions) if getattr(reading.options, each.name)}
    if formats - {"workbook", "parquet"}:  # These state their own.
        obeyed.add("encoding")
    if readers and (idle := sorted(chosen - obeyed - {"main_terms"})):
        raise InputError(
            f"The choice of {idle[0].replace('_', ' ').replace('marc', 'MARC')} does not apply to "
            f"{' or '.join(each.summary for each in readers)}. Leave it out."
        )
    if "arff" not in formats:
        reading.unused_options = chosen.intersection(_COLUMN_OPTIONS)


def _table(file: InputFile, target: str, reading: Reading) -> Table:
    return plain_table(resolve(target)(file, reading), reading)


def _formats(reading: Reading) -> dict[InputFile, str]:
    """Each usable file with its format."""
    formats = {}
    texts = {(file.origin, file.name[:-4]) for file in reading.files if file.suffix == ".txt"}
    for file in reading.files:
        try:
            if file.origin and _ABOUT_THE_DATA.fullmatch(file.base_name):
                reading.report.skip(file.name, "it is a note about the collection")
            elif file.suffix == ".tsv" and (file.origin, file.name[:-4]) in texts:
                formats[file] = SIDECAR
            else:
                formats[file] = identify(file, is_among_many=len(reading.files) > _MANY)
        except InputError as error:
            _skip_or_raise(file, error, reading)
    return formats


def _skip_or_raise(file: InputFile, error: InputError, reading: Reading) -> None:
    """Skip an unreadable file that is one among several."""
    if len(reading.files) == 1 or isinstance(error, LimitError):
        raise error
    reading.report.skip(file.name, str(error))


def _parts(
    formats: dict[InputFile, str], boxed: dict[InputFile, Table], reading: Reading
) -> list[tuple[str, Part]]:
    """Each part with its name. Photos or documents win, unless they are strays beside a list."""

    def skip(files: Iterable[InputFile], reason: str) -> None:
        for file in files:
            reading.report.skip(file.name, reason)

    sidecars, lists, singles = [], {}, defaultdict(list)
    for file, name in formats.items():
        if name == SIDECAR:
            sidecars.append(file)
        elif name != LABEL_LIST and READERS[name].gives == "item":
            singles[name].append(file)
        elif name != LABEL_LIST:
            lists[file] = READERS[name]
    if singles:
        commonest = "photo" if boxed else max(READERS, key=lambda name: len(singles.get(name, ())))
        reader, finder = READERS[commonest], FileFinder(singles[commonest])
        tables = boxed | {
            file: _table(file, each.target, reading)
            for file, each in lists.items()
            if each.gives == "table"
        }
        are_strays = lists and len(finder.files) < 3
        if not are_strays or any(file_column(*each, finder) for each in tables.items()):
            singles.pop(commonest)
            not_tables = [file for file in lists if file not in tables]
            skip(not_tables, "it cannot be imported together with images or documents")
            skip(
                chain(*singles.values()), f"most files here are of another kind ({reader.summary})"
            )
            reading.format = reader.summary
            reading.may_lack_text = True
            load = resolve(reader.target)
            return [("the collection", partial(read_bundle, finder, load, sidecars, tables))]
    stray = "it does not go with any other file that was given"
    skip(sidecars, stray)
    skip(
        chain(*singles.values()),
        f"{stray}. A list of labels is imported on the Labels page, or with --vocabulary",
    )
    return [(file.name, partial(_read_file, file, formats[file])) for file in lists]


def _read_file(file: InputFile, format_name: str, reading: Reading) -> Iterator[Item]:
    reader = READERS[format_name]
    reading.format = reading.format or reader.summary
    reading.states_status = format_name == "ris" or format_name.startswith("marc")
    try:
        if reader.gives == "table":
            items = read_table(_table(file, reader.target, reading), reading)
        else:
            items = resolve(reader.target)(file, reading)
        first = list(islice(items, 1))
    except InputError as error:
        _skip_or_raise(file, error, reading)
        return iter(())
    return chain(first, items)


def _unlabelled_if_none_has_labels(part: Part, reading: Reading) -> Iterator[Item]:
    """Believe "no label applies" only of a file in which some label does."""
    has_labels, without = None, 0
    for item in part(reading):
        if item.labels:
            has_labels = True
        elif item.labels is not None and not reading.states_status:
            if has_labels is None:
                most = PREVIEW_ROWS if reading.is_preview else None
                has_labels = any(each.labels for each in islice(part(reading.unreported()), most))
            if not has_labels:
                item.labels = None
            without += has_labels
        yield item
    if without:
        reading.report.note(
            f"Items read as 'no label applies': {without:,}. The model learns that from them. "
            "If nobody has looked at them yet, leave their labels blank or null instead."
        )
