"""Statements that start with a command's word change nothing, and a hold may give its reason. Model-written."""

import pytest

from tests.core.commands.test_wordings import SCENES, effects
from tests.harness import replies

STATEMENTS = [
    # The command's word is the sentence's subject
    "close, the method, leaks a handle",
    "lock (the mutex) is held too long",
    "merging, as a concept, is hard",
    "locking because of the GIL is unnecessary",
    "closing this because it is old was rude",
    "closing since 2.1 is slow",
    "lock per request",
    "close it, and the app crashes",
    # or a heading
    "Title: Crash on start\nVersion: 2.1",
    "update - tests pass locally",
    "Update\n\nI pushed a fix.",
    "updating",
    "lock - the mutex is the problem",
    # A word about the title, or about renaming something else
    "Title Case is used in all our headings",
    "title: LGTM",
    "Title: needs work",
    "title: a bit vague",
    "title: is that really the right one?",
    "Title: I think it's fine",
    'the title "Crash on start"',
    "the title should be More descriptive",
    "change the title to English",
    "rename API is broken on Windows",
    "rename Config to Settings",
    "rename it to `max_retries`",
    "new title: Much better!",
    'let\'s call it "a feature"',
    # How something went
    "milestone reached!",
    "milestone v2.0 slipped",
    "retry worked, thanks",
    "base branch changed",
    "reviewers wanted",
    "label updated",
    # A guess, or how things are
    "looks like a duplicate of #3",
    "close, I think",
    "duplicate of #3, apparently",
    "this was ready",
    "this is in the v2.0 milestone",
    "no milestone",
    "we may close this",
    "I got it, thanks",
    "mine too",
    "undo this change",
]
HOLDS = [
    "Let's not merge this yet. @bot hold",
    "Nope, this breaks the API.\n\n@bot /hold",
    "@bot hold, this doesn't build on Windows",
    "@bot put this on hold. The design isn't settled yet.",
]
NO_HOLDS = [
    "If it doesn't build, @bot hold",
    "Don't merge unless Ann agrees. @bot hold",
    "Do not type this:\n@bot hold",
    "For example, this isn't ready. @bot hold",
    "Don't run the next line.\n@bot hold",
    "#12 isn't ready. @bot hold",
    "@bot hold. No, don't.",
    "@bot hold, but not yet",
    "@bot hold. I didn't mean to send that.",
    "Let's not merge this yet. @bot hold and close",
    "Let's not merge this yet. @bot unhold",
]
SAME = {
    "close": ["close this bug", "close ticket", "mark as closed", "close since 2.1 fixes it", "please help to close"],
    "close as not planned": ["close this feature request as not planned", "close due to lack of information"],
    "label bug": ["label this bug", "any chance you could label this bug?", "make sure this is labelled bug"],
    "label bug and docs": ["label this bug and docs", "add both bug and docs labels"],
    "assign @ann": ["assign this task to @ann", "assign @ann as she offered to help"],
    "r? @ann": ["ask @ann to review the changes", "add @ann as a second reviewer"],
    "squash and merge": ["squash the commits and merge", "squash and merge this patch"],
    "update the branch": ["update, thanks", "update this branch to fix the CI"],
    "retry": ["re-run the CI one more time", "rerun the required checks"],
    "label by size": ["add a size label"],
    'retitle "Tests fail on Windows"': ["set title Tests fail on Windows", "new title: Tests fail on Windows"],
}


@pytest.mark.parametrize("place", SCENES)
def test_a_statement_does_nothing(place):
    assert [words for words in STATEMENTS if effects(words, SCENES[place])] == []


def test_only_a_hold_stands_beside_a_negative_reason():
    assert [words for words in HOLDS if effects(words, SCENES["pull"]) != ["hold"]] == []
    assert [words for words in NO_HOLDS if effects(words, SCENES["pull"])] == []


@pytest.mark.parametrize("command", SAME)
def test_the_commands_near_to_those_statements_stand(command):
    expected = effects(command, SCENES["pull"])
    assert expected
    assert [words for words in SAME[command] if effects(words, SCENES["pull"]) != expected] == []


def test_statements_are_answered_and_leave_the_issue_as_it_was(app, issue):
    title = issue.title
    app.ask(issue, "rename API is broken on Windows")
    app.ask(issue, "lock (the mutex) is held too long")
    app.ask(issue, "close, the method, leaks a handle")
    assert (issue.title, issue.locked, issue.state, len(replies(issue))) == (title, False, "open", 3)


def test_a_hold_with_a_negative_reason_runs_at_once(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "hold")
    hub.maintainer.comment(pull, "Let's not merge this yet. @countersign hold")
    app.settle()
    assert (pull.labels, repo.check_runs) == (["hold"], [])
