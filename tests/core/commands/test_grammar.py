import re
from dataclasses import replace
from pathlib import Path

import pytest

from core.commands.grammar import Scene, parse
from core.commands.grammar.phrasings import PHRASINGS, SUBJECTS, not_offered
from core.commands.grammar.quotes import set_aside
from core.domain.call import Call
from core.errors import Problem

LABELS = ["bug", "docs", "good first issue", "Q and A", "action: merge", "area/api", "team/api", "stale", "needs-repro"]
LABELS += ["do-not-merge/hold", "area/cli"]
SCENE = Scene(number=7, is_pull=True, sender="maintainer", author="reporter", labels=lambda: LABELS)
MANUAL = (Path(__file__).parents[3] / "docs" / "commands.md").read_text(encoding="utf-8")


def on(name, number=7, **args):
    return Call(name, {"number": number, **args})


def labelled(*labels, number=7):
    return on("add_labels", number, labels=list(labels))


CLOSE, MERGE = on("close_issue", reason=None), on("merge_pull_request", method=None)
WITH_LABELS = {
    "Label this as a bug and ask for a repro": [labelled("bug"), on("ask_for", what=["repro"])],
    "pls label as\xa0Bug. Thanks!": [labelled("bug")],
    "Could you please add the “good first issue” label? 🙏": [labelled("good first issue")],
    "label bug, Q and A, and docs": [labelled("bug", "Q and A", "docs")],
    "label action: merge": [labelled("action: merge")],
    "label bug and merge": [labelled("bug"), MERGE],
    "label bug and stale": [labelled("bug", "stale")],
    "/label bug docs\r\n/area api": [labelled("bug", "docs"), labelled("area/api")],
    "/kind api": [labelled("kind/api")],
    "label this pull request as `bug`, `docs`": [labelled("bug", "docs")],
    "mark this issue as a bug": [labelled("bug")],
    "unlabel this PR as bug": [on("remove_label", label="bug")],
    "label nosuch": [labelled("nosuch")],
    "label api": [labelled("api")],
    "label `no such`": [labelled("no such")],
    "label type: nosuch": [labelled("type: nosuch")],
    "label ../x": [labelled("../x")],
    "mark #3 as a bug": [labelled("bug", number=3)],
    "add the bug label to #3": [labelled("bug", number=3)],
    "remove needs-repro": [on("remove_label", label="needs-repro")],
    "remove the bug and docs labels": [on("remove_label", label="bug"), on("remove_label", label="docs")],
    "- label bug\n- close": [labelled("bug"), CLOSE],
}
WITHOUT_LABELS = {
    "": [Call("help", {})],
    "/assign": [on("add_assignees", assignees=["maintainer"])],
    "assign this to me, @Ann and the author": [on("add_assignees", assignees=["maintainer", "Ann", "reporter"])],
    "remove @ann from the assignees": [on("remove_assignees", assignees=["ann"])],
    "request a review from @ann and @acme/core": [on("request_reviewers", reviewers=["ann", "acme/core"])],
    "r? @ann": [on("request_reviewers", reviewers=["ann"])],
    "react with :+1:": [on("add_issue_reaction", content="+1")],
    "give it a thumbs down": [on("add_issue_reaction", content="-1")],
    'comment "Don’t  merge,\nand `close`." and close': [
        on("add_issue_comment", body="Don’t  merge,\nand `close`."),
        CLOSE,
    ],
    'close, then reply: Fixed in "2.1", thanks!': [CLOSE, on("add_issue_comment", body='Fixed in "2.1", thanks!')],
    "ask for logs, a repro and the version": [on("ask_for", what=["logs", "repro", "version"])],
    "close as won’t fix": [on("close_issue", reason="not_planned")],
    "close #3 as a duplicate of #1": [on("close_issue", 3, reason="duplicate", duplicate_of=1)],
    "reopen #1 and #2": [on("update_issue", 1, state="open"), on("update_issue", 2, state="open")],
    "reopen #1 and close this": [on("update_issue", 1, state="open"), CLOSE],
    "LGTM, merge it": [MERGE],
    "rebase and merge": [on("merge_pull_request", method="rebase")],
    "merge with a merge commit": [on("merge_pull_request", method="merge")],
    "squash-merge PR 3 and delete the branch": [
        on("merge_pull_request", 3, method="squash"),
        on("delete_branch", 3, branch=None),
    ],
    "delete the Fix/Typo branch": [on("delete_branch", branch="Fix/Typo")],
    "can you re-run the failed jobs?": [on("rerun_failed_checks")],
    "APPROVE `1A2B3C4D`.": [Call("approve", {"id": "1a2b3c4d"})],
    "approve 1a2b3z": [Call("approve", {"id": "1a2b3z"})],
    "reject please": [Call("reject", {"id": None})],
    "Why is CI failing?": [on("why_ci_failing")],
    "triage and find duplicates": [on("triage"), on("similar")],
    "release v1.2.3-RC1.": [Call("release", {"tag": "v1.2.3-RC1"})],
    "release notes": [Call("release_notes", {})],
    "stale 60 days": [Call("stale", {"days": 60})],
}


