"""Items as a tagger sees them. Nothing shown gives away a test part's or an audit's labels."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from mlrej.collection import Item
from mlrej.formats import description
from mlrej.project import Project
from mlrej.project.tags import GivenAnswer, Question, Screen, Tag
from mlrej.project.workflows.guessing import guesses
from mlrej.project.workflows.scored_batch import Suggested, answers_and_edits, applied
from mlrej.project.workflows.showing import Shown, shown
from mlrej.suggestions import Suggestion
from mlrej.vocabulary import fold

Card = dict[str, Any]
SUGGESTIONS = 7
HISTORY_PAGE = 30
_LEAST_PROBABILITY = 0.005
_OPENING = 5000
"""Characters of a text that come with its card. The rest is fetched on request."""
_SNIPPET = 240
_COLUMNS = 40


def cards(project: Project, rows: Sequence[int]) -> list[Card]:
    """Each item with its suggestions, and with the yes-or-no answers that overrule them."""
    suggested = suggestions(project, rows)
    answers = answers_and_edits(project, list(suggested))
    found = []
    for row, content in zip(rows, contents(project, rows, _OPENING), strict=True):
        model, labels = suggested.get(row, (None, []))
        answered = [(label, each.yes) for label, each in answers.get(row, {}).items()]
        guidance = {"model": model, "suggestions": _ranked(labels), "answers": answered}
        found.append(content | guidance)
    return found


def newer_suggestions(project: Project, rows: Sequence[int]) -> list[tuple[int, list[Any]]]:
    """For cards that the browser holds already: what has been learned from the latest tags."""
    return [(row, _ranked(_listed(own))) for row, own in guesses(project, rows).items()]


def suggestions(
    project: Project, rows: Sequence[int]
) -> dict[int, tuple[int | None, list[Suggestion]]]:
    """The model and its suggestions for each row, leaving out those that are tagged blind."""
    blind = project.queue.blind(rows)
    found: dict[int, tuple[int | None, list[Suggestion]]] = {}
    for batch, some in project.batches.of_rows([row for row in rows if row not in blind]).items():
        if batch.cut:
            for row, suggested in applied(project, batch).suggestions(some, SUGGESTIONS).items():
                found[row] = batch.cut.model, _worth_showing(suggested)
    for row, own in guesses(project, rows).items():
        found[row] = found.get(row, (None,))[0], _listed(own)
    return found


def _worth_showing(suggested: Suggested) -> list[Suggestion]:
    """The chosen labels first. Where the model is lost, what it gives 0% is mere filling."""
    return _listed(suggested.labels, 0 if suggested.acceptable else _LEAST_PROBABILITY)


def _listed(labels: list[Suggestion], least: float = _LEAST_PROBABILITY) -> list[Suggestion]:
    kept = [each for each in labels if each.likely or each.probability >= least]
    return sorted(kept, key=lambda each: not each.likely)


def _ranked(labels: list[Suggestion]) -> list[tuple[str, float, bool]]:
    return [(each.label, round(each.probability, 3), each.likely) for each in labels]


def contents(project: Project, rows: Sequence[int], length: int | None = None) -> list[Card]:
    """Items to read or look at, with at most `length` characters of text or of any column."""
    return [_content(each, length) for each in shown(project, rows)]


def _content(visible: Shown, length: int | None) -> Card:
    row, item, subjects = visible
    details, links, has_raw = description.describe(item, subjects)
    return {
        "row": row,
        "id": item.id,
        "kind": item.kind,
        "title": item.title[:length],
        "text": item.text[:length],
        "shortened": length is not None and len(item.text) > length,
        "columns": [(name, value[:length]) for name, value in details][: length and _COLUMNS],
        "links": links,
        "raw": has_raw,
        "pages": item.pdf is not None,
    }


def raw_record(project: Project, row: int) -> Card:
    [(_, item, subjects)] = shown(project, [row])
    return {"text": description.raw(item, subjects), "withheld": not subjects}


def tiles(project: Project, rows: Sequence[int]) -> list[Card]:
    return [tile(each.row, each.item) for each in shown(project, rows)]


def tile(row: int, item: Item) -> Card:
    """An item at a glance. `tiles` first conceals what a test part or an audit must not show."""
    text = item.text or " · ".join(filter(None, item.columns.values()))
    return {
        "row": row,
        "id": item.id,
        "kind": item.kind,
        "title": item.title[:_SNIPPET],
        "text": text[:_SNIPPET],
    }


def screen_card(project: Project, screen: Screen) -> Card:
    """One question, with a tile for each item that it is asked of."""
    rows = [question.item for question in screen.questions]
    label = project.labels.by_number()[project.labels.number(screen.label)]
    [batch] = project.batches.of_rows(rows[:1])
    model = batch.cut.model if batch.cut else None
    asked = [
        each | {"likely": question.likely}
        for question, each in zip(screen.questions, tiles(project, rows), strict=True)
    ]
    return {"label": label.name, "note": label.note, "model": model, "tiles": asked}


def history(project: Project, person: str, before: int | None, words: str = "") -> list[Card]:
    """A page of the person's tags, newest first, optionally only of items that hold `words`."""
    tags = list(islice(_matching(project, person, before, fold(words.strip())), HISTORY_PAGE))
    return [
        {"id": tag.id, "operation": tag.operation, "card": card}
        | {"labels": tag.labels, "suggested": tag.suggested}
        for tag, card in zip(tags, cards(project, [tag.item for tag in tags]), strict=True)
    ]


def answer_history(
    project: Project, person: str, before: int | None, words: str = ""
) -> list[Card]:
    """As `history`, for the screens that the person has confirmed."""
    words = fold(words.strip())
    entries = (_answered(project, *screen) for screen in project.questions.recent(person, before))
    matching = (each for each in entries if words in fold(_words_on(each["card"])))
    return list(islice(matching, HISTORY_PAGE))


def _answered(project: Project, number: int, answers: list[GivenAnswer]) -> Card:
    questions = [Question(each.item, 0, each.suggested) for each in answers]
    card = screen_card(project, Screen(answers[0].label, questions))
    ticked = [each.yes for each in answers]
    return {"id": number, "operation": answers[0].operation, "card": card, "ticked": ticked}


def _words_on(screen: Card) -> str:
    words = (each[part] for each in screen["tiles"] for part in ("id", "title", "text"))
    return "\n".join([screen["label"], *words])


def _matching(project: Project, person: str, before: int | None, words: str) -> Iterator[Tag]:
    while tags := project.tags.recent(person, 500 if words else HISTORY_PAGE, before):
        for tag, item in zip(tags, project.items.get([tag.item for tag in tags]), strict=True):
            if words in fold("\n".join([item.id, item.title, item.text[:_OPENING], *tag.labels])):
                yield tag
        before = tags[-1].id
