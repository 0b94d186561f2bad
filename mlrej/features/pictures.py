"""Colour and texture features, for pictures without a pretrained encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.images import open_image
from mlrej.progress import Progress, silent
from mlrej.scores import Floats, LabelMatrix
from mlrej.storable import Storable

_SIDE = 112
_GRID = 7
_DIRECTIONS = 8
_WIDTHS = (_GRID * _GRID * 6, 12 * 4 * 4, 3 * (59 + 4 * _DIRECTIONS))
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


@dataclass
class ColourTexture(Storable):
    """Three views of each picture. One that cannot be read gets rows of zeros.

    1. Layout: the mean and deviation of Y, Cb and Cr in each block of a 7 by 7 grid.
    2. Palette: a histogram of hue, saturation and value.
    3. Texture, at three scales: uniform local binary patterns, and edge directions in four bands.
    """

    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix | None = None, progress: Progress = silent
    ) -> list[Floats]:
        return self.transform(items, progress)

    def transform(self, items: Sequence[Item], progress: Progress = silent) -> list[Floats]:
        views = [np.zeros((len(items), width), np.float32) for width in _WIDTHS]
        for row, item in enumerate(items):
            if row % 50 == 0:
                progress("Measuring colour and texture", row / len(items))
            if (picture := square(photo_bytes(item), _SIDE)) is not None:
                for view, describe in zip(views, (_layout, _palette, _texture), strict=True):
                    view[row] = describe(picture)
        return list(views)


def photo_bytes(item: Item) -> bytes:
    """An item's image file; empty if it has none or the file has gone."""
    try:
        return item.photo.read() if item.photo else b""
    except (OSError, KeyError, BadZipFile, ZlibError):
        return b""


def square(data: bytes, side: int) -> Image.Image | None:
    """The whole picture squeezed into a square, so that no label is cropped away."""
    try:
        return open_image(data, at_least=side).resize((side, side), Image.Resampling.BICUBIC)
    except InputError:
        return None


def _layout(picture: Image.Image) -> Floats:
    block = _SIDE // _GRID
    pixels = np.asarray(picture.convert("YCbCr"), np.float32) / 255
    blocks = pixels.reshape(_GRID, block, _GRID, block, 3).transpose(4, 0, 2, 1, 3)
    blocks = blocks.reshape(-1, block * block)
    return np.concatenate([blocks.mean(axis=1), blocks.std(axis=1)])


def _palette(picture: Image.Image) -> Floats:
    hue, saturation, value = np.asarray(picture.convert("HSV"), np.int32).reshape(-1, 3).T
    return _histogram(hue * 12 // 256 * 16 + saturation // 64 * 4 + value // 64, _WIDTHS[1])


def _texture(picture: Image.Image) -> Floats:
    parts = []
    grey = picture.convert("L")
    for scale in (1, 2, 4):
        pixels = np.asarray(grey.reduce(scale), np.float32)
        parts += [_patterns(pixels), _edges(pixels)]
    return np.concatenate(parts)


def _uniform_patterns() -> NDArray[np.intp]:
    """A bin for each ring with at most one bright arc, and bin 0 for all others."""
    uniform = [(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)]
    return np.where(uniform, np.cumsum(uniform), 0)


_PATTERN_BINS = _uniform_patterns()


def _patterns(pixels: Floats) -> Floats:
    inner = len(pixels) - 2
    centre = pixels[1:-1, 1:-1] + 2  # The margin keeps JPEG noise out of flat areas.
    codes = np.zeros((inner, inner), np.uint8)
    for bit, (y, x) in enumerate(_RING):
        codes |= (pixels[y : y + inner, x : x + inner] > centre).view(np.uint8) << bit
    return _histogram(_PATTERN_BINS[codes], 59)


def _edges(pixels: Floats) -> Floats:
    down, across = np.gradient(pixels)
    direction = np.rint(np.arctan2(down, across) * _DIRECTIONS / np.pi).astype(int) % _DIRECTIONS
    band = np.arange(len(pixels))[:, None] * 4 // len(pixels)
    return _histogram(band * _DIRECTIONS + direction, 4 * _DIRECTIONS, np.hypot(down, across) / 16)


def _histogram(bins: NDArray[Any], size: int, weights: Floats | None = None) -> Floats:
    """Square roots of the shares, so that Euclidean distance is Hellinger's."""
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), size)
    roots: Floats = np.sqrt(counts / bins.size)
    return roots
