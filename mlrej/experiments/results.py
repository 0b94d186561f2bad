"""What an experiment found: its curves, and the tables and figures that they give."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlrej.errors import InputError
from mlrej.evaluation.paired import Resampled
from mlrej.evaluation.trial import Trial
from mlrej.experiments import summaries, tables
from mlrej.experiments.methods import Parts, varying
from mlrej.experiments.summaries import MEASURES, OVERALL
from mlrej.experiments.tables import Table, as_csv
from mlrej.metrics import calibration
from mlrej.settings import DEFAULT_R_MAX
from mlrej.utils.atomic import replacing

if TYPE_CHECKING:
    from mlrej.figures import Figure

RATES = np.arange(100) / 100
_KINDS = {"scorer": "scorer", "thresholds": "threshold rule", "reliability": "reliability measure"}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """An experiment's findings. It shows itself in a notebook.

    Parameters
    ----------
    trials : dict
        The `Trial` of each collection, method and run.
    parts : dict
        The names of each method's scorer, rule and measure.
    """

    trials: Mapping[tuple[str, str, int], Trial]
    parts: Mapping[str, Parts]

    @property
    def collections(self) -> list[str]:
        return list(self._runs)

    @property
    def methods(self) -> list[str]:
        return list(self.parts)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each collection, method, run and r_max, in steps of 0.01."""
        return self.at(RATES)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row for each collection, method and run, with the figures that need no r_max."""
        return pd.DataFrame(self._names(key) | each.overall() for key, each in self.trials.items())

    def at(self, r_max: Any) -> pd.DataFrame:
        """As `curves`, at exactly this rate or these rates."""
        rates = np.unique(np.asarray(r_max, float))
        frames = (
            pd.DataFrame(self._names(key) | {"r_max": rates} | each.curves(rates))
            for key, each in self.trials.items()
        )
        return pd.concat(frames, ignore_index=True)

    def rename(self, names: Mapping[str, str]) -> Results:
        """The same results with other names for some methods or collections."""
        self._known(names, [*self.methods, *self.collections], "method or collection")
        trials = {
            (names.get(c, c), names.get(m, m), run): each
            for (c, m, run), each in self.trials.items()
        }
        if len(trials) < len(self.trials):
            raise InputError("Two methods or two collections would have the same name.")
        return Results(trials, {names.get(m, m): each for m, each in self.parts.items()})

    def select(self, methods: Sequence[str] = (), collections: Sequence[str] = ()) -> Results:
        """Only these methods or these collections, in this order."""
        methods = self._known(methods, self.methods, "method") or self.methods
        collections = self._known(collections, self.collections, "collection") or self.collections
        keys = [
            key for c in collections for m in methods for key in self.trials if key[:2] == (c, m)
        ]
        return Results({key: self.trials[key] for key in keys}, {m: self.parts[m] for m in methods})

    def table(self, measures: Any = "f", r_max: Any = DEFAULT_R_MAX, digits: int = 3) -> Table:
        """Methods by collections: the mean and standard deviation of the runs, the best in bold.

        Several `measures`, or several rates, each get a column.
        """
        titles = {name: self.title(name) for name in np.atleast_1d(measures).tolist()}
        return summaries.means(self._long(list(titles), r_max), titles, digits)

    def differences(
        self, baseline: str | None = None, r_max: Any = DEFAULT_R_MAX, confidence: float = 0.95
    ) -> Table:
        """Each method's F less the baseline's, by default the first's, with a paired interval."""
        baseline = self._baseline(baseline)
        frame = self._differences(baseline, np.unique(np.asarray(r_max, float)), confidence)
        return summaries.differences(frame, self.title("f"), confidence)

    def significance(
        self, measure: str = "f", r_max: float = DEFAULT_R_MAX, baseline: str | None = None
    ) -> Table:
        """Wilcoxon's test across the collections, for every pair or against a baseline."""
        title, long = self.title(measure), self._long([measure], float(r_max))
        return summaries.significance(long, title, baseline and self._baseline(baseline))

    def figure(self, measure: str = "f", up_to: float = 0.5, bands: bool = False) -> Figure:
        """The mean curves up to a reject rate, with a panel for each collection.

        Bands are one standard deviation of the runs, or the 95% interval of a single run's F.
        """
        from mlrej.figures import Line

        title, rates = self.title(measure), self._rates(up_to)
        if measure in OVERALL:
            raise InputError(f"{title} is one number for a whole curve. Put it in a table.")
        repeated = len(self.trials) > len(self.collections) * len(self.methods)
        if bands and not repeated and measure != "f":
            raise InputError("With a single run, only F has bands.")
        panels: dict[str, dict[str, Line]] = defaultdict(dict)
        for collection, methods in self._runs.items():
            for method, runs in methods.items():
                curves = [each.curves(rates) for each in runs]
                x, y = (np.array([c[name] for c in curves]) for name in ("rejected", measure))
                mean, band = y.mean(axis=0), list[Any]()
                if bands and len(runs) > 1:
                    band = [mean + side * y.std(axis=0, ddof=1) for side in (-1, 1)]
                elif bands and not repeated:
                    band = [each.clip(0, 1) for each in Resampled.of(runs, rates).interval()[2:]]
                panels[collection][method] = Line(
                    rates if runs[0].cut == "rank" else x.mean(axis=0), mean, *band
                )
        band_title = "± 1 standard deviation" if repeated else "95% interval"
        return self._draw(panels, "Share rejected", title, band_title=band_title if bands else "")

    def difference_figure(
        self, baseline: str | None = None, up_to: float = 0.5, bands: bool = True
    ) -> Figure:
        """`differences` at every rate."""
        from mlrej.figures import Line

        baseline = self._baseline(baseline)
        frame = self._differences(baseline, self._rates(up_to), 0.95)
        columns = ["r_max", "difference", *(["lower", "upper"] if bands else [])]
        panels: dict[str, dict[str, Line]] = defaultdict(dict)
        for (collection, method), rows in frame.groupby(["collection", "method"], sort=False):
            panels[collection][method] = Line(*rows[columns].to_numpy().T)
        return self._draw(
            *(panels, "Share rejected", f"Lead in {self._f}"),
            band_title="95% paired interval" if bands else "",
            legend_title=f"Against {baseline}",
            guide=((0, 0), 0),
        )

    def calibration_figure(self, bins: int = 10) -> Figure:
        """How often each scorer's five best labels are true, against their probability."""
        from mlrej.figures import Line, draw

        panels: dict[str, dict[str, Line]] = defaultdict(dict)
        for collection, methods in self._runs.items():
            lines: dict[bytes, tuple[str, Line]] = {}
            for method, runs in methods.items():
                pairs = zip(*(each.best_labels() for each in runs), strict=True)
                hits, p = (np.concatenate([each.ravel() for each in part]) for part in pairs)
                lines.setdefault(p.tobytes(), (method, Line(*calibration(hits, p, bins)[:2])))
            by_scorer = {self.parts[method].scorer: line for method, line in lines.values()}
            panels[collection] = by_scorer if len(by_scorer) == len(lines) else dict(lines.values())
        figure = draw(panels, "Probability", "Share that is true", guide=((0, 0), 1), percent=False)
        for axes in figure.axes:
            axes.set(xlim=(0, 1), ylim=(0, 1))
        return figure

    def save(
        self,
        folder: str | Path,
        r_max: float = DEFAULT_R_MAX,
        baseline: str | None = None,
        bands: bool = False,
    ) -> None:
        """Write the curves, and the usual tables and figures in every format."""
        from mlrej.figures import FORMATS

        made: dict[str, Table | Figure] = {
            "table": self.table("f", r_max),
            "after-review": self.table("finished_f", r_max),
            "figure": self.figure(bands=bands),
            "calibration": self.calibration_figure(),
        }
        if len(self.methods) > 1:
            made["differences"] = self.differences(baseline, r_max)
            made["difference-figure"] = self.difference_figure(baseline)
            if len(self.collections) > 1:
                made["significance"] = self.significance("f", r_max, baseline)
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, frame in {"curves": self.curves, "overall": self.overall}.items():
            with replacing(Path(folder, f"{name}.csv")) as partial:
                partial.write_bytes(as_csv(frame))
        for name, each in made.items():
            for kind in tables.FORMATS if isinstance(each, Table) else FORMATS:
                each.save(Path(folder, f"{name}.{kind}"))

    def title(self, measure: str) -> str:
        """What a column of `curves` or `overall` is called in print."""
        self._known([measure], list(MEASURES), "measure")
        title = MEASURES[measure].format(f=self._f, b=self._beta)
        return title[0].upper() + title[1:]

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        from base64 import b64encode

        picture = b64encode(self.figure()._repr_png_()).decode()
        return (
            f'{self.table()._repr_html_()}<img alt="Curves" src="data:image/png;base64,{picture}"/>'
        )

    @cached_property
    def _runs(self) -> dict[str, dict[str, list[Trial]]]:
        found: dict[str, dict[str, list[Trial]]] = {}
        for (collection, method, _), trial in self.trials.items():
            found.setdefault(collection, {}).setdefault(method, []).append(trial)
        return found

    @property
    def _f(self) -> str:
        objectives = {f"{each.objective}-" for each in self.trials.values()}
        return f"{objectives.pop() if len(objectives) == 1 else ''}F{self._beta}"

    @property
    def _beta(self) -> str:
        betas = {f"{each.beta:g}" for each in self.trials.values()}
        return betas.pop() if len(betas) == 1 else ""

    def _names(self, key: tuple[str, str, int]) -> dict[str, Any]:
        collection, method, run = key
        parts = self.parts[method]._asdict()
        return {"collection": collection, "method": method, **parts, "run": run}

    def _long(self, measures: list[str], r_max: Any) -> pd.DataFrame:
        """A row for each value. Overall figures have no r_max."""
        frames = []
        for name in measures:
            frame = self.overall.assign(r_max=np.nan) if name in OVERALL else self.at(r_max)
            named = frame[["collection", "method", "run", "r_max"]]
            frames.append(named.assign(measure=name, value=frame[name]))
        return pd.concat(frames, ignore_index=True)

    def _differences(self, baseline: str, rates: Any, confidence: float) -> pd.DataFrame:
        if len({(each.objective, each.beta) for each in self.trials.values()}) > 1:
            raise InputError("These methods aim at different F measures. Select those of one.")
        frames = []
        for collection, methods in self._runs.items():
            resampled = {name: Resampled.of(runs, rates) for name, runs in methods.items()}
            theirs = resampled.pop(baseline)
            for method, ours in resampled.items():
                interval = ours.minus(theirs).interval(confidence)
                names = {"collection": collection, "method": method, "baseline": baseline}
                columns = zip(("r_max", "difference", "lower", "upper"), interval, strict=True)
                frames.append(pd.DataFrame(names | dict(columns)))
        return pd.concat(frames, ignore_index=True)

    def _baseline(self, name: str | None) -> str:
        if len(self.methods) < 2:
            raise InputError("A comparison needs two methods or more.")
        return self._known([name or self.methods[0]], self.methods, "method")[0]

    def _draw(self, *arguments: Any, **options: Any) -> Figure:
        from mlrej.figures import draw

        kinds = varying(list(self.parts.values()))
        is_usual = all(
            name == " + ".join(getattr(parts, kind) for kind in kinds)
            for name, parts in self.parts.items()
        )
        title = " + ".join(_KINDS[kind] for kind in kinds).capitalize() if is_usual else ""
        options.setdefault("legend_title", title)
        return draw(*arguments, names=self.methods, **options)

    @staticmethod
    def _rates(up_to: float) -> Any:
        if not RATES[1] <= up_to <= 1:
            raise InputError("A figure goes up to a reject rate between 0.01 and 1.")
        return RATES[up_to >= RATES]

    @staticmethod
    def _known(names: Any, known: list[str], what: str) -> list[str]:
        names = [names] if isinstance(names, str) else list(names)
        for name in names:
            if name not in known:
                raise InputError(f"There is no {what} '{name}'. Choose from: {', '.join(known)}.")
        return list(names)
