"""Bringing items into a project: all of an import or none of it, and nothing twice."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b, sha256
from itertools import count
from pathlib import Path

from msgspec.json import encode

from mlrej import formats
from mlrej.collection import Item, close_zips
from mlrej.errors import InputError
from mlrej.formats import ReadOptions, Report
from mlrej.formats.results import UNDECIDED
from mlrej.project.store.imports import ImportReport
from mlrej.project.store.items import feature_bytes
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
_CONTENT_BYTES = 16
_MOST_NAMED = 1000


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
    most = TRIAL_ITEMS
    if any(item.photo for item in formats.preview(paths, options).items):
        most = TRIAL_PHOTOS
    start = formats.preview(paths, options, most)
    with store.trying():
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

    def run(self, items: Iterable[Item], read: Report, progress: Progress = silent) -> ImportReport:
        """Store `items`. `read` is the reader's own report, which fills as they stream."""
        try:
            with self._store.writing():
                self._last_row = self._items.last_row
                self._finder = ItemFinder(self._store, self._last_row)
                self._any_removed = bool(self._store.removals.version)
                with self._labels.changing() as labels:
                    self._add_all(items, read, progress)
                added = [*self._returning, *range(self._last_row + 1, self._items.last_row + 1)]
                if added or self._tagged or labels:
                    change = {"added": added, "tagged": self._tagged, "labels": labels}
                    subject = f"Import {self._report.name}"
                    self._store.history.add("import", subject, change, self._person)
        except BaseException:
            for path in self._photos:
                path.unlink(missing_ok=True)
            raise
        finally:
            close_zips()
        return self._report

    def _add_all(self, items: Iterable[Item], read: Report, progress: Progress) -> None:
        report, self._kind = self._report, self._items.kind
        labels_before = self._labels.count()
        for seen, item in enumerate(items):
            if seen % 200 == 0:
                progress(f"Read {seen:,} items", 0)
            self._add(item)
            if len(self._doubtful) >= _AT_ONCE:
                self._place_doubtful()
            if len(self._known_with_labels) >= _AT_ONCE:
                self._take_known_with_labels()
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

    def _add(self, item: Item) -> None:
        from_sheet = item.sheet_status is not None
        if from_sheet:
            self._sheet_rows += 1
            if item.labels and item.can_train and item.sheet_status in (*UNDECIDED, ""):
                item.labels = self._typed.read(item.labels)
        photo = self._keep_photo(item.photo.read()) if item.photo else None
        content = blake2b(encode([item.title, item.text, photo]), digest_size=_CONTENT_BYTES)
        content.update(b"".join(filter(None, feature_bytes(item))))
        fingerprint = content.digest() + blake2b(item.id.encode(), digest_size=8).digest()
        same = self._items.matching(item.id, fingerprint)
        for row, other in same:
            if other[:_CONTENT_BYTES] == content.digest():
                return self._known(row, item)
        if self._any_removed and self._bring_back(item, fingerprint):
            return None
        if self._last_row and not photo and (from_sheet or same or not has_content(item)):
            if known := self._finder.certain(item):
                return self._known(known, item)
            if from_sheet:
                return self._doubtful.append((item, fingerprint))
        return self._insert(item, fingerprint, photo, id_is_taken=bool(same))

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
                self._insert(item, fingerprint, None, self._items.has_id(item.id))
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

    def _insert(self, item: Item, fingerprint: bytes, photo: str | None, id_is_taken: bool) -> None:
        if item.kind != self._kind:
            self._check_kind(item)
        if self._is_closed and (reason := outside_vocabulary(self._store, item)):
            self._skip(item, reason)
            return
        if self._last_row and (item.text or photo or item.features):
            content = fingerprint[:_CONTENT_BYTES]
            self._copies += bool(self._items.rows_with_content(content, self._last_row))
        batch = None
        if item.labels is None or (self._test and item.can_train):
            batch = self._batch(test=item.labels is not None)
        numbers = self._encode(item.labels)
        id_, automatic = (
            self._free_id(item) if id_is_taken else item.id,
            self._encode(item.automatic),
        )
        if item.pdf:
            self._keep_photo(item.pdf.read())
        self._items.insert(item, id_, fingerprint, batch, (numbers, automatic), photo)
        self._sizes[batch] += 1
        self._report.added += 1
        self._report.labelled += item.labels is not None
        if item.can_train:
            self._uses.update(set(numbers or ()))

    def _bring_back(self, item: Item, fingerprint: bytes) -> bool:
        """Whether the item is one that was removed. It then returns with its tags."""
        removals = self._store.removals
        for row in removals.with_fingerprint(fingerprint):
            if not removals.rivals([row]) and self._items.can_return(
                row, item, self._test and item.can_train
            ):
                self._check_kind(item)
                self._mend_pdf(row, item)
                removals.reclaim_ids([row])
                self._returning[row] = None if item.labels is None else item
                self._report.added += 1
                self._report.labelled += item.labels is not None
                return True
        return False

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
                self._numbers[name] = number or self._labels.new_number(name)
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
