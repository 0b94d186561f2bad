"""Options that several commands share."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mlrej.reject import MEASURES
from mlrej.scorers import SCORERS
from mlrej.settings import DEFAULT_MIN_QUALITY, DEFAULT_R_MAX
from mlrej.thresholds import RULES
from mlrej.utils.registry import Registry

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
INPUT = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)


def _together(*options: Decorator) -> Decorator:
    def apply(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _number(name: str, metavar: str, text: str, **limits: Any) -> Decorator:
    def finite(context: click.Context, option: click.Parameter, value: float | None) -> Any:
        if value is not None and not math.isfinite(value):
            raise click.BadParameter(f"{value} is not a number.")
        return value

    kind = click.FloatRange(**limits)
    return click.option(name, type=kind, metavar=metavar, callback=finite, help=text)


def _method(name: str, registry: Registry[Any], many: bool) -> Decorator:
    def find(context: click.Context, option: click.Parameter, value: Any) -> Any:
        return [registry.find(each) for each in value] if many else registry.find(value)

    text = f"One of {', '.join(registry)}; an installed one; or your own, as module:name."
    text += " Repeat it to compare several." if many else ""
    return click.option(name, multiple=many, metavar="NAME", callback=find, help=text)


def offer_option(name: str, registry: Registry[Any]) -> Decorator:
    """Puts a user's methods in the environment, where the app and its jobs look for them."""

    def offer(context: click.Context, option: click.Parameter, specs: tuple[str, ...]) -> None:
        for spec in specs:
            registry.create(registry.find(spec))
            os.environ[registry.variable] = f"{os.environ.get(registry.variable, '')} {spec}"

    text = f"Offer a {registry.what} of your own on the Compare page."
    return click.option(
        name, multiple=True, metavar="MODULE:NAME", callback=offer, expose_value=False, help=text
    )


home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where projects are kept.  [default: MLREJ_HOME, else your data directory]",
)

r_max_option = _number(
    "--r-max",
    "R",
    f"The largest share to send to review.  [default: {DEFAULT_R_MAX}]",
    min=0,
    max=1,
)

min_quality_option = _number(
    "--min-quality",
    "Q",
    f"The least expected F of an accepted item; 0 turns the floor off.  "
    f"[default: {DEFAULT_MIN_QUALITY}]",
    min=0,
    max=1,
)

scores_option = click.option(
    "--scores",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Train nothing: look items up by ID in this CSV or NPZ file of another model's scores.",
)

vocabulary_options = _together(
    click.option(
        "--vocabulary",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        metavar="FILE",
        help="Labels that may be suggested though no item has them. TRAIN then needs no labels.",
    ),
    click.option("--closed", is_flag=True, help="Compose no heading that the vocabulary lacks."),
)

mode_option = click.option(
    "--mode",
    type=click.Choice(["tagging", "browsing", "hybrid"]),
    default="tagging",
    help="Review whole items, single labels, or whichever gains most in the same time.",
)

review_options = _together(
    r_max_option,
    _number(
        "--target-f",
        "F",
        "Review as few items as give this F on the rest, if they are like TRAIN's.",
        min=0,
        max=1,
        min_open=True,
    ),
    _number("--hours", "H", "Review as much as these working hours allow.", min=0),
    mode_option,
)


def _model_options(many: bool) -> Decorator:
    return _together(
        click.option("--preset", type=click.Choice(["fast", "best", "paper"]), default="fast"),
        click.option("--objective", type=click.Choice(["micro", "macro"]), default="micro"),
        click.option("--beta", default=1.0, metavar="B", help="Above 1, recall counts for more."),
        _method("--thresholds", RULES, many),
        _method("--reliability", MEASURES, many),
        _method("--scorer", SCORERS, many),
        click.option(
            "--encoder",
            default="",
            metavar="NAME",
            help="A pretrained encoder's hub name or folder; 'none' for the built-in features.",
        ),
        click.option(
            "--field",
            "fields",
            metavar="NAME",
            multiple=True,
            help="A column to learn from beside the title and text, or 'none'. [default: by trial]",
        ),
        click.option("--seed", default=0, metavar="N"),
    )


model_options = _model_options(many=False)
many_model_options = _model_options(many=True)

read_options = _together(
    click.option("--id-column", metavar="NAME", help="Columns are guessed unless named."),
    click.option("--title-column", metavar="NAME"),
    click.option("--text-column", "text_columns", metavar="NAME", multiple=True),
    click.option("--label-column", "label_columns", metavar="NAME", multiple=True),
    click.option("--feature-column", "feature_columns", metavar="NAME", multiple=True),
    click.option("--label-separator", metavar="TEXT", help="What stands between labels in a cell."),
    click.option("--sheet", metavar="NAME"),
    click.option("--encoding", metavar="NAME"),
    click.option(
        "--marc-scheme", metavar="CODE", help="lcsh, mesh, a $2 code, uncontrolled or all."
    ),
    click.option("--main-terms", is_flag=True, help="Drop the subdivisions of MARC headings."),
    click.option(
        "--folder-labels/--no-folder-labels", default=None, help="Folder names are labels."
    ),
)


def pick(kind: Any, given: dict[str, Any]) -> Any:
    """Make a dataclass from those of a command's options that are its fields."""
    return kind(**{k: given[k] for k in kind.__dataclass_fields__ if given.get(k, ()) != ()})
