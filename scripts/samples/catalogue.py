"""Synthetic library records, assembled from topics.txt or taken whole from borderline.txt."""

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
    titles: list[str]
    neighbours: list[str]
    authors: list[str]


def options(text):
    return [line.strip() for line in re.split(r"[|\n]", text) if line.strip()]


# Keyed by whether the topic is practical.
TITLES = {
    True: options("""
        {topic} for beginners | {topic}: a practical guide | {topic} step by step
        A year of {topic} | First steps in {topic} | {topic} made simple
        The pocket guide to {topic} | {topic}: your questions answered | A short course in {topic}
        The {adjective} guide to {topic} | {topic}: {a} and {b} | A handbook of {topic}
    """),
    False: options("""
        {topic}: an introduction | Understanding {topic} | {topic} in fifty questions
        A short book about {topic} | {topic}: {a} and {b} | {a}: a study of {topic}
        The {adjective} companion to {topic} | {topic} explained | Ten lectures on {topic}
        {topic}: a reader | Rethinking {topic} | Essays on {topic}
    """),
}
SUBTITLES = {
    True: options("a guide to {topic} | {topic} for beginners | lessons in {topic}"),
    False: options("the story of {topic} | a new look at {topic} | a book about {topic}"),
}
ADJECTIVES = options("essential | illustrated | concise | everyday | new | little | modern")
OPENINGS = {
    True: options("""
        {author} introduces {topic}, assuming no experience.
        Everything that a newcomer needs to know about {topic}, from {author}.
        {author} distils twenty years of {topic} into short, practical lessons.
        A handbook of {topic} for people with little time and less money.
        {author} gives unhurried advice on {topic}, with the usual mistakes and how to avoid them.
        This guide to {topic} starts with the basics and builds confidence week by week.
        Part memoir and part manual: an honest account of {topic} by {author}.
    """),
    False: options("""
        {author} gives a lively account of {topic} for the general reader.
        What do we really know about {topic}? {Author} weighs the evidence.
        Twelve essays on {topic}, chosen and introduced by {author}.
        This survey of {topic} brings together three decades of research.
        {author} looks back on a lifelong fascination with {topic}.
        {author} argues that much of what we are told about {topic} is wrong.
        An even-handed introduction to {topic}, written for students by {author}.
        Drawing on interviews and unpublished papers, {author} tells the story of {topic}.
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
    In alternate chapters, {author} explores {topic}, from {a} to {b}.
""")
ASIDES = options("""
    A closing chapter touches on {topic}. | An appendix deals briefly with {topic}.
    The preface draws a comparison with {topic}.
""")
CONTRIBUTIONS = options("""
    Several chapters are by {author}. | Written together with {author}.
    {author} adds a commentary throughout.
""")
VERDICTS = options("""
    Readers who know the subject will find that it can still surprise them.
    Its chapters are short, and they can be read in any order.
    Those who want more will find their next books listed at the back.
    The author has a gift for examples, and knows what to leave out of them.
    It could not be clearer about what is known and what is not.
    Many have kept it by them for years, and they still hand it down to their friends.
    People who were put off by other books on the subject should try this one.
    Its last pages ask how things have changed, and whether they had to.
""")
NOTES = options("""
    Includes a glossary and further reading. | Illustrated throughout. | Second edition, revised.
    With notes and an index. | Large-print edition. | With a new afterword.
""")


def lines(name):
    text = Path(__file__).with_name(name).read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def read_topics():
    topics = []
    for line in lines("topics.txt"):
        if heading := re.fullmatch(r"\[(\w+): (.*)] (.*)", line):
            subject, group = heading[1], (heading[2].split(", "), heading[3].split("; "))
        else:
            name, further, chapters, titles = (part.strip() for part in line.split("|"))
            own = re.findall(r"[\w?]+", further), chapters.split("; "), titles.split("; ")
            topics.append(Topic(name.lstrip("*"), name[0] == "*", subject, *own, *group))
    return topics


def capitalised(text):
    return text[0].upper() + text[1:]


def fill(random, templates, topic):
    # "Oak frames and fire and rot" reads badly, so such pairs come last.
    chapters = sorted(random.sample(topic.chapters, 5), key=lambda chapter: " and " in chapter)
    a, b, c = *chapters[:2], random.choice(chapters[2:])
    author = random.choice(topic.authors)
    text = random.choice(templates).format(
        topic=topic.name,
        a=a,
        b=b,
        c=c,
        author=author,
        Author=capitalised(author),
        adjective=random.choice(ADJECTIVES),
    )
    return capitalised(text)


def title_for(random, topic):
    """Each of a topic's own titles is used once."""
    if not topic.titles or random.random() < 0.5:
        return fill(random, TITLES[topic.practical], topic)
    own = topic.titles.pop()
    subtitle = random.choice(SUBTITLES[topic.practical]).format(topic=topic.name)
    return f"{own} {capitalised(subtitle)}" if own.endswith("?") else f"{own}: {subtitle}"


def book(random, topic, topics):
    """A title, a summary and subjects. Where a subject is in doubt, the summary shows why."""
    subjects = {topic.subject, *(each for each in topic.further if not each.endswith("?"))}
    sentences = [fill(random, OPENINGS[topic.practical], topic), fill(random, CONTENTS, topic)]

    def mention(templates, other, chance):
        sentences.append(fill(random, templates, other))
        if random.random() < chance:
            subjects.add(other.subject)

    def topic_in(subject):
        return random.choice([each for each in topics if each.subject == subject])

    optional = [each[:-1] for each in topic.further if each.endswith("?")]
    if optional and random.random() < 0.45:
        mention(CONTRIBUTIONS, topic_in(random.choice(optional)), 0.65)
    elif related := [each for each in topics if is_related(topic, each)]:
        if (draw := random.random()) < 0.15:
            mention(SECOND_HALVES, random.choice(related), 0.95)
        elif draw < 0.42:
            mention(ASIDES, random.choice(related), 0.4)
    if random.random() < 0.7:
        sentences.append(random.choice(VERDICTS))
    if random.random() < 0.25:
        sentences.append(random.choice(NOTES))
    return title_for(random, topic), " ".join(sentences), subjects


def is_related(topic, other):
    """Whether one book could cover both: each leans towards the other's subject."""
    leans = any(each.rstrip("?") == topic.subject for each in other.further)
    return leans and other.subject in topic.neighbours


def write_catalogue(path, seed=1):
    random, topics = Random(seed), read_topics()
    popularity = {topic.subject: random.uniform(1, 1.6) ** 2 for topic in topics}
    weights = [popularity[topic.subject] for topic in topics]
    borderline = (line.split(" | ") for line in lines("borderline.txt"))
    books = {title: (summary, subjects.split(", ")) for title, summary, subjects in borderline}
    while len(books) < RECORDS:
        title, *rest = book(random, random.choices(topics, weights)[0], topics)
        books.setdefault(title, rest)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["id", "title", "summary", "year", "subjects"])
        for number, title in enumerate(random.sample(list(books), RECORDS), 1):
            summary, subjects = books[title]
            labels = "|".join(sorted(subjects)) if random.random() < 2 / 3 else ""
            year = round(random.triangular(1995, 2025, 2022))
            table.writerow([f"B{number:04}", title, summary, year, labels])
