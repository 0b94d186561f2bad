"""What mlrej did not change comes out as it went in: random records, some of them then tagged."""

import csv
import io
import json
import random
import shutil
import subprocess
import unicodedata
import zipfile

import openpyxl
import pymarc
import pytest
import rispy
from PIL import Image
from pymarc import Field, Indicators, Subfield

from mlrej.collection import Assignment, Record, Result
from mlrej.formats import WRITERS, write

needs_yaz = pytest.mark.skipif(not shutil.which("yaz-marcdump"), reason="install yaz")
needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="install exiftool")
WORDS = ["Bees", "Café", "R&D", "Łódź", "007", "Art, Modern", "NA", "a<b"]
NEW = "Søren"


@pytest.fixture(params=range(3))
def chance(request):
    return random.Random(request.param)


def some(chance, words=WORDS):
    return chance.sample(words, chance.randint(0, 3))


def worked_on(items, chance, new=NEW):
    """About half get one label more. The others stand as they were imported."""
    results = []
    for item in items:
        labels = tuple(Assignment(label, "imported") for label in item.labels or ())
        if chance.random() < 0.5:
            results.append(Result(item, "tagged", (*labels, Assignment(new, "added"))))
        else:
            results.append(Result(item, "imported" if labels else "unlabelled", labels))
    return results


def exported(name, results, folder):
    write(name, results.copy, path := folder / f"out{WRITERS[name].suffix}")
    return path


def test_every_format_is_covered():
    tables = {"csv", "xlsx", "jsonl", "annif", "label-studio"}
    assert set(WRITERS) == tables | {"ris", "marc", "marc-653", "marcxml", *PHOTO_FORMATS}


def table_rows(name, path):
    if name == "csv":
        return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    if name == "xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, [x or "" for x in row], strict=True)) for row in rows]
    if name == "label-studio":
        return [task["data"] for task in json.loads(zipfile.ZipFile(path).read("tasks.json"))]
    rows = list(map(json.loads, path.read_text("utf-8").splitlines()))
    return [x["metadata"] | x | {"id": x["document_id"]} if name == "annif" else x for x in rows]


@pytest.mark.parametrize("name", ["csv", "xlsx", "jsonl", "annif", "label-studio"])
def test_tables(tmp_path, save, load, chance, name):
    rows = [
        {"id": f"0{n}", "text": f"t {some(chance)}", "labels": some(chance) or None}
        | {column: " \n".join(some(chance)) for column in ("Shelf", "Année")}
        for n in range(20)
    ]
    results = worked_on(load(save("in.jsonl", "\n".join(map(json.dumps, rows))))[0], chance)
    path = exported(name, results, tmp_path)
    for given, result, row, item in zip(
        rows, results, table_rows(name, path), load(path)[0], strict=True
    ):
        assert all(row[column] == given[column] for column in ("id", "text", "Shelf", "Année"))
        assert list(item.labels or ()) == (given["labels"] or []) + [NEW] * (
            result.status == "tagged"
        )


def test_ris(tmp_path, save, load, chance):
    entries = [
        {
            "type_of_reference": "JOUR",
            "id": str(n),
            "title": "T",
            "authors": ["A, B", *some(chance)],
        }
        | {
            "keywords": [
                chance.choice(["{}", "*{}", "{}/*history"]).format(x) for x in some(chance)
            ]
        }
        for n in range(20)
    ]
    before = rispy.loads(text := rispy.dumps(entries))
    results = worked_on(load(save("in.ris", text))[0], chance)
    after = rispy.loads(exported("ris", results, tmp_path).read_text("utf-8"))
    for old, result, new in zip(before, results, after, strict=True):
        if result.status == "tagged":
            old |= {"keywords": [*old.get("keywords", ()), NEW], "notes": new["notes"]}
        assert new == old


def test_a_hidden_test_item_keeps_its_keywords(tmp_path, save, load):
    text = "TY  - GEN\nTI  - T\nKW  - *Bees\nER  - \n\n"
    (item,) = load(save("in.ris", text))[0]
    assert exported("ris", [Result(item, "review")], tmp_path).read_text() == text


def catalogue(chance, is_unimarc, words):
    title, subject = ("200", "606") if is_unimarc else ("245", "650")
    for n in range(20):
        record = pymarc.Record(leader="00000nam a2200000 a 4500")
        record.add_field(Field("001", data=str(n)))
        fields = [(title, "T"), *((subject, x) for x in some(chance, words))]
        for tag, text in fields + [(chance.choice(["500", "949"]), x) for x in some(chance, words)]:
            record.add_field(Field(tag, Indicators(" ", "0"), [Subfield("a", text)]))
        yield record.as_marc()


def yaz(path, *options):
    return subprocess.check_output(["yaz-marcdump", *options, path])


