"""`label by paths` and `label by size`, from a webhook to the pull request's labels."""

import pytest

from core.flows.automations import events
from core.text.size_labels import label_for, size_labels
from tests.core.flows.automations.test_events import automate
from tests.harness import replies

LABELER = """
Documentation:
- changed-files:
  - any-glob-to-any-file: docs/**
bug:
- head-branch: ^fix
unheard-of:
- changed-files:
  - any-glob-to-any-file: '**'
"""


@pytest.fixture
def labeler(hub, repo):
    hub.maintainer.push(repo, {".github/labeler.yml": LABELER})


@pytest.fixture
def sizes(hub, repo):
    for size in ("XS", "S", "M", "L"):
        hub.maintainer.create_label(repo, f"size/{size}")


def on_each_push(app, repo, monkeypatch, request):
    monkeypatch.setattr(events, "QUIET", 0)
    automate(app, repo, *(f"event: pull_request.{action}, request: {request}" for action in ("opened", "synchronize")))


def test_paths_give_the_labels_that_exist_and_create_none(labeler, app, hub, repo):
    pull = hub.stranger.open_pull(repo, "Fix", files={"docs/a.md": "1"}, branch="fix-it", fork=True)
    app.ask(pull, "label by paths")
    assert pull.labels == ["documentation", "bug"]
    assert "unheard-of" not in repo.labels
    assert "`unheard-of`, which this repository lacks" in replies(pull)[0]


def test_a_pull_requests_own_labeler_file_has_no_say(labeler, app, hub, repo):
    automate(app, repo, "event: pull_request.opened, request: label by paths")
    files = {".github/labeler.yml": "question: [{head-branch: '.'}]", "docs/a.md": "1"}
    pull = hub.stranger.open_pull(repo, "Mine", files=files, fork=True)
    app.settle()
    assert (pull.labels, replies(pull)) == (["documentation"], [])


def test_syncing_takes_off_only_its_own_labels_and_leaves_off_a_persons(labeler, app, hub, repo, monkeypatch):
    on_each_push(app, repo, monkeypatch, "sync labels by paths")
    pull = hub.writer.open_pull(repo, "Write", files={"docs/a.md": "1", "b": "1"})
    app.settle()
    app.ask(pull, "label bug")
    hub.writer.push(pull, {"docs/a.md": None})
    app.settle()
    assert pull.labels == ["bug"]
    hub.writer.push(pull, {"docs/a.md": "2"})
    app.settle()
    assert pull.labels == ["bug", "documentation"]
    hub.maintainer.unlabel(pull, "documentation")
    hub.writer.push(pull, {"docs/a.md": "3"})
    app.settle()
    assert (pull.labels, repo.check_runs) == (["bug"], [])


def test_a_protected_label_waits_and_holds_up_no_other(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "deploy")
    hub.maintainer.push(repo, {".github/labeler.yml": "deploy: [{base-branch: main}]\nbug: [{base-branch: main}]"})
    app.ask(pull, "label by paths")
    assert (pull.labels, len(repo.check_runs)) == (["bug"], 1)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (None, "has no `.github/labeler.yml`"),
        ("bug: ['src/**']", "older format"),
        ("bug: [{head-branch: z}]", "No rule"),
    ],
)
def test_it_says_why_nothing_was_added(app, hub, repo, pull, text, answer):
    if text:
        hub.maintainer.push(repo, {".github/labeler.yml": text})
    app.ask(pull, "label by paths")
    assert answer in replies(pull)[0]
    assert pull.labels == []


def test_the_size_label_follows_the_size_both_ways(sizes, app, hub, repo, monkeypatch):
    on_each_push(app, repo, monkeypatch, "label by size")
    pull = hub.stranger.open_pull(repo, "Grow", files={"a": "1\n"}, fork=True)
    app.settle()
    seen = [list(pull.labels)]
    for lines in (40, 41, 2):
        hub.stranger.push(pull, {"a": "1\n" * lines})
        app.settle()
        seen.append(list(pull.labels))
    assert seen == [["size/XS"], ["size/M"], ["size/M"], ["size/XS"]]
    assert (replies(pull), repo.check_runs) == ([], [])


def test_a_size_that_a_person_chose_stands(sizes, app, pull):
    app.ask(pull, "label size/L")
    app.ask(pull, "label by size")
    assert pull.labels == ["size/L"]
    assert "Someone has chosen `size/L`" in replies(pull)[0]


def test_with_no_size_labels_it_names_some_and_creates_none(app, repo, pull):
    app.ask(pull, "label by size")
    assert "no size labels" in replies(pull)[0]
    assert not any("size" in name for name in repo.labels)


@pytest.mark.parametrize(
    "labels",
    [
        ["size/XS", "size/S", "size/M", "size/L", "size/XL", "size/XXL"],
        ["size: tiny", "size: small", "size: medium", "size: large", "size: x-large", "size: huge"],
        ["📏 Size - XS", "📏 Size - S", "📏 Size - M", "📏 Size - L", "📏 Size - XL", "📏 Size - 2XL"],
        ["size:xs", "size:s", "size:m", "size:l", "size:xl", "size:xxl"],
        ["XS", "S", "M", "L", "XL", "XXL"],
        ["tiny PR", "small PR", "medium PR", "large PR", "extra large PR", "huge PR"],
    ],
)
def test_the_usual_spellings_of_sizes(labels):
    sizes = size_labels(["bug", "effort: small", "priority: medium", *reversed(labels)])
    assert [label_for(lines, sizes) for lines in (9, 10, 30, 100, 500, 1000)] == labels


def test_a_missing_size_gives_the_nearest_and_a_lone_word_is_no_size():
    sizes = size_labels(["size/small", "size/medium", "size/large"])
    assert [label_for(lines, sizes) for lines in (0, 5000)] == ["size/small", "size/large"]
    assert size_labels(["medium", "bug"]) == {}
