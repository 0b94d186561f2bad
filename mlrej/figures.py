"""Figures for print. They are Matplotlib's, and need neither a screen nor `pyplot`."""

from __future__ import annotations

import io
import math
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import matplotlib.figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mlrej.errors import InputError
from mlrej.utils.atomic import replacing

FORMATS = ("svg", "pdf", "png")
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#882255", "#b07d00", "#666666")
_DASHES = (
    (), (5, 2), (1, 1.3), (6, 1.5, 1, 1.5), (2.5, 3.5), (11, 2.5), (6, 1.5, 1, 1.5, 1, 1.5),
    (1, 1.2, 1, 4), (10, 1.5, 3, 1.5), (3, 1, 3, 5),
)  # fmt: skip
_SYMBOLS = ("", "o", "s", "^", "D", "v")
"""Lines differ by their dashes, and from the eleventh on by symbols too."""
_WIDTH, _PANEL_HEIGHT, _POINTS = 6.5, 2.6, 9
_FILE_STYLE: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "mlrej"}
"""Journals ask for embedded TrueType fonts; in SVG, text stays editable."""
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLING = threading.Lock()  # Matplotlib's style is one for the whole process.


class Line(NamedTuple):
    x: Any
    y: Any
    lower: Any = None
    upper: Any = None


class Figure(matplotlib.figure.Figure):
    """A Matplotlib figure that saves itself fit for a paper, and shows itself in a notebook."""

    def save(self, path: str | Path) -> None:
        """Write SVG, PDF or PNG, by the ending of the name."""
        content = self.render(Path(path).suffix.lower().removeprefix("."))
        with replacing(Path(path)) as partial:
            partial.write_bytes(content)

    def render(self, kind: str, dpi: int = 300) -> bytes:
        if kind not in FORMATS:
            raise InputError("A figure's name must end in .svg, .pdf or .png.")
        file = io.BytesIO()
        with _STYLING, matplotlib.rc_context(_FILE_STYLE):
            self.savefig(
                file, format=kind, dpi=dpi, metadata=_UNDATED.get(kind), bbox_inches="tight"
            )
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png", dpi=110)


def draw(
    panels: Mapping[str, Mapping[str, Line]],
    x_title: str,
    y_title: str,
    *,
    names: Sequence[str] = (),
    legend_title: str = "",
    band_title: str = "",
    guide: tuple[tuple[float, float], float] | None = None,
    percent: bool = True,
) -> Figure:
    """A panel for each title, with its lines by name, and one legend below.

    A line's style goes by its place in `names`, so that it can stay the same across figures.
    `guide` is a point and a slope, for a thin line to read the others against.
    """
    drawn = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows, width = math.ceil(len(panels) / columns), _WIDTH if columns > 1 else 0.7 * _WIDTH
    per_row = max(1, min(len(drawn) + 1, int(width * 13 // (max(map(len, drawn)) + 11))))
    legend_height = 0.2 * (math.ceil(len(drawn) / per_row) + 1)
    figure = Figure((width, rows * _PANEL_HEIGHT + legend_height), layout="constrained")
    text: dict[str, Any] = {"fontsize": _POINTS, "parse_math": False}
    handles: dict[str, Any] = {}
    for number, (title, lines) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, number + 1)
        for name, line in lines.items():
            style = _style(list(names or drawn).index(name))
            [handles[name]] = axes.plot(line.x, line.y, **style)
            if line.lower is not None:
                axes.fill_between(line.x, *line[2:], color=style["color"], alpha=0.13, linewidth=0)
        if guide:
            axes.axline(guide[0], slope=guide[1], color="#999999", linewidth=0.6, zorder=1)
        axes.set_title(title, **text)
        axes.set_xlabel(x_title, **text)
        axes.set_ylabel("" if number % columns else y_title, **text)
        axes.tick_params(labelsize=_POINTS - 1)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0)
        if percent:
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    entries = [(handles[name], name) for name in drawn]
    if band_title:
        entries.append((Patch(color="#000000", alpha=0.13, linewidth=0), band_title))
    legend = figure.legend(
        *zip(*entries, strict=True),
        loc="outside lower center",
        ncols=per_row,
        frameon=False,
        handlelength=4.2,
        columnspacing=1.2,
        fontsize=_POINTS - 1,
        title=legend_title or None,
        title_fontsize=_POINTS - 1,
    )
    for label in legend.get_texts():
        label.set_parse_math(False)
    return figure


def _style(number: int) -> dict[str, Any]:
    turn, place = divmod(number, len(_DASHES))
    return {
        "color": _COLOURS[number % len(_COLOURS)],
        "linestyle": (0, _DASHES[place]) if place else "solid",
        "linewidth": 1.3,
        "marker": _SYMBOLS[turn % len(_SYMBOLS)],
        "markersize": 3.5,
        "markevery": 0.15,
    }