@needs_yaz
@pytest.mark.parametrize("name", ["marc", "marc-653", "marcxml"])
@pytest.mark.parametrize("encoding", ["utf-8", "marc8", "cp1250", "unimarc"])
def test_marc(tmp_path, save, load, chance, name, encoding):
    # yaz drops some accented letters from MARC-8 unless they come apart.
    words = [unicodedata.normalize("NFD" if encoding == "marc8" else "NFC", x) for x in WORDS]
    plain = save("plain.mrc", b"".join(catalogue(chance, encoding == "unimarc", words)))
    code = "utf-8" if encoding == "unimarc" else encoding
    given = yaz(plain, "-f", "utf-8", "-t", code, "-o", "marc", "-l", "9=32")
    items, _ = load(save("in.mrc", given), encoding=code if code == "cp1250" else None)
    results = worked_on(items, chance, "Žluť")
    path = exported(name, results, tmp_path)

    def dump(path, *options):
        text = unicodedata.normalize("NFC", yaz(path, *options).decode())
        return [block.split("\n")[1:] for block in text.strip().split("\n\n")]

    after = dump(path, *(("-i", "marcxml") if name == "marcxml" else ("-f", code, "-t", "utf-8")))
    for old, result, new in zip(dump(plain), results, after, strict=True):
        assert [line for line in new if "Žluť" not in line and "mlrej" not in line] == old
        assert len(new) - len(old) == 2 * (result.status == "tagged")
    if name != "marcxml":
        pairs = zip(given.split(b"\x1d"), path.read_bytes().split(b"\x1d"), results, strict=False)
        assert all(old == new for old, new, result in pairs if result.status != "tagged")


PHOTO_FORMATS = ["xmp", "xmp-short", "xmp-embedded"]


def packet(keywords, branches, rating=3):
    def bag(tag, values):
        items = "".join(
            f"<rdf:li>{x.replace('&', '&amp;').replace('<', '&lt;')}</rdf:li>" for x in values
        )
        return f"<{tag}><rdf:Bag>{items}</rdf:Bag></{tag}>" if values else ""

    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/" '
        f'xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmp:Rating="{rating}">'
        f"{bag('dc:subject', keywords)}{bag('lr:hierarchicalSubject', branches)}"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def exif(*paths):
    """Each file's rating, keywords and hierarchy, as exiftool reads them."""
    found = json.loads(subprocess.check_output(["exiftool", "-q", "-json", "-sep", "^", *paths]))
    names = ("Subject", "HierarchicalSubject")
    return [
        (x.get("Rating"), *(str(x[n]).split("^") if n in x else [] for n in names)) for x in found
    ]


@needs_exiftool
@pytest.mark.parametrize("name", PHOTO_FORMATS)
def test_photos(tmp_path, save, load, picture, chance, name):
    folder, holders = tmp_path / "in", []
    for n in range(12):
        keywords = some(chance)
        branches = [f"{top}|{x}" for x in keywords for top in some(chance, ["P", "Q|R", "S"])]
        made = packet(keywords, branches + ["Lone|Leaf"] * bool(keywords), n % 5)
        if name == "xmp-embedded":
            holders.append(save(f"in/{n}.jpg", picture(n, xmp=made, comment=b"kept")))
        else:
            save(f"in/{n}.jpg", picture(n))
            save(f"in/{n}.CR2", b"II*\0raw")
            holders.append(save(f"in/{n}.xmp" if name == "xmp-short" else f"in/{n}.jpg.xmp", made))
    before, contents = exif(*holders), [each.read_bytes() for each in holders]
    results = worked_on(load(folder)[0], chance)
    zipfile.ZipFile(exported(name, results, tmp_path)).extractall(folder)
    for n, (result, (rating, flat, branches)) in enumerate(
        zip(results, exif(*holders), strict=True)
    ):
        if result.status == "tagged":
            assert (rating, flat[:-1], branches[:-1], flat[-1]) == (*before[n], NEW)
        else:
            assert holders[n].read_bytes() == contents[n]


def tagged(item, *labels):
    return Result(item, "tagged", tuple(Assignment(label, "added") for label in labels))


@needs_exiftool
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_embedded_keywords_leave_the_pixels(tmp_path, save, load, kind):
    Image.effect_noise((33, 21), 50).save(path := tmp_path / f"a.{kind.lower()}", kind)
    pixels = Image.open(path).tobytes()
    for labels in (["Café", "Bees"], ["Moss"]):
        archive = zipfile.ZipFile(
            exported("xmp-embedded", [tagged(*load(path)[0], *labels)], tmp_path)
        )
        archive.extractall(tmp_path)
        assert (archive.namelist(), exif(path)[0][1]) == ([path.name], labels)
        assert (Image.open(path).tobytes(), list(load(path)[0][0].labels)) == (pixels, labels)


