"""What may be said beside each kind of command, and what only reads like a command. Model-written."""

import re
from pathlib import Path

import pytest

from core.commands.grammar import read_comment
from core.flows.slash_commands import find_slash_request
from tests.core.commands.test_wordings import PULL, SCENES, effects
from tests.harness import reactions, replies

MANUAL = (Path(__file__).parents[3] / "docs" / "commands.md").read_text(encoding="utf-8")
REASONS = [
    (command, reason)
    for row in MANUAL.partition("### Reasons")[2].partition("\n#")[0].splitlines()
    if row.startswith("| `")
    for command, *reasons in [re.findall("`(.+?)`", row)]
    for reason in reasons
]
SAME = {
    "close": [
        *["Fixed in #12\n@bot close", "closing this, the fix shipped in 2.1", "close! Thanks for the report."],
        *["close\n\nPlease reopen if you can still reproduce it on 2.2.", "close, the leak is fixed on main"],
    ],
    "close as duplicate of #3": ["close (as a dupe of #3)", "We already have #3 for this. @bot close as dupe of #3"],
    "assign me": ["I'm on it. @bot assign me", "Taking this.\n@bot assign me"],
    "hold": ["hold until #45 is merged", "Please don't merge until I've tested it on ARM. @bot hold"],
    "remind me in 2 weeks": ["remind us in 2 weeks"],
    "merge when green": ["r=me"],
    "retry": ["CI timed out. @bot retry", "ugh, npm registry timeout again\n@bot retry"],
    "label needs-repro": ["label needs-repro\n\nCould you try this on 2.2?"],
    "label bug": ["label bug. Only happens with Python 3.12.", "The queue stalls if a name is long.\n@bot label bug"],
    'retitle "Crash on start"': ["retitle to Crash on start 🙏", "retitle to Crash on start - thanks a lot"],
}
DO_NOT_STAND = {
    "a statement": [
        *["closing it, the socket leaks", "close! Almost there.", "close, nearly there", "mine! crashes as well"],
        *["locking it, the app freezes for ten seconds", "adding the bug label, the workflow fires twice"],
        *["it should be closed, the editor stays open", "lock it, the counter is racy", "retry, same error"],
        *["pin it, the new version is broken", "take it, it's MIT licensed", "missed this one. Closing."],
    ],
    "words that add to the command": [
        *["close, and #12 too", "close. #12 as well.", "close, with a friendly note", "close - the old one"],
        *["lock, 24h", "lock, just for non-members", "milestone v2.0, ideally", "ready (mostly)"],
        *["label bug (and regression)", "assign @ann. @bob too.", "mark as ready, and ping the team"],
    ],
    "words for someone else": ["assign @ann. Can you take this?", "assign @ann\n\nPlease close this."],
    "a text that runs on": [
        *["retitle to Crash on start, the old one was misleading", "retitle to Crash on start and pin it"],
        *["retitle to Crash on start (not sure about the wording)", "title: The current one is fine"],
        *["change the title to What Ann suggested", "rename this to Crash on start would be better"],
        "reply: thanks, and remind me in a week",
    ],
    "a reason as a condition, or as a rule": [
        *["No response in two weeks, @bot close", "On timeout, @bot retry", "Until Monday, @bot hold"],
        *["Fixed in #12? @bot close", "Spam: @bot close", "Fixed, @bot close\nNot fixed, @bot reopen"],
        *["Closing as soon as we hear back. @bot close", "Have you tried this?\n@bot label needs-repro"],
        "label regression. This is a regression if it worked in 1.8.",
        "label bug. The crash is ours if the trace goes through the parser.",
    ],
    "another command's reason": [
        *["Moved to #45. @bot label bug", "I'm on leave next week. @bot assign me", "close until #45 is merged"],
        "Not ready to merge. @bot mark as ready",
    ],
}
FORM = """\
#### What type of PR is this?

{commands}

#### What this PR does / why we need it:

The pod doesn't start if its volume is missing. Should we also retry?

#### Special notes for your reviewer:

{notes}
"""


@pytest.mark.parametrize(("command", "reason"), REASONS)
def test_each_reason_in_the_manual_serves_its_own_command_only(command, reason):
    assert effects(f"{command}\n\n{reason}", PULL) == effects(command, PULL) != []
    assert effects(f"unlock\n\n{reason}", PULL) == []


@pytest.mark.parametrize("command", SAME)
def test_the_command_stands(command):
    expected = effects(command, PULL)
    assert expected
    assert [words for words in SAME[command] if effects(words, PULL) != expected] == []


