"""Settings and model files that come from a browser or an archive, and so may name anything."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED

import numpy as np

from mlrej import model_file
from mlrej.errors import InputError
from mlrej.features.encoders import hub
from mlrej.formats.source.archives import open_zip
from mlrej.model_file.tree import Saved
from mlrej.settings import Settings

_ENCODERS = ("", "none", hub.PICTURES, hub.PICTURES_AND_PHRASES, hub.ENGLISH, hub.MULTILINGUAL)
_METHOD = re.compile(r"[\w-]*(:[\w=.,+ -]*)?")


def is_self_contained(settings: Settings) -> bool:
    """Whether the settings name no folder, no address and no encoder but mlrej's own."""
    methods = (settings.scorer, settings.thresholds, settings.reliability)
    return settings.encoder in _ENCODERS and all(map(_METHOD.fullmatch, methods))


def checked(settings: Settings, earlier: Iterable[Settings]) -> Settings:
    """Refuse such names, except an encoder that the command line gave to an earlier model."""
    known = settings.encoder in [each.encoder for each in earlier]
    if not is_self_contained(replace(settings, encoder="") if known else settings):
        raise InputError(
            "The app trains with mlrej's own encoders only, and reads no folder or address that is "
            "typed into it. For another encoder, use the command `mlrej project train`."
        )
    return settings


def file_is_self_contained(path: Path) -> bool:
    """Whether a saved model can be read, and would read nothing but itself."""
    try:
        return all(map(_part_is_self_contained, _parts(model_file.read(path))))
    except (InputError, KeyError, TypeError):
        return False


def _part_is_self_contained(part: Saved) -> bool:
    if part.tag == "settings":
        return is_self_contained(Settings(**part.fields))
    if part.tag.endswith("-encoder"):
        return part.fields["name"] in _ENCODERS and part.fields["name_"] in _ENCODERS[2:]
    return True


def is_plain(path: Path) -> bool:
    """Whether loading a file of arrays takes no more memory than it takes on the disk."""
    try:
        _check_size(path)
    except (KeyError, TypeError, ValueError):
        return False
    return True


def _check_size(path: Path) -> None:
    with open_zip(path, path.name) as file:
        entries = file.infolist()
    size = path.stat().st_size
    if sum(e.file_size for e in entries) > size or any(
        e.compress_type != ZIP_STORED for e in entries
    ):
        raise InputError("a model is packed twice")
    unused = {entry.filename.removesuffix(".npy") for entry in entries}

    def use_once(node: dict[str, Any]) -> None:
        if "array" in node:
            unused.remove(node["array"])

    with np.load(path, allow_pickle=False) as arrays:
        if "tree" in arrays:
            json.loads(arrays["tree"].tobytes(), object_hook=use_once)


def _parts(value: Any) -> Iterator[Saved]:
    if isinstance(value, Saved):
        yield value
        value = value.fields
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _parts(each)
