"""Bringing items into a project: all of an import or none of it, and nothing twice.

New items are stored hidden, in short transactions, so that tags are saved meanwhile. One last
transaction reveals them, and makes every change to what the project already had.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b, sha256
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from msgspec.json import encode

from mlrej import formats
from mlrej.collection import CHUNK_BYTES, Item, close_zips, light_chunks
from mlrej.errors import InputError
from mlrej.formats import ReadOptions, Report
from mlrej.formats.results import UNDECIDED
from mlrej.project.store.database import StorageError
from mlrej.project.store.imports import ImportReport
from mlrej.project.store.items import NewRow, feature_bytes, new_row
from mlrej.project.store.store import Store
from mlrej.project.workflows.corrections import remember_options, remembered_options
from mlrej.project.workflows.review_sheets import (
    ItemFinder,
    TypedLabels,
    has_content,
    outside_vocabulary,
    take_labels,
)
from mlrej.utils.atomic import replacing
from mlrej.utils.progress import Progress, silent

KINDS = {"text": "documents", "image": "images", "features": "rows of features"}
TRIAL_ITEMS, TRIAL_PHOTOS = 3000, 300
_AT_ONCE = 2000
_STORED_AT_ONCE = 25_000
_PART_BYTES = 3 * CHUNK_BYTES
_CONTENT_BYTES = 16
_MOST_NAMED = 1000


class _Incoming(NamedTuple):
    item: Item
    fingerprint: bytes
    """A hash of the content, followed by one of the ID."""
    photo: str | None


def import_files(
    store: Store,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    test: bool = False,
    progress: Progress = silent,
    person: str = "",
) -> ImportReport:
    """Without `options`, the files are read with the corrections last made to such files."""
    report, used = Report(), options or remembered_options(store, paths)
    if options is None and used != ReadOptions():
        report.note("The columns were read as you chose for an earlier file.")
    items = formats.read(paths, used, report)
    done = Import(store, _name(paths), test, person).run(items, report, progress)
    if options is not None:
        remember_options(store, paths, options)
    return done


def trial(
    store: Store, paths: Sequence[Path], options: ReadOptions, test: bool = False
) -> tuple[ImportReport, bool]:
    """What importing would do, and whether that covers all the items or only the first."""
    first = formats.preview(paths, options).items
    most = TRIAL_PHOTOS if any(item.photo for item in first) else TRIAL_ITEMS
    most = min(most, _PART_BYTES * len(first) // (sum(item.size for item in first) + 1) + 1)
    start = formats.preview(paths, options, most)
    with store.staging.alone(), store.trying():
        report = _Trial(store, _name(paths), test).run(start.items, start.report)
    return report, len(start.items) < most


def _name(paths: Sequence[Path]) -> str:
    return paths[0].name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")


class Import:
    """One import. With `test`, labelled items are hidden from training to measure the model."""

    def __init__(self, store: Store, name: str, test: bool = False, person: str = "") -> None:
        self._store, self._test, self._person = store, test, person
        self._labels, self._items = store.labels, store.items
        self._last_row = 0
        self._any_removed = False
        self._returning: dict[int, Item | None] = {}
        self._tagged: list[str] = []
        self._kind = store.items.kind
        self._is_closed = store.labels.closed
        self._typed = TypedLabels(store)
        self._doubtful: list[tuple[Item, bytes]] = []
        self._in_sheet: set[int] = set()
        self._sheet_rows = 0
        self._unheard_of: set[str] = set()
        self._known_with_labels: dict[int, Item] = {}
        self._copies = 0
        self._report = ImportReport(name)
        self._numbers: dict[str, int] = {}
        self._uses: Counter[int] = Counter()
        self._batches: dict[bool, int] = {}
        self._sizes: Counter[int | None] = Counter()
        self._photos: list[Path] = []
        self._unwritten: list[NewRow] = []
        self._is_hidden = True

    def run(self, items: Iterable[Item], read: Report, progress: Progress = silent) -> ImportReport:
        """Store `items`. `read` is the reader's own report, which fills as they stream."""
        with self._store.staging.alone():
            try:
                self._last_row, self._kind = self._items.last_row, self._items.kind
                self._finder = ItemFinder(self._store, self._last_row)
                incoming = self._fingerprinted(items, progress)
                parts = light_chunks(
                    incoming, _STORED_AT_ONCE, lambda each: each.item.size, _PART_BYTES
                )
                rest = self._add_hidden(parts)
                with self._store.staging.revealing():
                    self._finish(rest, read)
            except BaseException:
                with suppress(StorageError):  # The next import would do it.
                    self._store.staging.discard()
                for path in self._photos:
                    path.unlink(missing_ok=True)
                raise
            finally:
                close_zips()
        return self._report

    def _fingerprinted(self, items: Iterable[Item], progress: Progress) -> Iterator[_Incoming]:
        for seen, item in enumerate(items):
            if seen % 200 == 0:
                progress(f"Read {seen:,} items", 0)
            photo = self._keep_photo(item.photo.read()) if item.photo else None
            content = blake2b(encode([item.title, item.text, photo]), digest_size=_CONTENT_BYTES)
            if item.features:
                content.update(b"".join(filter(None, feature_bytes(item))))
            named = blake2b(item.id.encode(), digest_size=8)
            yield _Incoming(item, content.digest() + named.digest(), photo)

    def _add_hidden(self, parts: Iterator[list[_Incoming]]) -> Iterable[list[_Incoming]]:
        """Add parts until one would change what people can see. Returns those that are left."""
        for part in parts:
            with self._store.staging.hiding(self._last_row + 1):
                if not self._can_hide(part):
                    return chain([part], parts)
                self._add_part(part)
        return ()

    def _can_hide(self, part: list[_Incoming]) -> bool:
        if self._known_with_labels:
            with self._store.trying():
                differs = any(take_labels(self._store, self._known_with_labels))
            if differs:
                return False
            self._known_with_labels = {}
        if any(each.item.sheet_status is not None for each in part):
            return False
        removals = self._store.removals
        returning = (removals.with_fingerprint(each.fingerprint) for each in part)
        return not (removals.version and any(returning))

    def _finish(self, parts: Iterable[list[_Incoming]], read: Report) -> None:
        self._is_hidden, self._any_removed = False, bool(self._store.removals.version)
        with self._labels.changing() as labels:
            labels_before = self._labels.count()
            self._labels.reveal(self._numbers.values())
            for test, batch in self._batches.items():
                moved = self._store.batches.confirm(batch, self._report.name, self._last_row + 1)
                self._batches[test], self._sizes[moved] = moved, self._sizes.pop(batch, 0)
            for part in parts:
                self._add_part(part)
            self._conclude(read, labels_before)
        added = [*self._returning, *range(self._last_row + 1, self._items.last_row + 1)]
        if added or self._tagged or labels:
            change = {"added": added, "tagged": self._tagged, "labels": labels}
            self._store.history.add("import", f"Import {self._report.name}", change, self._person)

    def _add_part(self, part: list[_Incoming]) -> None:
        """Most items share nothing with any other, which two questions settle for them all."""
        ids = self._items.taken_ids([each.item.id for each in part])
        contents = set[bytes]()
        if self._last_row:
            contents = self._items.known_contents([x.fingerprint[:_CONTENT_BYTES] for x in part])
        for item, fingerprint, photo in part:
            is_new = item.id not in ids and fingerprint[:_CONTENT_BYTES] not in contents
            ids.add(item.id)
            if is_new and item.sheet_status is None and has_content(item) and not self._any_removed:
                if self._admit(item):
                    self._insert(item, item.id, fingerprint, photo)
                continue
            self._write()
            self._add(item, fingerprint, photo)
            ids.update(str(row[0]) for row in self._unwritten)
            if len(self._doubtful) >= _AT_ONCE:
                self._place_doubtful()
                ids |= self._items.taken_ids([each.item.id for each in part])
            if len(self._known_with_labels) >= _AT_ONCE and not self._is_hidden:
                self._take_known_with_labels()
        self._write()

    def _write(self) -> None:
        if self._unwritten:
            self._items.insert(self._unwritten)
            self._unwritten = []

    def _conclude(self, read: Report, labels_before: int) -> None:
        report = self._report
        self._place_doubtful()
        self._labels.count_imported(self._uses)
        self._store.batches.grow(self._sizes)
        if self._returning:
            self._store.removals.restore(list(self._returning), report.name)
            self._known_with_labels |= {row: item for row, item in self._returning.items() if item}
        self._take_known_with_labels()
        if self._copies:
            flattering = (
                " If the model learns from those, the test flatters it." if self._test else ""
            )
            report.notes.append(
                f"{self._copies:,} of the items added have the same content as earlier items "
                f"with other IDs.{flattering}"
            )
        if not report.added + report.known:
            reason = " ".join(
                f"{where}: {why}" for where, why in [*read.skipped, *report.skipped][:1]
            )
            raise InputError(f"{report.name} holds no item that could be read. {reason}".strip())
        if self._test and not report.labelled:
            raise InputError(f"{report.name} has no new labelled items, which a test part needs.")
        self._items.kind = self._kind
        linked = [x for x in read.vocabulary if not self._is_closed or self._labels.find(x.name)]
        self._labels.complete(linked, self._unheard_of)
        uris = sorted(name for name in self._unheard_of if name.startswith(("http:", "https:")))
        if labels_before and uris:
            report.notes.append(
                f"URIs that the vocabulary lacks became labels of their own: {len(uris):,}, "
                f"such as {', '.join(uris[:5])}."
            )
        report.new_labels = max(0, self._labels.count() - labels_before)
        report.skip_count = read.skip_count + len(report.skipped)
        report.skipped = [*read.skipped, *report.skipped]
        report.notes = [*read.notes, *report.notes]
        self._store.imports.add(report)

    def _add(self, item: Item, fingerprint: bytes, photo: str | None) -> None:
        from_sheet = item.sheet_status is not None
        if from_sheet:
            self._sheet_rows += 1
            if item.labels and item.can_train and item.sheet_status in (*UNDECIDED, ""):
                item.labels = self._typed.read(item.labels)
        same = self._items.matching(item.id, fingerprint)
        for row, other in same:
            if other[:_CONTENT_BYTES] == fingerprint[:_CONTENT_BYTES]:
                return self._known(row, item)
        if self._any_removed and self._bring_back(item, fingerprint, photo):
            return None
        if self._last_row and not photo and (from_sheet or same or not has_content(item)):
            if known := self._finder.certain(item):
                return self._known(known, item)
            if from_sheet:
                return self._doubtful.append((item, fingerprint))
        return self._insert_similar(item, fingerprint, photo, id_is_taken=bool(same))

    def _known(self, row: int, item: Item) -> None:
        self._report.known += 1
        self._mend_pdf(row, item)
        if item.sheet_status is not None:
            self._in_sheet.add(row)
        if item.labels is not None and row not in self._returning:
            if item.sheet_status is not None:
                item.labels = self._typed.read(item.labels)
            self._known_with_labels[row] = item

    def _place_doubtful(self) -> None:
        """Rows of an export that agree with no item in full.

        If most of the file's rows resemble the project's items, it is this project's sheet and
        these rows were edited. Otherwise it is another collection, whose IDs may be the same.
        """
        found = []
        for item, fingerprint in self._doubtful:
            by_id = self._finder.by_id(item)
            alike = [row for row, agreement in by_id.items() if any(agreement)]
            if has_content(item) and not alike:
                alike = self._items.rows_with_content(fingerprint[:_CONTENT_BYTES], self._last_row)
            found.append((item, fingerprint, alike, list(by_id)))
        resembling = len(self._in_sheet) + sum(bool(alike) for _, _, alike, _ in found)
        is_ours = 2 * resembling >= self._sheet_rows
        for item, fingerprint, alike, named in found:
            rows = [row for row in alike or named if is_ours and row not in self._in_sheet]
            if len(rows) == 1:
                self._known(rows[0], item)
            elif rows:
                self._skip(item, "it could be any of several items in the project")
            elif is_ours and not has_content(item):
                self._skip(item, "no item in the project has this ID")
            else:
                self._insert_similar(item, fingerprint, None, self._items.has_id(item.id))
                self._write()
        self._doubtful = []

    def _skip(self, item: Item, reason: str) -> None:
        self._report.skipped.append((f"ID {item.id}", reason))

    def _check_kind(self, item: Item) -> None:
        self._kind = self._kind or item.kind
        if item.kind != self._kind:
            raise InputError(
                f"This project holds {KINDS[self._kind]}, but item {item.id} of "
                f"{self._report.name} is one of {KINDS[item.kind]}. "
                "Give those a project of their own."
            )

    def _admit(self, item: Item) -> bool:
        if item.kind != self._kind:
            self._check_kind(item)
        if self._is_closed and (reason := outside_vocabulary(self._store, item)):
            self._skip(item, reason)
            return False
        return True

    def _insert_similar(
        self, item: Item, fingerprint: bytes, photo: str | None, id_is_taken: bool
    ) -> None:
        """Insert an item that may share its content or its ID with another."""
        if not self._admit(item):
            return
        if self._last_row and (item.text or photo or item.features):
            content = fingerprint[:_CONTENT_BYTES]
            self._copies += bool(self._items.rows_with_content(content, self._last_row))
        self._insert(item, self._free_id(item) if id_is_taken else item.id, fingerprint, photo)

    def _insert(self, item: Item, id_: str, fingerprint: bytes, photo: str | None) -> None:
        batch = None
        if item.labels is None or (self._test and item.can_train):
            batch = self._batch(test=item.labels is not None)
        numbers, automatic = self._encode(item.labels), self._encode(item.automatic)
        if item.pdf:
            self._keep_photo(item.pdf.read())
        self._unwritten.append(new_row(item, id_, fingerprint, batch, numbers, automatic, photo))
        self._sizes[batch] += 1
        self._report.added += 1
        self._report.labelled += item.labels is not None
        if item.can_train:
            self._uses.update(set(numbers or ()))

    def _bring_back(self, item: Item, fingerprint: bytes, photo: str | None) -> bool:
        """Whether the item is one that was removed. It then returns with its tags."""
        removals = self._store.removals
        for row in removals.with_fingerprint(fingerprint):
            if removals.rivals([row]):
                continue
            if self._items.is_lost(row) and not self._refill(row, item, photo):
                continue
            if self._items.can_return(row, item, self._test and item.can_train):
                self._check_kind(item)
                self._mend_pdf(row, item)
                removals.reclaim_ids([row])
                self._returning[row] = None if item.labels is None else item
                self._report.added += 1
                self._report.labelled += item.labels is not None
                return True
        return False

    def _refill(self, row: int, item: Item, photo: str | None) -> bool:
        numbers, automatic = self._encode(item.labels), self._encode(item.automatic)
        return self._items.refill(row, new_row(item, "", b"", None, numbers, automatic, photo))

    def _take_known_with_labels(self) -> None:
        if self._known_with_labels:
            for taken in take_labels(self._store, self._known_with_labels):
                if taken.reason:
                    self._skip(taken.item, taken.reason)
                    continue
                self._report.corrected += taken.corrects
                self._report.completed += not taken.corrects
                self._tagged.append(taken.operation)
            self._known_with_labels = {}

    def _free_id(self, item: Item) -> str:
        stem = f"{self._report.name}:{item.id}" if item.numbered else item.id
        candidates = (stem if copy == 1 else f"{stem} ({copy})" for copy in count(1))
        free = next(each for each in candidates if not self._items.has_id(each))
        self._report.clashes += not item.numbered
        if not item.numbered and len(self._report.notes) < _MOST_NAMED:
            self._report.notes.append(
                f"ID {item.id} is in the project with other content. Both are kept; "
                f"the new one is {free}."
            )
        return free

    def _encode(self, labels: tuple[str, ...] | None) -> list[int] | None:
        if labels is None:
            return None
        for name in labels:
            if name not in self._numbers:
                if (number := self._labels.find(name)) is None:
                    self._unheard_of.add(name)
                add = self._labels.hidden_number if self._is_hidden else self._labels.new_number
                self._numbers[name] = number or add(name)
        return [self._numbers[name] for name in labels]

    def _batch(self, test: bool) -> int:
        if test not in self._batches:
            self._batches[test] = self._store.batches.for_import(self._report.name, test)
        return self._batches[test]

    def _keep_photo(self, data: bytes) -> str:
        digest = sha256(data).hexdigest()
        path = self._items.photo_path(digest)
        if not path.exists():
            self._photos.append(path)
        elif path.read_bytes() == data:
            return digest
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(data)
        return digest

    def _mend_pdf(self, row: int, item: Item) -> None:
        if item.pdf and (kept := self._items.get([row])[0].pdf):
            data = item.pdf.read()
            if sha256(data).hexdigest() == kept.path.name:
                self._keep_photo(data)


class _Trial(Import):
    """Writes no photo, since only the database is rolled back."""

    def _keep_photo(self, data: bytes) -> str:
        return sha256(data).hexdigest()
