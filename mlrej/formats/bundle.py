"""Photos or documents, joined with their label tables, sidecars and folder names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import takewhile
from pathlib import PurePosixPath

from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.formats.file_finder import FileFinder
from mlrej.formats.photos import provenance, xmp
from mlrej.formats.reading import Reading
from mlrej.formats.results import PATH_COLUMN
from mlrej.formats.source.files import InputFile
from mlrej.formats.tables import column_names
from mlrej.formats.tables.cells import as_text
from mlrej.formats.tables.items import read_table
from mlrej.formats.tables.table import Table

Load = Callable[[InputFile, list[InputFile], Reading], Item]
"""Makes an item from a file and its sidecars."""

_UNLABELLED = re.compile(
    r"((photos?|images?|pictures?|files?|documents?)[ _-]+)?"
    r"((un|not?[ _-]*(yet[ _-]*)?|needs?[ _-]*|to[ _-]*(be[ _-]*)?)"
    r"(label(s|l?ed|l?ing)?|tag(s|ged|ging)?|sort(ed)?|classif(y|ied)|categori[sz]ed|keywords?)"
    r"|unknown|new|to[ _-]?do|inbox)"
    r"([ _-]+(yet|photos?|images?|pictures?|files?|documents?|items?|\d+))*",
    re.I,
)
_NO_SUBJECT = re.compile(
    r"(images?|imgs?|photos?|pictures?|scans?|files?|doc(ument)?s?|texts?|pdfs?|data|train(ing)?"
    r"|test|val(id(ation)?)?|labell?ed|dcim|box|batch|folder|roll|part|dis[ck]"
    r"|jpe?gs?|tiffs?|tif|pngs?|webp|heic|raw|masters?|originals?|thumb(nail)?s|derivatives"
    r"|jpegimages|annotations|(hi|high|lo|low)[ _-]?res)[\s_-]*\d*"
    r"|(19|20)\d\d([-_. ]?\d\d){0,2}|\d{3}[A-Z_]{5}",
    re.I,
)


def read_bundle(
    finder: FileFinder,
    load: Load,
    sidecars: list[InputFile],
    tables: dict[InputFile, Table],
    reading: Reading,
) -> Iterator[Item]:
    files, rows = finder.files, _rows(tables, finder, reading)
    beside, folders = _sidecars(sidecars, finder, reading), _folders(finder)
    by_folder = reading.options.folder_labels
    if by_folder is None:
        by_folder = not rows and _folders_are_labels(folders, beside, load, reading)
    reading.guessed(folder_labels=by_folder)

    with_sidecars = {each.origin for each in sidecars if each.suffix == ".xmp"}
    copies = _copies(finder) if by_folder else {}
    later_copies = {each for group in copies.values() for each in group[1:]}
    for file in dict.fromkeys([*rows, *files]):
        if file in later_copies:
            continue
        group = copies.get(file, [file])
        try:
            item, *others = [load(each, beside.get(each, []), reading) for each in group]
        except InputError as error:
            reading.report.skip(file.name, str(error))
            continue
        item.id = file.base_name if len(finder.namesakes(file)) == len(group) else file.name
        keywords = item.labels
        if by_folder and (keywords is None or not _has_labels(beside.get(file, []))):
            labels = tuple(label for each in group for label in _subjects(folders[each]))
            item.labels, item.automatic = labels or None, None
        if row := rows.get(file):
            item.id, item.title = row.id or item.id, row.title or item.title
            item.text = "\n\n".join(filter(None, [row.text, item.text]))
            item.columns |= row.columns
            if row.labels is not None or reading.states_status:
                item.labels, item.automatic = row.labels, row.automatic
        paths = ["/".join([*folders[each], each.base_name]) for each in group]
        if paths[0] != item.id:
            item.columns[PATH_COLUMN] = paths[0]
        if item.photo:
            # A ZIP file without any sidecar may hold just the photos of a fuller folder.
            is_whole = file.origin in with_sidecars if file.archive else bool(file.origin)
            origin = _origin(file, folders[file])
            provenance.settle([item, *others], paths, origin, keywords, is_whole)
        yield item
    if rows and (unlisted := len(files) - len(rows)):
        reading.report.note(f"{unlisted:,} of the files have no row in the table.")


def _origin(file: InputFile, folders: tuple[str, ...]) -> str:
    """The name of the folder or ZIP file in which the file's own folders start."""
    above = file.name.split("/")[: -1 - len(folders)]
    return (
        above[-1]
        if above
        else file.origin.resolve().name.removesuffix(".zip")
        if file.origin
        else ""
    )


