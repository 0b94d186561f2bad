"""How new headings are coded, and how changes to labels reach the records."""

import pymarc
import pytest

from mlrej.formats import ReadOptions, read, read_vocabulary
from mlrej.formats.marc.export import unknown_terms
from mlrej.project import Home
from mlrej.project.workflows import editing, marc_coding
from mlrej.vocabulary import Label
from tests.formats.test_marc import needs_yaz, record, yaz

pytestmark = needs_yaz
CATALOGUE = [
    record(
        "1",
        "100 1 $aLi, Bo,$d1950-$eauthor.",
        "245 10$aOne",
        "600 10$aAdams, John,$d1735-1826,$edepicted.$4dpc",
        "610 10$aUnited States.$bCongress$xHistory$y20th century.",
        "650  0$aCoffee$zOhio$vPeriodicals.",
        "650  0$aTea$xPeriodicals$xHistory.",
    ),
    record(
        "2",
        "245 00$aTwo",
        r"650  0$6880-01$81\p$aCoffee.",
        "651  0$aPeru$vFiction.",
        "650  7$aCoffee.$2fast",
        "655  7$aNovels.$2lcgft",
        "880  0$6650-01$aКофе",
        r"883 2 $81\p$aOther",
    ),
    record("3", "245 00$aThree", "650  0$aCocoa.", "650  0$aCoffee.", "650  7$aBeans.$2fast"),
    record("new", "245 00$aNew"),
]


@pytest.fixture
def project(tmp_path, save):
    project = Home(tmp_path / "home").create("Test")
    project.import_files([save("in.mrc", b"".join(each.as_marc() for each in CATALOGUE))])
    return project


def exported(project, tags="6"):
    """Each record's fields as yaz reads them, without the links that mlrej adds."""
    path, found = project.folder / "out", []
    for name, options in (("marcxml", ["-i", "marcxml"]), ("marc", [])):
        project.export(name, path)
        records = yaz(path, *options)
        found.append([[x.replace(r"$8 1\p ", "") for x in r[1:] if x[0] in tags] for r in records])
    assert found[0] == found[1]
    assert None not in pymarc.MARCReader(path.read_bytes())
    return found[0]


@pytest.mark.parametrize(
    ("label", "field"),
    [
        ("Adams, John, 1735-1826", "600 10 $a Adams, John, $d 1735-1826."),
        ("Adams, John, 1735-1826--Fiction", "600 10 $a Adams, John, $d 1735-1826 $v Fiction."),
        ("Li, Bo, 1950---History", "600 10 $a Li, Bo, $d 1950- $x History."),
        ("United States. Congress--Peru", "610 10 $a United States. $b Congress $z Peru."),
        ("Peru--History--20th century", "651  0 $a Peru $x History $y 20th century."),
        ("Peru. Senate", "610 14 $a Peru. $b Senate."),
        ("Ohio--Maps", "651  4 $a Ohio $v Maps."),
        ("Cocoa--Periodicals", "650  0 $a Cocoa $v Periodicals."),
        ("Cocoa--Periodicals--History", "650  0 $a Cocoa $x Periodicals $x History."),
        ("COVID-19 Pandemic, 2020---Ohio", "650  4 $a COVID-19 Pandemic, 2020- $z Ohio."),
        ("Tea--Early works to 1800", "650  0 $a Tea $v Early works to 1800."),
        ("Tea--1914-1918", "650  0 $a Tea $y 1914-1918."),
        ("Eliot, T. S. (Thomas), 1888-1965", "600 14 $a Eliot, T. S. $q (Thomas), $d 1888-1965."),
        ("World War, 1939-1945", "650  4 $a World War, 1939-1945."),
        ("Java (Language)", "650  4 $a Java (Language)"),
        ("Node.js", "650  4 $a Node.js"),
        ("C--", "650  4 $a C--"),
    ],
)
def test_a_new_heading_is_coded_from_its_parts_and_read_back(project, label, field):
    editing.set_labels(project, {4: [label]})
    assert exported(project)[3] == [field]
    assert list(read([project.folder / "out"]))[3].labels == (label,)


