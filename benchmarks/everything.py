"""Each feature through each interface, on a small and a large input, with peak memory.

python -m benchmarks.everything [commands] [app] [library] [formats]

Small is the sample catalogue (1,318 labelled items, 31 labels). Large is us-bills (12,297 labelled
and 10,388 new items, 1,040 labels).
"""

import os
import statistics
import sys
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from benchmarks import data, formats
from benchmarks.decided import table
from benchmarks.large import mlrej, page_times
from mlrej.decider import Decider
from mlrej.errors import InputError
from mlrej.formats import read
from mlrej.model import Model
from mlrej.project import Home
from mlrej.reject import MEASURES
from mlrej.settings import Settings
from mlrej.thresholds import RULES
from mlrej_ui.paths import SAMPLES
from testkit.harness import Server


def commands(home, train, new):
    out = home / "out.jsonl"
    project = {
        "create": [],
        "add": [train],
        **({} if new == train else {"add --test": [new]}),
        "train": [],
        "label": [],
        "find": ["--search", "health"],
        "edit": ["--search", "water", "--add-label", "Water"],
        "history": [],
        "export": [home / "out.csv"],
        "backup": [home / "out.mlrej"],
    }
    runs = {
        "--help": [],
        "convert": [train, out],
        "label": [train, new, "-o", out],
        "evaluate": [train, new],
        "check": [train, "-o", out],
        "experiment": [train, "-o", home / "experiment", "--runs", "2"],
        **{f"project {name}": ["P", *more, "--home", home] for name, more in project.items()},
        "project restore": [home / "out.mlrej", "--home", home / "other"],
        "people list": ["--home", home],
    }
    for name, arguments in runs.items():
        seconds, _, megabytes = mlrej(*name.split(), *arguments)
        yield f"`mlrej {name}`", f"{seconds:.2f} s, {megabytes:,.0f} MB"


def app(home, train, new):
    if not Home(home).listing().projects:
        list(commands(home, train, new))
    for page, (first, again) in page_times(home).items():
        yield f"{page} page: first, again", f"{first:,.0f} ms, {again:,.0f} ms"
    project = Home(home).listing().projects[0]
    rows = [each.item for each in project.queue.lease(size=30)]
    api, v1 = f"/api/projects/{project.id}", f"/v1/projects/{project.id}"
    texts = [{"text": item.text} for item in project.items.get(rows)]

    def tag(n):
        operation = {"id": os.urandom(16).hex(), "kind": "tag", "item": rows[n], "labels": []}
        return {"json": {"operations": [operation], "want": "items", "held": rows[n + 1 :]}}

    routes = {
        "suggest": lambda n: ("POST", f"{v1}/suggest", {"data": texts[n]}),
        "suggest-batch, 30 texts": lambda n: (
            "POST",
            f"{v1}/suggest-batch",
            {"json": {"documents": texts}},
        ),
        "projects": lambda n: ("GET", "/v1/projects", {}),
        "vocabulary": lambda n: ("GET", f"{api}/vocabulary", {}),
        "item": lambda n: ("GET", f"{api}/items/{rows[n]}", {}),
        "why": lambda n: ("GET", f"{api}/items/{rows[n]}/why", {}),
        "sync, a tag and a full refill": lambda n: ("POST", f"{api}/sync", tag(n)),
        "history": lambda n: ("GET", f"{api}/history", {}),
        "upload": lambda n: (
            "PUT",
            f"/api/uploads/{n:016}?name=f",
            {"content": train.read_bytes()},
        ),
    }
    with Server(home, stdout=sys.stderr) as server, httpx.Client(base_url=server.url) as client:
        for name, request in routes.items():
            times = []
            for method, path, options in map(request, range(len(rows))):
                answer = client.request(method, path, timeout=60, **options).raise_for_status()
                times.append(1000 * answer.elapsed.total_seconds())
            yield (
                f"Route: {name}; first, median",
                f"{times[0]:,.0f} ms, {statistics.median(times):.1f} ms",
            )
        yield (
            "The server afterwards",
            f"{psutil.Process(server.process.pid).memory_info().rss >> 20} MB",
        )


def library(home, train, new):
    def cost(work, traced=True):
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        if not traced:  # The commands' rows give the memory of a whole training.
            return f"{seconds:.2f} s"
        tracemalloc.start()
        work()
        megabytes = tracemalloc.get_traced_memory()[1] >> 20
        tracemalloc.stop()
        return f"{1000 * seconds:,.0f} ms, {megabytes} MB"

    items, batch = [item for item in read([train]) if item.can_train], list(read([new]))
    yield "`Model.fit`, `paper`", cost(lambda: Model(Settings("paper")).fit(items), False)
    model = Model()
    yield "`Model.fit`, `fast`", cost(lambda: model.fit(items), False)
    yield "`Model.decide`", cost(lambda: model.decide(batch), False)
    scores, held_out = model.scores(batch), model.held_out_
    for option, names in (("thresholds", RULES), ("reliability", MEASURES)):
        for name in names:
            with suppress(InputError):  # The oracle, which needs the truth.
                decider = Decider(**{option: name})
                yield f"`--{option} {name}`", cost(lambda d=decider: d.fit(held_out).decide(scores))


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["commands", "app", "library", "formats"]
    inputs = {
        "small": (SAMPLES / "catalogue.csv", SAMPLES / "catalogue.csv"),
        "large": (data.path("us-bills", "train"), data.path("us-bills", "test")),
    }
    with TemporaryDirectory() as folder:
        for part in (commands, app, library):
            if part.__name__ in chosen:
                homes = {size: Home(Path(folder, size)).path for size in inputs}
                small, large = (dict(part(homes[size], *inputs[size])) for size in inputs)
                rows = [[name, small.get(name, ""), cell] for name, cell in large.items()]
                table([part.__name__.capitalize(), "Small", "Large"], rows)
    if "formats" in chosen:
        formats.main([])
