"""The methods of an experiment, and their names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from mlrej import presets
from mlrej.errors import InputError
from mlrej.formats.score_matrix import ScoreMatrix
from mlrej.reject import MEASURES
from mlrej.scorers import SCORERS
from mlrej.settings import METHOD_KINDS, OwnMethod, Settings
from mlrej.thresholds import RULES

REGISTRIES: dict[str, Any] = dict(zip(METHOD_KINDS, (SCORERS, RULES, MEASURES), strict=True))


class Parts(NamedTuple):
    """What a method's parts are called."""

    scorer: str
    thresholds: str
    reliability: str


class Method(NamedTuple):
    settings: Settings
    parts: Parts


def combinations(base: Settings, *choices: Any) -> dict[str, Method]:
    """Every scorer with every rule and every measure. Each choice is one method, a list of them or
    a dictionary by name."""
    found = []
    for chosen in product(*map(_by_name, choices, METHOD_KINDS)):
        names, methods = zip(*chosen, strict=True)
        settings = replace(base, **dict(zip(METHOD_KINDS, methods, strict=True)))
        parts = (name or usual for name, usual in zip(names, _parts(settings), strict=True))
        found.append(Method(settings, Parts(*parts)))
    if len(found) == 1:  # With nothing to tell it from, it goes by the parts that were chosen.
        return {" + ".join(filter(None, names)) or found[0].parts.scorer: found[0]}
    return dict(zip(short_names([each.parts for each in found]), found, strict=True))


def listed(methods: Mapping[str, Settings]) -> dict[str, Method]:
    found = {}
    for name, given in methods.items():
        if not isinstance(given, Settings):
            raise InputError(f"The method '{name}' must be given as Settings(...).")
        own = {kind: REGISTRIES[kind].find(getattr(given, kind)) for kind in METHOD_KINDS}
        found[str(name)] = Method(settings := replace(given, **own), _parts(settings))
    if not found:
        raise InputError("An experiment needs at least one method.")
    return found


def check(settings: Settings) -> None:
    presets.check(replace(settings, scorer="") if given_scores(settings) else settings)


def given_scores(settings: Settings) -> ScoreMatrix | None:
    method = getattr(settings.scorer, "method", None)
    return method if isinstance(method, ScoreMatrix) else None


def scoring_part(settings: Settings) -> Settings:
    """Methods that agree in this share one fit."""
    return replace(settings, thresholds="", reliability="", objective="micro", beta=1.0, seed=0)


def varying(methods: Sequence[Parts]) -> list[str]:
    """The kinds of part in which methods differ."""
    return [kind for kind in METHOD_KINDS if len({getattr(x, kind) for x in methods}) > 1]


def short_names(methods: Sequence[Parts]) -> list[str]:
    """Name methods by the parts that tell them apart, and number those that are still alike."""
    kinds = varying(methods) or METHOD_KINDS[1:]
    return numbered([" + ".join(getattr(each, kind) for kind in kinds) for each in methods])


def numbered(names: list[str]) -> list[str]:
    """Tell equal names apart."""
    return [
        f"{name} ({names[: at + 1].count(name)})" if name and names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _by_name(choice: Any, kind: str) -> list[tuple[str, Any]]:
    if isinstance(choice, Mapping):
        names, methods = [*map(str, choice)], [*map(REGISTRIES[kind].find, choice.values())]
    else:
        given = choice if isinstance(choice, list | tuple) else [choice]
        methods = [REGISTRIES[kind].find(each) for each in given]
        names = numbered([_name(each) for each in methods])
    return list(zip(names, methods, strict=True)) or [("", "")]


def _name(method: str | OwnMethod) -> str:
    """A pipeline goes by its last step."""
    steps = getattr(getattr(method, "method", None), "steps", None)
    return type(steps[-1][1]).__name__ if steps and str(method) == "Pipeline" else str(method)


def _parts(settings: Settings) -> Parts:
    decider = presets.decider(settings)
    scorer = _name(settings.scorer) or f"mlrej {settings.preset}"
    return Parts(scorer, str(decider.thresholds), str(decider.reliability))
