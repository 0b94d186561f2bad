"""Telling what a file is, by its content first and its name second."""

import re
from collections import Counter

from mlrej.errors import EmptyError, InputError
from mlrej.formats.registry import READER_OF_SUFFIX, READERS, UNREAD
from mlrej.formats.source.archives import ZIP, office_content, office_format, open_zip
from mlrej.formats.source.files import InputFile
from mlrej.formats.tables import column_names

_TRUSTED_SUFFIX = ("photo", "document", "marc", "arff", "bibtex", "ris", "jsonl", "libsvm")
"""These readers can get past a damaged start, or say better what is wrong."""
_TEXT_START = 8_192
_VOCABULARY = re.compile(rb"<[^<>\s]+:[^<>\s]+>\t|@prefix\s|@base\s|<.*?skos/core#", re.S)
_RAW = re.compile(r"\.(3fr|arw|cr[23w]|dng|erf|iiq|nef|nrw|orf|pef|raf|rw2|srw)")
_FIELD = re.compile(
    rb"%\S |[A-Z][A-Z0-9]{1,3} *[-: ] |[A-Z][A-Z0-9] |=?\d{3}[ @]|[A-Z][\w ()/]{1,24}: "
)
SIDECAR, LABEL_LIST = "sidecar", "label list"


def identify(file: InputFile, is_among_many: bool) -> str:
    """The name of a file's reader, or SIDECAR or LABEL_LIST. Raises InputError if it has none."""
    by_name = READER_OF_SUFFIX.get(file.suffix, "")
    if file.suffix in (".xmp", ".key"):
        return SIDECAR
    if _RAW.fullmatch(file.suffix):
        raise InputError(f"{file.name} is a camera's raw file. Give a JPEG of the same name.")
    if is_among_many and by_name in ("photo", "document") and not _may_list_labels(file):
        return by_name
    head = file.head()
    if head.startswith(ZIP):
        if office := office_format(open_zip(office_content(file), file.name)):
            return office
        raise InputError(f"{file.name} is a ZIP file inside another archive. Unpack it first.")
    text = _as_ascii(head[:_TEXT_START])
    if not text.strip():
        raise EmptyError(f"{file.name} is empty.")
    for name, reader in READERS.items():
        if any(re.match(reader.signature, start, re.S) for start in (head[:_TEXT_START], text)):
            return name
    for signature, what in UNREAD.items():
        if any(re.match(signature, start, re.S) for start in (head[:_TEXT_START], text)):
            raise InputError(f"{file.name} is {what}.")
    if file.suffix == ".xml" and re.search(rb"<(labels?|View)[\s>]", text):
        return LABEL_LIST
    if _VOCABULARY.match(text):
        raise InputError(f"{file.name} is a vocabulary, not a collection. Load it as a vocabulary.")
    if file.suffix in (".txt", ".md"):
        if _is_table(head):
            return "csv"
        if _is_records(text):
            raise InputError(
                f"{file.name} seems to list many records, in a layout that mlrej does not know. "
                "Export them as RIS, MARC or CSV. If it is one document, save it as DOCX or PDF."
            )
        return by_name
    is_text = not is_binary(head)
    if by_name in _TRUSTED_SUFFIX or (by_name == "csv" and is_text):
        return by_name
    is_renamed_table = by_name == "workbook" and bool(re.search(rb"[,;\t]", text))
    if is_text and not text.lstrip().startswith(b"<") and (is_renamed_table or _is_table(head)):
        return "csv"
    raise InputError(
        f"{file.name} is damaged, or in none of the formats that mlrej reads. "
        "Export its items as CSV, Excel, RIS or MARC."
    )


def _may_list_labels(file: InputFile) -> bool:
    return file.suffix == ".txt" and bool(re.search("label|tags|metadata", file.base_name, re.I))


def is_binary(head: bytes) -> bool:
    is_utf16 = re.match(rb"\xff\xfe|\xfe\xff|\0?([^\0]\0){4}", head)
    return not is_utf16 and len(re.findall(rb"[\x00-\x08\x0e-\x1a]", head[:128])) > 3


def _is_table(head: bytes) -> bool:
    """Whether it starts with known column names, or with short ones above rows of their width."""
    lines = _as_ascii(head).decode("latin-1").splitlines()[:10]
    counts = [{line.count(delimiter) for line in lines[:4]} for delimiter in ",;\t"]
    is_regular = len(lines) > 3 and any(len(each) == 1 and min(each) > 1 for each in counts)
    if len(lines) > 2 and all(re.fullmatch(r"[^\t]+\t[^\t]+", line) for line in lines[:-1]):
        return True
    for number, line in enumerate(lines):
        row = re.split("[,;\t|]", line)
        is_short = all(len(cell.split()) < 6 for cell in row)
        if is_short and (column_names.count_roles(row) > 1 or (number == 0 and is_regular)):
            return True
    return False


def _is_records(text: bytes) -> bool:
    """Whether most lines start with the name of a field, and a title's comes more than once."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith(b" ")]
    names = Counter(found[0] for line in lines if (found := _FIELD.match(line)))
    repeated = [name for name, count in names.items() if count > 1]
    has_title = any(re.match(rb"(?i)t[i1]\b|%T|=?245|(\w+ )?tit[el]", name) for name in repeated)
    return has_title and len(repeated) > 1 and 2 * names.total() > len(lines)


def _as_ascii(head: bytes) -> bytes:
    """UTF-16 without its zero bytes is near enough to ASCII to be recognised."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
