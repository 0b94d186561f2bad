"""Holding a large collection in a temporary file, so that its texts take no memory."""

import pickle
import threading
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import chain, starmap
from operator import attrgetter
from tempfile import TemporaryFile
from typing import overload

from mlrej.collection import Item, light_chunks
from mlrej.errors import InputError

_IN_MEMORY_BYTES = 100 * 2**20
_ITEM_BYTES = 500
_BLOCK = 32
_values = attrgetter(*(each.name for each in fields(Item)))


def spooled(items: Iterable[Item]) -> Sequence[Item]:
    """A list if the items are few, and otherwise a sequence that reads copies from disk."""
    stream, held, size = iter(items), [], 0
    for item in stream:
        held.append(item)
        size += item.size + _ITEM_BYTES
        if size > _IN_MEMORY_BYTES:
            return _Spool(chain(held, stream))
    return held


class _Spool(Sequence[Item]):
    """The file has no name and lives no longer than this object, so its pickles are our own."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._file, self._turn = TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._firsts, self._places = [0], [0]
        for block in light_chunks(items, _BLOCK, lambda item: item.size):
            try:
                self._file.write(pickle.dumps(list(map(_values, block))))
            except OSError as error:
                raise InputError(
                    f"Training on so many items needs a temporary file: {error.strerror}."
                ) from error
            self._firsts.append(self._firsts[-1] + len(block))
            self._places.append(self._file.tell())

    def __len__(self) -> int:
        return self._firsts[-1]

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(map(self._block, range(len(self._firsts) - 1)))

    @overload
    def __getitem__(self, at: int) -> Item: ...
    @overload
    def __getitem__(self, at: slice) -> list[Item]: ...
    def __getitem__(self, at: int | slice) -> Item | list[Item]:
        if isinstance(at, slice):
            return list(self._at(range(len(self))[at]))
        return next(self._at([range(len(self))[at]]))

    def _at(self, positions: Iterable[int]) -> Iterator[Item]:
        first, block = 0, list[Item]()
        for position in positions:
            if not first <= position < first + len(block):
                number = bisect_right(self._firsts, position) - 1
                first, block = self._firsts[number], self._block(number)
            yield block[position - first]

    def _block(self, number: int) -> list[Item]:
        with self._turn:
            self._file.seek(self._places[number])
            data = self._file.read(self._places[number + 1] - self._places[number])
        return list(starmap(Item, pickle.loads(data)))
