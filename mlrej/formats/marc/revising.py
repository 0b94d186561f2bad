"""Carrying renames, merges, retirements and removals into a record's own headings."""

from collections.abc import Container

from pymarc import Field, Record, Subfield

from mlrej.collection import Result
from mlrej.formats.marc.coding import TAG_IN_CHAIN, Coder, printable, relator_code, tag_in_chain
from mlrej.formats.marc.flavours import MARC21, Flavour, flavour_of
from mlrej.formats.marc.headings import CHAIN, Heading, heading_text, headings, links

_OTHER_SCRIPT = "880"


def revise(record: Record, result: Result, coder: Coder) -> list[Field]:
    """The record's fields, with the outdated replaced or dropped and the others as they are."""
    if not (coder.renamed or result.removed):
        return record.fields
    flavour = flavour_of(record)
    read = coder.read_as_labels(list(headings(record)), result.item)
    wanted = [_wanted(heading, result, coder) for heading in read]
    there = {(_group(h), name) for h, name in zip(read, wanted, strict=True) if name == h.whole}
    outdated: dict[int, list[str]] = {}
    for heading, name in zip(read, wanted, strict=True):
        if name != heading.whole:
            name = "" if (_group(heading), name) in there else name
            there.add((_group(heading), name))
        outdated.setdefault(id(heading.field), []).append(name)

    fields: list[Field] = []
    gone: list[Field] = []
    for field in record.fields:
        names = outdated.get(id(field))
        if names is None or names == [h.whole for h in read if h.field is field]:
            fields.append(field)
            continue
        gone.append(field)
        if field.tag == flavour.uncontrolled and any(names):
            fields.append(_with_terms(field, names))
        elif names[0]:
            new = coder.code(names[0], coder.uris.get(names[0], ""), flavour).field
            fields.append(_in_place_of(field, new, flavour))
    return _without_orphans(fields, gone, flavour) if gone else fields


def _group(heading: Heading) -> tuple[str, str]:
    """Where a heading stands only once: its scheme, or its own chain."""
    return heading.scheme, heading.field.indicator1 if heading.field.tag == CHAIN else ""


def _wanted(heading: Heading, result: Result, coder: Coder) -> str:
    """What should stand in a heading's place; empty for nothing."""
    name, today = coder.label_of(heading, result.item) or (heading.whole, heading.whole)
    if not today or today in result.removed:
        return ""
    # A label that is only the main term leaves the record's subdivisions as they are.
    return today + heading.whole.removeprefix(name)


def _with_terms(old: Field, terms: list[str]) -> Field:
    others = [each for each in old.subfields if each.code not in "a6"]
    new = [Subfield("a", printable(term)) for term in terms if term]
    return Field(old.tag, old.indicators, [*others, *new])


def _in_place_of(old: Field, new: Field, flavour: Flavour) -> Field:
    """The record's own links, materials and relators carry over."""
    before, after = (flavour.link + "3", "45") if flavour is MARC21 else (flavour.link, "")
    words = [each for each in new.subfields if each.code.islower()]
    if flavour is MARC21 and (relators := old.get_subfields(relator_code(old.tag))):
        code, last = words[-1]
        if not heading_text(new, flavour)[0].endswith("."):
            last = last.removesuffix(".")
        words[-1] = Subfield(code, last if last.endswith("-") else last + ",")
        words += [Subfield(relator_code(new.tag), each) for each in relators]
    new.subfields = [
        *(each for each in old.subfields if each.code in before),
        *words,
        *(each for each in new.subfields if not each.code.islower()),
        *(each for each in old.subfields if each.code in after),
    ]
    if old.tag == CHAIN:
        return _in_chain(old, new)
    if old.tag == new.tag == "650":  # It says whether the subject is primary in this record.
        new.indicator1 = old.indicator1
    return new


def _in_chain(old: Field, new: Field) -> Field:
    """At the old heading's place in its chain. $D or $A gives the kind, in place of the tag."""
    kind = [each for each in old.subfields if each.code in "AD"]
    if kind and tag_in_chain(old) != new.tag:
        code = next((code for code, tag in TAG_IN_CHAIN.items() if tag == new.tag), "s")
        kind = [Subfield("A", "z") if new.tag == "648" else Subfield("D", code)]
    rest = [each for each in new.subfields if each.code != "2" or old.get("2")]
    return Field(CHAIN, old.indicators, [*kind, *rest])


def _without_orphans(fields: list[Field], gone: list[Field], flavour: Flavour) -> list[Field]:
    """A heading takes with it its form in another script, and provenance that is its alone."""
    others = [field for field in fields if field.tag != flavour.provenance]
    lost = {link for field in gone for link in links(field, flavour)}
    lost -= {link for field in others for link in links(field, flavour)}
    pairs = {field.tag + (field.get("6") or "")[3:6] for field in gone if field.get("6")}
    return [field for field in fields if not _is_orphan(field, lost, pairs, flavour)]


def _is_orphan(field: Field, lost: set[str], pairs: Container[str], flavour: Flavour) -> bool:
    if field.tag == flavour.provenance:
        own = links(field, flavour)
        return bool(own) and lost.issuperset(own)
    return field.tag == _OTHER_SCRIPT and (field.get("6") or "")[:6] in pairs
