"""What a user may choose about a model."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from mlrej.errors import InputError

Objective = Literal["micro", "macro"]
Preset = Literal["fast", "best", "paper"]
DEFAULT_R_MAX = 0.2
DEFAULT_MIN_QUALITY = 0.5
METHOD_KINDS = ("scorer", "thresholds", "reliability")


@dataclass(frozen=True, eq=False)
class OwnMethod:
    """A user's estimator, function or class, with the name to show and any options for it."""

    method: Any
    name: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, method: Any) -> "OwnMethod":
        if isinstance(method, OwnMethod):
            return method
        inner = getattr(method, "func", method)  # A partial function has no name of its own.
        return cls(method, getattr(inner, "__name__", type(inner).__name__).strip("<>"))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, OwnMethod):
            return NotImplemented
        return other.method is self.method and other.options == self.options

    def __hash__(self) -> int:
        return id(self.method)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Settings:
    """What a user may choose about a model. An empty name leaves that choice to the preset.

    Parameters
    ----------
    preset : {"fast", "best", "paper"}
    objective : {"micro", "macro"}
        The average of F-beta that thresholds and reliability aim at.
    beta : float
        Above 1, recall counts for more.
    scorer, thresholds, reliability : str or object
        Names in `SCORERS`, `RULES` and `MEASURES`, with any options: "rcut:k=3". Or a scikit-learn
        classifier, and functions or classes of your own; a model with those cannot be saved.
    encoder : str
        A pretrained encoder's name or folder, or "none" for the built-in features.
    seed : int
    fields : tuple of str, optional
        The columns to learn from beside the title and text. By default they are chosen by trial.
    """

    preset: Preset = "fast"
    objective: Objective = "micro"
    beta: float = 1.0
    scorer: Any = ""
    thresholds: Any = ""
    reliability: Any = ""
    encoder: str = ""
    seed: int = 0
    fields: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for kind in METHOD_KINDS:
            # Wrapped, since an unfitted forest or pipeline fails when tested for truth.
            if not isinstance(given := getattr(self, kind), str):
                object.__setattr__(self, kind, "" if given is None else OwnMethod.of(given))
        if self.fields is not None:  # JSON gives a list.
            object.__setattr__(self, "fields", tuple(self.fields))
        if self.preset not in get_args(Preset):
            raise InputError(f"The preset must be one of: {', '.join(get_args(Preset))}.")
        if self.objective not in get_args(Objective):
            raise InputError("The objective must be micro or macro.")
        if not 0 < self.beta < math.inf:
            raise InputError("Beta must be a number above 0.")
        if not 0 <= self.seed < 2**32:
            raise InputError("The seed must be between 0 and 4294967295.")

    def check_savable(self) -> None:
        """Refuse a user's own methods, which no file of ours may hold or name."""
        methods = (getattr(self, kind) for kind in METHOD_KINDS)
        if own := [each.name for each in methods if isinstance(each, OwnMethod)]:
            raise InputError(
                f"A model that uses your own code ({', '.join(own)}) cannot be saved, since a "
                "project or model file never holds or names code. Use it with `mlrej label`, in an "
                "experiment or on the Compare page, or pickle the model yourself."
            )

    def min_quality(self, chosen: float | None = None, target: float | None = None) -> float | None:
        """The least expected F of an accepted item, or None if no evidence is asked for.

        A target takes the place of the floor, and `paper` keeps the paper's plain rule.
        """
        if chosen is not None or self.preset == "paper":
            return chosen
        return DEFAULT_MIN_QUALITY if target is None else 0.0