@pytest.mark.parametrize(
    ("label", "kind", "field"),
    [
        ("Acme Press. Staff", "body", "610 20 $a Acme Press. $b Staff."),
        ("Voltaire", "person", "600 00 $a Voltaire."),
        ("Fair (3rd : 1999 : Oslo)", "meeting", "611 20 $a Fair $n (3rd : $d 1999 : $c Oslo)"),
        ("Sagas", "genre", "655  0 $a Sagas."),
    ],
)
def test_the_user_chooses_what_is_unknown(project, label, kind, field):
    editing.set_labels(project, {4: [label], 3: ["Cocoa--Lima", "Cocoa--Peru"]})
    scheme, terms = unknown_terms(project.results, marc_coding.catalogue(project))
    assert (scheme, {each.term for each in terms}) == ("lcsh", {label, "--Lima"})
    marc_coding.choose(project, {label: kind, "--Lima": "place"})
    marc_coding.set_in_scheme(project, True)
    *_, third, fourth = exported(project)
    assert (fourth, third[1]) == ([field], "650  0 $a Cocoa $z Lima.")
    assert list(read([project.folder / "out"]))[3].labels == (label,)


def test_an_authority_file_codes_what_the_catalogue_lacks(project, save):
    lines = ["110 2 $aAcme Inc.$bLab", "130  0$aBeowulf", "151   $aNorway", "185   $vSagas"]
    authorities = [record(str(n), "040   $fgnd", line) for n, line in enumerate(lines)]
    for each in authorities:
        each.leader.type_of_record = "z"
    path = save("terms.mrc", b"".join(each.as_marc() for each in authorities))
    project.labels.add(read_vocabulary(path))
    editing.set_labels(project, {4: ["Acme Inc. Lab--Norway--Sagas"], 3: ["Beowulf"]})
    *_, third, fourth = exported(project)
    assert fourth == ["610 27 $a Acme Inc. $b Lab $z Norway $v Sagas $2 gnd"]
    assert third[-1] == "630 07 $a Beowulf $2 gnd"


def test_a_renamed_heading_is_replaced_where_it_stands(project):
    before = exported(project, "68")
    project.labels.rename("Adams, John, 1735-1826", "Adams, J., 1735-1826")
    project.labels.rename("Coffee", "Café")
    project.labels.rename("Peru--Fiction", "Perú--Tales")
    first, second, *_ = exported(project, "68")
    assert first == ["600 10 $a Adams, J., $d 1735-1826, $e depicted. $4 dpc", *before[0][1:]]
    assert second == [
        "650  0 $a Café.",
        "651  0 $a Perú $v Tales.",
        "650  7 $a Coffee. $2 fast",
        "655  7 $a Novels. $2 lcgft",
        "883 2  $a Other",
    ]


def test_merged_retired_and_removed_headings_leave_and_come_back(project):
    before = exported(project, "68")
    project.labels.merge(["Cocoa"], "Coffee")
    assert exported(project)[2] == ["650  0 $a Coffee.", "650  7 $a Beans. $2 fast"]
    project.labels.retire("Coffee")
    editing.change_label(project, [1], remove="Adams, John, 1735-1826")
    first, second, third, _ = exported(project, "68")
    assert (first, second, third) == (before[0][1:], before[1][1:4], before[2][2:])
    project.labels.retire("Coffee", False)
    assert exported(project, "68")[1] == before[1]


@pytest.mark.parametrize(
    ("options", "field"),
    [
        (ReadOptions(main_terms=True, marc_scheme="lcsh"), "650  0 $a Café $x History."),
        (ReadOptions(marc_scheme="uncontrolled"), "653    $a Café $a Cups"),
    ],
)
def test_renaming_a_main_term_or_one_of_several_keywords(tmp_path, save, options, field):
    given = record("1", "245 00$aT", "650  0$aCoffee$xHistory.", "653   $aCoffee$aCups")
    project = Home(tmp_path / "home").create("Test")
    project.import_files([save("in.mrc", given.as_marc())], options)
    project.labels.rename("Coffee", "Café")
    [fields] = exported(project)
    assert (len(fields), field in fields, "".join(fields).count("Café")) == (2, True, 1)


@pytest.mark.parametrize(
    "name",
    ["gpo-artificial-intelligence-utf8.mrc", "loc-programming-books-marc8.mrc", "gpo-nist-gcr.xml"],
)
def test_renaming_in_real_records_changes_those_fields_alone(tmp_path, data, name):
    project = Home(tmp_path / "home").create("Test")
    project.import_files([data / "record-formats" / name])
    [(old, uses)] = project.labels.frequencies().most_common(1)

    def lines():
        project.export("marc", tmp_path / "out")
        return [line for each in yaz_in_utf8(tmp_path / "out") for line in each[1:]]

    def yaz_in_utf8(path):
        return yaz(path, *(["-f", "marc8", "-t", "utf8"] if "marc8" in name else []))

    before = lines()
    project.labels.rename(old, "Zażółć")
    changed = [(a, b) for a, b in zip(before, lines(), strict=True) if a != b]
    assert len(changed) == uses
    assert all(a[:6] == b[:6] and "$a Za" in b for a, b in changed)
    assert sum("Zażółć" in (item.labels or ()) for item in read([tmp_path / "out"])) == uses


