import random
from itertools import count

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from streamlit.testing.v1 import AppTest

from mlrej.errors import ProjectError
from mlrej.project import Cut, Project
from mlrej.project.jobs import Job
from mlrej.project.tags import Answer, NewAnswers, NewTag, Question
from mlrej.project.workflows import team
from mlrej.project.workflows.account import account
from mlrej.project.workflows.training_items import training_set
from mlrej_ui.review.sync import Message, sync
from mlrej_ui.server.people import People
from testkit.corpus import LABELS
from tests.project.steps import batch, labels_of

_operations = count()


def tag(project, person, row, labels, seconds=None):
    operation = f"operation {next(_operations)}"
    project.tags.save(NewTag(operation, row, labels, seconds=seconds), person)
    return operation


def test_agreement_is_f_between_two_people_and_survives_settling(project):
    lots, given = random.Random(0), {"A": [], "B": []}
    for row in range(301, 361):
        for person, label_sets in given.items():
            label_sets.append(lots.sample(LABELS, lots.randrange(4)))
            tag(project, person, row, label_sets[-1])
    tag(project, "A", 400, ["art"])
    project.tags.undo("undo", tag(project, "B", 301, LABELS), "B")
    for tags in team.disputes(project).values():
        team.settle(project, tags, ["art"], "A")
    a, b = (MultiLabelBinarizer(classes=LABELS).fit_transform(sets) for sets in given.values())
    [pair], by_label = team.agreement(project)
    assert pair[:3] == (("A", "B"), 60, (a == b).all(axis=1).sum())
    assert pair.agreement.f == pytest.approx(f1_score(a, b, average="micro"))
    assert [by_label[name].f for name in LABELS] == pytest.approx(f1_score(a, b, average=None))
    assert not team.disputes(project)


def test_conflicting_tags_are_both_kept_until_settled(project):
    row = project.queue.lease("A")[0].item
    tag(project, "A", row, ["art"])
    tag(project, "B", row, ["birds"])
    seen = team.disputes(project)[row]
    assert [(each.person, each.labels) for each in seen] == [("A", ("art",)), ("B", ("birds",))]
    assert next(project.results([row])).status == "review"
    tag(project, "C", row, ["drama"])
    team.settle(project, seen, ["coins"], "M")
    assert [each.person for each in team.disputes(project)[row]] == ["C", "M"]
    team.settle(project, team.disputes(project)[row], ["coins"], "M")
    result = next(project.results([row]))
    assert (result.status, [each.label for each in result.labels]) == ("tagged", ["coins"])
    assert len(project.tags.history(row)) == 5


def test_merging_labels_ends_a_disagreement_about_them(project):
    tag(project, "A", 301, ["art"])
    tag(project, "B", 301, ["drama"])
    project.labels.merge(["drama"], "art")
    assert not team.disputes(project)
    assert team.agreement(project)[1] == {"art": (1, 0)}


def test_each_person_s_work_and_pace(project):
    assert not project.tags.any_signed()
    for row, seconds in ((301, 2), (302, 4), (303, 900)):
        tag(project, "A", row, ["art"], seconds)
    tag(project, "A", 301, ["coins"], 3)
    project.tags.undo("undo", tag(project, "A", 304, []), "A")
    for person, yes in (("B", True), ("C", False)):
        answers = [Answer(310, yes, True), Answer(311, True, True)]
        project.questions.save(NewAnswers(person, "art", answers), person)
    assert [each[:4] for each in team.work(project)] == [
        ("A", 3, 0, 4),
        ("B", 0, 2, None),
        ("C", 0, 2, None),
    ]
    assert list(team.clashes(project)) == [(310, "art")]


def status(project, row):
    return next(project.results([row])).status


def recut(project, r_max, mode="tagging"):
    project.send_to_review(batch(project), Cut(project.models.required().id, r_max, mode=mode))


def answer(project, person, label, rows, yes):
    operation = f"operation {next(_operations)}"
    answers = [Answer(row, yes, False) for row in rows]
    project.questions.save(NewAnswers(operation, label, answers), person)
    return operation


def ask(project, *labels):
    """Ask about an item that is otherwise automatic."""
    row = next(row for row in range(301, 501) if status(project, row) == "automatic")
    questions = [(project.labels.find(name), Question(row, 0.5, False)) for name in labels]
    project.questions.replace(batch(project).id, questions)
    return row


def test_an_item_with_one_of_its_two_tags_waits_and_is_not_trained_on(project):
    project.queue.overlap = 1
    row = project.queue.lease("A")[0].item
    tag(project, "A", row, ["art"])
    recut(project, 0)
    assert (status(project, row), row in training_set(project).rows) == ("review", False)
    assert account(project, batch(project)).statuses["review"] == 1
    tag(project, "B", row, ["art"])
    assert (status(project, row), row in training_set(project).rows) == ("tagged", True)


