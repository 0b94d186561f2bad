"""Text to hashed words, in any script, with no knowledge of the language."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mlrej.collection import Item
from mlrej.scores import Ints
from mlrej.utils.compiled import njit

_GAP, _LETTER = 0, 1
# Scripts without spaces are read through a sliding window: (first, last, width in characters).
_WINDOWS = (
    (0x0E00, 0x109F, 4),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF, 4),  # Khmer
    (0x3005, 0xA4CF, 2),  # Chinese, Japanese, Yi
    (0xAC00, 0xFAFF, 2),  # Korean, which attaches its endings to words
)
_LAST_CODE = 0xFFFF
_ZERO, _NINE = ord("0"), ord("9")
MIX = 0x5851F42D4C957F2D
"""An odd multiplier that spreads hashes over all 64 bits."""


class Tokens(NamedTuple):
    """The words of some items, in order. Titles and texts are alternate fields."""

    text: str
    """All the fields, joined and in lower case."""
    starts: Ints
    ends: Ints
    words: Ints
    stems: Ints
    fields: Ints
    """Twice the item's position, plus one if the word is not in the title."""

    def spelling(self, token: int) -> str:
        return self.text[self.starts[token] : self.ends[token]]


def tokenise(items: Sequence[Item], stem_length: int) -> Tokens:
    fields = [
        unicodedata.normalize("NFKC", field).lower()
        for item in items
        for field in (item.title, item.text)
    ]
    text = "\n".join([*fields, ""])
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    found = np.empty((4, len(codes)), np.int64)
    starts, ends, words, stems = found[:, : _scan(codes, _widths(), stem_length, found)]
    firsts = starts.searchsorted(np.cumsum([0, *(len(field) + 1 for field in fields)]))
    numbers = np.arange(len(fields)).repeat(firsts[1:] - firsts[:-1])
    return Tokens(text, starts, ends, words, stems, numbers)


@cache
def _widths() -> Ints:
    """For each character: a gap, a letter, or the width of its script's window."""
    in_word = [unicodedata.category(chr(code))[0] in "LMN" for code in range(_LAST_CODE + 1)]
    widths = np.array(in_word, np.uint8)
    for first, last, width in _WINDOWS:
        widths[first : last + 1] *= width
    widths[_LAST_CODE] = 2  # Stands for all later characters: mostly rare ideographs and emoji.
    return widths


@njit(cache=True, nogil=True)
def _scan(codes: Ints, widths: Ints, stem_length: int, found: Ints) -> int:
    """Write each token's start, end, hash and stem hash. `codes` ends with a gap."""
    count = start = 0
    while start < len(codes):
        width = widths[min(codes[start], _LAST_CODE)]
        if width == _GAP:
            start += 1
            continue
        spaced = width == _LETTER
        last = len(codes) if spaced else start + width
        stem_end = start + stem_length if spaced else last - 1
        word = stem = 0
        end = start
        while end < last and widths[min(codes[end], _LAST_CODE)] == width:
            code: Any = np.int64(codes[end])
            word = (word ^ (word >> 29) ^ code) * MIX
            if end < stem_end:
                # Numbers of one length share a stem.
                stem = (stem ^ (stem >> 29) ^ (_ZERO if _ZERO <= code <= _NINE else code)) * MIX
            end += 1
        found[0, count] = start
        found[1, count] = end
        found[2, count] = word
        found[3, count] = stem
        count += 1
        start = end if spaced else start + 1
    return count
