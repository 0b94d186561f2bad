"""`mlrej evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from mlrej_ui import terminal
from mlrej_ui.commands import options

_RATES = [step / 20 for step in range(11)]
_COLUMNS = {
    "r_max": ("r_max", ".3f"),
    "reviewed": ("to review", ","),
    "f": ("F automatic", ".4f"),
    "precision": ("precision", ".4f"),
    "recall": ("recall", ".4f"),
    "finished_f": ("F finished", ".4f"),
    "random_f": ("F if random", ".4f"),
    "labels_left_out": ("labels left out", ","),
}


@click.command()
@click.argument("train", type=options.INPUT)
@click.argument("test", type=options.INPUT, required=False)
@options.review_options
@options.model_options
@options.vocabulary_options
@options.scores_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@options.read_options
def evaluate(train: Path, test: Path | None, as_json: bool, **given: Any) -> None:
    """Print F against the share rejected: measured on TEST, or else estimated from TRAIN."""
    from mlrej.estimate import Estimate
    from mlrej.metrics import quality
    from mlrej.reject.modes import simulate
    from mlrej.reject.time_model import TimeModel
    from mlrej.scores import encode_labels
    from mlrej.trade_off import TradeOff
    from mlrej.training import NEW_SAMPLE, check_enough
    from mlrej_ui.commands.run import Run

    run = Run(given)
    objective, beta = run.settings.objective, run.settings.beta
    training, items = run.read_labelled(train), test and run.read_labelled(test)
    if not items:
        check_enough(training)
    model = run.train(training, items[:NEW_SAMPLE] if items else [])
    if items:
        Y = encode_labels([item.labels or () for item in items], model.labels_, extend=True)
        with terminal.progress_bar() as show:
            shown = Estimate(
                model.decider_.decide(model.scores(items, show), Y), Y, objective, beta
            )
    else:
        shown = run.estimate
    plan = run.plan(TradeOff(run.estimate, shown.decisions, None, model.labels_))
    finished, seconds = simulate(plan, shown.decisions, shown.Y, TimeModel())
    promise = run.claim.promise if run.claim else None
    own_rate = [] if run.review.r_max is None else [run.review.r_max]
    curve = shown.curve(sorted({*_RATES, *own_rate, *([promise.rate] if promise else [])}))
    columns = {name: getattr(curve, "rates" if name == "r_max" else name) for name in _COLUMNS}
    result = {
        "kind": "measurement" if test else "estimate",
        "objective": objective,
        "beta": beta,
        "items": curve.n_items,
        "curve": [
            {name: column[row].item() for name, column in columns.items()}
            for row in range(len(curve.rates))
        ],
        "review": {
            "mode": run.review.mode,
            "tagged": int(plan.whole.sum()),
            "questions": int(plan.ask.sum()),
            "hours": seconds / 3600,
            "finished_f": quality(shown.Y, finished, objective, beta).f,
        },
        "target": promise and promise._asdict(),
    }
    run.finish()
    click.echo(json.dumps(result, indent=2) if as_json else _table(result))


def _table(result: dict[str, Any]) -> str:
    columns = dict(_COLUMNS)
    if result["objective"] == "micro":
        del columns["labels_left_out"]
    source = {"measurement": "measured on {:,} test", "estimate": "estimated on {:,} held-out"}
    review = result["review"]
    return "\n".join(
        [
            f"{result['objective'].capitalize()}-F{result['beta']:g}, "
            f"{source[result['kind']].format(result['items'])} items",
            "  ".join(title for title, _ in columns.values()),
            *(
                "  ".join(
                    f"{row[name]:{len(title)}{form}}" for name, (title, form) in columns.items()
                )
                for row in result["curve"]
            ),
            f"Simulated {review['mode']}: {review['tagged']:,} items tagged and "
            f"{review['questions']:,} questions answered in {review['hours']:.1f} hours give a "
            f"finished F of {review['finished_f']:.4f}.",
        ]
    )
