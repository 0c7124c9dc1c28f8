"""Everyday reasons and turns of phrase beside a command, and their near misses. Model-written."""

from dataclasses import replace

import pytest

from tests.core.commands.test_wordings import PULL, effects
from tests.harness import replies

SAME = {
    "hold": [
        "/hold\nWaiting for the 2.0 branch cut.",
        "hold, we're waiting on legal",
        "hold, I want to check the benchmarks first",
        "Let's discuss it in Thursday's meeting. @bot put a hold on this",
    ],
    "reopen": ["Oops, wrong button. @bot reopen", "Closed by mistake, sorry!\n\n@bot reopen"],
    "undo": ["Sorry, wrong tab! @bot undo", "My mistake. @bot undo"],
    "assign me": ["assign me. Will look tomorrow morning.", "assign me, I'll take a look tomorrow afternoon"],
    "assign @ann": [
        "Dear @bot, please be so kind to assign @ann. Thank you in advance",
        "be so kind as to assign @ann",
    ],
    "/uncc @ann": ["remove the review request for @ann, she is on leave"],
    "label question": ["Not really a bug.\n\n@bot label question", "add to this PR the label question"],
    "unlabel bug": ["remove from this PR the label bug"],
}
DO_NOT_STAND = [
    "Waiting for Ann before I do this. @bot hold",
    "Waiting for Ann, then:\n@bot hold",
    "@bot hold if we are still waiting for Ann",
    "@bot hold. Let's discuss it first, actually no.",
    "Waiting for the branch cut. @bot close",
    "Waiting for the branch cut. @bot unhold",
    "@bot close, I want to check the benchmarks first",
    "Sorry, wrong tab! @bot close",
    "Oops, wrong button. @bot reopen and lock",
    "@bot reopen. Sorry, wrong tab!",
    "If you closed it by mistake, @bot reopen",
    "Wrong issue? @bot undo",
    "@bot close. Will look tomorrow morning and decide.",
    "@bot close. That will look bad.",
]


@pytest.mark.parametrize("command", SAME)
def test_the_command_stands(command):
    expected = effects(command, PULL)
    assert expected
    assert [words for words in SAME[command] if effects(words, PULL) != expected] == []


def test_a_reason_serves_only_its_own_command():
    assert [words for words in DO_NOT_STAND if effects(words, PULL)] == []


def test_a_slip_is_put_right_at_once(app, hub, issue):
    app.ask(issue, "close")
    hub.maintainer.comment(issue, "Oops, wrong button. @countersign reopen")
    app.settle()
    assert (issue.state, replies(issue)) == ("open", [])


def test_reviewers_without_an_at_sign_are_asked_only_if_all_are_known(app, hub, repo, pull):
    hub.maintainer.set_role(repo, "ann", "write")
    app.ask(pull, "request a review from triager and explain")
    assert pull.requested_reviewers == [] and "`explain`" in replies(pull)[0]
    app.ask(pull, "request a review from triager and ann")
    assert pull.requested_reviewers == ["triager", "ann"]


def test_a_further_wish_after_a_reviewer_is_left_to_a_model():
    assert effects("request a review from ann and explain", replace(PULL, has_model=True)) == []


@pytest.mark.parametrize("words", ["merge only works for people with write access", "ready when you are"])
def test_a_statement_is_not_even_proposed(app, hub, repo, words):
    pull = hub.writer.open_pull(repo, "Unfinished", draft=True)
    app.ask(pull, words)
    assert repo.check_runs == [] and "I did not understand" in replies(pull)[0]
