"""The kinds of main term and subdivision, and what the look of a term says of its kind."""

import re
from collections.abc import Container
from typing import NamedTuple

from mlrej.formats.marc.flavours import MARC21, Flavour

Parts = tuple[tuple[str, str], ...]
"""Subfields, as codes and values."""


class Form(NamedTuple):
    """A subject field, in a shape that can be counted."""

    tag: str
    indicators: str
    parts: Parts


MAIN_KINDS = {
    "topic": ("650", "606"), "place": ("651", "607"), "person": ("600", "600"),
    "family": ("600", "602"), "body": ("610", "601"), "meeting": ("611", "601"),
    "title": ("630", "605"), "event": ("647", "606"), "period": ("648", "606"),
    "genre": ("655", "606"),
}  # fmt: skip
"""Each kind's tag in MARC 21 and in UNIMARC."""
SUBDIVISION_KINDS = {"topic": "xx", "place": "zy", "period": "yz", "form": "vj"}
"""Each kind's subfield code in MARC 21 and in UNIMARC."""

_LIFE = r"(?:(?:approximately|active|ca\.|fl\.|b\.|d\.) )?-?\d{1,4}\??(?: B\.C\.)?(?:-.*)?"
_PERSON = re.compile(rf"(?P<a>.*?)(?: (?P<q>\([^()]+\),?))?(?:(?<=,) (?P<d>{_LIFE}))?")
_RULER = re.compile(
    rf"(?P<a>[^,]+) (?P<b>[IVX]+,) (?P<c>(?:Pope|\w+ of [^,]+),?)(?: (?P<d>{_LIFE}))?"
)
_NAME_WITH_DATES = re.compile(r"[^,\d]+, (?!.*\bof,)[^,\d]+, \d{4}\??-(\d{4}\??)?")
_LAW = re.compile(r"\b(Act|Constitution|Treaties)\b")
_BETWEEN_UNITS = re.compile(r"(?<=[\w)]{4}\.) (?![^(]*\))")
"""Not after an initial or an abbreviation, nor inside a qualifier."""
_MEETING = re.compile(r"(?P<a>.+?) (?P<details>\(.*\d{4}.*\))")
_BODY = re.compile(r".+ (\((Firm|Organization|Musical group)\)|Inc\.|Ltd\.|Corporation|GmbH)")
_QUALIFIER = re.compile(r"[^()]+ \((?:[^():]+, )?([^():,]+)\)")
_PERIOD = re.compile(
    r"(.*, |To |Early, to |To ca\. )?(ca\. )?\d{2,4}( [AB]\.[CD]\.)?(-.*)?"
    r"|\d+(st|nd|rd|th)(-\d+(st|nd|rd|th))? centur(y|ies).*|.*, \d+(st|nd|rd|th) century"
)
_FORMS = re.compile(
    r"(Juvenile )?(fiction|drama|poetry|humor|literature)|Biography|Bibliography|Periodicals|Maps"
    r"|Sources|Congresses|Dictionaries|Encyclopedias|Handbooks, manuals, etc\.?|Pictorial works"
    r"|Early works to 1800|Correspondence|Diaries|Statistics|Catalogs|Guidebooks|Textbooks"
    r"|Case studies|Directories|Exhibitions|Interviews|Sermons|Personal narratives(, \w+)?"
    r"|Translations into \w+|Comic books, strips, etc\.?|Popular works|Indexes|Anecdotes",
    re.I,
)


def tag_of(kind: str, flavour: Flavour) -> str:
    return MAIN_KINDS[kind][flavour is not MARC21]


def code_of(kind: str, flavour: Flavour) -> str:
    return SUBDIVISION_KINDS[kind][flavour is not MARC21]


def kind_of(form: Form, flavour: Flavour) -> str:
    if (form.tag, form.indicators[0]) == ("600", "3"):
        return "family"
    return next((kind for kind in MAIN_KINDS if tag_of(kind, flavour) == form.tag), "topic")


def guess_main(term: str, places: Container[str]) -> str:
    """`places` are those that the catalogue knows."""
    if term in places:
        return "place"
    if term.partition(". ")[0] in places or _BODY.fullmatch(term):
        return "body"
    if _NAME_WITH_DATES.fullmatch(term) or _RULER.fullmatch(term):
        return "person"
    return "topic"


def guess_subdivision(term: str, places: Container[str]) -> str:
    if (qualified := _QUALIFIER.fullmatch(term)) and qualified[1] in places:
        return "place"
    if _FORMS.fullmatch(term):
        return "form"
    return "period" if _PERIOD.fullmatch(term) else "topic"


def main_form(term: str, kind: str, flavour: Flavour, places: Container[str]) -> Form:
    """A term of a known kind, divided into the subfields that its punctuation shows."""
    tag = tag_of(kind, flavour)
    parts: Parts = (("a", term),)
    if flavour is not MARC21:
        is_inverted = "1" if "," in term else "0"
        indicators = {"person": " " + is_inverted, "body": "02", "meeting": "12"}.get(kind, "  ")
        return Form(tag, indicators, parts)
    first = {"family": "3", "meeting": "2", "title": "0"}.get(kind, " ")
    if kind == "person" and (name := _RULER.fullmatch(term) or _PERSON.fullmatch(term)):
        parts = tuple((code, value) for code, value in name.groupdict().items() if value)
        first = "1" if "," in name["a"].rstrip(",") else "0"
    elif kind == "body":
        top, *below = _BETWEEN_UNITS.split(term, 1)
        parts = (("a", top), *(units(below[0], tag) if below else ()))
        first = "1" if below and top.rstrip(".") in places else "2"
    elif kind == "meeting" and (meeting := _MEETING.fullmatch(term)):
        parts = (("a", meeting["a"]), *_meeting_details(meeting["details"]))
    return Form(tag, first + " ", parts)


def units(text: str, tag: str, above: Parts = ()) -> Parts:
    """What follows a name or title: a body's units, a work, and the work's parts."""
    parts: Parts = ()
    for each in _BETWEEN_UNITS.split(text):
        is_in_work = tag == "630" or any(code == "t" for code, _ in above + parts)
        is_unit = tag == "610" and not _LAW.search(each)
        parts += (("p" if is_in_work else "b" if is_unit else "t", each),)
    return parts


def _meeting_details(qualifier: str) -> Parts:
    """The number, the date and the place in `(3rd : 1999 : Oslo)`."""
    return tuple(
        ("d" if re.match(r"\(?\d{4}", each) else "n" if re.match(r"\(?\d", each) else "c", each)
        for each in re.split(r"(?<= :) ", qualifier)
    )
