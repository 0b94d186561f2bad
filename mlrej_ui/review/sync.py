"""One exchange with a reviewer's browser: store what she did, and lease her next work."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from mlrej.errors import MlrejError
from mlrej.project import Project, StorageError
from mlrej_ui.review.cards import cards, newer_suggestions, screen_card
from mlrej_ui.review.operations import Number, UnseenWorkError, carry_out, understood

# Alone, a deep buffer carries the work through a restart of the server. In a team it would keep
# the last items from the others.
_ITEMS_ALONE, _ITEMS_IN_TEAM = 250, 6
_SCREENS_ALONE, _SCREENS_IN_TEAM = 8, 2
_UPDATED = 12
"""This many of the items ahead get the newest suggestions with each answer."""
_MOST = Meta(max_length=1000)
# Not one union: msgspec 0.23 crashes on a bounded number joined with a fixed tuple.
_ROWS, _SCREENS = tuple[Number, ...], tuple[tuple[str, tuple[Number, ...]], ...]


class Message(Struct):
    operations: Annotated[tuple[dict[str, Any], ...], _MOST] = ()
    person: str | None = None
    """Whose operations the browser takes these to be. It is only ever compared."""
    want: Literal["items", "screens", "nothing"] | None = None
    """With "nothing" the leases are handed back; with None they are left alone."""
    held: Annotated[tuple[Any, ...], _MOST] = ()
    """The work that the browser has already: rows, or the label and rows of each screen."""
    stamp: str = ""
    """From the answer that `held` came with."""


def sync(project: Project, message: Message, person: str) -> dict[str, Any]:
    """Whatever the answer lists as stored is on the disk. A `StorageError` stores nothing."""
    answer: dict[str, Any] = {"stored": [], "refused": []}
    stamp = _stamp(project, message.want)
    held = understood(message.held, _SCREENS if message.want == "screens" else _ROWS)
    known = set(held if message.stamp == stamp else ())
    # After a new cut, the queue's new order holds for all but the work on the screen.
    held = held if known else held[:1]
    with project.writing():
        for sent in message.operations:
            try:
                carry_out(project, sent, person)
            except StorageError:
                raise
            except UnseenWorkError as error:
                refusal = {"id": sent["id"], "error": str(error), "unseen": error.operations}
                answer["refused"].append(refusal)
            except MlrejError as error:
                answer["refused"].append({"id": sent.get("id"), "error": str(error)})
            else:
                answer["stored"].append(sent["id"])
        if message.want:
            project.queue.release(person)
        if message.want == "items":
            items = project.queue.lease(person, held, _ITEMS_IN_TEAM if person else _ITEMS_ALONE)
        elif message.want == "screens":
            size = _SCREENS_IN_TEAM if person else _SCREENS_ALONE
            screens = project.questions.lease(person, held, size)
        else:
            return answer
    answer |= {"stamp": stamp, "vocabulary": project.labels.version}
    answer["labelCount"] = len(project.labels.by_number())
    answer["items"] = project.queue.count()._asdict()
    # Counting questions takes a scan, and saving a tag should not wait for it.
    if message.want == "screens" or not message.operations or not items:
        answer["questions"] = project.questions.count()._asdict()
    try:
        if message.want == "items":
            answer["leased"] = [each.item for each in items]
            answer["newer"] = newer_suggestions(project, answer["leased"][:_UPDATED])
            new = [each for each in items if each.item not in known]
            answer["cards"] = [
                card | {"key": each.item, "purpose": each.purpose}
                for each, card in zip(new, cards(project, [each.item for each in new]), strict=True)
            ]
        else:
            keys = [(each.label, tuple(q.item for q in each.questions)) for each in screens]
            answer["leased"] = keys
            answer["cards"] = [
                screen_card(project, screen) | {"key": key}
                for key, screen in zip(keys, screens, strict=True)
                if key not in known
            ]
    except MlrejError as error:
        # A damaged model must not keep stored tags from being acknowledged.
        answer |= {"leased": [], "cards": [], "problem": str(error)}
    return answer


def _stamp(project: Project, want: str | None) -> str:
    """Changes when cards that were sent earlier may be out of date."""
    answers = (project.questions.last, project.edits.last) if want == "items" else 0
    return f"{project.batches.version} {project.labels.version} {answers}"
