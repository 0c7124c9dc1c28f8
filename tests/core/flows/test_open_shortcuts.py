"""A shortcut that is open to contributors works no worse for a triager, and makes no noise."""

import pytest

from core.commands.shortcuts import mistakes
from core.domain.config import Config
from tests.harness import reactions, replies

CONFIG = """
shortcuts:
  wip: {do: mark as draft, who: anyone}
  mine: {do: mark as draft, who: author}
  swap: {do: label bug and unlabel question, who: anyone}
"""


@pytest.fixture(autouse=True)
def configured(app, repo):
    app.configure(repo, CONFIG)


def test_a_triager_gets_at_once_what_a_stranger_would(app, hub, repo, pull):
    app.ask(pull, "wip", hub.triager)
    assert pull.draft and not repo.check_runs


@pytest.mark.parametrize("words", ["mine", "wip and lock", "mark as draft"])
def test_a_triager_gets_no_more_than_that(app, hub, repo, pull, words):
    app.ask(pull, words, hub.triager)
    assert not pull.draft and not pull.locked and len(repo.check_runs) == 1


def test_neither_undoes_what_a_maintainer_did_unasked(app, hub, repo, pull):
    hub.maintainer.ready_for_review(pull)
    app.ask(pull, "wip", hub.stranger)
    app.ask(pull, "wip", hub.triager)
    refused, waiting = replies(pull)
    assert not pull.draft and "undo a maintainer's change" in refused and "Waiting" in waiting


def test_a_needless_part_of_a_shortcut_is_no_news(app, hub, issue):
    comment = app.ask(issue, "swap", hub.stranger)
    assert issue.labels == ["bug"] and reactions(comment) == ["+1"] and not replies(issue)
    app.ask(issue, "swap", hub.stranger)
    assert "Already so" in replies(issue)[0]


def test_a_sentence_may_use_a_label_that_it_does_not_name():
    assert list(mistakes(Config.model_validate({"shortcuts": {"go": "unhold"}}))) == []
