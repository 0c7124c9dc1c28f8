"""With no model, what the app says to words that it does not take as commands."""

from dataclasses import replace

import pytest

from core.commands.grammar import Scene, nearest_commands, parse, unread_part
from core.commands.grammar.nearest import OFFERS
from core.domain.shortcut import Shortcut
from tests.harness import reactions, replies

LABELS = ["bug", "question", "needs-repro", "good first issue", "P1", "hold"]
SCENE = Scene(number=7, is_pull=True, sender="maintainer", author="reporter", labels=lambda: LABELS)


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("frobnicate", "frobnicate"),
        ("close and frobnicate the widget, then lock", "frobnicate the widget"),
        ("please assign me. Polish it, gently. Lock.", "Polish it, gently"),
        ('label bug and shout "Hello there"', 'shout "Hello there"'),
        ("should we close this?", "should we close this?"),
        ("comment: done and close", None),
    ],
)
def test_the_part_that_was_not_understood(text, unread):
    assert unread_part(text, SCENE) == unread


@pytest.mark.parametrize(
    ("words", "nearest"),
    [
        ("lable bug", "label bug"),
        ("asign @ann", "assign @ann"),
        ("clsoe as not planned", "close as not planned"),
        ("mark as drfat", "mark as draft"),
        ("/milestoen 2.0", "/milestone 2.0"),
        ("hlep", "help"),
        ("close this?", "close this"),
        ('"merge"', "merge"),
        ("P1", "label P1"),
        ("needs repro", "label needs-repro"),
        ("good first issue", 'label "good first issue"'),
        ("ping @ann", "r? @name"),
        ("give it a better title", 'retitle "The new title"'),
        ("the milestone is wrong", "milestone 2.0"),
    ],
)
def test_the_nearest_command(words, nearest):
    assert nearest_commands(words, SCENE)[0] == nearest


def test_a_shortcut_is_nearer_than_a_label():
    scene = replace(SCENE, shortcuts=dict.fromkeys(["needs-repro", "thanks"], Shortcut(do="label bug")))
    assert (
        nearest_commands("neds-repro", scene) == nearest_commands("send the need-repro text", scene) == ["needs-repro"]
    )


def test_nothing_is_offered_for_words_that_are_near_nothing():
    assert nearest_commands("please do a dance", SCENE) == []


@pytest.mark.parametrize("offer", OFFERS, ids=lambda offer: offer.cue)
def test_what_is_offered_is_a_command(offer):
    scene = replace(SCENE, is_pull=offer.only_on != "issue")
    assert [text for text in offer.commands if not parse(text, scene)] == []


def test_a_slip_is_quoted_and_mended_but_not_run(app, issue):
    app.ask(issue, "assign me and lable bug")
    [reply] = replies(issue)
    assert "did not understand `lable bug`. Nothing was done." in reply
    assert "Did you mean `@countersign label bug`?" in reply
    assert not issue.labels and not issue.assignees


def test_the_shortcuts_are_offered(app, repo, issue):
    app.configure(repo, "shortcuts: {needs-info: ask for logs}")
    app.ask(issue, "neds-info")
    app.ask(issue, "do a dance")
    assert "Did you mean `@countersign needs-info`?" in replies(issue)[0]
    assert "shortcuts include `needs-info`" in replies(issue)[1]


@pytest.mark.parametrize("text", ["review", "how does the parser handle empty input?"])
def test_a_request_for_a_model_says_how_to_get_one(app, pull, text):
    app.ask(pull, text)
    [reply] = replies(pull)
    assert f"`{text}`: that takes a model" in reply and "COUNTERSIGN_MODEL" in reply


def test_a_text_with_no_clear_end_asks_for_quotation_marks(app, issue):
    app.ask(issue, "retitle to Crash on save and close")
    assert "quotation marks" in replies(issue)[0] and issue.state == "open"


def test_another_bots_command_stops_the_whole_comment(app, repo, pull):
    app.ask(pull, "label bug, rebase")
    assert "`update the branch`" in replies(pull)[0] and not pull.labels


def test_thanks_get_a_reaction_and_no_reply(app, hub, issue):
    comment = hub.maintainer.comment(issue, "Thanks @countersign!")
    app.settle()
    assert reactions(comment) == ["+1"] and replies(issue) == []
