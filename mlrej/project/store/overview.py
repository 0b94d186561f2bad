"""Facts about all the items at once, as arrays, and which items people have lately worked on."""

from typing import NamedTuple

import numpy as np

from mlrej.project.store.database import Database
from mlrej.project.tags import FROM_FILES
from mlrej.scores import Ints

_WORK = (
    "SELECT standing.item, standing.person FROM standing JOIN tags ON tags.id = tag "
    f"WHERE purpose NOT IN {FROM_FILES} "
    "UNION ALL SELECT item, person FROM standing_answers "
    "UNION ALL SELECT item, person FROM standing_edits"
)


class Moment(NamedTuple):
    """How far the append-only records have come."""

    tag: int = 0
    screen: int = 0
    entry: int = 0


class Overview:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def now(self) -> Moment:
        tables = "tags", "screens", "history"
        return Moment(*(self._db.one(f"SELECT max(id) FROM {each}") or 0 for each in tables))

    @property
    def last_worked_on(self) -> float | None:
        """The time of the latest tag, answer, import, edit, model or cut."""
        latest = (
            self._db.one(f"SELECT at FROM {table} ORDER BY id DESC LIMIT 1")
            for table in ("tags", "screens", "history", "models", "cuts")
        )
        return max(filter(None, latest), default=None)

    def worked_on_since(self, then: Moment) -> Ints:
        """The items whose tags, answers or edits may have changed."""
        return self._db.rows(
            "SELECT item FROM tags WHERE id > ?1 "
            "UNION ALL SELECT item FROM answers WHERE screen > ?2 "
            "UNION ALL SELECT item FROM screens AS later CROSS JOIN screens AS undone "
            "ON undone.operation = later.undoes CROSS JOIN answers ON screen = undone.id "
            "WHERE later.id > ?2 "
            "UNION ALL SELECT item FROM history CROSS JOIN edited "
            "ON edit = coalesce(json_extract(change, '$.edited'), "
            "json_extract(change, '$.unedited')) "
            "WHERE id > ?3 AND kind = 'edit' "
            "UNION ALL SELECT value FROM history, json_tree(change) WHERE history.id > ?3 "
            "AND kind = 'edit' AND path IN ('$.picked', '$.unpicked') AND type = 'integer'",
            *then,
        )

    def removed(self) -> Ints:
        return self._db.rows("SELECT item FROM removed")

    def marked_automatic(self) -> Ints:
        """The items whose file says that a machine had a part in their labels."""
        return self._db.rows(
            "SELECT row FROM items WHERE batch IS NULL AND automatic IS NOT NULL "
            "AND row NOT IN removed_rows"
        )

    def labels_of_files(self, column: str = "labels") -> tuple[Ints, Ints]:
        """Rows and label numbers, in pairs. `column` is "labels" or "automatic"."""
        pairs = self._db.rows(
            f"SELECT row << 32 | value FROM items, json_each({column}) WHERE {column} IS NOT NULL "
            "AND (batch IS NULL OR batch IN (SELECT id FROM batches WHERE test))"
        )
        return np.divmod(pairs, 2**32)

    def altered_labels(self) -> Ints:
        """The numbers of the labels that have been renamed, merged away or retired."""
        return self._db.rows(
            "SELECT iif(former, merged_into, id) FROM labels WHERE merged_into OR retired"
        )

    def by_person(self) -> dict[str, Ints]:
        """The items on which each person has a standing tag, answer or edit."""
        found = self._db.run(f"SELECT person, group_concat(item) FROM ({_WORK}) GROUP BY person")
        return {person: np.fromstring(joined, int, sep=",") for person, joined in found}

    def record_format(self) -> str | None:
        """That of the latest item's catalogue record, if it came with one."""
        found: str | None = self._db.one(
            "SELECT record_format FROM items WHERE row NOT IN removed_rows ORDER BY row DESC"
        )
        return found
