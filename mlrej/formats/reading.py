"""What a user may choose about an import, what it reports, and its state while it runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from io import TextIOWrapper
from typing import Any, Self

from mlrej.collection import Item
from mlrej.errors import InputError, LimitError
from mlrej.formats.source import limits
from mlrej.formats.source.encoding import file_encoding
from mlrej.formats.source.files import BLOCK, InputFile
from mlrej.vocabulary import Label

SKIPS_LISTED = 10_000
NOTES_LISTED = 1_000


@dataclass(frozen=True)
class ReadOptions:
    """How to read an import. None leaves a choice to be guessed; "" or () means "there is none".

    Parameters
    ----------
    id_column, title_column : str, optional
    text_columns, feature_columns : tuple of str, optional
    label_columns : tuple of str, optional
        Columns that list labels, or one yes/no column for each label.
    label_separator, sheet, encoding : str, optional
    marc_scheme : str, optional
        "lcsh", "mesh", a `$2` code such as "fast", "uncontrolled" (653), "local" (69X) or "all".
    main_terms : bool
        Drop the subdivisions of headings.
    folder_labels : bool, optional
        Take the labels of images and documents from the names of their folders.
    """

    id_column: str | None = None
    title_column: str | None = None
    text_columns: tuple[str, ...] | None = None
    label_columns: tuple[str, ...] | None = None
    feature_columns: tuple[str, ...] | None = None
    label_separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    marc_scheme: str | None = None
    main_terms: bool = False
    folder_labels: bool | None = None

    def __post_init__(self) -> None:
        try:
            b"a".decode("utf-8" if self.is_marc8 else self.encoding or "utf-8", "replace")
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"'{self.encoding}' is not the name of an encoding. Try utf-8, or cp1252 for "
                "what Windows calls ANSI in Western Europe and the Americas."
            ) from error

    @property
    def is_marc8(self) -> bool:
        return (self.encoding or "").lower() in ("marc-8", "marc8")

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """The reverse of `dataclasses.asdict`, after a trip through JSON."""
        if unknown := values.keys() - {each.name for each in fields(cls)}:
            raise InputError(f"Unknown import options: {', '.join(sorted(unknown))}.")
        chosen: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in values.items()
        }
        return cls(**chosen)


@dataclass
class Report:
    """What an import found. `read` fills it in as the items go by.

    Attributes
    ----------
    read, labelled, skip_count : int
    skipped : list of (str, str)
        Where and why, for the first `SKIPS_LISTED` skips.
    notes : list of str
        Guesses and oddities that the user should know of.
    vocabulary : list of Label
        Labels whose URIs the file itself carried.
    options : ReadOptions
        The options as used, with the guesses filled in.
    """

    read: int = 0
    labelled: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    skip_count: int = 0
    notes: list[str] = field(default_factory=list)
    vocabulary: list[Label] = field(default_factory=list)
    options: ReadOptions = ReadOptions()

    def skip(self, where: str, reason: str) -> None:
        self.skip_count += 1
        if len(self.skipped) < SKIPS_LISTED:
            self.skipped.append((where, reason))

    def fail(self, where: str, error: ValueError) -> None:
        """Skip a record that cannot be read. One that is past a limit stops the import."""
        if isinstance(error, LimitError):
            raise LimitError(f"{where}: {error}") from error
        self.skip(where, str(error))

    def note(self, text: str) -> None:
        if len(self.notes) < NOTES_LISTED and text not in self.notes:
            self.notes.append(text)
        elif len(self.notes) == NOTES_LISTED:
            self.notes.append("Further notes are left out.")


@dataclass(frozen=True)
class Preview:
    """The start of an import, for the user to check and correct."""

    format: str
    columns: list[str]
    """Empty unless there is a table."""
    options: ReadOptions
    items: list[Item]
    choices: dict[str, list[str]]
    """The values that these files offer for `sheet` and `marc_scheme`."""
    report: Report
    problem: str = ""
    """Why the table gives no items with these options, if it does not."""


@dataclass
class Reading:
    """One import, as its readers see it."""

    options: ReadOptions = ReadOptions()
    report: Report = field(default_factory=Report)
    files: list[InputFile] = field(default_factory=list)
    """Everything that was given together."""
    is_preview: bool = False
    """Guess from the start of a file rather than from all of it."""
    encodings: dict[InputFile, str] = field(default_factory=dict)
    format: str = ""
    columns: list[str] = field(default_factory=list)
    choices: dict[str, list[str]] = field(default_factory=dict)
    linked_labels: set[str] = field(default_factory=set)
    states_status: bool = False
    """The file being read states each item's status, so its "no label applies" is meant."""
    may_lack_text: bool = False
    """Items without a title or a text are expected, as in a table of IDs and labels."""
    unused_options: set[str] = field(default_factory=set)
    """The options that name columns which no table has had so far."""

    def guessed(self, **options: Any) -> None:
        self.report.options = replace(self.report.options, **options)

    def link(self, label: str, uri: str) -> None:
        """Record the URI that the file gives for a label."""
        if uri and label not in self.linked_labels:
            self.linked_labels.add(label)
            self.report.vocabulary.append(Label(label, uri))

    def unreported(self) -> "Reading":
        """A copy for looking ahead without adding to the report."""
        return Reading(self.options, Report(), self.files, self.is_preview, self.encodings)

    def lines(self, file: InputFile) -> Iterator[str]:
        """Each line of a text file, ending in "\\n" whatever the file uses."""
        longest = limits.LINE_CHARACTERS
        with file.open() as stream, TextIOWrapper(stream, self._encoding(file), "replace") as text:
            while line := text.readline(longest + 1):
                if len(line) > longest:
                    raise limits.too_many(f"characters on one line of {file.name}", longest)
                yield line.removeprefix("\ufeff")

    def blocks(self, file: InputFile) -> Iterator[str]:
        """A text file in pieces, for a format that may be all on one line."""
        with file.open() as stream, TextIOWrapper(stream, self._encoding(file), "replace") as text:
            yield from iter(partial(text.read, BLOCK), "")

    def text(self, file: InputFile) -> str:
        """A text file as a whole."""
        text = file.content().decode(self._encoding(file), "replace")
        return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def _encoding(self, file: InputFile) -> str:
        if self.options.is_marc8:
            raise InputError(f"{file.name} is not a binary MARC file, so it cannot be MARC-8.")
        if self.options.encoding:
            return self.options.encoding
        if file not in self.encodings:
            within = 8 * limits.MB if self.is_preview else limits.UNPACKED_BYTES
            self.encodings[file] = file_encoding(file, within)
        encoding = self.encodings[file]
        if not encoding.lower().startswith("utf"):
            self.report.note(
                f"{file.name} was read as {encoding}. "
                "If accents look wrong, import it with another encoding."
            )
        return encoding


def listed(names: Iterable[str]) -> str:
    """A list of names that is short enough for a message."""
    short = [name[:40] for name in names]
    more = f" and {len(short) - 12:,} more" if len(short) > 12 else ""
    return ", ".join(short[:12]) + more
