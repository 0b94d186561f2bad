"""Simulated human time from no labels to a finished F, on the path that the pages lead along.

    python -m benchmarks.human_time [--earlier FOLDER] [--choosing] [COLLECTION...]

A perfect tagger lists the labels, tags first batches until training is offered, trains, and sends
the batch to review in the recommended mode. She retrains at each quarter of the review. The hours
given to the review are the fewest that reach the target. FOLDER is a checkout of version 0.1, whose
path is run beside it; install its requirements too. With `--choosing`, only
the training part is used.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.decided import table
from mlrej.collection import Item
from mlrej.formats import Report
from mlrej.metrics import quality
from mlrej.project import Cut, Home, Project
from mlrej.project.tags import Answer, NewAnswers, NewTag
from mlrej.project.workflows.account import ready_to_train, seconds_left
from mlrej.project.workflows.following import Follower
from mlrej.project.workflows.importing import Import
from mlrej.project.workflows.scored_batch import ScoredBatch
from mlrej.project.workflows.training_items import start_first_batch
from mlrej.reject.time_model import TimeModel
from mlrej.scores import encode_labels
from mlrej.vocabulary import Label

TARGETS = {"miml-scenes": 0.95, "us-bills-50": 0.85}
ROUNDS = 4
HALVINGS = 6
TIMES = TimeModel()


class Tagger:
    def __init__(self, project, truth):
        self.project, self.truth, self.seconds = project, truth, 0.0

    def work(self, seconds=np.inf):
        """Whole items and then questions, as the Tag page gives them."""
        project, until = self.project, self.seconds + seconds
        with project.writing():
            while self.seconds < until and (leased := project.queue.lease(size=1)):
                row = leased[0].item
                project.tags.save(NewTag(f"tag {row}", row, self.truth[row]))
                self.seconds += TIMES.tagging(1, len(self.truth[row]))
            while self.seconds < until and (screens := project.questions.lease("", (), 1)):
                label, questions = screens[0]
                said = [Answer(q.item, label in self.truth[q.item], q.likely) for q in questions]
                project.questions.save(NewAnswers(f"screen {project.questions.last}", label, said))
                yes = sum(answer.yes for answer in said)
                self.seconds += TIMES.browsing(yes, len(said) - yes)

    def finished_f(self):
        given = [[each.label for each in result.labels] for result in self.project.results()]
        both = encode_labels([*self.truth.values(), *given], [], extend=True)
        return quality(both[: len(given)], both[len(given) :]).f


def unlabelled_project(folder, items):
    project = Home(folder).create("Timing")
    unlabelled = (Item(str(n), x.title, x.text, photo=x.photo) for n, x in enumerate(items))
    Import(project, "items").run(unlabelled, Report())
    project.labels.add(map(Label, sorted({name for x in items for name in x.labels})))
    return project


def first_model(folder, items):
    project = unlabelled_project(folder, items)
    tagger = Tagger(project, {row: items[int(x.id)].labels for row, x in project.items.stream()})
    follower = Follower(project)
    while not ready_to_train(project):
        start_first_batch(project)
        tagger.work()
        while follower.step():
            pass
    project.train()
    return tagger


def review(start, hours, folder):
    """The finished F and the seconds in all, on a copy of the project."""
    shutil.copytree(start.project.folder, folder, ignore=shutil.ignore_patterns("images"))
    (folder / "images").symlink_to(start.project.folder / "images")
    project = Project(folder)
    tagger, [batch], model = (
        Tagger(project, start.truth),
        project.batches.all(),
        project.models.in_use,
    )
    view = ScoredBatch(project, batch, model, "micro", model.settings.min_quality()).trade_off()
    mode = view.modes(TIMES).recommended(hours)
    r_max = view.plan(mode, hours=hours).r_max
    project.send_to_review(batch, Cut(model.id, r_max, mode=mode, hours=hours))
    for left in range(ROUNDS, 1, -1):
        tagger.work(sum(seconds_left(project, project.batches.get(batch.id))) / left)
        project.use_model(project.train())
    tagger.work()
    return tagger.finished_f(), start.seconds + tagger.seconds


def fewest_seconds(items, target):
    with tempfile.TemporaryDirectory() as scratch:
        start = first_model(Path(scratch), items)
        low, high, best = 0.0, len(items) / 1500, np.nan
        for attempt in range(HALVINGS):
            hours = (low + high) / 2
            f, seconds = review(start, hours, Path(scratch) / str(attempt))
            print(f"{hours:.2f} hours of review: F {f:.4f}, {seconds / 60:.0f} minutes in all")
            low, high, best = (low, hours, seconds) if f >= target else (hours, high, best)
        return start.project.items.counts().tagged, best


def earlier(folder, paths, order, target):
    script = Path(__file__).with_name("human_time_earlier.py")
    given = json.dumps([list(map(str, paths)), order.tolist(), target])
    environment = os.environ | {"PYTHONPATH": folder}
    command = [sys.executable, "-P", script]
    return json.loads(subprocess.check_output(command, input=given.encode(), env=environment))


if __name__ == "__main__":
    parts = ["train"] if "--choosing" in sys.argv else ["train", "test"]
    rows = []
    for name in [each for each in sys.argv if each in TARGETS] or TARGETS:
        items = [item for part in parts for item in data.load(name, part)]
        order = np.random.default_rng(0).permutation(len(items))
        found = {"now": fewest_seconds([items[at] for at in order], TARGETS[name])}
        if "--earlier" in sys.argv:
            paths = [data.path(name, part) for part in parts]
            folder = sys.argv[sys.argv.index("--earlier") + 1]
            found["0.1"] = earlier(folder, paths, order, TARGETS[name])
        rows += [[name, version, n, f"{s / 60:.0f}"] for version, (n, s) in found.items()]
    table(["Collection", "Version", "First tags", "Minutes in all"], rows)
