"""Progress and remarks. They go to standard error, which leaves the output clean."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mlrej.errors import InputError
from mlrej.utils.progress import Progress, silent
from mlrej.utils.words import count

if TYPE_CHECKING:
    from mlrej.formats import Report

_LISTED = 20


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    with tqdm(total=1, leave=False, bar_format="{desc:32} {bar} {elapsed}") as bar:

        def show(step: str, done: float) -> None:
            bar.set_description_str(step, refresh=False)
            bar.n = min(done, 1)
            bar.refresh()

        yield show


def report_reading(path: Path, read: "Report") -> None:
    summary = f"{count(read.read, 'item')} read, {read.labelled:,} labelled, "
    summary += f"{read.skip_count:,} skipped."
    report(path.name, summary, read.skipped, read.notes)


def report(name: str, summary: str, skipped: Sequence[Sequence[str]], notes: Sequence[str]) -> None:
    say(f"{name}: {summary}")
    for remarks in ([f"Skipped {where}: {why}" for where, why in skipped], notes):
        for remark in remarks[:_LISTED]:
            say(f"  {remark}")
        if len(remarks) > _LISTED:
            say(f"  ... and {len(remarks) - _LISTED:,} more.")


def check_output(output: Path, *inputs: Path) -> None:
    """Refuse a hopeless or harmful output before the work, not after it."""
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent} to write {output.name} in.")
    if output.exists() and any(output.samefile(each) for each in inputs):
        raise InputError(f"{output} is an input, and would be overwritten. Choose another name.")
