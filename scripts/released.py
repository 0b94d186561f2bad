"""Saves small projects in the present format, for later releases to open.

Run `python -m scripts.released` once for each new format version. Never redo a released one.
"""

import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from mlrej.project import Cut, Home, archive, schema
from mlrej.project.questions import Answer, NewAnswers
from mlrej.project.tags import NewTag
from mlrej.settings import Settings
from tests import corpus
from tests.project.test_released import RELEASED, state

LOTS = np.random.default_rng(0)


def texts(folder):
    return corpus.write(folder / "in.jsonl", [*corpus.records(40), *corpus.records(12, 1, False)])


def numbers(folder):
    rows = [
        f"{a:.2f},{b:.2f},{a * b:.2f},{'high' if a > 0 else 'low'}"
        for a, b in LOTS.normal(size=(40, 2))
    ]
    rows += [f"{n / 9:.2f},0.5,{n / 18:.2f}," for n in range(-6, 6)]
    (folder / "in.csv").write_text("\n".join(["a,b,c,labels", *rows]))
    return folder / "in.csv"


def pictures(folder):
    with zipfile.ZipFile(folder / "in.zip", "w") as packed:
        for n, colour in enumerate(LOTS.integers(0, 256, (24, 3)).tolist()):
            where = "unlabelled" if n >= 14 else "red" if colour[0] > 127 else "cold"
            with packed.open(f"{where}/{n}.png", "w") as file:
                Image.new("RGB", (16, 16), tuple(colour)).save(file, "PNG")
    return folder / "in.zip"


def save(make, *more_settings):
    with tempfile.TemporaryDirectory() as folder:
        project = Home(Path(folder)).create(make.__name__)
        project.import_files([make(Path(folder))])
        model = project.train(Settings(encoder="none"))
        for settings in more_settings:
            project.train(settings, use=False)
        [batch], label = project.batches.all(), project.labels.all()[0].name
        project.send_to_review(batch, Cut(model.id, 0.3))
        project.tags.save(NewTag("tag", project.queue.lease()[0].item, [label, "added"], [label]))
        answer = Answer(project.batches.rows(batch.id)[-1], yes=True, suggested=False)
        project.questions.save(NewAnswers("answer", label, [answer]))
        project.labels.rename(label, "renamed")
        path = RELEASED / f"{len(schema.STEPS)}-{make.__name__}{archive.SUFFIX}"
        archive.pack(project, path)
        path.with_suffix(".json").write_text(json.dumps(state(project)))


if __name__ == "__main__":
    save(texts, Settings("paper"), Settings(scorer="shortlisted"))
    save(numbers, Settings("paper"))
    save(pictures)
