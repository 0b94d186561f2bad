"""The manual's examples run, its links lead somewhere, and it leaves no command out."""

import re
import shlex
import sys
from pathlib import Path

import click
import pytest

from mlrej_ui.cli import cli, main

ROOT = Path(__file__).parents[1]
COMMANDS = (ROOT / "docs" / "commands.md").read_text()


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def commands(command=cli, name="mlrej"):
    if isinstance(command, click.Group):
        for word, inner in command.commands.items():
            yield from commands(inner, f"{name} {word}")
    else:
        yield name, command


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_every_command_and_option_is_documented():
    for name, command in commands():
        options = [each.opts[-1] for each in command.params if isinstance(each, click.Option)]
        assert [word for word in [name, *options] if word not in COMMANDS] == []


def test_the_command_examples_run(checkout, monkeypatch):
    for line in "".join(blocks(COMMANDS, "sh")).splitlines():
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        main()
    assert {"labelled.jsonl", "intake.xlsx"} <= {path.name for path in checkout.iterdir()}


def test_the_python_examples_run(checkout):
    exec("\n".join(blocks((ROOT / "docs" / "python.md").read_text(), "python")), {})
    assert (checkout / "intake.csv").exists()


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        assert [link for link in links if not (page.parent / link).exists()] == [], page
