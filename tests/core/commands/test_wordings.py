"""The housekeeping commands in the many ways that people write them."""

import re
import time
import tomllib
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from core.commands.grammar import Scene, parse, read_comment
from core.domain.call import Call
from core.errors import Problem
from core.text.mention import find_request
from tests.harness import replies

WORDINGS = tomllib.loads((Path(__file__).with_name("comments") / "wordings.toml").read_text("utf-8"))
LABELS = ["bug", "docs", "regression", "needs-repro", "question", "enhancement", "good first issue", "help wanted"]
LABELS += ["area/parser", "area/cli", "hold", "P1", "priority/high", "wontfix", "duplicate", "tests", "breaking change"]
LABELS += ["S-waiting-on-review", "S-waiting-on-author"]
PULL = Scene(number=7, is_pull=True, sender="maintainer", author="reporter", labels=lambda: LABELS, has_model=False)
SCENES = {"pull": PULL, "issue": replace(PULL, is_pull=False)}


def on(name, /, **args):
    return Call(name, {"number": 7, **args})


def effects(wording, scene):
    """Of the commands that stand, in no order, and however the labels are grouped."""
    addressed = find_request(wording if "@bot" in wording else f"@bot {wording}", "bot")
    try:
        reading = addressed and read_comment(addressed.text, addressed.mentions, scene)
    except Problem:
        return []
    if not reading or reading.doubt:
        return []
    labels = [label for call in reading.calls if call.name == "add_labels" for label in call.args["labels"]]
    return sorted(labels + [repr(on_an_open_thread(call)) for call in reading.calls if call.name != "add_labels"])


def on_an_open_thread(call):
    """There, a plain `close` is a closing as completed."""
    if call.name == "close_issue" and call.args["reason"] is None:
        return replace(call, args=call.args | {"reason": "completed"})
    return call


CALLS = {
    "label +bug -docs": [on("add_labels", labels=["bug"]), on("remove_label", label="docs")],
    "/area parser cli": [on("add_labels", labels=["area/parser", "area/cli"])],
    "milestone Sprint 12": [on("set_milestone", title="Sprint 12")],
    "/milestone clear": [on("set_milestone", title=None)],
    "/retitle Save and close, then `lock`. Why?": [on("update_issue", title="Save and close, then `lock`. Why?")],
    "can you retitle to Crash on start, please?": [on("update_issue", title="Crash on start")],
    "title: How do I start?": [on("update_issue", title="How do I start?")],
    "set the issue type to Bug": [on("set_issue_type", name="Bug")],
    "lock as heated": [on("lock_conversation", reason="too heated")],
    "close and lock as spam": [on("close_issue", reason="not_planned"), on("lock_conversation", reason="spam")],
    "unlock": [on("unlock_conversation")],
    "mark as draft": [on("update_pull_request", draft=True)],
    "ready": [on("update_pull_request", draft=False)],
    "put this on hold": [on("add_labels", labels=["hold"])],
    "lift the hold": [on("remove_label", label="hold")],
    "update": [on("update_branch", base=None)],
    "merge origin/main into this": [on("update_branch", base="main")],
    "retarget to 1.x": [on("update_pull_request", base="1.x")],
    "take": [on("add_assignees", assignees=["maintainer"])],
    "unclaim": [on("remove_assignees", assignees=["maintainer"])],
    "release-assignment": [on("unassign_all")],
    "reassign to @ann": [on("reassign_by_name", names=["@ann"], old=None)],
    "/uncc @ann @acme/core": [on("remove_reviewers", reviewers=["ann", "acme/core"])],
    "r? core": [on("request_review_by_name", names=["core"])],
    "/auto-cc": [on("request_code_owners")],
    "/test lint": [on("rerun_job", name="lint")],
    "approve CI": [on("approve_workflow_runs")],
    "close, fixed in #2": [on("close_issue", reason="completed")],
    "close, stale": [on("close_issue", reason="not_planned")],
    "Close. Duplicate of #3": [on("close_issue", reason="duplicate", duplicate_of=3)],
    'close with comment "Done."': [on("add_issue_comment", body="Done."), on("close_issue", reason=None)],
    'squash and merge as "Fix it (#7)"': [on("merge_pull_request", method="squash", message="Fix it (#7)")],
    "draft a release 2.0": [Call("release", {"tag": "2.0", "draft": True})],
}


@pytest.mark.parametrize("text", CALLS)
def test_the_calls_of_a_command(text):
    assert parse(text, PULL) == CALLS[text]


@pytest.mark.parametrize(("place", "command"), [(place, command) for place in SCENES for command in WORDINGS[place]])
def test_each_wording_does_what_its_command_does(place, command):
    expected = effects(command, SCENES[place])
    assert expected
    assert [wording for wording in WORDINGS[place][command] if effects(wording, SCENES[place]) != expected] == []


def test_a_near_miss_does_nothing():
    assert [wording for wording in WORDINGS["near_misses"] if effects(wording, PULL)] == []


@pytest.mark.parametrize("text", ["close. You can reopen it", "close, we can reopen", "close. This can be reopened"])
def test_only_the_first_command_may_be_put_as_a_proposal(text):
    assert parse(text, PULL) is None


@pytest.mark.parametrize("text", ["update this", "rerun the numbers", "add milestone support"])
def test_what_may_be_about_the_code_goes_to_a_model_if_there_is_one(text):
    assert parse(text, replace(PULL, has_model=True)) is None


def test_a_word_of_doubt_is_never_passed_over():
    """It may become part of a name, which the tool then does not find."""
    random = Random(0)
    wordings = [(SCENES[place], each) for place in SCENES for group in WORDINGS[place].values() for each in group]
    for scene, wording in random.sample(wordings, 500):
        if wording.startswith("/hold "):  # any words may be its reason
            continue
        doubt = random.choice(["don't", "never", "maybe", "tomorrow", "unless"])
        gap = random.choice([0, *(space.end() for space in re.finditer(" ", wording))])
        changed = f"{wording[:gap]}{doubt} {wording[gap:]}"
        calls = parse(changed, replace(scene, has_model=True))
        assert calls is None or doubt in repr(calls), changed


@pytest.mark.parametrize("start", ["label +", "r? ", "retitle A", "set the milestone ", "re-run ", "thanks "])
def test_no_phrasing_backtracks_without_end(start):
    began = time.process_time()
    for filler in ("a ", "the ", "a and ", " ", "a-"):
        for length in (390, 20_000):
            effects(f"{start}{filler * (length // len(filler))}%", PULL)
    assert time.process_time() - began < 5


def test_two_mentions_in_one_line(app, hub, issue):
    hub.maintainer.comment(issue, "@countersign label bug @countersign /retitle Crash on `start`, and more")
    app.settle()
    assert (issue.labels, issue.title, replies(issue)) == (["bug"], "Crash on `start`, and more", [])


def test_signed_labels_and_a_close_with_its_reason(app, issue):
    app.ask(issue, "label question")
    app.ask(issue, "modify labels: +bug -question")
    app.ask(issue, "closing, won't fix")
    assert (issue.labels, issue.state, issue.state_reason) == (["bug"], "closed", "not_planned")
