"""Synthetic library records, assembled from topics.txt."""

import csv
import re
from pathlib import Path
from random import Random
from typing import NamedTuple

RECORDS = 2000


class Topic(NamedTuple):
    name: str
    practical: bool
    subject: str
    further: list[str]
    chapters: list[str]
    neighbours: list[str]


def options(text):
    return [line.strip() for line in re.split(r"[|\n]", text) if line.strip()]


# Keyed by whether the topic is practical.
TITLES = {
    True: options("""
        {topic} for beginners | {topic}: a practical guide | All about {topic}
        {topic} step by step | A year of {topic} | First steps in {topic} | {topic} made simple
        The pocket guide to {topic} | {topic}: {a} and {b} | {lead}: notes on {topic}
        {topic}: your questions answered | A short course in {topic} | {a}: advice on {topic}
        The {adjective} guide to {topic} | {lead}: a handbook of {topic}
    """),
    False: options("""
        {topic}: an introduction | Understanding {topic} | {lead}: the story of {topic}
        {topic} in fifty questions | A short book about {topic} | {topic}: {a} and {b}
        Essays on {topic} | {a}: a study of {topic} | {lead}: a new look at {topic}
        The {adjective} companion to {topic} | {topic} explained | Ten lectures on {topic}
        {topic}: a reader | Rethinking {topic} | {lead}: {topic} up close
    """),
}
VAGUE_TITLES = options("""
    {lead} | {lead}: a miscellany | {lead}: selected writings | {lead}: new and collected pieces
    {lead}, and other essays | {lead}: a personal view | {lead}: an anthology | {lead} revisited
    {lead}: volume two | {lead}: notes and sketches | {lead}: a second selection
    {lead}: occasional papers | {lead}: the early years | {lead}: further thoughts
""")
LEADS = options("""
    Against the grain | Common ground | The long view | Small wonders | In plain sight
    First light | Beneath the surface | Turning points | A fine balance | Out of the ordinary
    Second nature | Lost and found | The slow road | Signs and traces | Close to home | Deep roots
    Open doors | Trial and error | The hidden order | Changing times | A world apart | Loose ends
    The bigger picture | Full circle | Between the lines | Patient work | Rough edges | High hopes
    A quiet revolution | Borrowed time | Near and far | The fourth season | Half the story
    Plain speaking | Odds and ends | Another country | The narrow path | Distant voices
    Made to last | A matter of degree | Early days | No small thing | The other side | Fair copy
""")
ADJECTIVES = options("essential | illustrated | concise | everyday | new | little | modern")
OPENINGS = {
    True: options("""
        A friendly introduction to {topic} that assumes no experience.
        Everything a newcomer needs to know about {topic}, in the order it will be needed.
        Twenty years of {topic}, distilled into short and practical lessons.
        A handbook of {topic} for people with little time and less money.
        Clear, unhurried advice on {topic}, with the usual mistakes and how to avoid them.
        This guide to {topic} starts with the basics and builds confidence week by week.
        Part memoir and part manual, this is an honest account of {topic}.
    """),
    False: options("""
        A lively account of {topic} for the general reader.
        What do we really know about {topic}, and how did we find it out?
        Twelve essays take a fresh look at {topic}.
        This survey of {topic} brings together three decades of research.
        A personal and often funny book about a lifelong fascination with {topic}.
        The author argues that much of what we are told about {topic} is wrong.
        An even-handed introduction to {topic}, written for students.
        Drawing on interviews and unpublished papers, this book tells the story of {topic}.
    """),
}
CONTENTS = options("""
    Chapters cover {a}, {b}, and {c}. | It begins with {a} and moves on to {b}, then {c}.
    There is much on {a} and {b}, and a frank discussion of {c}. | Topics include {a} and {b}.
    The best pages deal with {a}, but there is room for {b} and for {c}.
    Along the way we learn about {a}, {b}, and {c}. | It pays particular attention to {a}.
    Separate sections examine {a} and {b}.
""")
SECOND_HALVES = options("""
    The second half turns to {topic}, especially {a} and {b}.
    It gives equal space to {topic}, including {a} and {b}.
    Alternate chapters explore {topic}, from {a} to {b}.
""")
ASIDES = options("""
    A closing chapter touches on {topic}. | There is also a digression on {topic} and {a}.
    An appendix deals briefly with {topic}. | The preface draws a comparison with {topic}.
""")
BLURBS = options("""
    Reflections on {a}, and on much else besides. | Short pieces, several of them about {a}.
    A memoir that keeps returning to {a}. | Talks first given on the radio, beginning with {a}.
    Papers from a conference on {a}. | Notebooks and letters, mostly concerning {a}.
    Thirty years of columns, of which the best known is on {a}.
    A long conversation between two old friends, prompted by a question about {a}.
""")
NOTES = options("""
    Includes a glossary and further reading. | Illustrated throughout. | Second edition, revised.
    With notes and an index. | Large-print edition. | With a new afterword.
    First published as a series of magazine columns. | Each chapter ends with a summary.
""")


