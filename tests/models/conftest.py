import numpy as np
import pytest

from mlrej.collection import Item

ALPHABETS = {
    "latin": "abcdefghijklmnopqrstuvwxyz",
    "cyrillic": "абвгдежзиклмнопрстуфхцчшщ",
    "chinese": "".join(map(chr, range(0x4E00, 0x4F00))),
    "thai": "กขคงจฉชซญดตถทธนบปผพฟมยรลวศสหอฮัิีุู",
}


def make_texts(n, script="latin", n_labels=6, seed=0):
    """Synthetic texts: each label has ten words of its own, mixed with words that all share."""
    letters = np.array(list(ALPHABETS[script]))
    spelling = np.random.default_rng(1)
    length, gap = {"chinese": (2, ""), "thai": (6, "")}.get(script, (7, " "))
    words = np.array(
        ["".join(spelling.choice(letters, length)) for _ in range(10 * n_labels + 200)]
    )
    generator = np.random.default_rng(seed)
    items = []
    for number in range(n):
        labels = generator.choice(n_labels, generator.integers(1, min(2, n_labels) + 1), False)
        own = [10 * label + generator.integers(10, size=3) for label in labels]
        chosen = np.concatenate([*own, generator.integers(len(words), size=12)])
        text = gap.join(words[generator.permutation(chosen)])
        items.append(Item(str(number), text=text, labels=tuple(f"L{each}" for each in labels)))
    return items


@pytest.fixture(scope="session")
def texts():
    return make_texts
