"""`mlrej label`."""

from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import click

from mlrej.collection import Status
from mlrej.errors import InputError
from mlrej_ui import terminal, wording
from mlrej_ui.commands import options


@click.command()
@click.argument("train", type=options.INPUT)
@click.argument("new", type=options.INPUT)
@click.option("-o", "--output", metavar="OUT.jsonl", type=options.OUTPUT, required=True)
@options.review_options
@options.min_quality_option
@click.option(
    "--suggestions",
    type=click.IntRange(0),
    default=0,
    metavar="K",
    help="Also list each item's K best labels, with their probabilities.",
)
@options.model_options
@options.vocabulary_options
@options.scores_option
@options.read_options
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Score NEW on this Dask cluster, such as tcp://HOST:8786. Needs the cluster extra.",
)
def label(
    train: Path,
    new: Path,
    output: Path,
    scheduler: str | None,
    min_quality: float | None,
    suggestions: int,
    **given: Any,
) -> None:
    """Train on TRAIN and label NEW, ignoring any labels in NEW."""
    from msgspec.json import encode

    from mlrej import cluster, streaming
    from mlrej.trade_off import TradeOff
    from mlrej.utils.atomic import replacing
    from mlrej_ui.commands.run import Run

    terminal.check_output(output, *filter(None, [train, new, given["scores"], given["vocabulary"]]))
    run = Run(given)
    if run.needs_truth:
        raise InputError("The oracle needs the true labels. Use it with `mlrej evaluate`.")
    with nullcontext() if scheduler is None else cluster.connect(scheduler) as workers:
        training, items = run.read_labelled(train), run.read(new)
        first = streaming.new_sample(items)
        model = run.train(training, first)
        with terminal.progress_bar() as show:
            ids, scored = streaming.score_all(model, chain(first, items), show, cluster=workers)
    floor = run.settings.min_quality(min_quality, run.review.target_f)
    trade_off = TradeOff(run.estimate, model.decider_.decide(scored), floor, model.labels_)
    plan = run.plan(trade_off)
    with replacing(output) as partial, partial.open("wb") as file:
        for line in streaming.lines(ids, model.labels_, trade_off.batch, plan, suggestions):
            file.write(encode(line) + b"\n")
    asked, unlabelled = int(plan.ask.any(axis=1).sum()), int(plan.unlabelled.sum())
    review = int(plan.whole.sum()) + asked
    statuses: dict[Status, int] = {
        "automatic": len(ids) - review - unlabelled,
        "review": review,
        "unlabelled": unlabelled,
    }
    run.finish()
    terminal.say(f"{output.name}: {wording.division(statuses, asked)}.")
