"""The words of every item, and the look of every photo, in a file of their own.

The index only follows the project's database, a step at a time. Importing never waits for it,
backups leave it out, and it is made again if it is missing or damaged.
"""

import re
import sqlite3
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Literal

import numpy as np
from msgspec.json import decode

from mlrej.project.store.database import Database, StorageError, explained, is_damage
from mlrej.scores import Floats, Ints
from mlrej.vocabulary import fold

Vectors = Literal["looks", "meanings"]
"""Of photos: their colour and texture, or what they show."""
FILE = "search-1.sqlite"
SHORTEST_PREFIX = 3
"""A shorter word matches only itself."""
_STEP = 5000
_LAYOUT = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE VIRTUAL TABLE IF NOT EXISTS words
USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5vocab(words, row);
CREATE TABLE IF NOT EXISTS steps (last_row INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS looks (row INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS meanings (row INTEGER PRIMARY KEY, vector BLOB NOT NULL);
"""
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_WORD = re.compile(r"[0-9a-z\x80-\U0010ffff]+")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


def words_of(text: str) -> list[str]:
    """Without case or accents. In a script that has no spaces, each character is a word."""
    return _WORD.findall(_spaced(text).lower())


def _spaced(text: str) -> str:
    if text.isascii():
        return text
    return _NOT_ASCII.sub(lambda found: _spaced_character(found[0]), fold(text))


@lru_cache(maxsize=2**14)
def _spaced_character(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    unspaced = unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
    return f" {character} " if unspaced else character


class SearchIndex:
    def __init__(self, db: Database) -> None:
        self._db, self._path = db, db.path.with_name(FILE)
        self._turn = threading.Lock()

    @property
    def last_row(self) -> int:
        """The items up to this one can be found by their words."""
        with self._open() as index:
            return _last_row(index)

    def advance(self) -> None:
        """Take in the words of the next few thousand items."""
        with self._turn, self._open() as index:
            index.execute("BEGIN IMMEDIATE")
            found = self._db.run(
                "SELECT row, coalesce(removed.id, items.id), title, text, columns FROM items "
                "LEFT JOIN removed ON item = row WHERE row > ? ORDER BY row LIMIT ?",
                *(_last_row(index), _STEP),
            ).fetchall()
            index.executemany(
                "INSERT INTO words (rowid, text) VALUES (?, ?)",
                (
                    (row, _spaced(" ".join([id_, title, text, *decode(columns).values()])))
                    for row, id_, title, text, columns in found
                ),
            )
            if found:
                index.execute("INSERT INTO steps VALUES (?)", (found[-1][0],))
            index.execute("COMMIT")

    def rows_with(self, word: str, whole: bool = False) -> Ints:
        """The items with a word that begins as this one, which comes from `words_of`."""
        pattern = f'"{word}"' if whole or len(word) < SHORTEST_PREFIX else f'"{word}" *'
        with self._open() as index:
            sql = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
            [joined] = index.execute(sql, (pattern,)).fetchone()
        return np.fromstring(joined or "", int, sep=",")

    def frequencies(self, words: Sequence[str]) -> dict[str, int]:
        """How many items have each of these words."""
        with self._open() as index:
            sql = "SELECT term, doc FROM terms WHERE term = ?"
            return dict(pair for word in words for pair in index.execute(sql, (word,)))

    def last_vector(self, kind: Vectors) -> int:
        with self._open() as index:
            return index.execute(f"SELECT max(row) FROM {kind}").fetchone()[0] or 0

    def keep_vectors(self, kind: Vectors, rows: Sequence[int], vectors: Floats) -> None:
        pairs = zip(rows, map(np.ndarray.tobytes, vectors.astype(np.float32)), strict=True)
        with self._open() as index:
            index.execute("BEGIN IMMEDIATE")
            index.executemany(f"REPLACE INTO {kind} VALUES (?, ?)", pairs)
            index.execute("COMMIT")

    def vectors(self, kind: Vectors) -> Floats:
        """One for each item up to `last_vector`, in the order of import."""
        with self._open() as index:
            found = [each for (each,) in index.execute(f"SELECT vector FROM {kind} ORDER BY row")]
        return np.frombuffer(b"".join(found), np.float32).reshape(len(found), -1)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with explained(), closing(self._connect()) as index:
                yield index
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            self._path.unlink(missing_ok=True)
            raise StorageError("The search index was damaged. Search again.") from error

    def _connect(self) -> sqlite3.Connection:
        index = sqlite3.connect(self._path, isolation_level=None, timeout=15)
        try:
            index.executescript(_LAYOUT)
            # An index that is ahead belongs to a database that has been replaced by a backup.
            sound = _last_row(index) <= (self._db.one("SELECT max(row) FROM items") or 0)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            sound = False
        if sound:
            return index
        index.close()
        self._path.unlink()
        return self._connect()


def _last_row(index: sqlite3.Connection) -> int:
    return index.execute("SELECT max(last_row) FROM steps").fetchone()[0] or 0
