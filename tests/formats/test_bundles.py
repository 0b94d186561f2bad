"""Photos and documents."""

import csv
import io
import json
import shutil
import subprocess
import zipfile

import docx
import pytest

from mlrej.collection import Assignment, Result
from mlrej.formats import write

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="install exiftool")


def labels(items):
    return {item.id: item.labels for item in items}


def exiftool(*arguments):
    return subprocess.check_output(["exiftool", "-q", *arguments])


@pytest.mark.parametrize(
    "table",
    [
        "file,labels\n1.jpg,sea|sky\nCafé.png,sky\n",
        "Bild;Motive\nC:\\Fotos\\1.JPG;sea|sky\nimages/Cafe\u0301.png;sky\n",
        "image,sea,sky\n1,1,1\nCafé,0,1\n",
        "name,tag\n1.jpg,sea\n1.jpg,sky\nCafé.png,sky\n",
        "1.jpg,sea|sky\nCafé.png,sky\n",
    ],
)
def test_labels_from_a_table(save, load, picture, table):
    files = {
        "images/1.jpg": picture(),
        "images/Café.png": picture(9, "PNG"),
        "images/3.jpg": picture(5),
    }
    files |= {"labels.csv": table, "__MACOSX/images/._1.jpg": "x", "images/Thumbs.db": "x"}
    items, report = load(save("a.zip", files))
    assert labels(items) == {"1.jpg": ("sea", "sky"), "Café.png": ("sky",), "3.jpg": None}
    assert (items[0].photo.read(), items[0].title, report.skipped) == (picture(), "", [])


def test_loose_photos_of_every_kind_with_their_own_ids(save, load, picture):
    kinds = [("JPEG", "CMYK"), ("PNG", "RGBA"), ("TIFF", "I;16"), ("TIFF", "CMYK"), ("WEBP", "RGB")]
    paths = [save(f"p{n}.JPG", picture(n, *kind)) for n, kind in enumerate(kinds)]
    table = "id,file,labels,place\n" + "".join(f"00{n},p{n}.jpg,A,Oslo\n" for n in range(5))
    items, _ = load(*paths, save("t.csv", table))
    assert labels(items) == {f"00{n}": ("A",) for n in range(5)}
    assert items[0].columns == {"place": "Oslo", "file path": "p0.JPG"}


def test_labels_from_folders(tmp_path, save, load, picture):
    for name, shade in [
        ("cats/1", 1),
        ("dogs/1", 90),
        ("cats/both", 3),
        ("dogs/both", 3),
        ("dogs/2019/old/4", 4),
        ("unlabelled/5", 5),
        ("6", 6),
    ]:
        save(f"pets/train/{name}.jpg", picture(shade))
    assert labels(load(tmp_path / "pets")[0]) == {
        "train/cats/1.jpg": ("cats",),
        "train/dogs/1.jpg": ("dogs",),
        "both.jpg": ("cats", "dogs"),
        "4.jpg": ("dogs", "old"),
        "5.jpg": None,
        "6.jpg": None,
    }
    assert load(tmp_path / "pets", folder_labels=False)[1].labelled == 0


def test_boxes_and_dates_are_not_labels(save, load, picture):
    files = {
        f"{folder}/{n}.jpg": picture() for n, folder in enumerate(["Box 1", "Box 2", "2019-05"])
    }
    assert load(save("a.zip", files))[1].labelled == 0


def test_each_zip_keeps_to_its_own_table(save, load, picture):
    paths = [
        save(f"{x}.zip", {"i/1.jpg": picture(), "l.csv": f"file,labels\n1.jpg,{x}"}) for x in "AB"
    ]
    assert [item.labels for item in load(*paths)[0]] == [("A",), ("B",)]


def test_a_corrupt_image_does_not_stop_the_rest(save, load, picture):
    files = {
        "1.jpg": picture()[:-12],
        "2.png": picture(0, "PNG")[:50],
        "3.jpg": "no",
        "4.jpg": picture(),
    }
    items, report = load(save("a.zip", files))
    assert (list(labels(items)), [where for where, _ in report.skipped]) == (
        ["4.jpg"],
        list(files)[:3],
    )


def test_a_table_cannot_name_a_file_outside(tmp_path, save, load, picture):
    secret = save("secret.jpg", picture(200))
    save("given/1.jpg", picture())
    save("given/t.csv", f"file,labels\n1.jpg,A\n../secret.jpg,B\n{secret},C\nlink.jpg,D\n")
    (tmp_path / "given/link.jpg").symlink_to(secret)
    (tmp_path / "given/up").symlink_to(tmp_path)
    items, report = load(tmp_path / "given")
    assert (labels(items), report.skip_count) == ({"1.jpg": ("A",)}, 5)


