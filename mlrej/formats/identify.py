"""Telling what a file is, by its content first and its name second."""

import re

from mlrej.errors import InputError
from mlrej.formats import names
from mlrej.formats.archives import ZIP, office_content, office_format, open_zip
from mlrej.formats.files import InputFile
from mlrej.formats.registry import READERS

_BY_SUFFIX = {suffix: name for name, each in READERS.items() for suffix in each.suffixes.split()}
_BINARY_ONLY = ("workbook", "parquet")
_TEXT_START = 8_192
_VOCABULARY = re.compile(rb"<[^<>\s]+:[^<>\s]+>\t|@prefix\s|@base\s|<.*?skos/core#", re.S)
SIDECAR, LABEL_LIST = "sidecar", "label list"


def identify(file: InputFile, is_among_many: bool) -> str:
    """The name of a file's reader, or SIDECAR or LABEL_LIST. Raises InputError if it has none."""
    by_name = _BY_SUFFIX.get(file.suffix, "")
    if file.suffix in (".xmp", ".key"):
        return SIDECAR
    if is_among_many and by_name in ("photo", "document") and not _may_list_labels(file):
        return by_name
    head = file.head()
    if head.startswith(ZIP):
        if office := office_format(open_zip(office_content(file), file.name)):
            return "document" if office == "docx" else office
        raise InputError(f"{file.name} is a ZIP file inside another archive. Unpack it first.")
    # UTF-16 without its zero bytes is near enough to ASCII for a signature.
    text = head[:_TEXT_START].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if not text.strip():
        raise InputError(f"{file.name} is empty.")
    for name, reader in READERS.items():
        if any(re.match(reader.signature, start, re.S) for start in (head[:_TEXT_START], text)):
            return name
    if re.match(rb"\s*<.*?<labels?[\s>]", b"<" + text, re.S) and file.suffix == ".xml":
        return LABEL_LIST
    if _VOCABULARY.match(text):
        raise InputError(f"{file.name} is a vocabulary, not a collection. Load it as a vocabulary.")
    if by_name == "document" and file.suffix in (".txt", ".md"):
        return "csv" if _has_header(text) else by_name
    if by_name and by_name not in (*_BINARY_ONLY, "marcxml") and file.suffix != ".dat":
        if by_name != "csv" or not _is_binary(head):
            return by_name
    if not _is_binary(head) and not text.lstrip().startswith(b"<"):
        if _has_header(text) or (by_name in _BINARY_ONLY and re.search(rb"[,;\t]", text)):
            return "csv"
    raise InputError(
        f"{file.name} is damaged, or not in a format that mlrej reads. These are: "
        f"{'; '.join(reader.summary for reader in READERS.values())}; also in a ZIP file or gzipped."
    )


def _may_list_labels(file: InputFile) -> bool:
    return file.suffix == ".txt" and bool(re.search("label|tags|metadata", file.place.name, re.I))


def _is_binary(head: bytes) -> bool:
    is_utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff")) or bool(
        re.match(rb"\0?([^\0]\0){4}", head)
    )
    return not is_utf16 and len(re.findall(rb"[\x00-\x08\x0e-\x1a]", head)) > 2 + len(head) // 50


def _has_header(text: bytes) -> bool:
    lines = text.decode("latin-1").splitlines()[:10]
    return any(
        names.roles(cells := re.split("[,;\t|]", line)) > 1
        or (len(cells) > 2 and "\t" in line and names.roles(cells))
        for line in lines
    )