def project_of(tmp_path, save, *lines):
    records = record("1", "245 00$aOne", *lines), record("2", "245 00$aNew")
    project = Home(tmp_path / "home").create("Test")
    project.import_files([save("in.mrc", b"".join(each.as_marc() for each in records))])
    return project


TEA = "650  0$aTea$zOhio."
HAMLET = "600 10$aShakespeare, William,$d1564-1616.$tHamlet."
RUSSIAN = ["650  7$aЧай$y20 в.$vКарты$2rubbk", "650  7$aКофе$y1917 г.$2rubbk", "650  7$aСок$2rubbk"]


@pytest.mark.parametrize(
    ("lines", "label", "field"),
    [
        (
            ["610 20$aWarner Bros.$xHistory."],
            "Warner Bros--Maps",
            "610 20 $a Warner Bros. $v Maps.",
        ),
        (RUSSIAN, "Сок--20 в--Карты", "650  7 $a Сок $y 20 в. $v Карты $2 rubbk"),
        (RUSSIAN, "Кофе--1917 г", "650  7 $a Кофе $y 1917 г. $2 rubbk"),
        (
            [HAMLET],
            "Shakespeare, William, 1564-1616",
            "600 10 $a Shakespeare, William, $d 1564-1616.",
        ),
        (
            [HAMLET],
            "Shakespeare, William, 1564-1616. Macbeth",
            "600 14 $a Shakespeare, William, $d 1564-1616. $t Macbeth.",
        ),
        (["630 00$aBible.$pGenesis."], "Bible. Exodus", "630 04 $a Bible. $p Exodus."),
        ([TEA, "710 1 $aPeru."], "Peru--Maps", "651  4 $a Peru $v Maps."),
        ([TEA, "710 1 $aPeru.$bSenate."], "Tea--Peru", "650  0 $a Tea $z Peru."),
        ([TEA, "730 4 $aThe Edda."], "The Edda", "630 44 $a The Edda."),
        ([TEA, "655  7$aSagas.$2lcgft"], "Sagas", "655  7 $a Sagas. $2 lcgft"),
        ([TEA], "Tea--Dayton (Ohio)", "650  0 $a Tea $z Dayton (Ohio)"),
        ([TEA], "Acme (Firm)", "610 24 $a Acme (Firm)"),
        ([TEA], "Leo X, Pope, 1475-1521", "600 04 $a Leo $b X, $c Pope, $d 1475-1521."),
    ],
)
def test_what_else_a_catalogue_shows_of_its_coding(tmp_path, save, lines, label, field):
    project = project_of(tmp_path, save, *lines)
    editing.set_labels(project, {2: [label]})
    assert exported(project)[1] == [field]
    assert list(read([project.folder / "out"]))[1].labels == (label,)


@pytest.mark.parametrize(
    ("line", "uri", "scheme"),
    [
        ("650  7$akahvi$2yso/fin", "http://www.yso.fi/onto/yso/p2", "yso/fin"),
        (
            "650  7$aKaffe$2sao$0https://id.kb.se/term/sao/Kaffe",
            "https://id.kb.se/term/sao/Te",
            "sao",
        ),
    ],
)
def test_a_scheme_is_named_as_in_the_catalogue(tmp_path, save, line, uri, scheme):
    project = project_of(tmp_path, save, line)
    project.labels.add([Label("Te", uri)])
    editing.set_labels(project, {2: ["Te"]})
    assert exported(project)[1] == [f"650  7 $a Te $0 {uri} $2 {scheme}"]


@pytest.mark.parametrize(
    ("lines", "name", "fields"),
    [
        (["650 22$aTea.$5DLC"], "Chai", ["650 22 $a Chai. $5 DLC"]),
        (["650  0$aTea,$edepicted."], "Tea, etc.", ["650  0 $a Tea, etc., $e depicted."]),
        (
            ["650  7$aTea$2gnd", "689 00$Dg$aPeru", "689 01$Ds$aTea", "689 10$Ds$aTea"],
            "Tee",
            [
                "650  7 $a Tee $2 gnd",
                "689 00 $D g $a Peru",
                "689 01 $D s $a Tee",
                "689 10 $D s $a Tee",
            ],
        ),
    ],
)
def test_a_renamed_heading_keeps_what_is_its_records_own(tmp_path, save, lines, name, fields):
    project = project_of(tmp_path, save, *lines)
    project.labels.rename("Tea", name)
    assert exported(project)[0] == fields
