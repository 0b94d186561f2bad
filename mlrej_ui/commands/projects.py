"""`mlrej project`: the app's projects, from scripts."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlrej.errors import ProjectError
from mlrej.settings import DEFAULT_R_MAX
from mlrej.utils.words import count
from mlrej_ui import terminal, wording
from mlrej_ui.commands import options

if TYPE_CHECKING:
    from mlrej.project import Home, Project

_name = click.argument("name", metavar="PROJECT")


@click.group()
def project() -> None:
    """Work with the app's projects. PROJECT is a name or an ID."""


@project.command("list")
@options.home_option
def list_projects(home: Path | None) -> None:
    """Print each project's ID, size and name."""
    from mlrej.project import Home

    listing = Home(home).listing()
    for each in listing.projects:
        click.echo(f"{each.id}\t{each.items.counts().items}\t{terminal.printable(each.name)}")
    for folder, reason in listing.unreadable:
        terminal.say(f"{folder}: {reason}")


@project.command()
@click.argument("name")
@options.home_option
def create(name: str, home: Path | None) -> None:
    """Make an empty project and print its ID."""
    from mlrej.project import Home

    click.echo(Home(home).create(name).id)


@project.command()
@_name
@click.argument("paths", metavar="FILE_OR_FOLDER...", type=options.INPUT, nargs=-1, required=True)
@click.option("--test", is_flag=True, help="Hide their labels from training, as a test part.")
@options.home_option
@options.read_options
def add(name: str, paths: tuple[Path, ...], test: bool, home: Path | None, **given: Any) -> None:
    """Import items."""
    from mlrej.formats import ReadOptions

    chosen = options.pick(ReadOptions, given)
    with terminal.progress_bar() as show:
        done = find(home, name).import_files(
            paths, None if chosen == ReadOptions() else chosen, test, show
        )
    terminal.report(done.name, done.summary, done.skipped, done.notes)


@project.command()
@_name
@click.argument("path", metavar="FILE", type=options.INPUT)
@click.option("--language", metavar="CODE", help="The language of the labels' names, such as en.")
@options.home_option
def vocabulary(name: str, path: Path, language: str | None, home: Path | None) -> None:
    """Import a vocabulary."""
    from mlrej.formats import Report, read_vocabulary

    report = Report()
    new = find(home, name).labels.add(read_vocabulary(path, language, report), path.name)
    terminal.say(" ".join([f"{count(new, 'new label')}.", *report.notes]))


@project.command()
@_name
@options.home_option
def history(name: str, home: Path | None) -> None:
    """Print the changes that can be undone, newest first."""
    for entry in find(home, name).history.all():
        when = datetime.fromtimestamp(entry.at).isoformat(" ", "minutes")
        state = f"undone by {entry.undone_by}" if entry.undone_by else ""
        cells = str(entry.id), when, entry.person, entry.summary, state
        click.echo("\t".join(terminal.printable(" ".join(cell.split())) for cell in cells))


@project.command()
@_name
@click.argument("number", metavar="ID", type=int)
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@options.home_option
def undo(name: str, number: int, dry_run: bool, home: Path | None) -> None:
    """Undo a change of the history. To redo it, undo the undo."""
    from mlrej.project.workflows import history

    found = find(home, name)
    effects, refusal = history.preview(found, number)
    if refusal:
        raise ProjectError(refusal)
    terminal.say("\n".join(effects))
    if not dry_run:
        done = history.undo(found, number)
        terminal.say(f"Change {done.id}: {done.summary}.")


@project.command()
@_name
@options.home_option
@options.model_options
def train(name: str, home: Path | None, **given: Any) -> None:
    """Train a model on the labelled and tagged items, and put it in use."""
    from mlrej.settings import Settings

    found = find(home, name)
    with terminal.progress_bar() as show:
        model = found.train(options.pick(Settings, given), show)
    changes = found.changes(model)
    found.use_model(model)
    terminal.say(f"Model {model.id}: estimated F {model.f:.3f} with no review.")
    if used := found.models.fields(model).used:
        terminal.say(f"The model also reads: {', '.join(used)}.")
    for change in changes:
        _report(found, change.batch.id)