def _has_labels(sidecars: list[InputFile]) -> bool:
    """An XMP sidecar may hold nothing but a rating or edits."""
    item = Item("")
    for sidecar in sidecars:
        if sidecar.suffix != ".xmp":
            return True
        with suppress(InputError):
            xmp.describe(item, sidecar.content(), sidecar.name)
    return item.labels is not None


def file_column(source: InputFile, table: Table, finder: FileFinder) -> str:
    """The column that names most of the files; "" if none names any."""

    def merit(name: str) -> tuple[int, bool]:
        cells = {as_text(row.get(name)) for row in table.sample}
        found = {finder.find(cell, source) for cell in cells if len(cell) < 1000} - {None}
        return len(found), name in known

    known = column_names.called(table.columns, column_names.FILE + column_names.ID)
    # A column of marks or counts would seem to name 0.jpg and 1.jpg.
    others = [name for name in table.columns[:50] if name not in known]
    best = max(known + others, key=merit, default="")
    found, is_known = merit(best)
    names_all = found == len({as_text(row.get(best)) for row in table.sample})
    return best if found and (is_known or found > 2 or names_all) else ""


def _rows(
    tables: dict[InputFile, Table], finder: FileFinder, reading: Reading
) -> dict[InputFile, Item]:
    """What the tables say about each file."""
    rows, report = dict[InputFile, Item](), reading.report
    for source, table in tables.items():
        if not (column := file_column(source, table, finder)):
            report.skip(source.name, "none of its columns names the files that came with it")
            continue
        is_id_column = column_names.key(column) in column_names.ID
        for row in read_table(table, reading, column):
            has_own_id = not row.numbered and (column in row.columns or is_id_column)
            named = row.columns.pop(column, row.id)
            if (file := finder.find(named, source)) is None:
                report.skip(f"{source.name}, '{named}'", "no single file has this name")
            elif (earlier := rows.get(file)) is None:
                rows[file] = row if has_own_id else replace(row, id="")
            elif row.labels is not None:
                earlier.labels = (*(earlier.labels or ()), *row.labels)
                if row.automatic is not None:
                    earlier.automatic = (*(earlier.automatic or ()), *row.automatic)
                report.note(f"{source.name} has several rows for a file. Their labels were joined.")
    return rows


def _sidecars(
    sidecars: list[InputFile], finder: FileFinder, reading: Reading
) -> dict[InputFile, list[InputFile]]:
    beside = defaultdict(list)
    # photo.jpg.xmp comes last, and so wins over photo.xmp.
    for sidecar in sorted(sidecars, key=lambda each: each.base_name.count(".")):
        named = finder.find(PurePosixPath(sidecar.name).stem, sidecar)
        files = finder.sharing(sidecar) or ([named] if named else [])
        for file in files:
            beside[file].append(sidecar)
        if not files:
            reading.report.skip(sidecar.name, "no single file has the name of this sidecar")
    return beside


def _folders(finder: FileFinder) -> dict[InputFile, tuple[str, ...]]:
    """Each file's folders, without the top ones that all the files of its folder or ZIP share."""
    folders: dict[InputFile, tuple[str, ...]] = {}
    for files in finder.by_origin.values():
        paths = {file: tuple(file.name.split("/")[:-1]) for file in files}
        levels = zip(*set(paths.values()), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        folders |= {file: path[shared:] for file, path in paths.items()}
    return folders


def _subjects(folders: tuple[str, ...]) -> list[str]:
    if any(map(_UNLABELLED.fullmatch, folders)):
        return []
    return [name for name in folders if not _NO_SUBJECT.fullmatch(name)]


def _folders_are_labels(
    folders: dict[InputFile, tuple[str, ...]],
    beside: dict[InputFile, list[InputFile]],
    load: Load,
    reading: Reading,
) -> bool:
    """They are if they sort the files into groups, and most files have no keywords."""
    paths = set(folders.values())
    groups = {tuple(_subjects(each)) for each in paths} - {()}
    has_unlabelled = any(_UNLABELLED.fullmatch(name) for each in paths for name in each)
    if len(groups) + has_unlabelled < 2 or any(map(_has_labels, beside.values())):
        return False
    sample, with_keywords = list(folders)[:: max(1, len(folders) // 10)], 0
    for file in sample:
        with suppress(InputError):
            with_keywords += load(file, [], reading.unreported()).labels is not None
    if 2 * with_keywords >= len(sample):
        return False
    reading.report.note("Labels were taken from the names of the folders.")
    return True


def _copies(finder: FileFinder) -> dict[InputFile, list[InputFile]]:
    """A file that was copied into several folders is one item with several labels."""
    groups = defaultdict(list)
    for file in finder.files:
        if len(finder.namesakes(file)) > 1:
            with suppress(InputError):
                groups[file.base_name, sha256(file.content()).digest()].append(file)
    return {group[0]: group for group in groups.values() if len(group) > 1}
