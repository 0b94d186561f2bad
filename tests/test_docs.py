"""The manual's examples run, its links lead somewhere, and it leaves no command out."""

import inspect
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import create_autospec

import click
import pytest

from mlrej.project import Home
from mlrej.utils.registry import Registry
from mlrej_ui.cli import cli, main
from mlrej_ui.server.people import People
from testkit.harness import Server

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
ONLY_PARSED = re.compile(r"^mlrej( app| --|$)|--scheduler|--encoder")
"""Commands that would serve for ever, or that need a cluster or a download."""


def examples(page):
    """The page's Python blocks, and its shell lines that call mlrej or its server, in order."""
    text = PAGES[page].read_text()
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            yield language, code
        else:
            lines = re.findall(r"^(?:mlrej|curl)(?: .*)?$", code.replace("\\\n", ""), re.M)
            yield from (("sh", line) for line in lines)


def commands(command=cli, name="mlrej"):
    if isinstance(command, click.Group):
        for word, inner in command.commands.items():
            yield from commands(inner, f"{name} {word}")
    else:
        yield name, command


def public_names():
    """The table's modules and names. ".b" after "a.x" is "a.b", and ";" parts their names."""
    text = PAGES["python.md"].read_text()
    for modules, groups in re.findall(r"^\| (`mlrej.*?) \| (.*) \|$", text, re.M):
        modules = re.findall("`(.*?)`", modules)
        for module, names in zip(modules, groups.split(";"), strict=True):
            package = modules[0].rpartition(".")[0] if module.startswith(".") else ""
            yield from ((package + module, name) for name in re.findall("`(.*?)`", names))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Work in an empty checkout, with projects of its own."""
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLREJ_HOME", str(tmp_path / "home"))
    return Home()


@pytest.fixture
def run(home, monkeypatch):
    """Run one example. Python blocks share their variables."""
    variables = {}

    def run(language, code):
        if language == "python":
            exec(code, variables)
            return
        words = shlex.split(code, comments=True)
        if words[0] == "curl":
            subprocess.run([*words, "--fail", "--silent", "--noproxy", "*"], check=True)
            return
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", words)
            if ONLY_PARSED.search(code):
                for _, command in commands():
                    patch.setattr(command, "callback", create_autospec(command.callback))
            main()

    return run


def test_every_command_and_option_is_documented():
    text = PAGES["commands.md"].read_text()
    for name, command in commands():
        options = [each.opts[-1] for each in command.params if isinstance(each, click.Option)]
        assert [word for word in [name, *options] if word not in text] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page)) and page != "http-api.md"]
)
def test_the_examples_run(page, home, run):
    home.create("Local history")
    for language, code in examples(page):
        run(language, code)
        if output := re.search(r" -o (\S+)", code):
            assert ONLY_PARSED.search(code) or Path(output[1]).stat().st_size


def test_the_http_examples_run(home, run):
    project = home.create("Sample")
    project.import_files([ROOT / "sample_data" / "catalogue.csv"])
    project.train()
    token = People(home.path).invite("example", "program")
    with Server(home.path) as own, Server(home.path, "--url", "http://127.0.0.1:{port}") as shared:
        stand_ins = {
            "http://127.0.0.1:8501": own.url,
            "https://": "http://",
            "library.example/labels": f"127.0.0.1:{shared.port}",
            "PROJECT_ID": project.id,
            "TOKEN": token,
        }
        for language, code in examples("http-api.md"):
            for placeholder, value in stand_ins.items():
                code = code.replace(placeholder, value)
            hosts = set(re.findall(r"://(?:[^/@]*@)?([^/]*)", code))
            assert hosts <= {f"127.0.0.1:{server.port}" for server in (own, shared)}
            run(language, code)


@pytest.mark.parametrize(("module", "name"), list(public_names()))
def test_public_names_describe_their_parameters_and_results(module, name):
    named = getattr(import_module(module), name)
    if isinstance(named, Registry):
        named = named.create
    assert named.__doc__
    if inspect.isclass(named) and issubclass(named, Exception):
        return
    parameters, _, results = inspect.getdoc(named).partition("Returns\n---")
    signature = inspect.signature(named)
    described = set(re.findall(r"\w+", parameters.partition("---")[2])) | {"args", "kwargs"}
    assert set(signature.parameters) <= described
    if not inspect.isclass(named):
        assert bool(results) == (signature.return_annotation not in (None, "None"))


def test_the_benchmarks_that_are_named_can_be_imported(monkeypatch):
    monkeypatch.delenv("MLREJ_DATA", raising=False)
    for page in PAGES.values():
        for module in re.findall(r"python -m (benchmarks\.\w+)", page.read_text()):
            assert import_module(module).__doc__


def test_links_lead_to_files_and_headings():
    for page in PAGES.values():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page, file)
