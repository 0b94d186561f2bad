import io
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

from mlrej import model_file
from mlrej.collection import Item, Photo
from mlrej.errors import EncoderError
from mlrej.features.encoders import hub
from mlrej.features.encoders.cache import EmbeddingCache
from mlrej.features.encoders.encoder import ImageEncoder, TextEncoder
from mlrej.features.encoders.language import is_english
from mlrej.features.encoders.networks import Bert, Dinov2
from mlrej.features.encoders.siglip import Phrases, Pictures
from mlrej.utils.progress import silent

SENTENCE = "Wheat prices rose after a dry summer."
TEXTS = [Item("1", text=SENTENCE), Item("2", "Owls", "and their calls " * 2000), Item("3", " ")]


def fetched(name, *more):
    try:
        return hub.encoder_folder(name, ("config.json", "model.safetensors", *more), silent)
    except EncoderError as error:
        pytest.skip(f"the model hub cannot be reached: {error}")


@pytest.fixture(scope="module")
def dinov2():
    return fetched(hub.PICTURES)


@pytest.fixture(scope="module")
def minilm():
    return fetched(hub.ENGLISH, "tokenizer.json")


def chequers(size=30, side=210):
    y, x = np.mgrid[:side, :side]
    pixels, file = np.dstack([x, y, (x // size + y // size) % 2 * 255]), io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def test_dinov2_matches_transformers(dinov2):
    # The first values of the unit class token and mean patch, from transformers 5.27 on PyTorch.
    exact = Dinov2(dinov2, 15, quantise=False)(chequers())
    assert exact[:4] * 2**0.5 == pytest.approx([-0.02667, 0.03616, -0.02973, -0.04133], abs=3e-5)
    assert exact[384:387] * 2**0.5 == pytest.approx([-0.01421, 0.03342, -0.04035], abs=3e-5)
    assert exact @ Dinov2(dinov2, 15)(chequers()) / 2 > 0.98


def test_siglip_matches_transformers():
    folder, phrase = (
        fetched(hub.PICTURES_AND_PHRASES, "tokenizer.json"),
        b"Boats at dusk, in a harbour.",
    )
    picture = Pictures(folder, 14, quantise=False)(chequers(side=224))
    assert picture[:4] == pytest.approx([0.01123, -0.00662, 0.00981, -0.00398], abs=3e-5)
    words = Phrases(folder, 64, quantise=False)(phrase)
    assert words[:4] == pytest.approx([0.03478, 0.02181, 0.00021, 0.024], abs=3e-5)
    assert words @ Phrases(folder, 64)(phrase) > 0.95


def test_minilm_matches_transformers(minilm, tmp_path):
    exact = Bert(minilm, 256, quantise=False)(SENTENCE.encode())
    assert exact[:5] == pytest.approx([-0.04586, -0.0113, 0.07474, 0.0764, 0.07746], abs=3e-5)
    (view,) = TextEncoder(hub.ENGLISH, tmp_path).fit_transform(TEXTS)
    assert view[0] @ exact > 0.98
    assert np.linalg.norm(view, axis=1) == pytest.approx([1, 1, 0], abs=1e-3)


def test_pictures_do_not_depend_on_batch_name_or_cache(dinov2, tmp_path, monkeypatch):
    files = {"a": chequers(), "b": chequers(7), "copy": chequers(), "broken": chequers()[:200]}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    items = [Item(name, photo=Photo(tmp_path / name)) for name in [*files, "gone"]]
    together = np.hstack(ImageEncoder(cache=tmp_path / "one").fit_transform(items))
    alone = np.hstack(ImageEncoder(cache=tmp_path / "two").fit_transform(items[:1]))
    assert together.any(axis=1).tolist() == [True, True, True, False, False]
    assert np.array_equal(alone[0], together[0])

    monkeypatch.setattr("mlrej.features.encoders.encoder._network", None)
    cached = np.hstack(ImageEncoder(cache=tmp_path / "two").fit_transform(items[2:3]))
    assert np.array_equal(cached, alone)


def test_running_out_of_memory_is_not_cached(dinov2, tmp_path, monkeypatch):
    def fail(image):
        raise MemoryError

    (tmp_path / "a").write_bytes(chequers())
    items, encoder = [Item("a", photo=Photo(tmp_path / "a"))], ImageEncoder(cache=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("PIL.ImageFile.ImageFile.load", fail)
        assert not encoder.fit_transform(items)[0].any()
    assert encoder.transform(items)[0].any()


def test_an_encoder_in_a_folder_is_remembered_and_checked(minilm, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "mlrej.features.encoders.encoder.user_cache_path", lambda name: tmp_path / "default"
    )
    folder = shutil.copytree(minilm, tmp_path / "mine")
    encoder = TextEncoder(str(folder), tmp_path / "cache")
    (view,) = encoder.fit_transform(TEXTS[:1])
    model_file.save(encoder, tmp_path / "saved")
    loaded = model_file.load(tmp_path / "saved")
    assert np.array_equal(loaded.transform(TEXTS[:1])[0], view)

    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(EncoderError, match="has changed"):
        loaded.transform(TEXTS)
    with pytest.raises(EncoderError, match=r"cannot be used.*built-in"):
        encoder.fit_transform(TEXTS)
    shutil.rmtree(folder)
    with pytest.raises(EncoderError, match="neither a folder"):
        loaded.transform(TEXTS)


def test_a_new_model_reads_as_far_as_its_encoder_declares(minilm, tmp_path, monkeypatch):
    monkeypatch.setattr("mlrej.features.encoders.encoder.user_cache_path", lambda name: tmp_path)
    folder = shutil.copytree(minilm, tmp_path / "mine")
    (folder / "sentence_bert_config.json").unlink(missing_ok=True)
    items = [Item(end, text="bees " * 20 + end) for end in ("honey", "wax")]
    (whole,) = (old := TextEncoder(str(folder))).fit_transform(items)
    model_file.save(old, tmp_path / "old")

    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 16}')
    (cut,) = (new := TextEncoder(str(folder))).fit_transform(items)
    model_file.save(new, tmp_path / "new")
    assert np.array_equal(*cut)
    assert not np.array_equal(*whole)
    for name, view in (("old", whole), ("new", cut)):
        assert np.array_equal(model_file.load(tmp_path / name).transform(items)[0], view)


def test_a_text_encoder_is_refused_for_pictures(minilm, tmp_path):
    (tmp_path / "a").write_bytes(chequers())
    with pytest.raises(EncoderError, match="bert model, where dinov2 is needed"):
        ImageEncoder(hub.ENGLISH, tmp_path).fit_transform([Item("a", photo=Photo(tmp_path / "a"))])


WEIGHTS = safetensors.numpy.save({"w": np.arange(2_750_000, dtype=np.float32)})


class Hub(BaseHTTPRequestHandler):
    """Serves any file of the model local/present, and nothing else."""

    def do_HEAD(self, start=0):
        self.send_response((206 if start else 200) if "/local/present/" in self.path else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"b"')
        self.send_header("Content-Length", len(WEIGHTS) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}")
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        self.do_HEAD(start)
        self.wfile.write(WEIGHTS[start : self.server.cut_off_at])


@pytest.fixture
def own_hub(tmp_path):
    def run(script):
        # The client reads its settings on import, so it needs a process of its own.
        kept = ("PATH", "PYTHONPATH", "SYSTEMROOT")
        settings = {name: os.environ[name] for name in kept if name in os.environ}
        settings["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        settings["HF_HOME"] = str(tmp_path)
        return subprocess.check_output([sys.executable, "-c", script], env=settings, text=True)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.cut_off_at, server.run = None, run
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


FETCH = """
from mlrej.errors import EncoderError
from mlrej.features.encoders.hub import encoder_folder

def cancel(step, done):
    if done:
        raise ValueError("cancelled")

def fetch(name, progress):
    try:
        encoder_folder(name, ["model.safetensors"], progress)
    except (EncoderError, ValueError) as error:
        return error

print(fetch("local/present", cancel))
for _ in range(2):
    shares = []
    fetch("local/present", lambda step, done: shares.append(done))
    print(shares[:1], shares[-1:])
print(fetch("local/absent", cancel))
"""


def test_download_shows_progress_happens_once_and_fails_clearly(own_hub):
    cancelled, first, second, failure = own_hub.run(FETCH).splitlines()
    assert (cancelled, first, second) == ("cancelled", "[0] [1.0]", "[] []")
    assert "could not be downloaded" in failure
    assert "built-in features" in failure


FETCH_ONCE = """
import time
from mlrej.errors import EncoderError
from mlrej.features.encoders.hub import encoder_folder

time.sleep = lambda seconds: None
try:
    print(encoder_folder("local/present", ["model.safetensors"], lambda *_: None))
except EncoderError as error:
    print(error)
"""


def test_a_download_that_is_cut_off_or_damaged_is_never_used(own_hub, tmp_path):
    own_hub.cut_off_at = len(WEIGHTS) // 2
    assert "could not be downloaded" in own_hub.run(FETCH_ONCE)
    assert not list(tmp_path.rglob("model.safetensors"))
    own_hub.cut_off_at = None
    for _ in range(2):
        weights = Path(own_hub.run(FETCH_ONCE).strip(), "model.safetensors")
        assert weights.read_bytes() == WEIGHTS
        weights.chmod(0o600)
        weights.write_bytes(WEIGHTS[:-1])


WRITE = """
import itertools, pathlib, sys
from mlrej.features.encoders.cache import EmbeddingCache
cache = EmbeddingCache(pathlib.Path(sys.argv[1]))
for turn in itertools.count():
    keys = [b"%03d" % ((turn * 50 + at) % 500) for at in range(50)]
    cache.put({key: key * 1000 for key in keys})
    print(flush=True)
"""


def test_the_cache_survives_rival_writers_being_killed(tmp_path):
    command = [sys.executable, "-c", WRITE, tmp_path / "cache"]
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    for writer in writers:
        with writer:
            for _ in range(12):
                writer.stdout.readline()
            writer.kill()
    found = EmbeddingCache(tmp_path / "cache").get([b"%03d" % key for key in range(500)])
    assert len(found) >= 50
    assert all(vector == key * 1000 for key, vector in found.items())


def test_a_damaged_cache_starts_again_and_an_unwritable_one_is_passed_over(tmp_path):
    (tmp_path / "cache").write_bytes(b"not a database" * 100)
    damaged, unwritable = (EmbeddingCache(tmp_path / name) for name in ("cache", "cache/below"))
    for cache, expected in ((damaged, {b"k": b"v"}), (unwritable, {})):
        assert cache.get([b"k"]) == {}
        cache.put({b"k": b"v"})
        assert cache.get([b"k"]) == expected


@pytest.mark.parametrize(
    "foreign",
    [
        "Die Preise für Weizen und Gerste stiegen nach der Dürre im Sommer.",
        "Les prix du blé ont augmenté après un été sec dans le sud.",
        "Vehnän hinta nousi kuivan kesän jälkeen.",
        "Цены на пшеницу выросли после засушливого лета.",
        "乾燥した夏の後、小麦の価格が上がった。",
    ],
)
def test_a_tenth_in_another_language_needs_the_multilingual_encoder(foreign):
    english = ["The price of wheat in Los Angeles rose after the café strike."]
    assert is_english(english * 99 + [foreign])
    assert not is_english(english * 9 + [foreign])


def test_the_cache_keeps_to_its_limit_and_loses_what_is_oldest(tmp_path, monkeypatch):
    monkeypatch.setattr("mlrej.features.encoders.cache.MOST_BYTES", limit := 500_000)
    idle, busy = (EmbeddingCache(tmp_path / f"{digit * 32}.sqlite") for digit in "ab")
    (tmp_path / "hers.sqlite").write_bytes(bytes(limit))
    keys = [b"%04d" % key for key in range(1500)]
    idle.put({key: key * 200 for key in keys[:200]})
    os.utime(idle.path, (0, 0))
    for start in range(0, len(keys), 50):
        busy.put({key: key * 200 for key in keys[start : start + 50]})
        assert sum(path.stat().st_size for path in tmp_path.glob("[ab]*")) <= limit
    kept = busy.get(keys)
    assert len(kept) > 300
    assert kept == {key: key * 200 for key in keys[-len(kept) :]}
    assert not idle.get(keys)
    assert (tmp_path / "hers.sqlite").exists()


FIRST_USE = """
import sys, pathlib
from mlrej.collection import Item
from mlrej.errors import EncoderError
from mlrej.features.encoders.encoder import TextEncoder

steps, encoder = [], TextEncoder(sys.argv[1], pathlib.Path(sys.argv[2]))
items = [Item(text, text=text) for text in ("Wheat prices rose", "Dearer grain", "Owls hoot")]
try:
    [vectors] = encoder.fit_transform(items, None, lambda step, done: steps.append(step))
except EncoderError as error:
    sys.exit(3 if "could not be downloaded" in str(error) else str(error))
print(any("Downloading" in step for step in steps), (vectors[1:] @ vectors[0]).argmax())
"""


def test_a_first_use_downloads_from_the_real_hub_and_the_next_works_offline(tmp_path):
    command = [sys.executable, "-c", FIRST_USE, hub.ENGLISH, tmp_path]
    empty = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
    first = subprocess.run(command, env=empty, stdout=subprocess.PIPE, text=True)
    if first.returncode == 3:
        pytest.skip("the model hub cannot be reached")
    assert first.stdout.split() == ["True", "0"]
    offline = empty | {"HF_HUB_OFFLINE": "1"}
    assert subprocess.check_output(command, env=offline, text=True).split() == ["False", "0"]
