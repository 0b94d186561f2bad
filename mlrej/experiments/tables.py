"""A table for a paper, as LaTeX, Markdown, CSV or HTML. Users' text stays text in each."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from mlrej.errors import InputError
from mlrej.formats.tables.export_columns import defused
from mlrej.utils.atomic import replacing

FORMATS = ("tex", "md", "csv")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!@^:]")
_LATEX = {
    '"': r"\texttt{\char34}", "'": "'", "`": r"\textasciigrave{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}",
}  # fmt: skip
"""Characters that a default font draws as others, or that a row's end would take as options."""


class Cell(NamedTuple):
    """A formatted number. Other cells are plain strings."""

    text: str
    best: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """`frame` holds the numbers in full, and `rows` the same as they are printed."""

    frame: pd.DataFrame
    header: list[str]
    rows: list[list[str | Cell]]
    caption: str

    def save(self, path: str | Path) -> None:
        """Write LaTeX, Markdown or CSV, by the ending of the name."""
        content = self.render(Path(path).suffix.lower().removeprefix("."))
        with replacing(Path(path)) as partial:
            partial.write_bytes(content)

    def render(self, kind: str) -> bytes:
        if kind == "csv":
            return as_csv(self.frame)
        if kind not in FORMATS:
            raise InputError("A table's name must end in .tex, .md or .csv.")
        return (self.latex() if kind == "tex" else self.markdown()).encode()

    def latex(self) -> str:
        """A `table` environment, which needs the package booktabs."""
        header, *rows = (
            " & ".join(row) + r" \\" for row in self._cells(_latex, _latex_number, r"\textbf{%s}")
        )
        columns = "".join("r" if each else "l" for each in self._numeric())
        start = [r"\begin{table}", r"\centering", rf"\caption{{{_latex(self.caption)}}}"]
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        tabular = [r"\smallskip", rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"]
        return "\n".join([*start, *tabular, r"\end{table}", ""])

    def markdown(self) -> str:
        header, *rows = self._cells(_markdown, str, "**%s**")
        rule = ["--:" if each else "---" for each in self._numeric()]
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        return "\n".join([*lines, "", _markdown(self.caption), ""])

    def _repr_html_(self) -> str:
        header, *rows = self._cells(escape, escape, "<b>%s</b>")
        lines = [f"<tr><th>{'</th><th>'.join(header)}</th></tr>"]
        lines += [f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows]
        table = f"<table>{''.join(lines)}</table><p>{escape(self.caption)}</p>"
        return f'<div class="mlrej-table tex2jax_ignore mathjax_ignore">{table}</div>'

    def __repr__(self) -> str:
        cells = self._cells(_one_line, str, "%s")
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.rjust if each else str.ljust for each in self._numeric()]
        lines = [
            "  ".join(pad(*each) for pad, *each in zip(pads, row, widths, strict=True))  # type: ignore[arg-type]
            for row in cells
        ]
        return "\n".join([self.caption, *lines])

    def _numeric(self) -> list[bool]:
        return [isinstance(cell, Cell) for cell in self.rows[0]]

    def _cells(
        self, text: Callable[[str], str], number: Callable[[str], str], bold: str
    ) -> list[list[str]]:
        def written(cell: str | Cell) -> str:
            if isinstance(cell, str):
                return text(cell)
            return bold % number(cell.text) if cell.best else number(cell.text)

        return [list(map(written, self.header)), *(list(map(written, row)) for row in self.rows)]


def as_csv(frame: pd.DataFrame) -> bytes:
    """With the mark that makes Excel read UTF-8, and no cell that it would run as a formula."""

    def safe(cell: Any) -> Any:
        return defused(cell) if isinstance(cell, str) else cell

    texts = {name: frame[name].map(safe) for name in frame.select_dtypes(exclude="number")}
    written: str = frame.assign(**texts).to_csv(index=False, lineterminator="\r\n")
    return written.encode("utf-8-sig")


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    written = "".join(map(_latex_character, _one_line(text)))
    return re.sub(r"([-',])(?=\1)", r"\1{}", written)  # TeX would join these in pairs.


def _latex_character(character: str) -> str:
    """Letters stay in UTF-8, since the commands for other scripts need packages of their own."""
    command: str = _LATEX.get(character) or unicode_to_latex(character, unknown_char_warning=False)
    return command if character.isascii() or "ensuremath" in command else character


def _latex_number(text: str) -> str:
    return text.replace("-", "$-$").replace("±", r"$\pm$").replace("<", "$<$")
