"""What the model that follows people's tags makes of the work ahead. It is passing state."""

from pathlib import Path

import msgspec
from msgspec import Struct

from mlrej.utils.atomic import replacing

Guess = tuple[int, float, bool, int]
"""The project's number for a label, its probability, whether it is chosen, and its column."""


class Guessed(Struct):
    version: str = ""
    """Of the project, when the tags were read."""
    model: int | None = None
    """The model whose suggestions these replace, if there is one."""
    by_row: dict[int, list[Guess]] = {}
    from_names: bool | None = None
    """Before there is a model: whether the labels' names could be used. None until tried."""
    names_suffice: bool = False
    """Whether tags have shown them to be good enough to start from. It stays so once it is."""
    f_now: float | None = None
    """Estimated: of a model trained now, or of the batch if the review stopped now."""
    f_at_end: float | None = None
    """Estimated, of the batch once its whole items are tagged."""


class Guesses:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "jobs" / "guesses.json"

    def read(self) -> Guessed:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=Guessed)
        except (OSError, msgspec.DecodeError):
            return Guessed()

    def write(self, guessed: Guessed) -> None:
        self._path.parent.mkdir(exist_ok=True)
        with replacing(self._path) as partial:
            partial.write_bytes(msgspec.json.encode(guessed))
