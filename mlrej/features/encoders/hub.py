"""Where a pretrained encoder's files come from."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from mlrej.errors import EncoderError
from mlrej.utils.progress import Progress

PICTURES = "facebook/dinov2-small"
PICTURES_AND_PHRASES = "google/siglip-base-patch16-224"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# A saved model needs the very weights that it was trained with.
_REVISIONS = {
    PICTURES: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    PICTURES_AND_PHRASES: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_SENTENCE_CONFIG = "sentence_bert_config.json"
_TOKENS = {ENGLISH: 256, MULTILINGUAL: 128}
"""What that file says at those revisions, so that a copy without it works offline."""
WAY_OUT = (
    "You can train with the built-in features instead, which need no download: "
    'choose the encoder "none".'
)


def encoder_folder(name: str, files: Sequence[str], progress: Progress) -> Path:
    """The folder `name`, or else the local copy of that Hugging Face model, fetched once."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise EncoderError(f"The encoder's folder {name} lacks {', '.join(missing)}. {WAY_OUT}")
        return folder
    if folder.is_absolute() or name.startswith(".") or name.count("/") != 1:
        raise EncoderError(
            f"The encoder '{name}' is neither a folder nor a name such as {PICTURES}. {WAY_OUT}"
        )
    return [_fetch(name, file, progress) for file in files][-1].parent


def declared_tokens(name: str, progress: Progress) -> int | None:
    """The length of text that a sentence encoder was made for, if its publisher says."""
    if name in _TOKENS:
        return _TOKENS[name]
    try:
        folder = encoder_folder(name, [_SENTENCE_CONFIG], progress)
        return int(json.loads((folder / _SENTENCE_CONFIG).read_bytes())["max_seq_length"])
    except (EncoderError, KeyError, TypeError, ValueError):
        return None


def _is_whole(path: Path) -> bool:
    file = path.stat()
    return _can_be_read(path, file.st_size, file.st_mtime_ns)


@lru_cache(maxsize=64)
def _can_be_read(path: Path, size: int, modified: int) -> bool:
    """A power cut can leave a finished download cut short, and the hub's client never looks."""
    from safetensors import SafetensorError, safe_open

    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safe_open(path, "numpy")
    except (SafetensorError, ValueError):
        return False
    return size > 0


def _fetch(name: str, file: str, progress: Progress) -> Path:
    from huggingface_hub import (
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )
    from huggingface_hub.utils.tqdm import tqdm

    revision = _REVISIONS.get(name)
    cached = try_to_load_from_cache(name, file, revision=revision)
    if isinstance(cached, str) and _is_whole(Path(cached)):
        return Path(cached)
    step = f"Downloading {name} (only needed once)"
    cancelled: list[BaseException] = []

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            try:
                # The small files would make the bar jump to its end and back.
                progress(step, min(self.n / max(self.total or 0, 1e7), 1))
            except Exception as error:
                cancelled.append(error)
                raise

    progress(step, 0)
    try:
        # Offline, this fails at once, where the download would keep retrying.
        get_hf_file_metadata(hf_hub_url(name, file, revision=revision))
        again = isinstance(cached, str)
        return Path(
            hf_hub_download(name, file, revision=revision, tqdm_class=Bar, force_download=again)
        )
    except Exception as error:  # The hub's client passes on its HTTP library's errors too.
        if cancelled:
            raise cancelled[0] from None
        raise EncoderError(
            f"The encoder {name} could not be downloaded ({type(error).__name__}). Check its name, "
            f"the internet connection and the free disk space, then try again. {WAY_OUT}"
        ) from error