def test_a_settlement_happens_once_can_be_corrected_and_is_undone_whole(project):
    project.queue.overlap = 1
    row = project.queue.lease("A")[0].item
    tag(project, "A", row, ["art"])
    tag(project, "B", row, ["birds"])
    seen = team.disputes(project)[row]
    for _ in range(2):
        team.settle(project, seen, ["art"], "M")
    with pytest.raises(ProjectError, match="meanwhile"):
        team.settle(project, seen, ["birds"], "N")
    [first] = team.settlements(project)
    corrected = tag(project, "M", row, ["coins"])
    assert (status(project, row), project.queue.count().done) == ("tagged", 1)
    assert [pair.people for pair in team.agreement(project)[0]] == [("A", "B")]
    [listed] = team.settlements(project)
    assert (listed.operation, *listed[2:5]) == (corrected, "M", row, ("coins",))
    with pytest.raises(ProjectError, match="changed since"):
        team.undo_settlement(project, first.operation, "N")
    for _ in range(2):
        team.undo_settlement(Project(project.folder), corrected, "N")
    assert (team.disputes(project), team.settlements(project)) == ({row: seen}, [])
    team.settle(project, seen, ["art"], "M")
    assert status(project, row) == "tagged"


@pytest.mark.parametrize("share_first", [True, False])
def test_two_people_answer_a_question_and_a_manager_settles_it(project, share_first):
    project.queue.overlap = share_first
    row = ask(project, "art")
    if not share_first:
        project.queue.overlap = 1
    assert [len(project.questions.lease(person)) for person in "ABC"] == [1, 1, 0]
    answer(project, "A", "art", [row], True)
    recut(project, 0)
    assert (status(project, row), project.questions.count()) == ("review", (0, 1))
    assert [len(project.questions.lease(person)) for person in "ABC"] == [0, 1, 0]
    answer(project, "B", "art", [row], False)
    assert (status(project, row), project.questions.count()) == ("review", (1, 0))
    seen = team.clashes(project)[row, "art"]
    for _ in range(2):
        team.settle_answers(project, seen, True, "M")
    ask(project)
    [result], [settled] = project.results([row]), team.settlements(project)
    assert (result.status, "art" in labels_of(result)) == ("automatic", True)
    assert settled[2:] == ("M", row, ("art",), "art")
    assert team.agreement(project)[0] == [(("A", "B"), 0, 0, (0, 1), 1, 0)]
    for _ in range(2):
        team.undo_settlement(project, settled.operation, "N")
    assert (team.clashes(project), status(project, row)) == ({(row, "art"): seen}, "review")


def test_ending_the_two_people_share_finishes_what_one_person_did(project):
    project.queue.overlap = 1
    asked, tagged = ask(project, "art"), project.queue.lease("A")[0].item
    answer(project, "A", "art", [asked], True)
    tag(project, "A", tagged, ["art"])
    project.queue.overlap = 0
    assert (status(project, asked), status(project, tagged)) == ("automatic", "tagged")


def test_a_yes_outlives_a_merge_with_a_label_that_got_a_no(project):
    row = ask(project, "art", "birds", "coins")
    answer(project, "A", "art", [row], True)
    answer(project, "A", "birds", [row], False)
    project.labels.merge(["art", "coins"], "birds")
    assert project.questions.answers([row])[row]["birds"].yes
    assert (project.questions.count(), team.clashes(project)) == ((1, 0), {})
    answer(project, "A", "birds", [row], False)
    assert not project.questions.answers([row])[row]["birds"].yes


def test_answers_from_a_second_browser_replace_the_first_only_on_purpose(project):
    row = ask(project, "art")

    def send(operation, yes, seen):
        sent = {"id": operation, "kind": "answers", "label": "art", "seen": seen}
        refused = sync(project, Message((sent | {"answers": [(row, yes, False)]},)), "A")["refused"]
        return [each["unseen"] for each in refused], project.questions.answers()[row]["art"].yes

    assert send("first", True, []) == send("alike", True, []) == ([], True)
    assert send("opposite", False, []) == ([["alike"]], True)
    assert send("opposite", False, ["alike"]) == ([], False)


def test_revoking_hands_work_back_and_a_name_returns_as_it_was_spelled(home, project):
    people = People(home.path)
    people.invite("Anna", "tagger")
    tag(project, "Anna", project.queue.lease("Anna")[0].item, ["art"])
    people.revoke("ANNA")
    assert not project.db.column("SELECT item FROM leases")
    assert people.find(people.invite(" anna", "tagger")).name == "Anna"


def test_a_busy_server_says_so_when_asked_to_retrain(project, monkeypatch):
    def page(folder):
        from mlrej.project import Project
        from mlrej_ui.views.learning import aside

        aside(Project(folder))

    monkeypatch.setattr(Job, "most_at_once", 1)
    monkeypatch.setattr(Job, "_workers", {"another visitor's"})
    tag(project, "", 301, ["art"])
    app = AppTest.from_function(page, args=(project.folder,), default_timeout=60).run()
    app.button[0].click().run()
    assert not app.exception
    assert "The server is busy" in app.toast[0].value
