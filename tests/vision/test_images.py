import io
import struct
import zlib
from random import Random

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageFile, ImageOps

from mlrej.collection import Item, Photo
from mlrej.errors import InputError, LimitError
from mlrej.features.pictures import ColourTexture
from mlrej.images import browser_jpeg, check_image, open_image

Y, X = np.mgrid[:120, :200]
PICTURE = Image.fromarray(np.dstack([X, 2 * Y, 255 - X]).astype(np.uint8))
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "AVIF", "HEIF", "JPEG2000"]


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    if kind == "HEIF":  # The product's own library only reads these.
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def difference(a, b):
    assert a.size == b.size
    return np.abs(np.asarray(a, int) - np.asarray(b, int)).mean()


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = orientation, "private"
    return exif


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_picture(kind):
    assert difference(open_image(saved(PICTURE, kind)), PICTURE) < 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(kind, orientation):
    upright = ImageOps.exif_transpose(
        Image.open(io.BytesIO(saved(PICTURE, exif=turned(orientation))))
    )
    data = saved(PICTURE, kind, exif=turned(orientation).tobytes())
    assert difference(open_image(data), upright) < 4
    assert difference(open_image(data, at_least=60), upright.reduce(2)) < 4
    assert difference(open_image(browser_jpeg(data)), upright) < 4


@pytest.mark.parametrize(
    ("kind", "dtype", "white"),
    [("PNG", "<u2", 65535), ("TIFF", "<u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "<f4", 1)],
)
def test_deep_greys_are_scaled(kind, dtype, white):
    deep = Image.fromarray((X / 255 * white).astype(dtype))
    assert np.array_equal(np.asarray(open_image(saved(deep, kind)))[..., 1], X)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk(kind):
    assert difference(open_image(saved(PICTURE.convert("CMYK"), kind)), PICTURE) < 3


def test_lab_and_black_and_white_scans():
    assert difference(open_image(saved(PICTURE.convert("LAB"), "TIFF")), PICTURE) < 3
    fax = saved(Image.new("1", (40, 40), 1), "TIFF", compression="group4")
    assert open_image(fax, at_least=10).getpixel((5, 5)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0})]
)
def test_transparency_is_white(mode, options):
    clear = saved(Image.new(mode, (8, 8)), **options)
    assert open_image(clear).getpixel((0, 0)) == (255, 255, 255)


def test_colour_profiles_are_applied_and_broken_ones_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    expected = Image.merge("RGB", PICTURE.split()[::-1])
    assert difference(open_image(saved(PICTURE, icc_profile=swapped)), expected) < 1
    assert difference(open_image(saved(PICTURE, icc_profile=b"broken")), PICTURE) == 0


def test_broken_exif_does_not_lose_the_picture():
    for kind in ("JPEG", "PNG", "WEBP"):
        assert difference(open_image(saved(PICTURE, kind, exif=b"Exif\0\0nonsense!")), PICTURE) < 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("side", [7, 31, 59, 119, 500])
def test_reduced_decoding_keeps_enough_pixels(kind, side):
    height = open_image(saved(PICTURE, kind), at_least=side).height
    assert min(side, 120) <= height <= 2 * side


def test_browser_copy_is_bounded_and_has_no_metadata():
    jpeg = browser_jpeg(saved(PICTURE, "JPEG", exif=turned(6), comment="private"), 50)
    assert Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size == (30, 50)
    assert b"private" not in jpeg


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [20_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = saved(PICTURE)
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(LimitError, match="300 megapixels"):
        check_image(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_bad_files_say_what_is_wrong():
    for data in (b"", b"file,labels", saved(PICTURE, "EPS")):
        with pytest.raises(InputError, match="not a JPEG"):
            open_image(data)
    with pytest.raises(InputError, match="damaged or incomplete"):
        open_image(saved(PICTURE, "JPEG")[:900])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_damaged_bytes_give_a_picture_or_an_input_error(kind):
    random, clean = Random(0), saved(PICTURE.reduce(8), kind)
    for _ in range(40):
        data = bytearray(clean)
        data[random.randrange(min(len(data), 200))] ^= 1 << random.randrange(8)
        try:
            image = open_image(bytes(data), at_least=8)
        except InputError:
            continue
        assert image.mode == "RGB"


def test_built_in_features(tmp_path):
    files = {
        "plain": saved(PICTURE),
        "sideways": saved(PICTURE.rotate(90, expand=True), exif=turned(6)),
        "grey": saved(Image.new("L", (1, 1), 51)),
        "broken": b"no picture",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    items = [Item(name, photo=Photo(tmp_path / name)) for name in [*files, "gone"]]
    layout, palette, _ = views = ColourTexture().fit_transform([*items, Item("no photo")])
    for view in views:
        assert np.array_equal(view[0], view[1])
        assert view[:3].any(axis=1).all()
        assert not view[3:].any()
    assert layout[2, :49] == pytest.approx(0.2, abs=0.005)
    assert np.square(palette[0]).sum() == pytest.approx(1)


@pytest.mark.parametrize("step", ["load", "resize"])
def test_a_picture_that_runs_out_of_memory_is_blank_but_not_damaged(tmp_path, monkeypatch, step):
    def fail(*arguments, **options):
        raise MemoryError

    PICTURE.save(tmp_path / "a.png")
    items = [Item(name, photo=Photo(tmp_path / name)) for name in ("a.png", "deleted.png")]
    with monkeypatch.context() as patch:
        patch.setattr(ImageFile.ImageFile if step == "load" else Image.Image, step, fail)
        assert not ColourTexture().transform(items)[0].any()
        if step == "load":
            with pytest.raises(InputError, match="not enough memory"):
                open_image(items[0].photo.read())
    assert ColourTexture().transform(items)[0].any(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "I;16", "F"])
@pytest.mark.parametrize("side", [None, 17])
def test_bands_give_the_same_pixels_as_the_whole(mode, side, monkeypatch):
    picture = (PICTURE.convert("L") if mode in ("I;16", "F") else PICTURE).convert(mode)
    whole = open_image(data := saved(picture, "TIFF"), side)
    monkeypatch.setattr("mlrej.images._BAND_PIXELS", 1000)
    assert open_image(data, side).tobytes() == whole.tobytes()
