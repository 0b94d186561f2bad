"""Who is asking, and what they may reach."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from mlrej.project import Home

Role = Literal["manager", "tagger"]


class Viewer(NamedTuple):
    home: "Home"
    person: str = ""
    """Empty for one person on a laptop."""
    role: Role = "manager"


def identify(cookies: Mapping[str, str]) -> Viewer:
    return Viewer(_home())


@cache
def _home() -> "Home":
    from mlrej.project import Home

    return Home()
