"""Time and peak memory of large and swollen inputs, each at one and ten times the size.

python -m benchmarks.growth [CASE ...] [--times 1 10] [--keep FOLDER]

Every input is synthetic. Texts are pieced together from a public collection.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import pyarrow
import xlwt
from PIL import Image
from pyarrow.parquet import write_table

from benchmarks import data
from benchmarks.decided import table
from benchmarks.large import write_items
from mlrej.project import Home
from mlrej.project.tags import NewTag

# Run from a small process, because a child's peak memory starts at that of its parent.
MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
failed = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, failed])
"""
READ = """import sys
from mlrej import errors, formats, images
try:
    for item in formats.read([sys.argv[1]]):
        item.photo and images.browser_jpeg(item.photo.read())
except errors.InputError as error:
    sys.exit(str(error))
"""


def measured(*arguments):
    """Run Python, and return its seconds, CPU seconds, peak megabytes and outcome."""
    command = [sys.executable, "-c", MEASURE, sys.executable, *arguments]
    *costs, failed = msgspec.json.decode(subprocess.check_output(command))
    return *costs, "refused" if failed == 1 else "crashed" if failed else "done"


mlrej = partial(measured, "-m", "mlrej_ui")
read = partial(measured, "-c", READ)


def made(path, write, *arguments):
    if not path.exists():
        write(path, *arguments)
    return path


def write_labelled(path, size, collection):
    """Half of each text is from others with one of its labels, and two words are made up."""
    real, lots, having = data.load(collection, "train"), random.Random(0), defaultdict(list)
    for item in real:
        for label in item.labels or [""]:
            having[label].append(item)

    def mixed(item, field):
        words = getattr(item, field).split()
        for _ in range(3):
            other = getattr(lots.choice(having[lots.choice(item.labels or [""])]), field).split()
            length = len(words) // 6 + 1
            cut, source = lots.randint(0, len(words)), lots.randint(0, len(other))
            words[cut : cut + length] = other[source : source + length]
        return " ".join([*words, f"{int(lots.paretovariate(0.1)) % 2**28:x}"]) if words else ""

    with path.open("wb") as file:
        for number in range(size):
            item = real[number % len(real)]
            line = {"id": f"made-{number}", "labels": item.labels}
            line |= {field: mixed(item, field) for field in ("title", "text")}
            file.write(msgspec.json.encode(line) + b"\n")


def write_books(path, size):
    texts, lots = [item.text for item in data.load("reuters21578", "test")], random.Random(0)
    with path.open("wb") as file:
        for number in range(size):
            line = {"id": f"book-{number}", "text": " ".join(lots.choices(texts, k=1200))}
            file.write(msgspec.json.encode(line) + b"\n")


def write_corners(path, sheets):
    book = xlwt.Workbook()
    for number in range(sheets):
        sheet = book.add_sheet(str(number))
        sheet.write(0, 0, "text")
        sheet.write(65535, 255, "corner")
    book.save(path)


def write_repeated(path, rows):
    text = pyarrow.array([random.Random(0).randbytes(2_500_000).hex()])
    texts = pyarrow.DictionaryArray.from_arrays(np.zeros(rows, np.int32), text)
    write_table(pyarrow.table({"text": texts}), path, store_schema=False)


def write_wide(path, rows):
    lots = np.random.default_rng(0)
    marks = {f"subject {n}": lots.random(rows) < 0.002 for n in range(1500)}
    write_table(pyarrow.table({"text": [f"Record {n}" for n in range(rows)], **marks}), path)


def write_picture(path, mode, megapixels):
    Image.new(mode, (20_000, 50 * megapixels), "grey").save(path, compress_level=1)


def files(folder, times):
    for name, write, size in (
        ("sheets with two far corners.xls", write_corners, 8),
        ("rows of one long text.parquet", write_repeated, 2000),
        ("rows of 1,500 marks.parquet", write_wide, 20_000),
    ):
        name = f"{size * times:,} {name}"
        yield name, read(made(folder / name, write, size * times))


def pictures(folder, times):
    for mode, size in (("L", 30), ("RGBA", 20), ("RGBA", 30)):
        name = f"{size * times} megapixels, {mode}.png"
        yield name, read(made(folder / name, write_picture, mode, size * times))


def books(folder, times):
    new = made(folder / f"books-{times}.jsonl", write_books, 180 * times)
    cost = mlrej("label", data.path("reuters21578", "train"), new, "-o", folder / "out.jsonl")
    yield f"`mlrej label`, {180 * times:,} books", cost


def project(folder, times):
    size = 100_000 * times
    new = made(folder / f"new-{size}.jsonl", write_items, size, "reuters21578")
    with TemporaryDirectory(dir=folder) as home:

        def run(command, *arguments):
            return mlrej("project", command, "large", *arguments, "--home", home)

        for step in (["create"], ["add", data.path("reuters21578", "train")], ["train"]):
            run(*step)
        opened, waits = Home(Path(home)).listing().projects[0], []
        with ThreadPoolExecutor() as pool:
            adding = pool.submit(run, "add", new)
            while not adding.done():
                start = time.perf_counter()
                opened.tags.save(NewTag(f"tag-{len(waits)}", len(waits) + 1, ["earn"]), "Ann")
                waits.append(time.perf_counter() - start)
                time.sleep(0.25)
        tags = f"{len(waits)} tags: median {np.median(waits):.2f} s, slowest {max(waits):.2f} s"
        yield f"`mlrej project add`, {size:,} items", (*adding.result()[:3], tags)
        run("label")
        for ending in ("csv", "jsonl"):
            cost = run("export", Path(home, f"out.{ending}"))
            yield f"`mlrej project export`, {size:,} items, {ending}", cost


def training(collection, folder, times):
    size = 100_000 * times
    labelled = made(folder / f"{collection}-{size}.jsonl", write_labelled, size, collection)
    cost = mlrej("label", labelled, data.path(collection, "test"), "-o", folder / "out.jsonl")
    yield f"`mlrej label`, trained on {size:,} items like {collection}", cost


CASES = {
    "files": files,
    "pictures": pictures,
    "books": books,
    "project": project,
    "train-news": partial(training, "reuters21578"),
    "train-abstracts": partial(training, "tib-gnd-en"),
    "train-titles": partial(training, "gutenberg"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--times", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs for another run")
    given = parser.parse_args()
    with TemporaryDirectory() as temporary:
        for case in given.cases:
            rows = [
                [step, f"{seconds:,.1f}", f"{cpu:,.1f}", f"{memory:,.0f}", outcome]
                for times in given.times
                for step, (seconds, cpu, memory, outcome) in CASES[case](
                    given.keep or Path(temporary), times
                )
            ]
            table([case, "s", "CPU s", "MB", "Outcome"], rows)


if __name__ == "__main__":
    main()
