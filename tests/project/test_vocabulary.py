import pytest

from mlrej.errors import InputError
from mlrej.vocabulary import Label, near_duplicates
from tests import corpus
from tests.project.steps import add, labels_of, tag, work


def all_labels(project):
    return [labels_of(result) for result in project.results()]


def test_imported_automatic_and_tagged_labels_follow_a_rename_and_a_merge(cut):
    work(cut)
    before = all_labels(cut)
    cut.labels.rename("art", "Fine art")
    cut.labels.merge(["drama"], "Fine art")
    cut.labels.merge(["Fine art"], "coins")
    moved = {"art": "coins", "drama": "coins"}
    assert all_labels(cut) == [sorted({moved.get(name, name) for name in each}) for each in before]


def test_a_former_name_still_works_in_files_and_late_tags(project):
    project.labels.rename("art", "Fine art")
    assert add(project, corpus.records(300)).skipped == []
    tag(project, 301, ["art"])
    assert labels_of(next(project.results([301]))) == ["Fine art"]
    project.labels.rename("Fine art", "art")
    assert [label.name for label in project.labels.all()] == corpus.LABELS


def test_a_rename_never_merges(project):
    with pytest.raises(InputError, match="Merge"):
        project.labels.rename("art", "birds")


def test_a_retired_label_comes_back_whole(cut):
    before = all_labels(cut)
    cut.labels.retire("art")
    assert all_labels(cut) == [[name for name in each if name != "art"] for each in before]
    cut.labels.retire("art", False)
    assert all_labels(cut) == before


@pytest.mark.parametrize("vocabulary_first", [True, False])
def test_a_vocabulary_names_labels_that_files_give_as_uris(project, vocabulary_first):
    steps = [
        lambda: add(project, [{"id": "u", "text": "t", "labels": ["http://example.org/1"]}]),
        lambda: project.labels.add([Label("Maps", "http://example.org/1", synonyms=("Charts",))]),
    ]
    for step in steps[:: -1 if vocabulary_first else 1]:
        step()
    [label] = next(project.results([501])).labels
    assert (label.label, label.uri) == ("Maps", "http://example.org/1")
    assert len(project.labels.all()) == 6


def test_two_concepts_with_one_name_stay_apart(project):
    banks = [Label("Bank", "http://example.org/1"), Label("Bank", "http://example.org/2")]
    assert (project.labels.add(banks), project.labels.add(banks)) == (2, 0)


def test_near_duplicates():
    names = ["History", "history.", "Histöry", "C", "C++", "Art"]
    assert near_duplicates(names) == [names[:3]]
