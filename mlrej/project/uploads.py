"""Files on their way in. Names come from a browser, so none may leave its folder."""

import shutil
import time
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from mlrej.collection import close_zips
from mlrej.errors import InputError
from mlrej.utils.folders import UPLOAD_TOKEN, file_name

_KEPT_SECONDS = 24 * 3600


class Uploads:
    """An upload is a folder of the files that were chosen together, named by a random token."""

    def __init__(self, folder: Path) -> None:
        self._uploads = folder

    def folder(self, token: str) -> Path:
        if not UPLOAD_TOKEN.fullmatch(token):
            raise InputError("There is no such upload.")
        return self._uploads / token

    def receive(self, token: str, name: str) -> Path:
        """Where to write one file of an upload. `name` may hold folders."""
        path = self.folder(token).joinpath(*_parts(name))
        if not self.folder(token).exists():
            self._forget_old()
            self._uploads.mkdir(0o700, exist_ok=True)
            self.folder(token).mkdir(0o700, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def files(self, token: str) -> list[Path]:
        """The files and folders at the top of an upload."""
        return sorted(self.folder(token).glob("*"))

    def file(self, token: str) -> Path:
        """The only file of an upload."""
        match self.files(token):
            case [path] if path.is_file():
                return path
        raise InputError("Please choose one file.")

    def discard(self, token: str) -> None:
        close_zips()
        shutil.rmtree(self.folder(token), ignore_errors=True)

    def _forget_old(self) -> None:
        for folder in self._uploads.glob("*"):
            with suppress(OSError):
                is_old = folder.stat().st_mtime < time.time() - _KEPT_SECONDS
                if is_old and UPLOAD_TOKEN.fullmatch(folder.name):
                    shutil.rmtree(folder)


def _parts(name: str) -> tuple[str, ...]:
    # Windows' rules know both slashes and drive letters.
    path = PureWindowsPath(name)
    if not path.parts or path.anchor or ".." in path.parts or "\0" in name or len(path.parts) > 64:
        raise InputError("That file name is not allowed.")
    return tuple(map(file_name, path.parts))
