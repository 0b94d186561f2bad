"""What each import did."""

import time
from dataclasses import dataclass, field
from typing import Any

import msgspec

from mlrej.project.store.database import Database, as_json
from mlrej.utils.words import count


@dataclass
class ImportReport:
    name: str
    added: int = 0
    labelled: int = 0
    """Of those added."""
    known: int = 0
    """Items that the project already had."""
    completed: int = 0
    """Of those known, the ones that got their labels from this file."""
    corrected: int = 0
    """Of those known, the ones whose labels from an earlier file were replaced."""
    clashes: int = 0
    """Of those added, the ones whose ID belonged to an item with other content."""
    new_labels: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Where, and why."""
    skip_count: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [f"{count(self.added, 'item')} added, {self.labelled:,} with labels"]
        optional = {
            "already in the project": self.known,
            "given their labels": self.completed,
            "given other labels": self.corrected,
        }
        parts += [f"{n:,} {what}" for what, n in optional.items() if n]
        if self.new_labels:
            parts.append(count(self.new_labels, "new label"))
        return "; ".join([*parts, f"{self.skip_count:,} skipped."])


class Imports:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, report: ImportReport) -> None:
        self._db.run("INSERT INTO imports (at, report) VALUES (?, ?)", time.time(), as_json(report))

    def corrections(self, key: str) -> dict[str, Any] | None:
        """The reading options that a user last chose for the files that `key` stands for."""
        stored: dict[str, Any] | None = self._db.get(f"corrections {key}")
        return stored

    def keep_corrections(self, key: str, options: dict[str, Any]) -> None:
        self._db.set("corrected", True)
        self._db.set(f"corrections {key}", options)

    @property
    def any_corrections(self) -> bool:
        return bool(self._db.get("corrected"))

    def all(self) -> list[ImportReport]:
        """Newest first."""
        reports = self._db.column("SELECT report FROM imports ORDER BY id DESC")
        return [msgspec.json.decode(report, type=ImportReport) for report in reports]
