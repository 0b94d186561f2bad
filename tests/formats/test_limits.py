import gzip
import io
import json
import os
import random
import stat
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlwt

from mlrej.errors import InputError, LimitError
from mlrej.formats import read, read_vocabulary
from mlrej.formats.source import limits

CAPPED = """
import json, resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from mlrej.errors import InputError
from mlrej.formats import read, read_vocabulary
messages = {}
for path in map(Path, sys.argv[1:]):
    try:
        read_vocabulary(path) if path.suffix == ".rdf" else list(read([path]))
    except InputError as error:
        messages[path.name] = str(error)
print(json.dumps(messages))
"""
LAUGHS = '<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e0 "ha">{}]>'.format(
    "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
)
RDF = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:s="http://www.w3.org/2004/02/skos/core#"><s:Concept rdf:about="http://a/1">'
    "<s:prefLabel>{}</s:prefLabel></s:Concept></rdf:RDF>"
)


def png_header(side, colour=0):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBxxx", side, side, 8, colour))
        + chunk(b"IDAT", b"")
    )


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(data := io.BytesIO())
    return data.getvalue()


def repeated_string(length, rows):
    """One long shared string in many cells."""
    cells = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, rows))
    source = zipfile.ZipFile(io.BytesIO(far_corner()))
    return {name: source.read(name) for name in source.namelist()} | {
        "xl/sharedStrings.xml": f"<sst><si><t>{'a' * length}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
    }


def xls(cells, sheets=1):
    book = xlwt.Workbook()
    for sheet in map(book.add_sheet, map(str, range(sheets))):
        for cell in cells:
            sheet.write(*cell)
    book.save(data := io.BytesIO())
    return data.getvalue()


def parquet(column, **options):
    table = pyarrow.table({"text": column})
    pyarrow.parquet.write_table(table, data := io.BytesIO(), store_schema=False, **options)
    return data.getvalue()


def repeated_text(rows, length=2**20):
    text = random.Random(0).randbytes(length // 2).hex()
    return pyarrow.DictionaryArray.from_arrays([0] * rows, [text])


def constant_parquet():
    column = pyarrow.DictionaryArray.from_arrays(
        pyarrow.repeat(pyarrow.scalar(0, "int8"), 10**7), ["a"]
    )
    pyarrow.parquet.write_table(
        pyarrow.table({"text": column}), data := io.BytesIO(), row_group_size=10**7
    )
    return data.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_hostile_files_are_refused_under_a_cap_on_memory_and_time(tmp_path, save, ods, pdf):
    padding = b" " * 70 * limits.MB
    megabyte = gzip.compress((b"a" * 1023 + b"\n") * 1024)
    cell = '<table:table-cell table:number-columns-repeated="16000" office:value-type="string"/>'
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    crowd = b"PK\x06\x06" + struct.pack("<28xQQQ", 10**7, 0, 0)
    secret = save("secret.txt", "SECRET")
    cases = {
        huge: "too large",
        save("bomb.zip", {"a.txt": padding}): "unpacks to more than",
        save("bomb.csv.gz", gzip.compress(b"text\n") + megabyte * 5000): "unpacks to more than",
        save(
            "line.jsonl.gz",
            gzip.compress('{"text": "é'.encode()) + gzip.compress(b"a" * 2**20) * 5000,
        ): "on one line",
        save(
            "bomb.pdf", pdf(zlib.compress(padding), b"/Filter/FlateDecode")
        ): "unpacks to more than",
        save("twice.pdf", pdf(b"x", b"/Filter[/FlateDecode/FlateDecode]")): "packed twice",
        save("bomb.parquet", constant_parquet()): "unpacks to more than",
        save("crowd.zip", save("one.zip", {"a.txt": "a"}).read_bytes() + crowd): "too many files",
        save("corner.xlsx", far_corner()): "too many cells",
        save("shared.xlsx", repeated_string(2**22, 5000)): "too large",
        save("cell-sized.xlsx", repeated_string(30_000, 50_000)): "repeated text",
        save("corners.xls", xls([(0, 0, "text"), (65535, 255, 1)], 8)): "too many cells",
        save("shared.xls", xls([(n, 0, "a" * 30_000) for n in range(20_000)])): "repeated text",
        save("text.parquet", parquet(repeated_text(5000))): "unpacks to more than",
        save(
            "list.parquet", parquet(pyarrow.ListArray.from_arrays([0, 5000], repeated_text(5000)))
        ): "unpacks to more than",
        save(
            "delta.parquet",
            parquet(
                repeated_text(1000, 100_000).dictionary_decode(),
                use_dictionary=False,
                column_encoding="DELTA_BYTE_ARRAY",
                data_page_size=2**30,
            ),
        ): "unpacks to more than",
        save("colour.png", png_header(17_000, 6)): "200 megapixels in colour",
        ods(
            f'<table:table-row table:number-rows-repeated="99999">{cell}</table:table-row>'
        ): "too many cells",
        save("pixels.png", png_header(60_000)): "megapixels",
        save("laughs.xml", f"{LAUGHS}<record><leader>&e10;</leader></record>"): "entities",
        save("laughs.docx", {"word/document.xml": f"{LAUGHS}<p>&e10;</p>"}): "entities",
        save("laughs.rdf", LAUGHS + RDF.format("&e10;")): "entities",
        save(
            "outside.rdf",
            f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]>' + RDF.format("&e;"),
        ): "entities",
        save("index.svm", "1 1:1\n1 2000000000:1\n"): "line 2: There are too many features",
        save("digits.svm", f"1 {'9' * 40}:1\n"): "too many features",
        save(
            "index.arff", "@relation r\n@attribute a real\n@data\n{99999999999 1}"
        ): "does not name",
        save("deep.json", "[" * 100_000): "not valid JSON",
        save("text.csv", "text\n" + "a" * (limits.TEXT_CHARACTERS + 1)): "characters in its text",
        save("label.csv", "text,labels\na," + "b" * 1001): "characters in a label",
        save("labels.csv", "text,labels\na," + "|".join(map(str, range(5001)))): "labels on it",
        save(
            "columns.csv", ",".join(f"c{n}" for n in range(limits.COLUMNS + 1))
        ): "too many columns",
    }
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    messages = json.loads(
        subprocess.check_output([sys.executable, "-c", CAPPED, *cases], env=environment)
    )
    missed = {
        path.name: messages.get(path.name)
        for path, part in cases.items()
        if part not in messages.get(path.name, "")
    }
    assert not missed