def test_a_readme_or_a_logo_does_not_hide_a_table(save, load, picture):
    files = {"README.md": "Hello", "logo.png": picture(0, "PNG"), "books.csv": "text,labels\na,A\n"}
    items, report = load(save("a.zip", files))
    assert (labels(items), report.skip_count) == ({"1": ("A",)}, 2)


@needs_exiftool
def test_embedded_and_sidecar_keywords(tmp_path, save, load, picture):
    tags = {
        "a.jpg": ["-XMP:Subject=Café, old", "-XMP:Subject=sea"],
        "b.jpg": ["-IPTC:Keywords=Café, old", "-IPTC:Keywords=sea"],
        "c.jpg": ["-XPKeywords=Café, old;sea"],
        "d.png": ["-HierarchicalSubject=Places|Café, old", "-HierarchicalSubject=sea"],
        "e.tif": ["-XMP:Subject=Café, old", "-XMP:Subject=sea"],
        "f.xmp": ["-XMP:Subject=Café, old", "-XMP:Subject=sea"],
    }
    for name in ["a.jpg", "b.jpg", "c.jpg", "d.png", "e.tif", "f.jpg"]:
        save(name, picture(0, {"jpg": "JPEG", "png": "PNG", "tif": "TIFF"}[name[2:]]))
    commands = [
        x
        for name, each in tags.items()
        for x in (*each, "-overwrite_original", tmp_path / name, "-execute")
    ]
    exiftool(*commands[:-1])
    assert [item.labels for item in load(tmp_path)[0]] == [("Café, old", "sea")] * 6


@needs_exiftool
@pytest.mark.parametrize(("name", "sidecar"), [("xmp", "x/1.jpg.xmp"), ("xmp-short", "x/1.xmp")])
def test_sidecars_keep_what_they_held(tmp_path, save, load, picture, name, sidecar):
    save("in/x/1.jpg", picture())
    save("in/2.jpg", picture())
    exiftool(
        "-Rating=4", "-Subject=old", "-HierarchicalSubject=Water|sea", tmp_path / "in/x/1.jpg.xmp"
    )
    item = load(tmp_path / "in")[0][1]
    new = (Assignment("sea", "confirmed"), Assignment("<b> & é", "added"))
    write(name, lambda: [Result(item, "tagged", new)], tmp_path / "out.zip")
    path = zipfile.ZipFile(tmp_path / "out.zip").extract(sidecar, tmp_path / "out")
    (found,) = json.loads(exiftool("-json", "-all", "-validate", path))
    assert (found["Subject"], found["Rating"], found["Validate"]) == (["sea", "<b> & é"], 4, "OK")
    assert found["HierarchicalSubject"] == ["Water|sea", "<b> & é"]


def test_documents(save, load, pdf, picture):
    document = docx.Document()
    document.add_paragraph("First ").add_run("paragraph").bold = True
    document.add_table(1, 1).cell(0, 0).text = "In a table"
    document.core_properties.keywords = "SECRET"
    document.save(word := io.BytesIO())
    files = {
        "a.pdf": pdf(b"BT /F 12 Tf 50 700 Td (Bees and honey) Tj ET"),
        "b.docx": word.getvalue(),
        "c.txt": "Crème brûlée à Paris".encode("cp1252"),
        "scan.pdf": picture(0, "PDF"),
        "broken.pdf": b"%PDF-1.4 nothing",
        "labels.csv": "file,title,labels\na.pdf,Bees,Nature\n",
    }
    items, report = load(save("a.zip", files))
    assert [(x.id, x.title, x.text, x.labels) for x in items] == [
        ("a.pdf", "Bees", "Bees and honey", ("Nature",)),
        ("b.docx", "", "First paragraph\nIn a table", None),
        ("c.txt", "", "Crème brûlée à Paris", None),
        ("scan.pdf", "", "", None),
    ]
    assert any("scan.pdf has no text" in note for note in report.notes)
    assert [where for where, _ in report.skipped] == ["broken.pdf"]
    assert load(save("alone.docx", word.getvalue()))[0][0].text == items[1].text


def test_real_photos(data, load):
    path = data / "ucmerced" / "test.zip"
    rows = csv.DictReader(zipfile.ZipFile(path).read("labels.csv").decode().splitlines())
    assert labels(load(path)[0]) == {row["file"]: tuple(row["labels"].split("|")) for row in rows}
