"""Where mlrej keeps a user's data."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home_path(path: Path | None = None) -> Path:
    """The given folder, else MLREJ_HOME, else the user's data directory. It is made if need be."""
    home = Path(path or os.environ.get("MLREJ_HOME") or user_data_path("mlrej")).resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home