def read_topics():
    topics = []
    for line in Path(__file__).with_name("topics.txt").read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"\[(\w+): (.*)]", line):
            subject, neighbours = heading[1], heading[2].split(", ")
        elif line and not line.startswith("#"):
            name, further, chapters = (part.strip() for part in line.split("|"))
            further, chapters = re.findall(r"[\w?]+", further), chapters.split("; ")
            topics.append(
                Topic(name.lstrip("*"), name[0] == "*", subject, further, chapters, neighbours)
            )
    return topics


def fill(random, templates, topic):
    # "Oak frames and fire and rot" reads badly, so such pairs come last.
    chapters = sorted(random.sample(topic.chapters, 5), key=lambda chapter: " and " in chapter)
    a, b, c = *chapters[:2], random.choice(chapters[2:])
    text = random.choice(templates).format(
        topic=topic.name,
        a=a,
        b=b,
        c=c,
        lead=random.choice(LEADS),
        adjective=random.choice(ADJECTIVES),
    )
    return text[0].upper() + text[1:]


def book(random, topic, topics):
    """A title, a summary and subjects. Cataloguers differ, so some subjects are left to chance."""
    subjects = {topic.subject}
    for further in topic.further:
        if not further.endswith("?") or random.random() < 0.5:
            subjects.add(further.rstrip("?"))
    if random.random() < 0.25:  # A thin record, which says little about the book.
        title = fill(random, VAGUE_TITLES, topic)
        return title, fill(random, BLURBS, topic), subjects

    title = fill(random, TITLES[topic.practical], topic)
    sentences = [fill(random, OPENINGS[topic.practical], topic), fill(random, CONTENTS, topic)]
    neighbour = random.choices(topic.neighbours, [8, 4, 2, 1, 1])[0]
    other = random.choice(
        [each for each in topics if each.subject == neighbour and topic.subject in each.neighbours]
        or [each for each in topics if each.subject == topic.subject and each != topic]
    )
    if (draw := random.random()) < 0.4:
        sentences.append(fill(random, SECOND_HALVES if draw < 0.25 else ASIDES, other))
        if random.random() < (0.95 if draw < 0.25 else 0.4):
            subjects.add(other.subject)
    if random.random() < 0.4:
        sentences.append(random.choice(NOTES))
    return title, " ".join(sentences), subjects


def write_catalogue(path, seed=0):
    random, topics = Random(seed), read_topics()
    popularity = {topic.subject: random.uniform(0.7, 2) ** 2 for topic in topics}
    weights = [popularity[topic.subject] for topic in topics]
    books = {}
    while len(books) < RECORDS:
        title, *rest = book(random, random.choices(topics, weights)[0], topics)
        books.setdefault(title, rest)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["id", "title", "summary", "year", "subjects"])
        for number, (title, (summary, subjects)) in enumerate(books.items(), 1):
            labels = "|".join(sorted(subjects)) if random.random() < 2 / 3 else ""
            year = round(random.triangular(1995, 2025, 2022))
            table.writerow([f"B{number:04}", title, summary, year, labels])
