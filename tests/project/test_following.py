from dataclasses import replace

import pytest

from mlrej.errors import EncoderError, InputError
from mlrej.features.encoders import hub
from mlrej.project import Cut, Home
from mlrej.project.tags import Answer, NewAnswers
from mlrej.project.workflows import editing
from mlrej.project.workflows.account import next_step
from mlrej.project.workflows.finding import Query, find
from mlrej.project.workflows.following import Follower
from mlrej.project.workflows.grouping import groups
from mlrej.project.workflows.guessing import are_stale
from mlrej.project.workflows.training_items import (
    answered_items,
    has_more_to_teach,
    start_first_batch,
    training_advice,
    training_set,
)
from mlrej.vocabulary import Label
from mlrej_ui.review.cards import cards
from testkit.subjects import VOCABULARY, WORDS, discs, records, texts
from tests.project.steps import add, batch, tag

ITEMS = texts(150, seed=1)
TRUTH = {item.id: item.labels for item in ITEMS}


@pytest.fixture
def empty(tmp_path):
    return Home(tmp_path / "home").create("Test")


@pytest.fixture
def fresh(empty):
    add(empty, records(ITEMS, labelled=False))
    empty.labels.add(VOCABULARY)
    return empty


@pytest.fixture
def offline(monkeypatch):
    def refuse(*_):
        raise EncoderError("offline")

    monkeypatch.setattr(hub, "encoder_folder", refuse)


def follow(project):
    follower = Follower(project)
    while follower.step():
        pass
    assert not are_stale(project)


def truth(project, row):
    return set(TRUTH[project.items.get([row])[0].id])


def tag_ahead(project, n):
    for row in project.queue.ahead(n):
        tag(project, row, sorted(truth(project, row)))


def ticked(project, rows):
    return [{name for name, _, yes in each["suggestions"] if yes} for each in cards(project, rows)]


def share_right(project):
    rows = project.queue.ahead(40)
    return sum(map(set.__eq__, ticked(project, rows), (truth(project, x) for x in rows))) / len(
        rows
    )


def review_all(project, tags):
    """Train on these items, and send all the unlabelled ones to review."""
    add(project, records(tags))
    add(project, records(ITEMS, labelled=False))
    project.send_to_review(batch(project), Cut(project.train().id, 1.0))


def test_the_first_items_have_suggestions_and_the_batch_is_as_long_as_advised(fresh):
    assert training_advice(fresh).reason == "Tag 20 more before training."
    assert start_first_batch(fresh) == 20
    assert Follower(fresh).step()
    assert all(ticked(fresh, fresh.queue.ahead(3)))
    follow(fresh)
    assert share_right(fresh) > 0.6
    assert fresh.guesses.read().f_now is None
    tag_ahead(fresh, 20)
    follow(fresh)
    assert fresh.guesses.read().f_now > 0.8
    assert next_step(fresh) == "train"
    assert {result.status for result in fresh.results()} == {"tagged", "unlabelled"}
    assert fresh.models.model(fresh.train()).from_names_


def test_without_the_download_suggestions_come_from_the_tags(fresh, offline):
    start_first_batch(fresh)
    follow(fresh)
    assert not any(ticked(fresh, fresh.queue.ahead(3)))
    tag_ahead(fresh, 20)
    follow(fresh)
    assert training_advice(fresh).reason == "Tag 30 more before training."
    assert start_first_batch(fresh) == 30
    follow(fresh)
    assert share_right(fresh) > 0.4


def test_suggestions_follow_renames_and_retirements_at_once(fresh):
    start_first_batch(fresh)
    follow(fresh)
    fresh.labels.rename("Birds", "Ornithology")
    fresh.labels.merge(["Cooking"], "Music")
    fresh.labels.retire("Railways")
    for card in cards(fresh, fresh.queue.ahead(20)):
        names = [name for name, *_ in card["suggestions"]]
        assert len(names) == len(set(names))
        assert set(names) <= {"Ornithology", "Music", "Astronomy"}