@project.command()
@_name
@options.r_max_option
@options.min_quality_option
@options.mode_option
@options.home_option
def label(
    name: str, r_max: float | None, min_quality: float | None, mode: Any, home: Path | None
) -> None:
    """Label new batches with the saved model, and send their rejected items to review."""
    from mlrej.project import Cut
    from mlrej.project.workflows.training import lacking_fields

    found = find(home, name)
    model = found.models.required()
    with terminal.progress_bar() as show:
        found.label(show)
    rate = DEFAULT_R_MAX if r_max is None else r_max
    batches = [batch for batch in found.batches.all() if batch.cut is None]
    for batch in batches:
        cut = Cut(model.id, rate, model.settings.objective, mode, min_quality=min_quality)
        found.send_to_review(batch, cut)
        _report(found, batch.id)
    if not batches:
        terminal.say("There is no new batch to label.")
    elif lacking := lacking_fields(found, model):
        terminal.say(wording.lacking(lacking))


@project.command()
@_name
@click.argument("output", metavar="OUT.mlrej", type=options.OUTPUT)
@options.home_option
def backup(name: str, output: Path, home: Path | None) -> None:
    """Write the whole project as one file. People may go on tagging."""
    from mlrej.project.backup import pack

    terminal.check_output(output)
    with terminal.progress_bar() as show:
        notes = pack(find(home, name, quiet=True), output, show)
    if notes:
        terminal.say("\n".join(["The backup was made, without what is damaged.", *notes]))


@project.command()
@click.argument("path", metavar="FILE.mlrej", type=options.INPUT)
@options.home_option
def restore(path: Path, home: Path | None) -> None:
    """Add a backup as a new project, and print its ID."""
    from mlrej.project import Home
    from mlrej.project.workflows.damage import losses

    with terminal.progress_bar() as show:
        restored = Home(home).restore(path, show)
    for note in losses(restored):
        terminal.say(note)
    click.echo(restored.id)


@project.command()
@_name
@options.home_option
def recover(name: str, home: Path | None) -> None:
    """Mend a damaged database, from what can be read and from the automatic copies."""
    from mlrej.project import Home

    projects = Home(home)
    is_damaged = name in projects.listing().damaged
    terminal.say(" ".join(projects.recover(name if is_damaged else _named(projects, name).id)))


def _report(project: Project, batch: int) -> None:
    """Say how a batch has been divided, and whether it differs from the training items."""
    from mlrej.project.workflows.account import account
    from mlrej.project.workflows.scored_batch import applied

    work = account(project, project.batches.get(batch))
    asked = work.statuses["review"] - work.items.waiting if work.questions.waiting else 0
    terminal.say(f"{work.batch.name}: {wording.division(work.statuses, asked)}.")
    if (drift := applied(project, work.batch).trade_off().drift).differs:
        terminal.say(wording.drift(drift.reason))


def find(home: Path | None, name: str, quiet: bool = False) -> Project:
    """The project for a command. Its automatic copies are brought up to date afterwards."""
    from mlrej.project import Home

    found = _named(Home(home), name)
    click.get_current_context().call_on_close(found.keep_safety_copy)
    for note in [] if quiet else found.lost_labels():
        terminal.say(note)
    return found


def _named(home: Home, name: str) -> Project:
    listing = home.listing()
    found = [each for each in listing.projects if name in (each.id, each.name)]
    if len(found) > 1:
        raise ProjectError(f"Several projects have that name: {', '.join(p.id for p in found)}.")
    if not found and listing.unreadable and name not in dict(listing.unreadable):
        reasons = (f"{folder}: {reason}" for folder, reason in listing.unreadable)
        raise ProjectError("\n".join(["No project that opens has that name.", *reasons]))
    return found[0] if found else home.open(name)