def test_entities_that_only_abbreviate_are_read(save):
    path = save("v.rdf", '<!DOCTYPE r [<!ENTITY e "Art">]>' + RDF.format("&e;"))
    assert read_vocabulary(path)[0].name == "Art"


def test_too_many_different_labels(save, load, monkeypatch):
    monkeypatch.setattr(limits, "LABELS", 2)
    with pytest.raises(LimitError, match="different labels"):
        load(save("a.csv", "text,labels\na,A\nb,B\nc,C\n"))


def test_paths_and_links_that_leave_a_zip_are_skipped(tmp_path, save, load):
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    outside = ["../up.txt", "/root.txt", "a/../../b.txt", "C:\\c.txt"]
    path = save("in/a.zip", {"good.txt": "fine", link: "../secret", **dict.fromkeys(outside, "x")})
    items, report = load(path)
    assert ([item.id for item in items], report.skip_count) == (["good.txt"], 5)
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


def test_cut_off_and_missing_files(tmp_path, save, load):
    whole = gzip.compress(b"".join(b'{"text": "%d"}\n' % n for n in range(50_000)))
    for path in (
        save("a.jsonl.gz", whole[:-999]),
        save("b.zip", save("a.zip", {"a": "a"}).read_bytes()[:-9]),
    ):
        with pytest.raises(InputError, match="damaged or incomplete"):
            load(path)
    with pytest.raises(InputError, match="was not found"):
        load(tmp_path / "none.csv")


def test_a_wide_parquet_file_of_sparse_marks_is_read(tmp_path):
    rows, names = 6000, [f"subject {n}" for n in range(1500)]
    marks = {name: pyarrow.array(np.arange(rows) % 1500 == n) for n, name in enumerate(names)}
    table = pyarrow.table({"text": [f"Record {n}" for n in range(rows)], **marks})
    pyarrow.parquet.write_table(table, path := tmp_path / "wide.parquet")
    assert [item.labels for item in read([path])] == [(name,) for name in names] * 4