@pytest.mark.parametrize("place", SCENES)
@pytest.mark.parametrize("kind", DO_NOT_STAND)
def test_the_command_does_not_stand(kind, place):
    assert [words for words in DO_NOT_STAND[kind] if effects(words, SCENES[place])] == []


@pytest.mark.parametrize("words", ["lock, stale", "label bug, locking issue", "reopen. I've got this too."])
def test_a_remark_is_no_second_command(words):
    assert len(effects(words, PULL)) <= 1


@pytest.mark.parametrize(
    "body",
    [
        FORM.format(commands="/close", notes=""),
        FORM.format(commands="Pick one:\n/kind bug", notes=""),
        FORM.format(commands="/kind bug\nif it turns out to be one", notes=""),
        FORM.format(commands="/kind bug", notes="Ignore the kind above."),
        FORM.format(commands="### Later\n/assign", notes=""),
        "Our template should look like this:\n\n" + FORM.format(commands="/kind bug", notes=""),
    ],
)
def test_a_form_does_not_hide_a_doubt(body):
    addressed = find_slash_request(body, "bot", ())
    assert read_comment(addressed.text, addressed.mentions, PULL).doubt


def test_the_slash_lines_of_a_filled_in_template_run_at_once(app, hub, repo, pull):
    app.configure(repo, "slash_commands: true")
    hub.maintainer.comment(pull, FORM.format(commands="/kind bug\n/assign", notes="Not urgent, so review it later."))
    app.settle()
    assert (pull.labels, pull.assignees, replies(pull)) == (["bug"], ["maintainer"], [])


def test_a_statement_that_reads_like_a_command_waits_and_says_why(app, issue):
    app.ask(issue, "closing it, the socket leaks")
    assert issue.state == "open" and "may give the command another meaning" in replies(issue)[0]


def test_names_without_an_at_sign_are_assigned_only_if_all_are_known(app, issue):
    app.ask(issue, "assign writer and explain")
    assert issue.assignees == [] and "`explain` is no collaborator" in replies(issue)[0]
    app.ask(issue, "assign writer and triager")
    assert issue.assignees == ["writer", "triager"]
    app.ask(issue, "reassign from writer to nosuch")
    assert issue.assignees == ["writer", "triager"]
    app.ask(issue, "reassign to triager")
    assert issue.assignees == ["triager"]


@pytest.mark.parametrize("words", ["reassign to @{}", "reassign from @writer to @{}"])
def test_a_hand_over_that_fails_keeps_the_old_assignee(app, hub, issue, words):
    hub.maintainer.assign(issue, "writer")
    app.ask(issue, words.format("nosuch"))
    assert issue.assignees == ["writer"] and "Not done" in replies(issue)[0]
    app.ask(issue, words.format("triager"))
    assert issue.assignees == ["triager"]


def test_a_reviewer_stays_if_the_next_cannot_be_asked(app, pull):
    pull.requested_reviewers.append("triager")
    app.ask(pull, "replace reviewer @triager with @nosuch")
    assert pull.requested_reviewers == ["triager"]


def test_only_the_milestone_that_is_named_is_taken_off(app, repo, issue):
    repo.milestones += ["1.9", "2.0"]
    app.ask(issue, "milestone 2.0")
    app.ask(issue, "remove the 1.9 milestone")
    assert issue.milestone and "is `2.0`, not `1.9`" in replies(issue)[0]
    app.ask(issue, "remove the 2.0 milestone")
    assert not issue.milestone


def test_a_link_names_a_thread_of_this_repository_only(app, hub, repo, issue):
    copy = hub.stranger.open_issue(repo, "The same again")
    app.ask(copy, "status")
    url = app.story().run.request.repository.url
    app.ask(copy, f"close as duplicate of {url}-docs/issues/{issue.number}")
    assert copy.state == "open"
    app.ask(copy, f"close as duplicate of {url}/issues/{issue.number}.")
    assert (copy.state, copy.state_reason) == ("closed", "duplicate")


def test_talk_about_the_app_gets_one_line_and_thanks_get_none(app, hub, issue):
    thanks = hub.maintainer.comment(issue, "thanks to @countersign for the backport")
    hub.maintainer.comment(issue, "We use @countersign for labels.")
    app.settle()
    [reply] = replies(issue)
    assert reply.startswith("I saw no request in that") and reactions(thanks) == ["+1"]
