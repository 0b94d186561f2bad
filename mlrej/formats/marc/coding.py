"""A label as a subject field, coded as the catalogue or an authority file codes its parts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from pymarc import Field, Indicators, Record, Subfield

from mlrej.collection import Item
from mlrej.formats.marc import kinds
from mlrej.formats.marc.flavours import MARC21, Flavour, flavour_of
from mlrej.formats.marc.headings import (
    CHAIN,
    GENRE,
    SCHEMES,
    Heading,
    heading_text,
    headings,
    plain,
    scheme_of,
)
from mlrej.formats.marc.kinds import Form, Parts
from mlrej.formats.results import Catalogue
from mlrej.vocabulary import heading_parts

UNSPECIFIED = "unspecified"
SUBDIVISION = "--"
"""Before a subdivision, tells it from a main term with the same words."""
_NAMES, _AUTHORITY = "names", "authority"
_DELIMITER = "\x1f"
_NAME_TAGS = ("100", "110", "111", "700", "710", "711")
_TITLE_AND_GENRE_TAGS = ("130", "730", GENRE)
_UNIT_CODES = {"600": "t", "610": "bt", "611": "t", "630": "p"}
"""The subfields that begin a work or a unit below a name."""
TAG_IN_CHAIN = {"p": "600", "b": "610", "f": "611", "u": "630", "g": "651"}
_INDICATOR_OF_SCHEME = {name: mark for mark, name in SCHEMES.items()} | {UNSPECIFIED: "4"}
_SCHEME_OF_URI = {
    "id.loc.gov/authorities/subjects": "lcsh", "id.loc.gov/authorities/names": "lcsh",
    "id.nlm.nih.gov/mesh": "mesh", "id.worldcat.org/fast": "fast", "d-nb.info/gnd": "gnd",
    "yso.fi/onto/yso": "yso", "zbw.eu/stw": "stw", "vocab.getty.edu/aat": "aat",
    "aims.fao.org/aos/agrovoc": "agrovoc",
}  # fmt: skip
_CLOSED = tuple('.)]-?!"')
"""A heading that ends in one of these takes no full stop."""


class Coded(NamedTuple):
    field: Field
    unknown: dict[str, str]
    """The parts that neither the catalogue nor an authority file has, with the kind written."""


class _Usage:
    """How one flavour's records write their headings."""

    def __init__(self) -> None:
        self.forms: dict[str, dict[str, Counter[Form]]] = defaultdict(lambda: defaultdict(Counter))
        """By heading or main term, and by scheme."""
        self.codes: dict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
        """By subdivision, and by whether it comes last: `Periodicals` is $v only there."""
        self.full_stops: dict[str, Counter[bool]] = defaultdict(Counter)
        self.stops_inside: dict[str, Counter[bool]] = defaultdict(Counter)
        """By term: whether it has a full stop before a subdivision, as `Warner Bros.` does."""
        self.stops_at_end: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
        """By scheme and term."""
        self.places: set[str] = set()
        self.titles_and_genres: dict[str, Form] = {}
        """Only for guessing, as the same words may be a topic."""
        self.former: dict[str, Form] = {}
        """By label: a field that stood for it under other words, or that an export wrote."""


