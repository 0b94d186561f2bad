"""Run by test_faults.py, in a home whose file system has no byte left."""

import gc
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from mlrej.errors import MlrejError, explain
from mlrej.project import Home, backup
from tests.project.steps import tag
from tests.server.test_faults import finished


def fill(path):
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def run_job(project):
    project.job("train").start("train")
    raise MlrejError(finished(project.job("train")).message)


def main(folder, more):
    home = Home(folder)
    [project] = home.listing().projects
    tag(project, 301)
    before, exported = list(project.results()), project.export_path("all.csv")
    for attempt in (
        lambda: tag(project, 302),
        lambda: project.import_files([more]),
        lambda: project.labels.merge(["art"], "birds"),
        lambda: project.export("csv", exported),
        lambda: project.export("xlsx", exported),
        lambda: backup.pack(project, exported),
        lambda: home.create("Another"),
        project.train,
        lambda: run_job(project),
    ):
        fill(folder / "filler")
        with pytest.raises((MlrejError, OSError)) as raised:
            attempt()
        assert "disk" in explain(raised.value), raised.value
        assert not exported.exists()
        [reopened] = Home(folder).listing().projects
        assert list(reopened.results()) == before
    backup.pack(project, elsewhere := more.with_name("a.mlrej"))
    assert list(Home(more.with_name("other")).restore(elsewhere).results()) == before
    # With the reserve used up and the project closed, SQLite has no room for its side files.
    project.close()
    del reopened
    gc.collect()
    (folder / "reserve").unlink(missing_ok=True)
    fill(folder / "filler")
    home = Home(folder)
    [project] = home.listing().projects
    backup.pack(project, elsewhere)
    assert list(Home(more.with_name("other")).restore(elsewhere).results()) == before
    with pytest.raises(MlrejError, match="disk"):
        tag(project, 302)
    (folder / "filler").unlink()
    project = home.open(project.id)
    tag(project, 302)
    project.export("csv", exported)
    assert len(project.tags.standing()) == 2
    assert len(list(project.models.folder.glob("*/"))) == 1
    assert project.db.column("PRAGMA integrity_check") == ["ok"]


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
