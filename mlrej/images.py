"""Image bytes as people see them: upright, in sRGB, on white."""

import io
import struct
import threading
from contextlib import closing, nullcontext, suppress
from functools import lru_cache
from typing import Any

from pi_heif import register_heif_opener
from PIL import Image, ImageCms, UnidentifiedImageError

from mlrej.errors import InputError, LimitError

MAX_PIXELS = 300_000_000
"""Above the 200 megapixels of the largest phone cameras."""
MAX_COLOUR_PIXELS = 200_000_000
"""A pixel in colour takes four bytes, and only a JPEG can be shrunk while it is decoded."""
_BAND_PIXELS = 4_000_000
_LARGE_PIXELS = 50_000_000
_ONE_LARGE_IMAGE = threading.Lock()
# Pillow knows many more, and hands some of them (EPS) to other programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "AVIF", "HEIF", "JPEG2000")
_ORIENTATION = 0x0112
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_LARGE = f"The image has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."

# Pillow's own limit would refuse real scans.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
register_heif_opener()


def check_image(data: bytes) -> Image.Image:
    """Read only the header, refusing what is no image or is too large."""
    image = _header(data)
    is_lean = image.format in ("JPEG", "MPO") or image.mode in ("1", "L", "P")
    if not is_lean and image.width * image.height > MAX_COLOUR_PIXELS:
        raise LimitError(
            f"The image has more than {MAX_COLOUR_PIXELS // 10**6} megapixels in colour. "
            "Save a smaller copy, or a JPEG."
        )
    return image


def _header(data: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise LimitError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise InputError(
            "This is not a JPEG, PNG, TIFF, HEIC, WebP, GIF, BMP, AVIF or JPEG 2000 image, or it "
            "is damaged. Save camera raw photos as JPEG first."
        ) from error
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise _unreadable(error) from error
    if image.width * image.height > MAX_PIXELS:
        raise LimitError(_TOO_LARGE)
    return image


def open_image(data: bytes, at_least: int | None = None) -> Image.Image:
    """Decode to RGB. With `at_least`, shrink on the way while both sides stay that long."""
    image = _header(data)
    return _decode(image, min(image.size) / at_least if at_least else 1)


def browser_jpeg(data: bytes, max_side: int = 1600) -> bytes:
    """A JPEG no larger than `max_side` each way, without the original's metadata."""
    image = _header(data)
    image = _decode(image, max(image.size) / max_side)
    image.thumbnail((max_side, max_side), Image.Resampling.HAMMING)
    image.info.clear()
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()


def _decode(image: Image.Image, shrink: float) -> Image.Image:
    """Decode, dividing the sides by at most `shrink`."""
    needed = [max(1, round(side / max(shrink, 1))) for side in image.size]
    try:
        image.draft(None, (needed[0], needed[1]))
        with _ONE_LARGE_IMAGE if image.width * image.height > _LARGE_PIXELS else nullcontext():
            image.load()
            turn = _turn(image)
            profile = image.info.get("icc_profile")
            with closing(image):
                image = _reduced(image, max(max(image.size) // max(needed), 1))
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise _unreadable(error) from error
    image = _srgb(image, profile)
    return image if turn is None else image.transpose(turn)


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """Convert and shrink a band at a time, since each step copies what it is given."""
    rows = factor * (_BAND_PIXELS // (image.width * factor) + 1)
    boxes = [
        (0, top, image.width, min(top + rows, image.height)) for top in range(0, image.height, rows)
    ]
    greys = _grey_range(image, boxes)
    bands = [_opaque(_eight_bit(image.crop(box), greys)).reduce(factor) for box in boxes]
    whole = Image.new(bands[0].mode, (bands[0].width, sum(band.height for band in bands)))
    for number, band in enumerate(bands):
        whole.paste(band, (0, number * rows // factor))
    return whole


def _turn(image: Image.Image) -> Image.Transpose | None:
    with suppress(SyntaxError, ValueError, struct.error):  # Broken metadata, on a sound picture.
        return _UPRIGHT.get(image.getexif().get(_ORIENTATION, 1))
    return None


def _unreadable(error: Exception) -> InputError:
    if isinstance(error, MemoryError) or "out of memory" in str(error):
        return InputError("There is not enough memory to open this image. Close other programs.")
    return InputError(f"The image is damaged or incomplete ({error}).")


def _grey_range(image: Image.Image, boxes: list[tuple[int, int, int, int]]) -> tuple[float, float]:
    """Black and white, for deep greys. Floats and 32-bit integers have no agreed white."""
    if image.mode not in ("I", "F"):
        return 0, 65535
    low, high = 0.0, 1.0
    for box in boxes:
        grey = _greys(image.crop(box))
        low, high = min(float(grey.min()), low), max(float(grey.max()), high)
    return low, high


def _greys(image: Image.Image) -> Any:
    import numpy as np

    return np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)


def _eight_bit(image: Image.Image, greys: tuple[float, float]) -> Image.Image:
    """Scale deep greys, which Pillow would clip to white."""
    if not image.mode.startswith(("I", "F")):
        return image
    grey, (low, high) = _greys(image), greys
    grey -= low
    grey *= 255 / (high - low)
    return Image.fromarray(grey.round(out=grey).astype("uint8"))


def _opaque(image: Image.Image) -> Image.Image:
    """Grey, RGB or CMYK, with white behind whatever was transparent."""
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        page = Image.new("RGB", image.size, "white")
        page.paste(layer, mask=layer)
        return page
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _srgb(image: Image.Image, profile: object) -> Image.Image:
    if profile and isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    # Viewers ignore a profile that is broken or does not fit the pixels.
    with suppress(ImageCms.PyCMSError, OSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    return None
