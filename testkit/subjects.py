"""A small seeded collection in plain English, for models that read what the labels are called."""

import random

from PIL import Image, ImageDraw

from mlrej.collection import Item, Photo
from mlrej.vocabulary import Label

# No subject's own name is among its words.
WORDS = {
    "Birds": "sparrows owls feathers nests beaks migration herons songbirds eggs plumage",
    "Cooking": "recipes soup baking ovens sauces pastry kitchens spices roasting dinners",
    "Astronomy": "planets telescopes galaxies comets orbits stars eclipses nebulae moons Saturn",
    "Railways": "locomotives trains stations tracks carriages timetables signals freight tunnels",
    "Music": "violins sonatas choirs melodies orchestras pianos concerts composers operas songs",
}
VOCABULARY = [Label(name) for name in WORDS]
COLOURS = ["red", "green", "blue"]


def texts(n, seed=0, subjects=tuple(WORDS)):
    lots, items = random.Random(seed), []
    for number in range(n):
        labels = sorted(lots.sample(subjects, lots.choice([1, 1, 1, 2])))
        words = [word for label in labels for word in lots.sample(WORDS[label].split(), 3)]
        items.append(Item(f"{seed}-{number}", f"Notes on {', '.join(words)}", labels=tuple(labels)))
    return items


def records(items, labelled=True):
    """As rows for `corpus.write`."""
    return [
        {"id": x.id, "title": x.title} | ({"labels": x.labels} if labelled else {}) for x in items
    ]


def discs(folder, n):
    """Pictures of one coloured disc each, saved in `folder` and labelled with the colour."""
    lots, items = random.Random(0), []
    for number in range(n):
        picture, colour = Image.new("RGB", (160, 160), "white"), COLOURS[number % len(COLOURS)]
        centre = lots.randint(60, 100), lots.randint(60, 100)
        ImageDraw.Draw(picture).circle(centre, lots.randint(35, 55), colour)
        picture.save(path := folder / f"{number}.png")
        items.append(Item(path.name, labels=(colour,), photo=Photo(path)))
    return items