class Coder:
    def __init__(self, records: Iterable[tuple[Item, Record]], catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.renamed = catalogue.renamed
        self.uris = {label.name: label.uri for label in catalogue.labels if label.uri}
        self._usage: dict[str, _Usage] = defaultdict(_Usage)
        self._votes = Counter[str]()
        self._schemes_of_base: dict[str, Counter[str]] = defaultdict(Counter)
        """By the part of a heading's URI that its whole vocabulary shares."""
        self._not_read: set[str] = set()
        """The schemes in which some heading of a labelled record is not among its labels."""
        self._by_main_term: set[str] = set()
        """Those in which a label is only the main term of a heading."""
        for item, record in records:
            self._learn_record(item, record)
        for label in catalogue.labels:
            if label.marc:
                self._learn_authority(label.name, label.marc)
        self.scheme = max(self._votes, key=self._votes.__getitem__, default=UNSPECIFIED)
        """The scheme that most labels came from."""

    def label_of(self, heading: Heading, item: Item) -> tuple[str, str] | None:
        """The heading or main term that gave the item a label, and that label's name today."""
        for name in (heading.whole, heading.main):
            today = self.renamed.get(name, name)
            if item.labels is not None and (not today or today in item.labels):
                return name, today
        return None

    def read_as_labels(self, present: list[Heading], item: Item) -> list[Heading]:
        """Those of a record's headings that are its labels, and not the same words elsewhere."""
        schemes = {h.scheme for h in present} - self._unread(present, item)
        best = max(schemes, key=lambda scheme: (self._votes[scheme], scheme), default=None)
        always = schemes - self._not_read
        if self.scheme not in self._by_main_term:
            always -= self._by_main_term
        read = {self.scheme, best, *always}
        return [each for each in present if each.is_ours or each.scheme in read]

    def code(self, label: str, uri: str, flavour: Flavour) -> Coded:
        usage = self._usage[flavour.topic]
        whole, source = self._best(usage, label)
        if whole and source not in (_NAMES, _AUTHORITY):
            return Coded(self._finished(whole, flavour), {})
        main, *rest = [label] if whole else heading_parts(label)
        unknown: dict[str, str] = {}
        form, source = self._best(usage, main)
        former = usage.former.get(label) or usage.former.get(main)
        if form is None:
            found = self._below_known_name(usage, main)
            found = found or (None if uri else usage.titles_and_genres.get(main))
            like = former or found
            guess = kinds.kind_of(like, flavour) if like else kinds.guess_main(main, usage.places)
            unknown[main] = kind = self._catalogue.kinds.get(main, guess)
            form = kinds.main_form(main, kind, flavour, usage.places)
            if found and kinds.kind_of(found, flavour) == kind:
                form, former = found, former or (found if found.tag == GENRE else None)
            elif former and former.tag > CHAIN and kind == guess:
                form = form._replace(tag=former.tag, indicators=former.indicators)
        parts = [*_words(form.parts, main)]
        for place, term in enumerate(rest, 1):
            if not (code := self._code(usage, term, place == len(rest), flavour)):
                guess = _former_kind(former, place, flavour)
                guess = guess or kinds.guess_subdivision(term, usage.places)
                kind = self._catalogue.kinds.get(SUBDIVISION + term, guess)
                unknown[SUBDIVISION + term], code = kind, kinds.code_of(kind, flavour)
            before = parts[-1]
            if _always(usage.stops_inside.get(_key(before[1]))) and not before[1].endswith("."):
                parts[-1] = before[0], before[1] + "."
            parts.append((code, term))
        if uri:
            parts.append((flavour.authority, uri))
        scheme = self._scheme(uri, form, source, former, flavour)
        composed = _in_scheme(form._replace(parts=tuple(parts)), scheme, flavour)
        return Coded(self._finished(composed, flavour), unknown)

    def _below_known_name(self, usage: _Usage, term: str) -> Form | None:
        """A new work or unit of a name or title that is known, such as `Bible. Exodus`."""
        for stop in reversed(list(re.finditer(r"\. ", term))):
            name, unit = term[: stop.start()], term[stop.end() :]
            form = self._best(usage, name)[0]
            if form and form.tag in _UNIT_CODES:
                *first, (code, last) = _words(form.parts, name)
                above = (*first, (code, last + "."))
                return form._replace(parts=(*above, *kinds.units(unit, form.tag, above)))
        return None

    def _unread(self, present: list[Heading], item: Item) -> set[str]:
        return {h.scheme for h in present if not h.is_ours and not self.label_of(h, item)}

    def _learn_record(self, item: Item, record: Record) -> None:
        flavour, present = flavour_of(record), list(headings(record))
        usage, unread = self._usage[flavour.topic], self._unread(present, item)
        if item.labels is not None:
            self._not_read |= unread
        for heading in present:
            name, today = self.label_of(heading, item) or ("", "")
            if not heading.is_ours and heading.scheme not in unread:
                self._votes[heading.scheme] += 2 if name == heading.whole else 1
                if name != heading.whole:
                    self._by_main_term.add(heading.scheme)
            if heading.field.tag == flavour.uncontrolled:
                continue
            if not heading.is_ours and (uri := heading.uri):
                self._schemes_of_base[_base(uri)][heading.scheme] += 1
            form = _reusable(heading.field, flavour)
            if heading.field.tag == CHAIN:  # A new heading belongs to no chain.
                tag = tag_in_chain(heading.field)
                first = {"600": "1", "610": "2", "611": "2", "630": "0"}.get(tag, " ")
                form = _in_scheme(Form(tag, first + " ", form.parts), heading.scheme, flavour)
            if heading.is_ours or name != today:
                usage.former.setdefault(today or heading.whole, form)
            if not heading.is_ours:
                self._learn(form, heading.whole, heading.main, heading.scheme, flavour)
        if flavour is MARC21:
            for field in record.get_fields(*_NAME_TAGS, *_TITLE_AND_GENRE_TAGS):
                self._learn_other_field(usage, field)

    def _learn_other_field(self, usage: _Usage, field: Field) -> None:
        form = _reusable(field, MARC21)._replace(tag="6" + field.tag[1:])
        whole, name = heading_text(field, MARC21)
        if name != whole:
            return
        if field.tag in _TITLE_AND_GENRE_TAGS:
            usage.titles_and_genres.setdefault(name, form)
            if field.tag == GENRE:
                _learn_final_stop(usage, form, name, scheme_of(field, MARC21))
        else:
            words = tuple(part for part in form.parts if part[0].islower())
            _learn_name(usage, form._replace(parts=words))
            _learn_names_above(usage, form)

    def _learn_authority(self, label: str, written: str) -> None:
        head, *subfields = written.split(_DELIMITER)
        form = Form(head[:3], head[3:].ljust(2), tuple((s[0], s[1:]) for s in subfields if s))
        whole, main = heading_text(as_field(form), MARC21)
        self._learn(form, whole if main else "", main, _AUTHORITY, MARC21)
        if main and whole != label:
            self._usage[MARC21.topic].former[label] = form

    def _learn(self, form: Form, whole: str, main: str, source: str, flavour: Flavour) -> None:
        usage = self._usage[flavour.topic]
        subdivisions = [part for part in form.parts if part[0] in flavour.subdivisions]
        usage.forms[whole][source][form] += 1
        if subdivisions:
            left_out = {*flavour.subdivisions, flavour.authority}
            parts = tuple(part for part in form.parts if part[0] not in left_out)
            usage.forms[main][source][form._replace(parts=parts)] += 1
        if flavour is MARC21:
            _learn_names_above(usage, form)
        for (code, value), (following, _) in pairwise(form.parts):
            if code.islower() and following in flavour.subdivisions:
                usage.stops_inside[_key(value)][value.endswith(".")] += 1
        if form.tag == kinds.tag_of("place", flavour):
            usage.places.add(main)
        for place, (code, value) in enumerate(subdivisions, 1):
            term = _key(value)
            usage.codes[term, place == len(subdivisions)][code] += 1
            if code == kinds.code_of("place", flavour):
                usage.places.add(term)
        _learn_final_stop(usage, form, whole, source)

    def _best(self, usage: _Usage, name: str) -> tuple[Form | None, str]:
        """The commonest form in the likeliest source, and that source."""
        if not (sources := usage.forms.get(name)):
            return None, ""
        order = {self.scheme: 3, _AUTHORITY: 2, _NAMES: 0}
        source = max(sources, key=lambda each: (order.get(each, 1), self._votes[each]))
        return sources[source].most_common(1)[0][0], source

    def _code(self, usage: _Usage, term: str, is_last: bool, flavour: Flavour) -> str:
        term = _key(term)
        if codes := usage.codes.get((term, is_last)) or usage.codes.get((term, not is_last)):
            return codes.most_common(1)[0][0]
        return kinds.code_of("place", flavour) if term in usage.places else ""

    def _scheme(self, uri: str, main: Form, source: str, former: Form | None, f: Flavour) -> str:
        if seen := self._schemes_of_base.get(_base(uri)):
            return self.scheme if self.scheme in seen else seen.most_common(1)[0][0]
        if named := next((code for base, code in _SCHEME_OF_URI.items() if base in uri), ""):
            # The Finnish vocabularies' codes end with a language: `yso/fin`.
            return self.scheme if self.scheme.startswith(named + "/") else named
        if source in (self.scheme, _AUTHORITY):
            return scheme_of(as_field(main), f)
        if former:
            return scheme_of(as_field(former), f)
        is_authorised_name = source == _NAMES and self.scheme == "lcsh"
        return self.scheme if is_authorised_name or self._catalogue.in_scheme else UNSPECIFIED

    def _finished(self, form: Form, flavour: Flavour) -> Field:
        """With the final punctuation that its scheme has in the catalogue."""
        field, usage = as_field(form), self._usage[flavour.topic]
        stops = usage.full_stops
        scheme, text = scheme_of(field, flavour), heading_text(field, flavour)[0]
        usual = stops.get(scheme) or (stops.get(self.scheme) if scheme == UNSPECIFIED else None)
        takes_stop = usual[True] > usual[False] if usual else scheme == "lcsh" and flavour is MARC21
        words = [at for at, (code, _) in enumerate(field.subfields) if code.islower()]
        for at in words[-1:]:
            code, value = field.subfields[at]
            bare = _without_stop(value, text)
            field.subfields[at] = Subfield(code, bare)
            term = _key(bare)
            is_abbreviated = _always(
                usage.stops_at_end.get((scheme, term)) or usage.stops_inside.get(term)
            )
            if (takes_stop or is_abbreviated) and not bare.endswith(_CLOSED):
                field.subfields[at] = Subfield(code, bare + ".")
                # After `Node.js`, the full stop would be read back as part of the label.
                if heading_text(field, flavour)[0] != text:
                    field.subfields[at] = Subfield(code, bare)
        return field


def from_authority(heading: Field, scheme: str) -> str:
    """An authority record's 1XX as a subject field, in the notation of `Label.marc`."""
    tag = "6" + heading.tag[1:]
    first = heading.indicator2 if tag == "630" else heading.indicator1
    form = _in_scheme(Form(tag, first + " ", _reusable(heading, MARC21).parts), scheme, MARC21)
    return _DELIMITER.join([tag + form.indicators, *(code + value for code, value in form.parts)])


def as_field(form: Form) -> Field:
    subfields = [Subfield(code, printable(value)) for code, value in form.parts]
    return Field(form.tag, Indicators(form.indicators[0], form.indicators[1]), subfields)


def printable(text: str) -> str:
    """MARC's own delimiters are control characters."""
    return text if text.isprintable() else re.sub(r"[\x00-\x1f]", " ", text)


def relator_code(tag: str) -> str:
    return "j" if tag.endswith("11") else "e"


def _reusable(field: Field, flavour: Flavour) -> Form:
    """Without what belongs to its own record, such as a relator."""
    own = (relator_code(field.tag), "i", "w", "u") if flavour is MARC21 else ()
    parts = tuple(
        (code, plain(value))
        for code, value in field.subfields
        if (code.islower() and code not in own) or code in ("2", flavour.authority)
    )
    return Form(field.tag, field.indicator1 + field.indicator2, parts)


def _words(parts: Parts, text: str) -> Iterator[tuple[str, str]]:
    """The subfields that spell `text`, ready for more to follow."""
    words = [(code, value) for code, value in parts if code.islower()]
    yield from words[:-1]
    yield from ((code, _without_stop(value, text)) for code, value in words[-1:])


def _without_stop(value: str, text: str) -> str:
    """A heading's last subfield. It keeps a full stop that is part of the heading's `text`."""
    value = value if text.endswith(tuple(",;:")) else value.rstrip(" ,;:")
    return value if text.endswith(".") else value.removesuffix(".")


def tag_in_chain(field: Field) -> str:
    """$D gives the kind of an authorised heading, and $A that of a free one, where f is a form."""
    if free := field.get("A"):
        return {"z": "648", "g": "651"}.get(free, "650")
    return TAG_IN_CHAIN.get(field.get("D") or "", "650")


def _learn_final_stop(usage: _Usage, form: Form, whole: str, scheme: str) -> None:
    last = next((value.rstrip() for code, value in form.parts[::-1] if code.islower()), "")
    if not last.removesuffix(".").endswith(_CLOSED) and not whole.endswith("."):
        usage.full_stops[scheme][last.endswith(".")] += 1
        usage.stops_at_end[scheme, _key(last)][last.endswith(".")] += 1


def _learn_name(usage: _Usage, form: Form) -> None:
    name = heading_text(as_field(form), MARC21)[0]
    # As a subject, a jurisdiction on its own is a place.
    if (form.tag, form.indicators[0], len(form.parts)) == ("610", "1", 1):
        usage.places.add(name)
    else:
        usage.forms[name][_NAMES][form] += 1


def _learn_names_above(usage: _Usage, form: Form) -> None:
    """`United States. Congress. Senate` also shows how to code `United States. Congress`."""
    words = tuple(part for part in form.parts if part[0].islower())
    for at, (code, _) in enumerate(words):
        if code in MARC21.subdivisions:
            break
        if at and code in _UNIT_CODES.get(form.tag, ""):
            _learn_name(usage, form._replace(parts=words[:at]))


def _always(stops: Counter[bool] | None) -> bool:
    return bool(stops and not stops[False])


def _base(uri: str) -> str:
    """Without the protocol and the concept's own name or number."""
    return re.sub(r"^\w+://|[^/#:]*$", "", uri)


def _key(subdivision: str) -> str:
    return subdivision.rstrip(" ,;:.")


def _former_kind(former: Form | None, place: int, flavour: Flavour) -> str:
    """The kind of the subdivision that stood in this place before a renaming."""
    codes = [code for code, _ in former.parts if code in flavour.subdivisions] if former else []
    kind_of = {kinds.code_of(kind, flavour): kind for kind in kinds.SUBDIVISION_KINDS}
    return kind_of[codes[place - 1]] if place <= len(codes) else ""


def _in_scheme(form: Form, scheme: str, flavour: Flavour) -> Form:
    parts = tuple(part for part in form.parts if part[0] != "2")
    scheme = UNSPECIFIED if scheme in ("local", "uncontrolled") else scheme
    second = form.indicators[1]
    if flavour is MARC21 and form.tag < CHAIN:
        second = _INDICATOR_OF_SCHEME.get(scheme, "7")
        is_named = second == "7"
    else:
        is_named = scheme != UNSPECIFIED
    return Form(
        form.tag, form.indicators[0] + second, (*parts, ("2", scheme)) if is_named else parts
    )
