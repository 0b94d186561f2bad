"""The commands of `mlrej project` that do what the Browse page does."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from mlrej.collection import Source, Status
from mlrej.errors import InputError, ProjectError
from mlrej.utils.words import count
from mlrej_ui import terminal
from mlrej_ui.commands import options
from mlrej_ui.commands.projects import find

if TYPE_CHECKING:
    from mlrej.project import Project

_FILTERS = [
    click.argument("name", metavar="PROJECT"),
    click.option("--search", "words", help="Only the items with these words, IDs or labels."),
    click.option("--label", help="Only those with this label or a narrower one."),
    click.option(
        "--source",
        type=click.Choice([*get_args(Source), "suggested"]),
        help="Where that label, or any, came from.",
    ),
    click.option("--status", type=click.Choice(get_args(Status)), help="Only those with it."),
    click.option("--batch", metavar="NAME", help="Only the batch with this name or number."),
    click.option("--import", "import_", type=int, metavar="ID", help="As in the history."),
    click.option("--person", metavar="NAME", help="Only those that this person worked on."),
    click.option("--flagged", is_flag=True, help="Only those with an open flag."),
    click.option("--changed", is_flag=True, help="Only those with other labels than at import."),
    options.home_option,
]


def _filters(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FILTERS):
        command = option(command)
    return command


@click.command("find")
@_filters
@click.option("--showing", "phrase", help="List first the photos that this English phrase fits.")
def find_items(name: str, home: Path | None, **filters: Any) -> None:
    """Print the ID, status, labels and title of each item that matches."""
    found = find(home, name)
    filters["order"] = filters["phrase"] and "phrase"
    for result in found.results(_matching(found, filters)):
        labels = "|".join(each.label for each in result.labels)
        cells = result.item.id, result.status, labels, result.item.title
        click.echo("\t".join(terminal.printable(" ".join(cell.split())) for cell in cells))


@click.command()
@_filters
@click.option("--add-label", metavar="LABEL", default="", help="Add this label.")
@click.option("--remove-label", metavar="LABEL", default="", help="With --add-label: replace.")
@click.option("--confirm", is_flag=True, help="Vouch for their automatic or suggested labels.")
@click.option("--review", is_flag=True, help="Send them to review.")
@click.option("--remove-items", is_flag=True, help="Take them out of the project.")
def edit(
    name: str,
    home: Path | None,
    add_label: str,
    remove_label: str,
    confirm: bool,
    review: bool,
    remove_items: bool,
    **filters: Any,
) -> None:
    """Change the items that match, as one step that can be undone."""
    from mlrej.project.workflows import editing, history

    if sum([bool(add_label or remove_label), confirm, review, remove_items]) != 1:
        raise InputError("Choose one change: labels, --confirm, --review or --remove-items.")
    found = find(home, name)
    if (rows := _matching(found, filters)) is None:
        raise InputError("Say which items, with --search, --label, --status or another filter.")
    if not rows:
        done = None
    elif remove_items:
        done = editing.Done(history.remove_items(found, rows), rows)
    elif confirm:
        done = editing.confirm(found, rows)
    elif review:
        done = editing.send_to_review(found, rows)
    else:
        done = editing.change_label(found, rows, add_label, remove_label)
    if done:
        terminal.say(f"Change {done.entry.id}: {done.entry.summary}.")
    else:
        terminal.say(f"{count(len(rows), 'item')} found, and nothing to change.")


@click.command("remove-import")
@click.argument("name", metavar="PROJECT")
@click.argument("which", metavar="FILE_NAME_OR_ID")
@options.home_option
def remove_import(name: str, which: str, home: Path | None) -> None:
    """Take back an import: its items, its labels for known items, and its unused labels."""
    from mlrej.project.workflows import history

    found = find(home, name)
    imports = [
        each
        for each in history.entries(found)
        if each.kind == "import" and not (each.is_undo or each.undone_by)
        if which == str(each.id) or each.subject == f"Import {which}"
    ]
    if len(imports) != 1:
        raise ProjectError(
            f"{count(len(imports), 'import')} of that name found. "
            "Give the ID that `mlrej project history` prints."
        )
    terminal.say("\n".join(history.preview(found, imports[0].id).effects))
    done = history.undo(found, imports[0].id)
    terminal.say(f"Change {done.id}: {done.summary}.")


@click.command()
@_filters
@click.argument("output", metavar="OUT", type=options.OUTPUT)
@click.option(
    "--format", "format_", metavar="NAME", help="[default: by the ending of OUT, or as imported]"
)
def export(name: str, output: Path, format_: str | None, home: Path | None, **filters: Any) -> None:
    """Write the collection, or the items that match, with their labels."""
    from mlrej.formats import WRITERS
    from mlrej.project.workflows import results

    terminal.check_output(output)
    found = find(home, name)
    usual = results.usual_format(found)
    ending = output.suffix.lower()
    by_ending = (key for key in (usual, *WRITERS) if ending in ("", WRITERS[key].suffix))
    chosen = format_ or next(by_ending, "")
    if chosen not in WRITERS:
        raise ProjectError(f"Choose a --format from: {', '.join(WRITERS)}.")
    if (rows := _matching(found, filters)) == []:
        raise ProjectError("No item matches, so nothing was written.")
    with terminal.progress_bar() as show:
        results.export(found, chosen, output, show, rows)


def _matching(found: Project, filters: dict[str, Any]) -> list[int] | None:
    """None if there is no filter."""
    from mlrej.project.workflows import finding

    given = {
        name: value for name, value in filters.items() if value is not None and value is not False
    }
    if any(isinstance(value, str) and not value.strip() for value in given.values()):
        raise InputError("A filter is empty. Give it a value, or leave it out.")
    if batch := given.get("batch"):
        named = [each.id for each in found.batches.all() if batch in (each.name, str(each.id))]
        if len(named) != 1:
            listed = "; ".join(f"{each.id} ({each.name})" for each in found.batches.all())
            raise ProjectError(f"Choose a batch by its number: {listed or 'there is none'}.")
        given["batch"] = named[0]
    return [int(row) for row in finding.find(found, finding.Query(**given))] if given else None


COMMANDS = [find_items, edit, remove_import, export]
