"""The `mlrej` command. Libraries load inside each command, so that help is instant."""

import os
import sys
from glob import escape, glob
from io import TextIOWrapper

import click

from mlrej import __version__
from mlrej.errors import MlrejError, explain
from mlrej.utils.garbage import collect_seldom
from mlrej_ui import terminal
from mlrej_ui.commands import (
    app,
    check,
    convert,
    evaluate,
    experiment,
    items,
    label,
    people,
    projects,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def cli() -> None:
    """Label what can be trusted, and send the rest to a person.

    With no command, starts the app (see `mlrej app --help`).
    """


for command in (
    app.app,
    convert.convert,
    label.label,
    evaluate.evaluate,
    experiment.experiment,
    check.check,
    projects.project,
    people.people,
):
    cli.add_command(command)
for command in items.COMMANDS:
    projects.project.add_command(command)


def main() -> None:
    collect_seldom()
    # Redirected on Windows, these would be in a code page that lacks most letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _expanded(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    if not arguments or (
        arguments[0][:1] == "-" and arguments[0] not in ("-h", "--help", "--version")
    ):
        arguments = ["app", *arguments]
    try:
        cli.main(arguments, prog_name="mlrej", standalone_mode=False)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Stopped.", 130)
    except (MlrejError, OSError, MemoryError) as error:
        _fail(explain(error), 1)


def _expanded(arguments: list[str]) -> list[str]:
    """Windows' shells leave ~ and patterns such as *.csv to the program."""
    expanded = []
    for each in arguments:
        path = os.path.expanduser(each) if each.startswith(("~/", "~\\")) else each  # noqa: PTH111
        pattern = "*".join(map(escape, path.split("*")))
        is_pattern = "*" in path and any(mark in path for mark in "./\\")
        expanded += sorted(glob(pattern) if is_pattern else []) or [path]  # noqa: PTH207
    return expanded


def _fail(message: str, status: int) -> None:
    terminal.say(f"Error: {message}")
    sys.exit(status)
