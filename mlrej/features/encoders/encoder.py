"""Features from pretrained encoders."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import InitVar, dataclass
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np
from platformdirs import user_cache_path

from mlrej.collection import Item, Photo, chunks
from mlrej.errors import EncoderError
from mlrej.features.encoders import hub
from mlrej.features.encoders.cache import EmbeddingCache, caches_in
from mlrej.features.encoders.language import is_english
from mlrej.features.pictures import photo_bytes
from mlrej.scores import Floats, LabelMatrix
from mlrej.utils.progress import Progress, silent, span

Network = Callable[[bytes], Floats | None]
_CHUNK = 64


@dataclass
class Encoder:
    """Embeds items on all cores, each on its own, and remembers the vectors by content.

    An item with no content, or content that cannot be read, gets a row of zeros.

    Parameters
    ----------
    name : a Hugging Face model or a folder with its files; empty for the default.
    cache : the folder for remembered vectors; the user's cache folder by default. It is not saved.
    """

    name: str = ""
    cache: InitVar[Path | None] = None

    size = 0
    """How much of an item the network sees: a text's tokens, or the patches along a picture."""
    _files: ClassVar[tuple[str, ...]] = ("config.json", "model.safetensors")
    _step: ClassVar[str]
    _recipe: ClassVar[int]
    """Raise this when the same weights would give other vectors, as the cache is shared."""
    _n_views: ClassVar[int] = 1
    _n_tokens: ClassVar[int] = 1
    """How many token vectors a view joins."""
    _part: ClassVar[str] = ""
    """Where the configuration gives the width, if the files hold two networks."""

    def __post_init__(self, cache: Path | None) -> None:
        self._cache = cache

    @property
    def cache_folder(self) -> Path | None:
        return getattr(self, "_cache", None)  # A loaded encoder has none.

    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix | None = None, progress: Progress = silent
    ) -> list[Floats]:
        folder = Path(self.name).expanduser()
        local = self.name and folder.is_dir()
        self.name_ = str(folder.resolve()) if local else self.name or self._default(items)
        self.fingerprint_ = ""
        self.size = self._declared_size(span(progress, 0, 0)) or type(self).size
        return self.transform(items, progress)

    def transform(self, items: Sequence[Item], progress: Progress = silent) -> list[Floats]:
        from joblib import cpu_count

        folder = hub.encoder_folder(self.name_, self._files, span(progress, 0, 0.1))
        self._check_unchanged(folder)
        home = self.cache_folder or _default_cache()
        # The same weights give other vectors at another size.
        ending = "" if self.size == type(self).size else f"-{self.size}"
        cache = EmbeddingCache(home / f"{self.fingerprint_}{ending}.sqlite")
        width = self._n_tokens * _width(folder, self._part)
        views = np.zeros((self._n_views, len(items), width), np.float32)
        with ThreadPoolExecutor(cpu_count()) as pool:
            for rows in chunks(range(len(items)), _CHUNK):
                progress(self._step, 0.1 + 0.9 * rows[0] / len(items))
                found = self._embed([items[row] for row in rows], folder, cache, pool)
                for row, vector in zip(rows, found, strict=True):
                    if vector:
                        views[:, row] = np.frombuffer(vector, "<f2").reshape(self._n_views, -1)
        return list(views)

    def _embed(
        self, items: list[Item], folder: Path, cache: EmbeddingCache, pool: ThreadPoolExecutor
    ) -> list[bytes | None]:
        # Contents are read again when needed, since a chunk of large scans would fill the memory.
        keys = [self._key_of(item) for item in items]
        known = cache.get(keys)
        if new := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
            network = _network(self._load, folder, self.size, self.fingerprint_)

            def embed(item: Item) -> tuple[bytes, Floats | None]:
                content = self._content(item)
                return _key(content), network(content) if content else None

            made = pool.map(embed, new.values())
            fresh = {key: each.astype("<f2").tobytes() for key, each in made if each is not None}
            cache.put(fresh)
            known |= fresh
        return [known.get(key) for key in keys]

    def _key_of(self, item: Item) -> bytes:
        if item.photo and self._content is photo_bytes:
            with suppress(OSError):
                return _photo_key(item.photo, item.photo.path.stat().st_mtime_ns)
        return _key(self._content(item))

    def _check_unchanged(self, folder: Path) -> None:
        digests = [
            _digest(folder / file, (folder / file).stat().st_mtime_ns) for file in self._files
        ]
        fingerprint = _key(repr((self._recipe, digests)).encode()).hex()
        if self.fingerprint_ not in ("", fingerprint):
            raise EncoderError(
                f"The encoder {self.name_} has changed since this model was trained. Train again."
            )
        self.fingerprint_ = fingerprint

    def _declared_size(self, progress: Progress) -> int | None:
        return None

    def _default(self, items: Sequence[Item]) -> str:
        raise NotImplementedError

    @staticmethod
    def _content(item: Item) -> bytes:
        raise NotImplementedError

    @staticmethod
    def _load(folder: Path, size: int) -> Network:
        raise NotImplementedError


