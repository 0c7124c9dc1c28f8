"""What people usually write beside a shortcut or a harmless command, and lists within a command. Model-written."""

from dataclasses import replace

import pytest

from core.commands.grammar import read_comment
from core.domain.call import Call
from core.domain.shortcut import Shortcut
from core.text.mention import find_request
from tests.core.commands.test_wordings import PULL, effects
from tests.harness import replies

SENTENCES = {"ready": "label waiting-on-review", "claim": "assign me", "unclaim": "unassign me", "shut": "close"}
SCENE = replace(PULL, has_model=False, shortcuts={name: Shortcut(do=do) for name, do in SENTENCES.items()})


def reading_of(comment):
    addressed = find_request(comment, "bot")
    return read_comment(addressed.text, addressed.mentions, SCENE)


@pytest.mark.parametrize(
    ("name", "remark"),
    [
        ("ready", "Addressed all the comments, PTAL."),
        ("ready", "Rebased and fixed the tests."),
        ("ready", "Tests are green and I've made the requested changes. Please review again."),
        ("claim", "I'd like to work on this."),
        ("claim", "Hi! I would like to take a stab at this issue."),
        ("claim", "First time contributing here, happy to give it a go."),
        ("unclaim", "I won't be able to finish this."),
    ],
)
def test_a_shortcut_has_the_reasons_of_its_commands(name, remark):
    for comment in (f"{remark}\n\n@bot {name}", f"@bot {name}\n\n{remark}"):
        reading = reading_of(comment)
        assert (reading.calls, reading.doubt) == ([Call("shortcut", {"name": name})], None)


@pytest.mark.parametrize(
    "comment",
    [
        "The tests don't pass yet. @bot ready",
        "@bot ready, once I've addressed the comments",
        "Addressed all the comments, @bot ready",
        "I'd like to work on this if I get time. @bot claim",
        "I won't be able to finish this. @bot shut",
    ],
)
def test_other_words_leave_a_shortcut_unsure(comment):
    assert reading_of(comment).doubt


def test_a_contributor_is_heard_beside_the_usual_words(app, hub, repo, issue):
    app.configure(repo, "shortcuts: {claim: {do: assign me, who: anyone}}")
    app.ask(issue, "claim\n\nI'd like to work on this.", hub.stranger)
    assert issue.assignees == ["stranger"]


@pytest.mark.parametrize(
    ("command", "remark"),
    [
        ("hold", "Legal needs to check the vendored font."),
        ("remind me in 3 weeks", "Upstream expects a release soon."),
        ("assign dave", "You asked first."),
        ("reopen", "Closed by accident when I deleted the base branch."),
        ("unlock", "The author asked to post an update."),
        ("unlabel bug", "Whoops, wrong label."),
    ],
)
def test_a_reason_lets_its_command_stand_and_no_other(command, remark):
    assert effects(f"{remark}\n\n@bot {command}", SCENE) == effects(command, SCENE) != []
    assert not effects(f"{remark}\n\n@bot close", SCENE)


@pytest.mark.parametrize(
    ("words", "same_as"),
    [
        ("merge when CI is done and green", "merge when green"),
        ("merge once the remaining tests and lint have passed", "merge when green"),
        ("merge after CI finishes and everything is green", "merge when green"),
        ("rerun e2e and lint", "rerun e2e and rerun lint"),
        ("rerun e2e, lint and docs", "rerun the e2e, lint and docs jobs"),
        ("replace reviewer dave with alice", "r? alice. Remove reviewer dave."),
    ],
)
def test_a_list_within_a_command(words, same_as):
    assert effects(words, SCENE) == effects(same_as, SCENE) != []


@pytest.mark.parametrize(
    "words", ["merge when CI is green and approved", "merge when upstream CI passes", "squash and merge if Ann agrees"]
)
def test_another_condition_makes_no_standing_order(words):
    reading = reading_of(f"@bot {words}")
    assert reading.doubt and [call.name for call in reading.calls] == ["merge_pull_request"]


def test_a_further_wish_is_no_job():
    assert not effects("rerun e2e and explain", SCENE)


def test_a_milestone_need_not_wait_for_a_later_merge(app, hub, repo, pull):
    repo.milestones.append("v2.1")
    hub.ci.check(pull, "test", None)
    app.ask(pull, "merge when green\n@countersign milestone v2.1")
    app.click(repo.check_runs[-1])
    assert pull.milestone == 1 and not pull.merged and "Not done" not in replies(pull)[0]


def test_only_the_sender_can_be_reminded(app, issue):
    app.ask(issue, "remind @ann in 2 days")
    assert "only the person who asks" in replies(issue)[0]