@needs_exiftool
def test_folders_as_labels_keep_keywords_and_reach_every_copy(tmp_path, save, load, picture):
    both = picture(1, xmp=packet(["Oslo"], ["Places|Oslo"]))
    files = {"cats/1.jpg": both, "dogs/1.jpg": both, "dogs/1.jpg.xmp": packet([], [], 5)}
    files |= {f"Not labelled yet/{n}.jpg": picture(n) for n in (2, 3, 4)}
    for name, content in files.items():
        save(f"in/{name}", content)
    items, _ = load(folder := tmp_path / "in")
    assert [x.labels for x in items] == [("cats", "dogs"), None, None, None]
    zipfile.ZipFile(exported("xmp", [tagged(items[0], "cats")], tmp_path)).extractall(folder)
    lists = ["Oslo", "cats"], ["Places|Oslo", "cats"]
    assert exif(folder / "cats/1.jpg.xmp", folder / "dogs/1.jpg.xmp") == [
        (None, *lists),
        (5, *lists),
    ]
    assert load(folder)[0][0].labels == ("cats",)


def test_one_label_folder_beside_the_unlabelled(save, load, picture):
    items, _ = load(save("a.zip", {"cats/1.jpg": picture(), "Unlabelled photos/2.jpg": picture(9)}))
    assert [x.labels for x in items] == [("cats",), None]


@needs_exiftool
def test_each_style_of_sidecar_is_made_from_its_own(tmp_path, save, load, picture):
    own = ["darktable|format|jpg", "sea"]
    files = {"1.jpg": picture(), "1.xmp": packet(["raw"], [], 1)}
    (item,) = load(save("a.zip", files | {"1.jpg.xmp": packet(["jpg", "sea"], own, 2)}))[0]
    assert item.labels == ("sea",)
    for name in ("xmp", "xmp-short"):
        zipfile.ZipFile(exported(name, [tagged(item, "sky")], tmp_path)).extractall(tmp_path)
    assert exif(tmp_path / "1.xmp", tmp_path / "1.jpg.xmp") == [
        (1, ["raw", "sky"], ["raw", "sky"]),
        (2, ["jpg", "sky"], [own[0], "sky"]),
    ]


def test_a_sidecar_that_could_not_be_read_is_not_replaced(tmp_path, save, load, picture):
    (item,) = load(save("a.zip", {"1.jpg": picture(), "1.xmp": b"<cut"}))[0]
    path = exported("xmp-short", [tagged(item, "A")], tmp_path)
    assert zipfile.ZipFile(path).namelist() == ["1.jpg.xmp"]


@pytest.mark.parametrize("is_released", [False, True])
def test_intakes_that_reuse_a_name_get_a_folder_each(tmp_path, save, load, picture, is_released):
    first, second = (
        load(save(f"{x}.zip", {"IMG_1.jpg": picture()}))[0][0] for x in ("may", "june")
    )
    second.id += " (2)"
    if is_released:
        first.record, second.record = None, Record("xmp", packet(["old"], []))
    path = exported("xmp", [tagged(first, "A"), tagged(second, "B")], tmp_path)
    folders = ["photos", "photos (2)"] if is_released else ["may", "june"]
    assert zipfile.ZipFile(path).namelist() == [f"{each}/IMG_1.jpg.xmp" for each in folders]


@pytest.mark.parametrize("way", ["by name", "uploaded singly", "zipped", "folder", "with it"])
def test_a_sidecar_that_was_never_imported_survives_unpacking(tmp_path, save, load, way):
    camera, image = Image.Exif(), io.BytesIO()
    camera[0x010F] = "Canon"
    Image.new("RGB", (9, 9)).save(image, "JPEG", exif=camera)
    photos = {f"{n}.jpg": image.getvalue() + bytes([n]) for n in (1, 2)}
    paths = [save(f"hers/{name}", content) for name, content in photos.items()]
    folder, edits = save("hers/1.xmp", packet([], [], rating=5)).parent, b'Rating="5"'
    save("hers/1.CR2", b"II*\0raw")
    given = {
        "by name": paths,
        "uploaded singly": [save(f"up/{name}", content) for name, content in photos.items()],
        "zipped": [save("a.zip", photos)],
        "folder": [folder],
        "with it": [*paths, folder / "1.xmp"],
    }[way]
    results = [tagged(item, "sky") for item in load(*given)[0]]
    zipfile.ZipFile(exported("xmp-short", results, tmp_path)).extractall(folder)
    assert edits in (folder / "1.xmp").read_bytes()
    labelled = [path for path in sorted(folder.rglob("*.xmp")) if b"sky" in path.read_bytes()]
    assert [path.name for path in labelled] == ["1.xmp", "2.xmp"]
    assert (labelled[0].parent == folder) == (way in ("folder", "with it"))
