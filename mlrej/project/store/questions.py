"""Yes-or-no questions about one label, asked of many items at once.

An answer says nothing about the item's other labels, so it is never a tag.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.json import decode

from mlrej.errors import ProjectError
from mlrej.project.store.database import AMONG, Database, Rows, among, as_json
from mlrej.project.store.labels import Labels
from mlrej.project.store.question_state import GIVEN, mark_questions
from mlrej.project.store.queue import PEOPLE, end_lapsed_leases
from mlrej.project.tags import (
    Answer,
    GivenAnswer,
    NewAnswers,
    Question,
    Screen,
    WorkCount,
    agreed_answer,
)
from mlrej.scores import Ints

SCREEN_SIZE = 24
_UNTAGGED = "item NOT IN (SELECT item FROM standing) AND item NOT IN edited_whole"
_OPEN_TO_PERSON = (
    f"done = 0 AND {_UNTAGGED} AND NOT EXISTS (SELECT 1 {GIVEN} AND person = ?3) "
    f"AND people > (SELECT count(DISTINCT person) {GIVEN}) "
    "+ (SELECT count(*) FROM leases WHERE item = questions.item AND label = questions.label) "
    "AND NOT EXISTS (SELECT 1 FROM leases "
    "WHERE item = questions.item AND label = questions.label AND person = ?3)"
)

ByQuestion = dict[tuple[int, str], list[GivenAnswer]]
"""Answers by item and label, oldest first."""


class Questions:
    def __init__(self, db: Database, labels: Labels) -> None:
        self._db = db
        self._labels = labels

    @property
    def last(self) -> int:
        """Rises with every screen that is saved or undone."""
        return self._db.one("SELECT max(id) FROM screens") or 0

    def answered_by(self, screen: int) -> int:
        """How many answers stand of those up to this screen."""
        return int(self._db.one("SELECT count(*) FROM standing_answers WHERE screen <= ?", screen))

    def count(self, batch: int | None = None) -> WorkCount:
        done, size = self._db.run(
            "SELECT total(done), count(*) FROM questions "
            "WHERE batch = coalesce(?, batch) "
            f"AND (done OR {_UNTAGGED})",
            batch,
        ).fetchone()
        return WorkCount(int(done), size - int(done))

    def expected_answers(self, batch: int, answered_too: bool = False) -> tuple[float, float]:
        """How many of the waiting questions should get a yes, and how many a no."""
        yes, no = self._db.run(
            "SELECT total(probability), total(1 - probability) FROM questions "
            f"WHERE batch = ? AND iif(done, ?, {_UNTAGGED})",
            batch,
            answered_too,
        ).fetchone()
        return yes, no

    def waiting_rows(self, batch: int, rows: Rows | None = None) -> Ints:
        only, values = among("item", rows)
        sql = f"SELECT item FROM questions WHERE {only} AND batch = ? AND NOT done"
        return self._db.rows(sql, *values, batch)

    def replace(self, batch: int, questions: Iterable[tuple[int, Question]]) -> None:
        """Set a batch's open questions, each with its label number.

        A question that has an answer stays, and goes on waiting if it has one of its two.
        """
        with self._db.writing():
            self._db.run(
                f"DELETE FROM questions WHERE batch = ? AND NOT EXISTS (SELECT 1 {GIVEN})", batch
            )
            self._db.run_many(
                "INSERT OR IGNORE INTO questions (label, item, batch, probability, likely) "
                "VALUES (?, ?, ?, ?, ?)",
                ((label, item, batch, p, likely) for label, (item, p, likely) in questions),
            )
            mark_questions(
                self._db,
                "batch = ? AND (item IN (SELECT item FROM answers UNION SELECT item FROM edited) "
                "OR label IN (SELECT id FROM labels WHERE retired))",
                batch,
            )
            if overlap := self._db.get("overlap"):
                sql = f"UPDATE questions SET people = {PEOPLE} WHERE batch = ? AND done = 0"
                self._db.run(sql, overlap, batch)

    def lease(
        self, person: str = "", held: Sequence[tuple[str, Sequence[int]]] = (), size: int = 3
    ) -> list[Screen]:
        """Reserve up to `size` screens, first what is left of those in `held` (label, items)."""
        known = self._labels.by_number()
        screens: list[Screen] = []

        def take(label: int, rows: Sequence[int] | None = None) -> bool:
            found = self._db.run(
                "SELECT item, probability, likely FROM questions WHERE label = ?1 "
                "AND (?2 = 'null' OR item IN (SELECT value FROM json_each(?2))) "
                f"AND {_OPEN_TO_PERSON} ORDER BY probability DESC, item LIMIT ?4",
                *(label, as_json(rows), person, SCREEN_SIZE),
            ).fetchall()
            self._db.run_many(
                "INSERT INTO leases VALUES (?, ?, ?, ?)",
                [(row[0], label, person, expires) for row in found],
            )
            if found:
                questions = [Question(item, p, bool(likely)) for item, p, likely in found]
                screens.append(Screen(known[label].name, questions))
            return bool(found)

        with self._db.writing():
            expires = end_lapsed_leases(self._db)
            self._db.run("DELETE FROM leases WHERE person = ? AND label != 0", person)
            for name, rows in held[:size]:
                if (number := self._labels.find(name)) and number in known:
                    take(number, rows)
            # Labels take turns, so that retraining learns of each while it has questions left.
            last = self._labels.find(screens[-1].label) if screens else None
            label = last or self._db.one("SELECT label FROM screens ORDER BY id DESC LIMIT 1") or 0
            in_vain: set[int] = set()
            while len(screens) < size and (label := self._label_after(label)) not in in_vain:
                if label in known and take(label):
                    in_vain.clear()
                else:
                    in_vain.add(label)
        return screens

    def save(self, screen: NewAnswers, person: str = "") -> None:
        """Store one confirmed screen. When this returns it is on the disk."""
        with self._db.writing():
            rows = as_json([answer.item for answer in screen.answers])
            label = self._labels.find(screen.label)
            missing = self._db.one(
                "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT row FROM items)", rows
            )
            if label is None or missing:
                raise ProjectError("These answers name a label or an item that is not here.")
            # An answer about a merged label also corrects the person's answers about its parts.
            corrected = self._db.column(
                "SELECT DISTINCT operation FROM standing_answers JOIN labels ON labels.id = label "
                f"WHERE item {AMONG} AND person = ? AND merged_into = ?",
                *(rows, person, label),
            )
            number = self._db.one(
                "INSERT OR IGNORE INTO screens "
                "(operation, at, person, label, model, seconds, replaces, settles) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(screen.operation, time.time(), person, label, screen.model, screen.seconds),
                *(as_json([*screen.replaces, *corrected]), bool(screen.replaces)),
            )
            if number:
                self._db.run_many(
                    "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)",
                    [(number, *answer) for answer in screen.answers],
                )
                self._mark(number)

    def undo(self, operation: str, undoes: str, person: str = "") -> None:
        """Take back one of the person's own screens."""
        sql = "SELECT 1 FROM screens WHERE operation = ? AND person = ? AND undoes IS NULL"
        if not self._db.one(sql, undoes, person):
            raise ProjectError("There are no such answers of yours to undo.")
        self.withdraw(operation, undoes, person)

    def withdraw(self, operation: str, undoes: str, person: str) -> None:
        """As `undo`, but of anyone's screen."""
        with self._db.writing():
            self._db.run(
                "INSERT OR IGNORE INTO screens (operation, at, person, undoes) VALUES (?, ?, ?, ?)",
                *(operation, time.time(), person, undoes),
            )
            self._mark(self._db.one("SELECT id FROM screens WHERE operation = ?", undoes))

    def stored(self, operation: str) -> bool:
        return bool(self._db.one("SELECT 1 FROM screens WHERE operation = ?", operation))

    def undone(self, operation: str) -> bool:
        return bool(self._db.one("SELECT 1 FROM screens WHERE undoes = ?", operation))

    def answers(self, rows: Rows | None = None) -> dict[int, dict[str, Answer]]:
        """What counts about each label of these rows (default: all). Opposite answers do not."""
        known = self._labels.by_number()
        only, values = among("item", rows)
        by_item: dict[int, dict[str, Answer]] = defaultdict(dict)
        # Most questions have one answer. Only the others need the slow replay of `standing`.
        repeated = []
        for item, label, yes, suggested in self._db.run(
            "SELECT item, label, yes, suggested FROM standing_answers "
            f"WHERE {only} AND item NOT IN removed_rows ORDER BY screen",
            *values,
        ):
            if label in known:
                if known[label].name in by_item[item]:
                    repeated.append(item)
                by_item[item][known[label].name] = Answer(item, bool(yes), bool(suggested))
        for (item, name), given in self.standing(repeated).items():
            if answer := agreed_answer(given):
                by_item[item][name] = Answer(item, answer.yes, answer.suggested)
            else:
                by_item[item].pop(name, None)
        return {item: answers for item, answers in by_item.items() if answers}

    def standing(self, rows: Rows | None = None) -> ByQuestion:
        """Each person's latest answers about these rows (default: all), unless overruled."""
        found: ByQuestion = {}
        for answer, replaces in self._given(rows):
            question = answer.item, answer.label
            found[question] = [
                earlier
                for earlier in found.get(question, ())
                if (earlier.person, earlier.asked) != (answer.person, answer.asked)
                and earlier.operation not in decode(replaces)
            ] + [answer]
        return found

    def clashes(self, rows: Rows | None = None) -> ByQuestion:
        """The questions with opposite answers. A tag on the whole item ends the matter."""
        only, values = among("item", rows)
        mixed = self._db.rows(
            f"SELECT item FROM standing_answers WHERE {only} AND {_UNTAGGED} "
            "GROUP BY item, label HAVING min(yes) < max(yes)",
            *values,
        )
        return {key: some for key, some in self.standing(mixed).items() if not agreed_answer(some)}

    def settlements(self) -> list[GivenAnswer]:
        """The standing answers that overrule others."""
        rows = self._db.rows("SELECT item FROM standing_answers WHERE settles")
        return [each for some in self.standing(rows).values() for each in some if each.settles]

    def independent(self) -> list[GivenAnswer]:
        """The answers about items that several people saw, without settlements. Oldest first."""
        rows = self._db.rows(
            "SELECT item FROM standing_answers GROUP BY item HAVING count(DISTINCT person) > 1"
        )
        return [answer for answer, _ in self._given(rows) if not answer.settles]

    def recent(
        self, person: str, before: int | None = None
    ) -> Iterator[tuple[int, list[GivenAnswer]]]:
        """A person's screens from before the one with that id, newest first.

        Each comes as its id and those of its answers that still count for something.
        """
        for number, operation in self._db.run(
            "SELECT id, operation FROM screens WHERE person = ? AND id < coalesce(?, 1e18) "
            "AND NOT settles ORDER BY id DESC",
            *(person, before),
        ).fetchall():
            rows = self._db.rows(
                f"SELECT item FROM answers WHERE screen = ? AND {_UNTAGGED}", number
            )
            given = [each for some in self.standing(rows).values() for each in some]
            if own := [each for each in given if each.operation == operation]:
                yield number, own

    def timings(self, limit: int) -> list[tuple[float, int, int]]:
        """The seconds taken, and the yeses and noes, of the latest screens."""
        found = self._db.run(
            "SELECT seconds, total(yes), total(NOT yes) FROM screens JOIN answers ON screen = id "
            "WHERE seconds GROUP BY id ORDER BY id DESC LIMIT ?",
            limit,
        )
        return [tuple(row) for row in found]

    def work(self) -> list[tuple[str, int, float]]:
        """Each person, how many questions she has answered, and when she answered the last."""
        return self._db.run(
            "SELECT person, count(DISTINCT item || ' ' || label), max(at) FROM standing_answers "
            "GROUP BY person"
        ).fetchall()

    def _label_after(self, label: int) -> int:
        """The next with an open question, going round. 0 if there is none."""
        sql = "SELECT min(label) FROM questions WHERE done = 0 AND label > ?"
        return self._db.one(sql, label) or self._db.one(sql, 0) or 0

    def _given(self, rows: Rows | None) -> Iterator[tuple[GivenAnswer, str]]:
        """Every answer that was not undone, oldest first, with what its screen replaces."""
        known = self._labels.by_number()
        only, values = among("item", rows)
        for operation, at, person, item, label, yes, suggested, settles, replaces in self._db.run(
            "SELECT operation, at, person, item, label, yes, suggested, settles, replaces "
            f"FROM standing_answers WHERE {only} AND item NOT IN removed_rows ORDER BY screen",
            *values,
        ):
            if label in known:
                said = known[label].name, label, bool(yes), bool(suggested), bool(settles)
                yield GivenAnswer(operation, at, person, item, *said), replaces

    def _mark(self, screen: int) -> None:
        mark_questions(self._db, "item IN (SELECT item FROM answers WHERE screen = ?)", screen)
