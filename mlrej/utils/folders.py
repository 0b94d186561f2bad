"""Where mlrej keeps a user's data."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from mlrej.utils.permissions import make_private

UPLOAD_TOKEN = re.compile("[0-9a-f]{16,64}")
_SCRATCH = re.compile(r"\.[0-9a-f]{16}(\.lock)?")
_WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.I)
_FILES = ("address", "people.json", "people.lock", "reserve")
_FOLDERS = ("projects", "uploads", "demo")


def home_path(path: Path | None = None) -> Path:
    """The given folder, else MLREJ_HOME, else the user's data directory. It is made if need be."""
    home = Path(path or os.environ.get("MLREJ_HOME") or user_data_path("mlrej")).resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    _keep_others_out(home)
    return home


def _keep_others_out(home: Path) -> None:
    """A home may be any folder of the user's. What holds anything of hers is left as it is."""
    make_private(home / "people.json")
    ours = set(_FILES)
    with suppress(OSError):
        for name in _FOLDERS:
            inside = list((home / name).glob("*"))
            made = [path for path in inside if _is_ours(path)]
            if len(made) == len(inside):
                made.append(home / name)
                ours.add(name)
            for path in made:
                make_private(path)
        if {path.name for path in home.iterdir()} <= ours:
            make_private(home)


def _is_ours(path: Path) -> bool:
    is_upload = path.parent.name == "uploads" and UPLOAD_TOKEN.fullmatch(path.name)
    return bool(is_upload or _SCRATCH.fullmatch(path.name)) or any(path.glob("project.sqlite"))


def file_name(name: str) -> str:
    """The name, without what this system would refuse or take for a device or a stream."""
    if sys.platform != "win32":
        return name.replace(":", "_")
    name = re.sub(r'[<>:"|?*\x00-\x1f]|[. ]$', "_", name)
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def remember_address(url: str) -> None:
    """Note where the server can be reached, for the links that the command line prints."""
    with suppress(OSError):  # A full disk must not keep the server from starting.
        (home_path() / "address").write_text(url, "utf-8")


def last_address(home: Path | None) -> str | None:
    try:
        return (home_path(home) / "address").read_text("utf-8", "replace")
    except OSError:
        return None
