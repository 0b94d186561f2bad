"""Every item as it stands: its labels and where each came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mlrej import formats
from mlrej.collection import Assignment, Item, Result, Status, light_chunks
from mlrej.formats.registry import READER_OF_SUFFIX
from mlrej.formats.results import UNDECIDED
from mlrej.project.store.store import Store
from mlrej.project.tags import FROM_FILES, Answer, Correction, Tag
from mlrej.project.workflows.account import status_outside_batches, statuses
from mlrej.project.workflows.marc_coding import catalogue
from mlrej.project.workflows.scored_batch import Suggested, after_answers, applied, by_person
from mlrej.utils.progress import Progress, silent

_CHUNK = 5000


def results(store: Store, rows: Iterable[int] | None = None) -> Iterator[Result]:
    """Stream all the items, or those in `rows`, in the order of import."""
    uris = store.labels.uris()
    stored = store.items.stream(None if rows is None else list(rows))
    for chunk in light_chunks(stored, _CHUNK, lambda each: each[1].size):
        own_rows = [row for row, _ in chunk]
        corrections = store.edits.standing(own_rows)
        status: dict[int, Status] = {}
        suggested: dict[int, Suggested] = {}
        for batch, some in store.batches.of_rows(own_rows).items():
            status |= zip(some, statuses(store, batch, some, corrections), strict=True)
            if batch.cut:
                suggested |= applied(store, batch).suggestions(some)
        emptied = set(store.items.emptied(own_rows, False).tolist())
        tags, answers = store.tags.standing(own_rows), store.questions.answers(own_rows)
        for row, item in chunk:
            correction = corrections.get(row)
            if row not in status:
                own = status_outside_batches(item, correction, row in emptied)
                result = _from_its_file(item, own)
            elif item.labels is not None and status[row] == "imported":
                result = _from_its_file(item, "imported")
            elif row in tags:
                result = _tagged(item, status[row], tags[row], suggested.get(row))
            else:
                result = _untagged(item, status[row], suggested.get(row), answers.get(row, {}))
            if correction:
                _correct(result, correction, tags.get(row, ()))
            if uris:
                result.labels = tuple(a._replace(uri=uris.get(a.label, "")) for a in result.labels)
            yield result


def export(
    store: Store,
    format: str,
    path: Path,
    progress: Progress = silent,
    rows: Sequence[int] | None = None,
) -> None:
    """Write all the items, or those in `rows`."""
    total = store.items.counts().items if rows is None else len(rows)

    def stream() -> Iterator[Result]:
        for done, result in enumerate(results(store, rows)):
            if done % 1000 == 0:
                progress(f"Written {done:,} of {total:,} items", done / total)
            yield result

    with store.snapshot():
        known = replace(catalogue(store), columns=lambda: store.items.column_names(rows))
        formats.write(format, stream, path, known)


def usual_format(store: Store) -> str:
    """The export format that is nearest to the one that the latest items came in."""
    if store.items.kind == "image":
        return "xmp"
    names = [each.subject for each in store.history.all() if each.kind == "import"]
    names = names or [report.name for report in store.imports.all()]
    ending = re.search(r"(\.\w+)(\.gz)?( and [\d,]+ more)?$", names[0].lower() if names else "")
    suffix, record = ending[1] if ending else "", store.overview.record_format() or ""
    if record.startswith("marc"):
        return "marcxml" if suffix in (".xml", ".marcxml") else "marc"
    if record == "ris":
        return "ris"
    return {"workbook": "xlsx", "jsonl": "jsonl"}.get(READER_OF_SUFFIX.get(suffix, ""), "csv")


def _from_its_file(item: Item, status: Status) -> Result:
    if status == "unlabelled":
        return Result(item, status)
    labels = tuple(
        Assignment(name, "automatic" if name in (item.automatic or ()) else "imported")
        for name in item.labels or ()
    )
    return Result(item, status, labels)


def _correct(result: Result, correction: Correction, tags: Sequence[Tag]) -> None:
    """Lay hand edits over a result. A label that came in a file keeps that source."""
    if result.status in UNDECIDED:
        result.suggestions = correction.applied_to(result.suggestions)
        return
    before = {each.label: each for each in result.labels}
    for tag in tags:
        if correction.whole and tag.purpose in FROM_FILES:
            before |= {name: Assignment(name, "imported") for name in tag.labels}
    labels = correction.applied_to(list(before))
    for name, answer in correction.said.items():
        if name not in before or before[name].source != "imported":
            before[name] = Assignment(name, by_person(answer.suggested))
    result.labels = tuple([before[name] for name in labels])
    result.suggestions = ()
    kept = correction.applied_to(result.item.labels or ())
    result.removed = tuple(x for x in result.item.labels or () if x in before and x not in kept)


def _tagged(item: Item, status: Status, tags: Sequence[Tag], suggested: Suggested | None) -> Result:
    reliability, tag = suggested and suggested.reliability, tags[0]
    if status == "review":
        given = tuple(dict.fromkeys(name for each in tags for name in each.labels))
        return Result(item, status, (), given, reliability)
    if status == "unlabelled":
        return Result(item, status, reliability=reliability)
    if status == "imported":
        return Result(item, status, tuple(Assignment(name, "imported") for name in tag.labels))
    labels = tuple(Assignment(name, by_person(name in tag.suggested)) for name in tag.labels)
    return Result(item, status, labels, (), reliability)


def _untagged(
    item: Item, status: Status, suggested: Suggested | None, answers: dict[str, Answer]
) -> Result:
    if suggested is None:
        said = tuple(after_answers(None, answers))
        if status == "automatic":
            return Result(item, status, said)
        return Result(item, status, (), tuple(each.label for each in said))
    if status == "automatic":
        labels = tuple(after_answers(suggested, answers))
        return Result(item, status, labels, (), suggested.reliability)
    proposed = after_answers(suggested._replace(acceptable=True), answers)
    return Result(item, status, (), tuple(each.label for each in proposed), suggested.reliability)
