"""Labels, with their optional URIs and synonyms."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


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


def fold(text: str) -> str:
    """Drop case and accents, for searching."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in decomposed if not unicodedata.combining(c))


def near_duplicates(names: Iterable[str]) -> list[list[str]]:
    """Group names that differ only in case, accents, spacing or punctuation."""
    groups = defaultdict(list)
    for name in names:
        # + and # stay, because C, C++ and C# are three subjects.
        groups[re.sub(r"[^\w+#]|_", "", fold(name)) or name].append(name)
    return [group for group in groups.values() if len(group) > 1]