@pytest.mark.parametrize("text", WITH_LABELS)
def test_label_commands_ask_for_the_labels_once(text):
    answers = [LABELS]
    assert parse(text, replace(SCENE, labels=answers.pop)) == WITH_LABELS[text]


@pytest.mark.parametrize("text", WITHOUT_LABELS)
def test_other_commands_never_ask_for_them(text):
    assert parse(text, replace(SCENE, labels=pytest.fail)) == WITHOUT_LABELS[text]


@pytest.mark.parametrize(
    "text",
    [
        *["Merge conflicts again, can you look?", "Close call, but let's keep it.", "close this? Not sure."],
        *["Should we merge #12?", "label bug?", "label bug, ok?", "label bug 🤔", "close...", "close and", "close:"],
        *["label bug, not docs", "label bug or docs", "label bug and investigate", "label this", "label accordingly"],
        *["label ~~bug~~", "mark as read", "remove docs", "Merge. Cancel that.", "merge main", "squash"],
        *["assign", "assign @acme/core", "assign #3 to the author", "close the issue", "close x/y#3", "thanks"],
        *["approve this PR", "approve it", "approve later", "release it", "delete the old branch", '"close"'],
        *["comment on this", "comment: done. Actually no, wait", "comment: done\nclose", 'comment "a" if it fails'],
        *["reply: done, then close it if CI passes", 'comment ""', "close \ue000"],
        *["label bug :-1:", "label bug 🤷"],
        pytest.param("close, " * 10_000, id="long"),
    ],
)
def test_what_only_looks_like_a_command_is_none(text):
    assert parse(text, SCENE) is None


def test_a_command_needs_its_thread():
    assert parse("close", replace(SCENE, number=None)) is None
    assert parse("close #7", replace(SCENE, number=None)) == [CLOSE]
    assert parse("close the PR", replace(SCENE, is_pull=False)) is None
    assert parse("assign the author", replace(SCENE, author=None)) is None


def examples(part):
    return [example for row in part.splitlines() if row.startswith("|") for example in re.findall("`(.+?)`", row)]


COMMANDS = examples(MANUAL.partition("## Wording")[0])


def paragraph_with(words):
    return next(part for part in MANUAL.split("\n\n") if words in part)


def test_every_example_in_the_manual_is_a_command():
    on_an_issue = replace(SCENE, is_pull=False)
    assert [text for text in COMMANDS if not (parse(text, SCENE) or parse(text, on_an_issue))] == []


def test_the_manual_has_examples_of_every_subject():
    texts = [set_aside(text)[0] for text in COMMANDS]
    shown = {phrasing.build.__module__ for phrasing in PHRASINGS if any(map(phrasing.pattern.fullmatch, texts))}
    assert shown >= {subject.__name__ for subject in SUBJECTS if subject is not not_offered}


def test_what_the_manual_calls_no_command_is_none():
    others = re.findall("`([^`]+)`", paragraph_with("are not commands"))
    assert others
    assert [text for text in others if parse(text, SCENE) is not None] == []


@pytest.mark.parametrize("text", re.findall("`([^`]+)`", paragraph_with("have no match here")))
def test_what_the_manual_calls_not_offered_goes_to_the_model_or_gets_the_reason(text):
    assert parse(text, SCENE) is None
    with pytest.raises(Problem, match="NOT_OFFERED"):
        parse(text, replace(SCENE, has_model=False))
