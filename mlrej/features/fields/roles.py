"""What a record's field holds, judged by its name."""

import re
from functools import lru_cache
from pathlib import PurePath
from typing import Literal

from mlrej.collection import ABOUT_SUBJECTS, Item
from mlrej.vocabulary import fold

Role = Literal["class", "name", "words", "other", "subjects", "identifier"]
CAPTION = "caption"
"""The field made of a photo's title and text."""

_ROLES: dict[Role, str] = {
    "class": r"(class|call|shelf)(number|mark|no$)|classification|dewey|ddc|lcc$|udc|rvk|^0[589]\d",
    "identifier": r"file|path|folder|^image|^photo$|^picture$|url|link|isbn|^doi$|^id$|barcode",
    "subjects": ABOUT_SUBJECTS.pattern,
    "name": r"auth?or(?!it|i[sz]ed)|creator|contributor|editor|corporate|series|journal|publishedin"
    r"|booktitle|institution|organi[sz]ation|publisher|language|verfasser|auteur|^[17][01][01]",
    "words": r"note|originalscript|caption|title|^5\d\d|^880",
}
"""The first that matches counts."""


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The same for "Class number" and "class_number"."""
    return re.sub(r"[\W_]", "", fold(name))


def role(name: str) -> Role:
    return next((role for role, names in _ROLES.items() if re.search(names, key(name))), "other")


def fields_of(item: Item) -> dict[str, str]:
    """The item's fields that are not empty."""
    found = dict(item.columns)
    if item.photo:
        # Many programs give a photo its file's name as a title.
        is_file_name = key(item.title) in (key(item.id), key(PurePath(item.id).stem))
        found[CAPTION] = f"{'' if is_file_name else item.title}\n{item.text}"
    return {name: value for name, value in found.items() if value.strip()}


def value(item: Item, name: str) -> str:
    """An item's field, however its name is written there."""
    if not item.photo and name in item.columns:
        return item.columns[name]
    return next((each for own, each in fields_of(item).items() if key(own) == key(name)), "")
