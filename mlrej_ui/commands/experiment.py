"""`mlrej experiment`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mlrej.settings import DEFAULT_R_MAX, METHOD_KINDS, Settings
from mlrej_ui import terminal
from mlrej_ui.commands import options

_DESIGN = ("runs", "folds", "test_share", "train_share", "cut", "seed", "jobs")


@click.command()
@click.argument("files", metavar="[FILE]...", type=options.INPUT, nargs=-1)
@click.option(
    "--split",
    "splits",
    type=options.INPUT,
    nargs=2,
    multiple=True,
    metavar="TRAIN TEST",
    help="A collection that has its own test part.",
)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="For the tables, figures and finished runs. The same command goes on from those.",
)
@options.many_model_options
@click.option("--runs", default=1, metavar="N", help="Random splits, or repeats of the folds.")
@click.option("--folds", type=int, metavar="K", help="Cross-validate over all the items.")
@click.option("--test-share", type=float, metavar="S", help="[default: the test part, or 0.3]")
@click.option("--train-share", default=1.0, metavar="S", help="Of each run's training items.")
@click.option(
    "--cut",
    type=click.Choice(["rank", "threshold"]),
    default="rank",
    help="Reject an exact share, or by a threshold that is set on the training items.",
)
@click.option("--jobs", type=int, metavar="N", help="[default: one for each core, up to four]")
@options.r_max_option
@click.option("--baseline", metavar="METHOD", help="For differences.  [default: the first]")
@click.option("--rename", nargs=2, multiple=True, metavar="OLD NEW", help="A method or collection.")
@click.option("--bands", is_flag=True, help="Draw bands around the curves.")
@options.read_options
def experiment(
    files: tuple[Path, ...],
    splits: tuple[tuple[Path, Path], ...],
    output: Path,
    r_max: float | None,
    baseline: str | None,
    rename: tuple[tuple[str, str], ...],
    bands: bool,
    **given: Any,
) -> None:
    """Compare every combination of the methods on each collection, over repeated runs."""
    from mlrej.experiments import datasets
    from mlrej.experiments.run import run_experiment
    from mlrej.formats import ReadOptions

    scorers, thresholds, reliability = (given.pop(kind) for kind in METHOD_KINDS)
    settings = options.pick(Settings, given)
    collections = datasets.named([*files, *splits], options.pick(ReadOptions, given))
    with terminal.progress_bar() as show:
        results = run_experiment(
            collections,
            scorers=scorers,
            thresholds=thresholds,
            reliability=reliability,
            settings=replace(settings, fields=()) if settings.fields == ("none",) else settings,
            folder=output,
            progress=show,
            **{name: given[name] for name in _DESIGN},
        )
    names, rate = dict(rename), DEFAULT_R_MAX if r_max is None else r_max
    results = results.rename(names)
    results.save(output, rate, baseline and names.get(baseline, baseline), bands)
    for collection in collections.values():
        for path, report in collection.reports:
            terminal.report_reading(path, report)
    click.echo(f"{results.table('f', rate)}\n\n{results.table('finished_f', rate)}")
    terminal.say(f"The tables and figures are in {output}.")
