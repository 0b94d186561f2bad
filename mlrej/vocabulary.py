"""Labels, with their optional URIs and synonyms."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

_DASHES = re.compile("--(?!-)")
_NOT_WORDS = re.compile(r"<?(https?|urn):\S+|\w+:\S*\d\S*|[A-Z]?[\d\W]+X?")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_NOT_ACCENTS = {0, 84, 91, 103, 118, 129, 130, 132}
"""The combining classes of letters, and of vowel signs in Telugu, Thai, Lao and Tibetan."""
_PLAIN_LETTERS = {
    "ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h",
    "ŧ": "t", "ı": "i", "ς": "σ", "’": "'",
}  # fmt: skip
"""Characters that Unicode does not split into a letter and an accent."""


@dataclass(frozen=True, slots=True)
class Label:
    """A subject or category. A vocabulary is a list of these."""

    name: str
    uri: str = ""
    notation: str = ""
    synonyms: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()
    """Names of the broader terms."""
    note: str = ""
    marc: str = field(default="", compare=False)
    """From an authority record: the subject field's tag and indicators, then its subfields."""


def words_of(name: str) -> str:
    """A label's name, unless it is only a URI or a code."""
    return "" if _NOT_WORDS.fullmatch(name) else name


def description(label: Label) -> str:
    return ". ".join(filter(None, [words_of(label.name), *label.synonyms, label.note]))


def fold(text: str) -> str:
    """Drop case, accents and extra spaces, so that a search for "lodz" finds "Łódź"."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda found: _fold_character(found[0]), text)
    return " ".join(text.lower().split())


@lru_cache(maxsize=2**14)
def _fold_character(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character).lower()
    letters = [part for part in parts if unicodedata.combining(part) in _NOT_ACCENTS]
    return "".join(_PLAIN_LETTERS.get(letter, letter) for letter in letters)


def heading_parts(heading: str) -> list[str]:
    """The main term and each subdivision. An open date, as in `2020---Ohio`, stays whole."""
    parts = [part.strip() for part in _DASHES.split(heading)]
    return parts if all(parts) else [heading]


def main_term(heading: str) -> str:
    """A heading without its subdivisions."""
    return heading_parts(heading)[0]


def shorter_headings(heading: str) -> set[str]:
    """The heading without its last subdivision, without its last two, and so on."""
    return {heading[: dashes.start()].strip() for dashes in _DASHES.finditer(heading)}


def common_subdivisions(headings: Iterable[str], most: int = 5000) -> list[str]:
    """The subdivisions that these headings have, commonest first."""
    uses = Counter(part for each in headings if "--" in each for part in heading_parts(each)[1:])
    return [part for part, _ in uses.most_common(most)]


def near_duplicates(names: Iterable[str]) -> list[list[str]]:
    """Group names that differ only in case, accents, spacing or punctuation."""
    groups = defaultdict(list)
    for name in names:
        # + and # stay, because C, C++ and C# are three subjects.
        groups[re.sub(r"[^\w+#]|_", "", fold(name)) or name].append(name)
    return [group for group in groups.values() if len(group) > 1]