class ImageEncoder(Encoder):
    """DINOv2, as two views of unit rows: from its last layer and from an earlier one."""

    size = 15  # One patch fewer each way than the publisher's 16 is a seventh faster.
    _step = "Looking at the pictures"
    _recipe = 2
    _n_views = 2
    _n_tokens = 2
    _content = staticmethod(photo_bytes)

    def _default(self, items: Sequence[Item]) -> str:
        return hub.PICTURES

    @staticmethod
    def _load(folder: Path, size: int) -> Network:
        from mlrej.features.encoders.networks import Dinov2

        return Dinov2(folder, grid=size)


class TextEncoder(Encoder):
    """A BERT sentence encoder on the title and the start of the text, as one view of unit rows."""

    size = 256
    _files = (*Encoder._files, "tokenizer.json")
    _step = "Reading the texts with the encoder"
    _recipe = 1

    def _declared_size(self, progress: Progress) -> int | None:
        return hub.declared_tokens(self.name_, progress)

    def _default(self, items: Sequence[Item]) -> str:
        sample = [self._content(item).decode() for item in items[:: len(items) // 1000 + 1]]
        return hub.ENGLISH if is_english(sample) else hub.MULTILINGUAL

    @staticmethod
    def _content(item: Item) -> bytes:
        words = f"{item.title[:4000]}\n{item.text.lstrip()[:4000]}".split()
        return " ".join(words).encode(errors="replace")

    @staticmethod
    def _load(folder: Path, size: int) -> Network:
        from mlrej.features.encoders.networks import Bert

        return Bert(folder, tokens=size)


class PictureEncoder(Encoder):
    """SigLIP's network for pictures, as one view of unit rows."""

    size = 10  # The publisher's 14 takes over twice as long, for about 0.005 of F.
    _step = "Looking at the pictures"
    _recipe = 3
    _part = "text_config"
    _content = staticmethod(photo_bytes)

    def _default(self, items: Sequence[Item]) -> str:
        return hub.PICTURES_AND_PHRASES

    @staticmethod
    def _load(folder: Path, size: int) -> Network:
        from mlrej.features.encoders.siglip import Pictures

        return Pictures(folder, grid=size)


class PhraseEncoder(PictureEncoder):
    """SigLIP's network for short English texts. Its rows lie near those of fitting pictures."""

    size = 64
    _files = TextEncoder._files
    _step = "Reading the labels' names"
    _recipe = 4
    _content = staticmethod(TextEncoder._content)

    @staticmethod
    def _load(folder: Path, size: int) -> Network:
        from mlrej.features.encoders.siglip import Phrases

        return Phrases(folder, tokens=size)


def forget(items: Iterable[Item]) -> None:
    """Remove every encoder's vectors of these items from the user's cache."""
    if caches := caches_in(_default_cache()):
        kinds = ImageEncoder, TextEncoder
        keys = {_key(kind._content(item)) for item in items for kind in kinds}
        for cache in caches:
            cache.forget(keys)


def _default_cache() -> Path:
    return user_cache_path("mlrej") / "embeddings"


@lru_cache(maxsize=3)  # Pictures that start from names use three at once.
def _network(
    load: Callable[[Path, int], Network], folder: Path, size: int, fingerprint: str
) -> Network:
    try:
        return load(folder, size)
    except Exception as error:  # safetensors, tokenizers and ONNX Runtime each have their own.
        raise _unusable(folder, error) from error


def _width(folder: Path, part: str) -> int:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        return int((config[part] if part else config)["hidden_size"])
    except (ValueError, KeyError, TypeError) as error:
        raise _unusable(folder, error) from error


def _unusable(folder: Path, error: Exception) -> EncoderError:
    return EncoderError(f"The encoder in {folder} cannot be used: {error}. {hub.WAY_OUT}")


def _key(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


@lru_cache(maxsize=8192)
def _photo_key(photo: Photo, modified: int) -> bytes:
    # Following a person's tags scores the same photos again and again.
    return _key(photo_bytes(Item("", photo=photo)))


@lru_cache(maxsize=16)
def _digest(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
