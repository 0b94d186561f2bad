"""Changes to a project's vocabulary.

Tags name labels by number, and a merge or a rename only adds a pointer, so every tag follows and
none is rewritten.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from sqlite3 import Row

from mlrej.errors import InputError
from mlrej.project.store import label_changes
from mlrej.project.store.database import AMONG, Database, as_json
from mlrej.project.store.history import History
from mlrej.project.store.label_changes import LabelChange
from mlrej.project.store.label_lookup import LIVE, LabelLookup, label_of
from mlrej.project.store.question_state import mark_questions
from mlrej.vocabulary import Label

LONGEST_NAME = 1000
# By a rename, merge, question or edit, or a tag that stands, was overruled or has been trained on.
_NEEDED = (
    "SELECT 1 FROM labels WHERE merged_into = ?1 "
    "UNION ALL SELECT 1 FROM screens WHERE label = ?1 "
    "UNION ALL SELECT 1 FROM edited JOIN edits ON edits.id = edit, json_each(labels) "
    "WHERE value = ?1 AND (NOT undone OR edits.at < (SELECT max(at) FROM models)) "
    "UNION ALL SELECT 1 FROM questions WHERE label = ?1 "
    "UNION ALL SELECT 1 FROM tags, json_each(tags.labels) JOIN labels ON labels.id = ?1 "
    "WHERE value = ?1 AND (tags.id IN (SELECT tag FROM standing) "
    "OR operation IN (SELECT value FROM tags, json_each(replaces)) "
    "OR NOT withdrawn AND tags.id <= (SELECT max(last_tag) FROM models)) LIMIT 1"
)


class Labels(LabelLookup):
    def __init__(self, db: Database, history: History) -> None:
        super().__init__(db)
        self._history = history

    def reserve(self, names: Sequence[str]) -> list[int]:
        """Number labels that a model may suggest. A new one stays hidden until a person uses it."""
        self._db.run(
            "INSERT INTO labels (name, uri, details, withdrawn, composed) "
            "SELECT value, '', '{}', 1, 1 FROM json_each(?) WHERE 1 "
            "ON CONFLICT (name) DO UPDATE SET composed = 1 WHERE withdrawn",
            as_json(names),
        )
        return self._db.column(
            "SELECT coalesce(merged_into, labels.id) FROM json_each(?) "
            "CROSS JOIN labels ON name = value ORDER BY key",
            as_json(names),
        )

    def adopt(self, name: str) -> int | None:
        """As `find`, but a composed heading joins the vocabulary."""
        if self._db.one("SELECT 1 FROM labels WHERE name = ? AND composed", name):
            return self.typed_number(name)
        return self.find(name)

    def count_imported(self, uses: Counter[int]) -> None:
        sql = "UPDATE labels SET imported = imported + ?2 WHERE id = ?1"
        self._db.run_many(sql, list(uses.items()))

    def recount(self) -> None:
        """Count each label's imported items afresh, a merged label's once each."""
        self._db.run("UPDATE labels SET imported = 0 WHERE imported")
        self._db.run(
            "UPDATE labels SET imported = n FROM "
            "(SELECT coalesce(merged_into, labels.id) AS label, "
            "count(DISTINCT row) AS n FROM items, json_each(items.labels) CROSS JOIN labels "
            "ON labels.id = value WHERE automatic IS NULL AND row NOT IN removed_rows GROUP BY 1) "
            "WHERE id = label"
        )

    def frequencies(self) -> Counter[str]:
        """How many items people gave each label, in files or by tagging, before hand edits."""
        if self._db.one("SELECT 1 FROM labels WHERE merged_into AND imported"):
            # Version 0.1 leaves the counts of merged labels apart, and so may an import.
            with self._db.writing():
                self.recount()
        found = self._db.run(
            "SELECT name, sum(n) FROM (SELECT id, imported AS n FROM labels WHERE imported "
            "UNION ALL "
            "SELECT coalesce(merged_into, labels.id), count(DISTINCT standing.item) FROM standing "
            "JOIN tags ON tags.id = tag JOIN items ON row = standing.item, json_each(tags.labels) "
            "CROSS JOIN labels ON labels.id = value WHERE items.labels IS NULL GROUP BY 1) "
            f"CROSS JOIN labels USING (id) WHERE {LIVE} GROUP BY name"
        )
        return Counter(dict(found.fetchall()))

    def number(self, name: str) -> int:
        """As `find`, adding the label if it is new."""
        return self.find(name) or self.new_number(name)

    def new_number(self, name: str) -> int:
        """Add a label that `find` does not know."""
        self._changed()
        return self._insert(Label(_checked(name)))

    def hidden_number(self, name: str) -> int:
        """As `new_number`, but the label is no part of the vocabulary until it is revealed."""
        sql = (
            "INSERT INTO labels (name, withdrawn) VALUES (?, 1) "
            "ON CONFLICT (name) DO UPDATE SET withdrawn = withdrawn RETURNING id"
        )
        return int(self._db.one(sql, _checked(name)))

    def reveal(self, numbers: Iterable[int]) -> None:
        self._db.run(
            "UPDATE labels SET withdrawn = 0, typed = 0, uri = '', details = '{}', listed = 0 "
            f"WHERE withdrawn AND id {AMONG}",
            as_json(list(numbers)),
        )
        if self._db.one("SELECT changes()"):
            self._changed()

    def typed_number(self, name: str) -> int:
        """As `number`, for a label in a tag."""
        if (number := self.find(name)) is None:
            number = self.number(name)
            self._db.run("UPDATE labels SET typed = 1 WHERE id = ?", number)
        return number

    def follow_tags(self, numbers: Iterable[int]) -> None:
        """Withdraw those of these typed labels that nothing needs, and put back the others."""
        for number, withdrawn in self._db.run(
            f"SELECT id, withdrawn FROM labels WHERE id {AMONG} AND typed "
            "AND NOT (listed OR imported OR retired) AND merged_into IS NULL",
            as_json(list(numbers)),
        ).fetchall():
            if withdrawn == bool(self._db.one(_NEEDED, number)):
                self._db.run("UPDATE labels SET withdrawn = NOT withdrawn WHERE id = ?", number)
                self._changed()

    def add(self, labels: Iterable[Label], source: str = "", person: str = "") -> int:
        """Bring in a vocabulary, completing the labels already here. Returns how many are new."""
        subject = f"Import the vocabulary {source}" if source else "Add labels"
        with self._recorded("vocabulary", subject, person):
            return self.complete(labels)

    def complete(self, labels: Iterable[Label], unheard_of: Container[str] = ()) -> int:
        """As `add`, as one step of a larger change. A label that has a name keeps it.

        `unheard_of` are names that a file's items have just brought in. One that has the URI of
        an older label is another name for that label.
        """
        new = 0
        for label in labels:
            by_uri, by_name = self._row(label.uri), self._row(label.name)
            # A label that files gave as a URI has no name yet.
            if by_uri and (by_uri["name"] != label.uri or by_uri["merged_into"]):
                if by_name and label.name in unheard_of and not by_name["uri"]:
                    self._point(by_name["id"], by_uri["merged_into"] or by_uri["id"])
                self._describe(by_uri, label)
                continue
            if by_name and label.uri and by_name["uri"] not in ("", label.uri):
                # Two concepts of a thesaurus may share a name.
                label = replace(label, name=f"{label.name} <{label.uri}>")
                by_name = self._row(label.name)
            if by_uri and by_name:
                self._point(by_uri["id"], by_name["merged_into"] or by_name["id"])
            elif by_uri:
                self._rename(by_uri["id"], label.name)
            elif not by_name:
                self._insert(label, listed=True)
                new += 1
                continue
            self._describe(self._row(label.name), label)
        self._changed()
        return new

    def rename(self, name: str, new_name: str, person: str = "") -> None:
        new_name = _checked(new_name)
        with self._recorded("rename", f"Rename “{name}” to “{new_name}”", person):
            number = self._existing(name)
            if self.find(new_name) not in (None, number):
                raise InputError("Another label has that name. Merge the two instead.")
            self._rename(number, new_name)

    def merge(self, names: Iterable[str], into: str, person: str = "") -> None:
        names = [name for name in names if name != into]
        subject = f"Merge {', '.join(f'“{name}”' for name in names)} into “{into}”"
        with self._recorded("merge", subject, person):
            target = self._existing(into)
            for name in names:
                self._point(self._existing(name), target)

    def retire(self, name: str, retired: bool = True, person: str = "") -> None:
        """Hide a label from tagging, training and exports, or bring it back with its tags."""
        subject = f"{'Retire' if retired else 'Bring back'} “{name}”"
        with self._recorded("retirement", subject, person):
            number = self._existing(name)
            self._db.run("UPDATE labels SET retired = ? WHERE id = ?", retired, number)

    @contextmanager
    def changing(self) -> Iterator[LabelChange]:
        """Yields a record for `revert`, which is filled in when the block has changed anything."""
        with self._db.writing():
            change = LabelChange()
            with label_changes.watching(self._db) as edits:
                yield change
            if edits:
                change["edits"] = edits
                fields = {field for _, old, _ in edits if "withdrawn" not in old for field in old}
                if fields & {"merged_into", "retired"}:
                    change["questions"] = self.update_questions()
                if "merged_into" in fields:
                    self.recount()
                self._changed()

    def blocking(self, change: LabelChange) -> set[int]:
        """The labels whose later changes keep this one from being taken back."""
        return label_changes.reversed_table(label_changes.read(self._db), change, set())[1]

    def revert(self, change: LabelChange, keep: set[int]) -> LabelChange:
        """Take a change back. The labels that it added stay if they are in use or in `keep`."""
        with self.changing() as reverse:
            table = label_changes.read(self._db)
            if any(before.get("withdrawn") for _, before, _ in change["edits"]):
                keep = keep | self._used()
            label_changes.write(
                self._db, table, label_changes.reversed_table(table, change, keep)[0]
            )
            self._split_questions(change.get("questions", []), table)
        return reverse

    def reinstate_used(self) -> None:
        """Put back the withdrawn labels that items or tags have come to use again."""
        if self._db.one("SELECT 1 FROM labels WHERE withdrawn"):
            sql = f"UPDATE labels SET withdrawn = 0 WHERE withdrawn AND NOT typed AND id {AMONG}"
            self._db.run(sql, as_json(list(self._used())))
            self.follow_tags(self._db.column("SELECT id FROM labels WHERE withdrawn AND typed"))
            self._changed()

    def update_questions(self) -> list[label_changes.Fields]:
        """Make questions follow merges and retirements. Returns those that a merge touched."""
        found = self._db.run(
            "SELECT questions.* FROM questions JOIN labels ON id = label "
            "WHERE (item, coalesce(merged_into, id)) IN (SELECT item, merged_into "
            "FROM questions JOIN labels ON id = label WHERE merged_into)"
        )
        touched = [dict(row) for row in found]
        self._db.run(
            "UPDATE OR REPLACE questions SET label = merged_into FROM labels "
            "WHERE id = label AND merged_into"
        )
        mark_questions(self._db)
        return touched

    def _split_questions(
        self, questions: list[label_changes.Fields], merged: label_changes.Table
    ) -> None:
        """Put back the questions that a merge joined, where the joint one is still asked."""
        joint = [(q["item"], merged[q["label"]]["merged_into"] or q["label"]) for q in questions]
        sql = "DELETE FROM questions WHERE item = ? AND label = ?"
        asked = {pair for pair in set(joint) if self._db.run(sql, *pair).rowcount}
        for question, pair in zip(questions, joint, strict=True):
            if pair in asked:
                marks = ",".join("?" * len(question))
                self._db.run(f"REPLACE INTO questions VALUES ({marks})", *question.values())

    @contextmanager
    def _recorded(self, kind: str, subject: str, person: str) -> Iterator[None]:
        with self._db.writing():
            with self.changing() as change:
                yield
            if change:
                self._history.add(kind, subject, {"labels": change}, person)

    def _insert(self, label: Label, listed: bool = False) -> int:
        return int(
            self._db.one(
                "INSERT INTO labels (name, uri, details, listed) VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT (name) DO UPDATE SET withdrawn = 0, typed = 0, uri = ?2, "
                "details = ?3, listed = ?4 RETURNING id",
                label.name,
                label.uri,
                as_json(_details(label)),
                listed,
            )
        )

    def _describe(self, row: Row, label: Label) -> None:
        """Add to what is known of a label. Another name for it becomes a synonym."""
        known = label_of(row)
        names = dict.fromkeys([*known.synonyms, label.name, *label.synonyms])
        synonyms = tuple(name for name in names if name not in (known.name, label.uri))
        details = _details(known) | _details(replace(label, synonyms=synonyms))
        described = known.uri or label.uri, as_json(details), 1
        if described != (row["uri"], row["details"], row["listed"]):
            sql = "UPDATE labels SET uri = ?, details = ?, listed = ? WHERE id = ?"
            self._db.run(sql, *described, row["id"])

    def _rename(self, number: int, name: str) -> None:
        former = self._db.one("SELECT name FROM labels WHERE id = ?", number)
        # The former name stays as a pointer, for files and unsent tags that still use it.
        holder = self._db.one("SELECT id FROM labels WHERE name = ? AND NOT withdrawn", name)
        if holder is None:
            holder = self._insert(Label(name))
            self._db.run("UPDATE labels SET former = 1 WHERE id = ?", holder)
        if holder != number:
            self._db.run("UPDATE labels SET name = '' WHERE id = ?", holder)
            self._db.run("UPDATE labels SET name = ? WHERE id = ?", name, number)
            self._db.run(
                "UPDATE labels SET name = ?, merged_into = ? WHERE id = ?", former, number, holder
            )

    def _point(self, number: int, target: int) -> None:
        if number != target:
            self._db.run(
                "UPDATE labels SET merged_into = ?1, retired = 0, former = 0 "
                "WHERE id = ?2 OR merged_into = ?2",
                *(target, number),
            )


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME:
        raise InputError(f"A label needs a name of 1 to {LONGEST_NAME:,} characters.")
    return name.strip()


def _details(label: Label) -> dict[str, object]:
    fields = ("notation", "synonyms", "broader", "note", "marc")
    return {field: value for field in fields if (value := getattr(label, field))}