def test_tags_improve_the_items_ahead_and_change_nothing_that_is_automatic(empty):
    swapped = {"Music": "Birds", "Birds": "Music"}
    tags = [replace(x, labels=[swapped.get(name, name) for name in x.labels]) for x in texts(12)]
    add(empty, records(tags))
    add(empty, records(ITEMS, labelled=False))
    empty.send_to_review(batch(empty), Cut(empty.train().id, 0.8, min_quality=0))

    def automatic():
        return [each for each in empty.results() if each.status == "automatic"]

    before, share = automatic(), share_right(empty)
    tag_ahead(empty, 70)
    stale = share_right(empty)
    follow(empty)
    assert share_right(empty) > max(share, stale) + 0.15
    assert automatic() == before
    assert len(empty.models.history()) == 1
    guessed = empty.guesses.read()
    assert guessed.f_now < guessed.f_at_end


def test_an_audit_stays_blind(fresh):
    start_first_batch(fresh, 100)
    tag_ahead(fresh, 30)
    model = fresh.train()
    follow(fresh)
    guessed = list(fresh.guesses.read().by_row)
    fresh.send_to_review(batch(fresh), Cut(model.id, 0))
    fresh.audit(batch(fresh)).draw(120)
    audited = sorted(fresh.queue.audited(guessed))
    assert audited
    assert not any(card["suggestions"] for card in cards(fresh, audited))


def test_a_label_that_is_listed_after_training_starts_from_its_name(empty):
    review_all(empty, texts(60, subjects=list(WORDS)[:4]))
    empty.labels.add([Label("Music")])
    follow(empty)
    rows = empty.queue.ahead(40)
    found = [
        ("Music" in x, "Music" in truth(empty, row))
        for row, x in zip(rows, ticked(empty, rows), strict=True)
    ]
    assert found.count((True, True)) > 3 * (found.count((True, False)) + found.count((False, True)))


def test_answers_and_edits_teach_except_on_a_test_part(empty):
    add(empty, records(texts(60)))
    add(empty, records(ITEMS[:50], labelled=False))
    add(empty, records(ITEMS[50:]), test=True)
    model = empty.train()
    for each in empty.batches.all():
        empty.send_to_review(each, Cut(model.id, 0))
    assert not has_more_to_teach(empty, model)
    own, hidden = (empty.batches.rows(each.id).tolist() for each in empty.batches.all())
    said = [Answer(row, True, False) for row in (own[0], own[1], hidden[0])]
    empty.questions.save(NewAnswers("screen", "Birds", said))
    editing.change_label(empty, [own[1], hidden[1]], "", "Birds", "", "edit")
    assert has_more_to_teach(empty, model)
    answers, edits = answered_items(empty, training_set(empty).rows)
    assert [(item.id, each) for item, each in answers if each] == [(ITEMS[0].id, {"Birds": True})]
    assert [(item.id, each) for item, each in edits] == [(ITEMS[1].id, {"Birds": False})]
    again = empty.train()
    assert len(empty.models.model(again).pipeline_.lessons_) == 2
    assert not has_more_to_teach(empty, again)
    assert again.items == model.items


@pytest.mark.parametrize("download", [True, False])
def test_groups_are_about_one_subject_each(empty, download, request):
    if not download:
        request.getfixturevalue("offline")
    add(empty, records(ITEMS, labelled=False))
    found = groups(empty)
    assert sum(group.share for group in found) == pytest.approx(1)
    subjects = [set.intersection(*(truth(empty, row) for row in each.rows)) for each in found]
    assert all(subjects)
    assert set.union(*subjects) == set(WORDS)
    for group, own in zip(found, subjects, strict=True):
        assert any(group.words[0] in WORDS[name].lower().split() for name in own)


def test_too_few_items_for_groups(empty):
    add(empty, records(ITEMS[:4], labelled=False))
    with pytest.raises(InputError, match="at least 10"):
        groups(empty)


def test_photos_are_found_by_a_phrase(empty, fresh_folder):
    items = discs(fresh_folder, 9)
    empty.import_files([fresh_folder])
    rows = find(empty, Query(order="phrase", phrase="a green circle"))
    green = {item.id for item in items if item.labels == ("green",)}
    assert {item.id.split("/")[-1] for item in empty.items.get(rows[:3].tolist())} == green


@pytest.fixture
def fresh_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("photos")
