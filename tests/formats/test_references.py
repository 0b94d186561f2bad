"""RIS, BibTeX and Annif's corpora."""

import pytest
import rispy

from mlrej.collection import Assignment, Result
from mlrej.formats import write

RIS = """Provider: A database

TY  - JOUR
ID  - 007
T1  - Café
society
AU  - Smith, A.
AB  - About cafés.
KW  - Art, Modern
Injuries/*therapy
KW  - History
ZZ  - kept
ER  -

TY  - BOOK
TI  - No end tag
KW  - Bees; Honey
TY  - BOOK
TI  - Unlabelled
ER  -
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_ris(save, load, encoding):
    items, _ = load(save("export.txt", RIS.replace("\n", "\r\n"), encoding))
    assert [(x.id, x.title, x.text, x.labels) for x in items] == [
        ("007", "Café society", "About cafés.", ("Art, Modern", "Injuries/therapy", "History")),
        ("2", "No end tag", "", ("Bees", "Honey")),
        ("3", "Unlabelled", "", None),
    ]


def test_ris_export_keeps_the_other_fields(tmp_path, save, load):
    item = load(save("a.ris", RIS))[0][0]
    labels = (Assignment("Tea", "automatic"), Assignment("Art, Modern", "automatic"))
    write("ris", lambda: [Result(item, "automatic", labels)], path := tmp_path / "out.ris")
    (entry,) = rispy.loads(path.read_text("utf-8"))
    assert (entry["authors"], entry["keywords"]) == (["Smith, A."], ["Tea", "Art, Modern"])
    assert entry["unknown_tag"] == {"ZZ": ["kept"]}


def test_real_ris_matches_rispy(data, load):
    path = data / "record-formats" / "endnote-ptsd.ris"
    entries = rispy.loads(path.read_text("utf-8-sig"))
    expected = [(x["id"], {k.replace("*", "") for k in x.get("keywords", ())}) for x in entries]
    assert [(x.id, set(x.labels or ())) for x in load(path)[0]] == expected


def test_bibtex(save, load):
    text = r"""% Encoding: UTF-8
@string{j = "Nature"}
@Article{k1, Title = {Caf{\'e} and {DNA}}, journal = j, abstract = {50% of \emph{R\&D}},
  keywords = {History, {Art, Modern}}}
@book{broken, title = {never closed
@book{k2, title = "Bees", keywords = {Nature; Washington, George}}
@book{k2, title = "Wasps"}
"""
    items, report = load(save("a.bib", text))
    assert [(x.id, x.title, x.text, x.labels) for x in items] == [
        ("k1", "Café and DNA", "50% of R&D", ("History", "Art, Modern")),
        ("k2", "Bees", "", ("Nature", "Washington, George")),
        ("k2 (2)", "Wasps", "", None),
    ]
    assert items[0].columns == {"journal": "Nature"}
    assert [where for where, _ in report.skipped] == ["a.bib, line 5"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", '"Old" coins\t<http://a/1> <http://a/2>\nNew\t\n'),
        ("a.csv", 'text,subject_uris\n"""Old"" coins",<http://a/1> <http://a/2>\nNew,\n'),
        ("a.csv", 'text,subject_uris\n"""Old"" coins",http://a/1 http://a/2\nNew,\n'),
        (
            "a.jsonl",
            '{"text": "\\"Old\\" coins", '
            '"subjects": [{"uri": "http://a/1"}, {"uri": "http://a/2"}]}\n{"text": "New"}',
        ),
        ("a.zip", {"1.txt": '"Old" coins', "1.key": "<http://a/1>\n<http://a/2>", "2.txt": "New"}),
    ],
)
def test_annif_corpora(save, load, name, content):
    items, _ = load(save(name, content))
    assert [(x.text, x.labels) for x in items] == [
        ('"Old" coins', ("http://a/1", "http://a/2")),
        ("New", None),
    ]


def test_annif_folder_with_names(tmp_path, save, load):
    save("corpus/x.txt", "Old coins")
    save("corpus/x.tsv", "<http://a/1>\tcoins\n")
    (item,), report = load(tmp_path / "corpus")
    assert (item.id, item.labels, report.vocabulary[0].uri) == ("x.txt", ("coins",), "http://a/1")
